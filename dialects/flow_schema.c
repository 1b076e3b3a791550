/* The attributes of a source that the text does not name: those that a catalogue declares, and
 * those that its events have shown. */
#include <stdlib.h>

#include "base/suggest.h"
#include "dialects/flow_input.h"
#include "rdf/chars.h"

static const char *stream_iri(const Flow *flow, const Step *source) {
  Scanner *scanner = flow->draft->scanner;
  return source->filters.count ? ""
                               : scan_format(scanner, "%s%s", flow->draft->names,
                                             spell_encoded(scanner, source->name.text));
}

static Names attributes_in(const Flow *flow, AttributeLookup lookup, const Step *source) {
  Scanner *scanner = flow->draft->scanner;
  const char *stream = stream_iri(flow, source), *iri = NULL;
  Names iris = {0};
  while (lookup.at && scanner->status == WEIR_OK &&
         (iri = lookup.at(lookup.data, stream, iris.count)) != NULL)
    LIST_PUSH(scanner, iris, iri);
  return iris;
}

/* The name that spell_encoded turns into what follows `start` in the IRI, or NULL. */
static const char *name_after(Scanner *scanner, const char *start, const char *iri) {
  if (!*start || strncmp(iri, start, strlen(start)) != 0)
    return NULL;
  const char *encoded = iri + strlen(start);
  Buffer text = {0};
  for (const char *at = encoded; *at; at++) {
    bool is_escape = *at == '%' && at[1] && at[2];
    buffer_add_char(&text, (char)(is_escape ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at));
    at += is_escape ? 2 : 0;
  }
  bool is_text = utf8_valid_length(buffer_string(&text), text.length) == text.length;
  const char *name = scan_keep(scanner, &text);
  return is_text && *name && strcmp(spell_encoded(scanner, name), encoded) == 0 ? name : NULL;
}

void flow_declare(Flow *flow, Step *source) {
  Scanner *scanner = flow->draft->scanner;
  Names iris = attributes_in(flow, flow->draft->context->declared, source);
  VEC_EACH (iri, iris) {
    const char *name = name_after(scanner, flow->draft->names, *iri);
    if (name && !flow_find(source, name))
      flow_add(flow, source, (Attribute){.name = name, .offset = source->name.offset});
  }
}

/* A trace's are in the thesis's words and order. The sensor comes last. */
static Names names_of(const Flow *flow, const Names *iris) {
  Scanner *scanner = flow->draft->scanner;
  bool is_trace = names_have(iris, NS_WEIR "position");
  Names names = {0};
  if (is_trace) {
    LIST_PUSH(scanner, names, "channel");
    LIST_PUSH(scanner, names, "position");
  }
  VEC_EACH (iri, *iris) {
    const char *name = name_after(scanner, NS_COLUMN, *iri);
    if (name && is_trace && strcmp(name, "temperature") == 0)
      name = "value";
    name = name ? name : name_after(scanner, flow->draft->names, *iri);
    if (name)
      LIST_PUSH(scanner, names, name);
  }
  if (names.count && names_have(iris, NS_SOSA "madeBySensor"))
    LIST_PUSH(scanner, names, "sensor");
  return names;
}

static bool has_variable(Scanner *scanner, const Step *source, const char *name) {
  const char *variable = spell_variable(scanner, name);
  VEC_EACH (each, source->attributes)
    if (strcmp(spell_variable(scanner, each->name), variable) == 0)
      return true;
  return false;
}

static void add_unnamed(Flow *flow, Step *source, const Names *names) {
  Scanner *scanner = flow->draft->scanner;
  source->has_unnamed = true;
  VEC_EACH (name, *names) {
    if (flow_find(source, *name))
      continue;
    if (source->attributes.count >= FLOW_ATTRIBUTES_MAX) {
      scan_warn(scanner, source->name.offset,
                "a tuple is limited to %d attributes, so '%.60s' and those after it are left out; "
                "choose with attributes => ...",
                FLOW_ATTRIBUTES_MAX, *name);
      return;
    }
    if (has_variable(scanner, source, *name))
      scan_warn(scanner, source->name.offset,
                "'%.60s' is left out, as it differs from another attribute only in its punctuation",
                *name);
    else
      flow_add(flow, source, (Attribute){.name = *name, .offset = source->name.offset});
  }
}

/* A new translation keeps the windows on other sources, but not those on what an operator has made
 * of them. */
static bool can_start_afresh(const Flow *flow) {
  const char *stream = NULL;
  bool has_several = false, has_windows = false;
  VEC_EACH (step, flow->steps) {
    VEC_EACH (input, (*step)->inputs)
      has_windows |= input->span.kind != SPAN_NONE && step_feeder(input->step)->kind != STEP_SOURCE;
    if ((*step)->kind != STEP_SOURCE)
      continue;
    has_several |= (*step)->filters.count || (stream && strcmp(stream, (*step)->name.text) != 0);
    stream = (*step)->name.text;
  }
  return !has_several || !has_windows;
}

static void complete_source(Flow *flow, Step *source) {
  LanguageContext *context = flow->draft->context;
  Names iris = attributes_in(flow, context->declared, source);
  iris = iris.count ? iris : attributes_in(flow, context->seen, source);
  Names names = names_of(flow, &iris);
  if (names.count)
    add_unnamed(flow, source, &names);
  else if (!iris.count && context->can_wait && !source->filters.count && can_start_afresh(flow))
    VEC_PUSH(context->awaited, mem_string(stream_iri(flow, source)));
  else
    scan_warn(flow->draft->scanner, source->name.offset,
              "no event or catalogue has shown the attributes of '%s'%s, so it has only '" FLOW_TIME
              "' and those that this text names",
              source->name.text, iris.count ? " under this base" : " yet");
}

/* A catalogue need not list every attribute, so only a near miss is suspect. */
static void check_declared(const Flow *flow, const Step *source) {
  Scanner *scanner = flow->draft->scanner;
  Names iris = attributes_in(flow, flow->draft->context->declared, source);
  Names names = names_of(flow, &iris);
  VEC_EACH (each, source->attributes) {
    Suggestion suggestion = suggestion_start(each->name, strlen(each->name));
    VEC_EACH (name, names)
      suggestion_consider(&suggestion, *name);
    if (suggestion.best && !names_have(&names, each->name) && strcmp(each->name, FLOW_TIME) != 0)
      scan_warn(scanner, each->offset,
                "the catalogue gives '%.60s' no attribute '%.60s'; did you mean '%.60s'?",
                source->name.text, each->name, suggestion.best);
  }
}

/* The planner counts on each event being one tuple where the catalogue says so, and can see through
 * no other shape. A catalogue that names a logger's columns does not say so. */
static bool is_declared_as_tuples(const Flow *flow, const Step *source) {
  Names iris = attributes_in(flow, flow->draft->context->declared, source);
  bool has_own = false;
  VEC_EACH (iri, iris) {
    if (name_after(flow->draft->scanner, NS_COLUMN, *iri))
      return false;
    has_own |= name_after(flow->draft->scanner, flow->draft->names, *iri) != NULL;
  }
  return has_own;
}

void flow_complete_sources(Flow *flow) {
  VEC_EACH (showing, flow->showings)
    showing->step->is_shown_whole = showing->step->is_open;
  for (size_t i = flow->steps.count; i--;)
    VEC_EACH (input, flow->steps.items[i]->inputs)
      input->step->is_shown_whole |= flow->steps.items[i]->is_shown_whole && input->step->is_open;
  VEC_EACH (each, flow->steps) {
    Step *source = *each;
    if (source->kind != STEP_SOURCE)
      continue;
    check_declared(flow, source);
    source->has_only_tuples =
        flow->draft->context->is_placed && is_declared_as_tuples(flow, source);
    if (!source->is_shown_whole)
      continue;
    if (flow->reads_loggers)
      complete_source(flow, source);
    else if (source->attributes.count == 1)
      scan_warn(flow->draft->scanner, source->name.offset,
                "neither the query nor a --catalogue names an attribute of '%s', so its tuples "
                "have only '" FLOW_TIME "'",
                source->name.text);
  }
}
