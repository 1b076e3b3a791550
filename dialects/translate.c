/* Copies a text, and rewrites the places that the parser lists as departures.
 *
 * Departures do not overlap, except that a block holds others. The result is parsed before it is
 * given out, so a text that has no native form is refused and never translated wrongly. */
#include "dialects/translate.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/limit.h"
#include "base/table.h"
#include "rdf/chars.h"
#include "rdf/write.h"
#include "sparql/parser.h"
#include "sparql/print.h"
#include "sparql/scope.h"

typedef struct {
  size_t start, end;
  const Departure *departure;
  bool is_anchor; /* the pattern that binds a timestamp, and not the call itself */
  size_t number;  /* makes the names of its variables */
} Edit;

/* What a statement's edits need to know of each other. */
typedef struct {
  const Departure *merged; /* its first FROM STREAM */
  bool has_triples, has_path, has_timestamp;
} Survey;

typedef struct {
  const Script *script;
  const Script *prefixes; /* that shorten IRIs, or NULL */
  Buffer *out;
  VEC(Edit) edits;         /* in the order of the text */
  Table surveys;           /* by statement */
  size_t copy, copy_count; /* of a block that is written again; 0 outside any */
} Translation;

static Survey *survey_of(Translation *translation, const Statement *statement) {
  bool created = false;
  uint64_t key = (uintptr_t)statement;
  return table_payload(&translation->surveys, table_insert(&translation->surveys, &key, &created));
}

/* A path may lead through the store and the windows in turn, which no union of blocks can say. */
static bool unfolds(const Survey *survey) {
  return survey->merged && survey->has_triples && !survey->has_path;
}

static PrintStyle style_of(const Translation *translation, const Departure *departure) {
  PrintStyle style = print_style_of(departure->statement);
  style.script = translation->prefixes;
  return style;
}

static void copy(Translation *translation, size_t start, size_t end) {
  buffer_add(translation->out, translation->script->text + start, end - start);
}

static size_t line_start(const Buffer *out) {
  size_t start = out->length;
  while (start && out->bytes[start - 1] != '\n')
    start--;
  return start;
}

static size_t indent_length(const Buffer *out) {
  size_t start = line_start(out);
  size_t end = start;
  while (end < out->length && (out->bytes[end] == ' ' || out->bytes[end] == '\t'))
    end++;
  return end - start;
}

static bool is_line_blank(const Buffer *out) {
  size_t end = out->length;
  while (end && (out->bytes[end - 1] == ' ' || out->bytes[end - 1] == '\t'))
    end--;
  return !end || out->bytes[end - 1] == '\n';
}

/* With the indentation of the line that it ends. */
static void new_line(Buffer *out) {
  size_t start = line_start(out);
  size_t indent = indent_length(out);
  buffer_reserve(out, indent + 1);
  buffer_add_char(out, '\n');
  buffer_add(out, out->bytes + start, indent);
}

static void write_stream(Buffer *out, Atom stream, const Window *window, const PrintStyle *style) {
  buffer_add_string(out, "STREAM ");
  print_atom(out, stream, style);
  buffer_add_char(out, ' ');
  print_window(out, window, style);
}

static void write_name(Buffer *out, const char *name) {
  bool is_plain = true;
  for (const char *at = name; *at; at++)
    is_plain = is_plain && (char_is_pn((unsigned char)*at) || *at == '.');
  if (is_plain)
    buffer_add_string(out, name);
  else
    write_json_string(out, name, strlen(name));
}

static void write_header(Buffer *out, const Departure *header, const PrintStyle *style) {
  static const char *const modes[] = {[WEIR_RSTREAM] = "RSTREAM",
                                      [WEIR_ISTREAM] = "ISTREAM",
                                      [WEIR_DSTREAM] = "DSTREAM",
                                      [WEIR_CHANGES] = "CHANGES"};
  const Statement *statement = header->statement;
  if (!is_line_blank(out))
    new_line(out);
  if (statement->kind == STATEMENT_VIEW) {
    buffer_add_string(out, header->name.term ? "REGISTER VIEW " : "REGISTER VIEW DEFAULT");
    print_atom(out, header->name, style);
    buffer_add_string(out, " AS");
  } else if (statement->mode == WEIR_MODE_DEFAULT) {
    buffer_printf(out, "# @name %s", statement->name);
  } else {
    buffer_printf(out, "REGISTER %s ", modes[statement->mode]);
    write_name(out, statement->name);
    buffer_add_string(out, " AS");
  }
  new_line(out);
}

static void write_braced(Buffer *out, const TriplePattern *triple, const PrintStyle *style) {
  buffer_add_string(out, "{ ");
  print_triple(out, triple, style);
  buffer_add_string(out, " }");
}

/* The merged graph is a set, so a triple that is in several of its parts matches once. */
static void write_merged_triples(Buffer *out, const Departure *block, const PrintStyle *style) {
  const Dataset *dataset = &block->statement->dataset;
  for (size_t i = 0; i < block->op->pattern_count; i++) {
    const TriplePattern *triple = &block->op->patterns[i];
    if (i)
      new_line(out);
    size_t indent = indent_length(out);
    buffer_add_string(out, "{ SELECT DISTINCT * { ");
    write_braced(out, triple, style);
    for (size_t j = 0; j < dataset->stream_count; j++) {
      buffer_printf(out, "\n%*s  UNION { ", (int)indent, "");
      write_stream(out, dataset->streams[j].stream, &dataset->streams[j].window, style);
      buffer_add_char(out, ' ');
      write_braced(out, triple, style);
      buffer_add_string(out, " }");
    }
    buffer_printf(out, "\n%*s} }", (int)indent, "");
  }
}

/* Rewriting adds variables, which a * would show. */
static void write_star(Buffer *out, const Departure *star, const PrintStyle *style) {
  size_t written = 0;
  for (size_t i = 0; i < star->op->var_count; i++)
    if (star->statement->variables[star->op->vars[i]].kind == VAR_NAMED) {
      buffer_add_string(out, written++ ? " " : "");
      print_atom(out, atom_variable(star->op->vars[i]), style);
    }
  buffer_add_string(out, written ? " " : "*");
  out->length -= written && char_is_space((unsigned char)star->statement->script->text[star->end]);
}

static void write_keys(Buffer *out, VarSet keys, const PrintStyle *style) {
  VARSET_EACH (var, keys) {
    buffer_add_char(out, ' ');
    print_atom(out, atom_variable(var), style);
  }
}

static void write_timestamp_pattern(Buffer *out, const Edit *edit, const PrintStyle *style) {
  const Departure *call = edit->departure;
  VarSet keys = pattern_variables(&call->triple);
  buffer_add_string(out, is_line_blank(out) ? "OPTIONAL { SELECT" : " OPTIONAL { SELECT");
  write_keys(out, keys, style);
  buffer_printf(out, " (MAX(weir:millis(?_event)) AS ?_time_%zu) {", edit->number);
  for (size_t i = 0; i < call->windows.count; i++) {
    const StreamSource *source = &call->windows.items[i].source;
    new_line(out);
    buffer_add_string(out, i ? "UNION { " : "{ ");
    write_stream(out, source->stream, &source->window, style);
    buffer_add_string(out, " { GRAPH ?_event ");
    write_braced(out, &call->triple, style);
    buffer_add_string(out, " } }");
  }
  new_line(out);
  buffer_add_string(out, varset_is_empty(keys) ? "}" : "} GROUP BY");
  write_keys(out, keys, style);
  buffer_add_string(out, " }");
  new_line(out);
}

static void write_range(Translation *translation, size_t start, size_t end, size_t next);

/* A label belongs to one pattern, so each further copy of a block numbers its labels. */
static void write_branch(Translation *translation, const Departure *block, size_t branch,
                         size_t next) {
  size_t outer = translation->copy;
  translation->copy = branch ? ++translation->copy_count : outer;
  write_range(translation, branch < block->windows.count ? block->inner : block->start, block->end,
              next);
  translation->copy = outer;
}

/* `next` is the first edit inside the block. */
static void write_block(Translation *translation, const Departure *block, size_t next) {
  Buffer *out = translation->out;
  PrintStyle style = style_of(translation, block);
  bool is_union = block->windows.count > 1 || atom_is_variable(block->name);
  for (size_t i = 0; i < block->windows.count; i++) {
    const DeclaredWindow *window = &block->windows.items[i];
    buffer_add_string(out, i ? " UNION " : "");
    buffer_add_string(out, is_union ? "{ " : "");
    if (atom_is_variable(block->name)) { /* first, to keep its place among the columns of a * */
      buffer_add_string(out, "VALUES ");
      print_atom(out, block->name, &style);
      buffer_add_string(out, " { ");
      print_term(out, window->name, &style);
      buffer_add_string(out, " } ");
    }
    write_stream(out, window->source.stream, &window->source.window, &style);
    buffer_add_char(out, ' ');
    write_branch(translation, block, i, next);
    buffer_add_string(out, is_union ? " }" : "");
  }
  if (block->has_graph_branch) {
    buffer_add_string(out, " UNION { ");
    write_branch(translation, block, block->windows.count, next);
    buffer_add_string(out, " }");
  }
}

/* Removes a line that is left empty, or else the spaces that follow. Returns where to go on. */
static size_t write_nothing(Translation *translation, size_t end) {
  const char *text = translation->script->text;
  Buffer *out = translation->out;
  size_t after = end + strspn(text + end, " \t\r");
  if (text[after] == '\n' && is_line_blank(out)) {
    out->length = line_start(out);
    return after + 1;
  }
  bool follows_space = !out->length || char_is_space((unsigned char)out->bytes[out->length - 1]);
  return follows_space ? end + strspn(text + end, " \t") : end;
}

/* Returns where the copying goes on. */
static size_t write_edit(Translation *translation, size_t index) {
  const Edit *edit = &translation->edits.items[index];
  const Departure *departure = edit->departure;
  Survey survey = *survey_of(translation, departure->statement);
  PrintStyle style = style_of(translation, departure);
  Buffer *out = translation->out;
  switch (departure->kind) {
  case DEPARTURE_TEXT:
    if (!*departure->text)
      return write_nothing(translation, edit->end);
    buffer_add_string(out, departure->text);
    break;
  case DEPARTURE_HEADER:
    write_header(out, departure, &style);
    break;
  case DEPARTURE_WINDOW:
    print_window(out, &departure->window, &style);
    break;
  case DEPARTURE_MERGED:
    if (unfolds(&survey))
      return write_nothing(translation, edit->end);
    buffer_add_string(out, "FROM ");
    write_stream(out, departure->name, &departure->window, &style);
    break;
  case DEPARTURE_TRIPLES:
    if (!unfolds(&survey))
      return edit->start;
    write_merged_triples(out, departure, &style);
    break;
  case DEPARTURE_STAR:
    if (!unfolds(&survey) && !survey.has_timestamp)
      return edit->start;
    write_star(out, departure, &style);
    break;
  case DEPARTURE_BLOCK:
    write_block(translation, departure, index + 1);
    break;
  case DEPARTURE_LABEL:
    if (translation->copy)
      buffer_printf(out, "_copy%zu", translation->copy);
    break;
  case DEPARTURE_TIMESTAMP:
    if (edit->is_anchor)
      write_timestamp_pattern(out, edit, &style);
    else
      buffer_printf(out, "COALESCE(?_time_%zu, false)", edit->number);
    break;
  case DEPARTURE_SHORTHAND:
    if (!unfolds(&survey) && !departure->statement->inserts.is_present)
      return edit->start;
    buffer_add_string(out, "CONSTRUCT ");
    copy(translation, departure->inner, departure->inner_end);
    break;
  case DEPARTURE_EMIT:
    buffer_add_string(out, "INSERT { STREAM ");
    print_atom(out, departure->name, &style);
    buffer_add_char(out, ' ');
    copy(translation, departure->inner, departure->inner_end);
    buffer_add_string(out, " }");
    new_line(out);
    break;
  }
  return edit->end;
}

/* Copies from `start` to `end`, with the edits from `next` on that lie there. */
static void write_range(Translation *translation, size_t start, size_t end, size_t next) {
  size_t at = start;
  size_t done = start; /* edits before this were inside a block */
  for (; next < translation->edits.count && translation->edits.items[next].start < end; next++) {
    const Edit *edit = &translation->edits.items[next];
    if (edit->start < done || translation->out->length > limit_of(LIMIT_QUERY_SIZE))
      continue;
    if (at < edit->start)
      copy(translation, at, edit->start);
    at = write_edit(translation, next);
    done = edit->end;
  }
  copy(translation, at, end);
}

/* At one place, what is inserted comes before what is replaced. */
static int compare_edits(const void *left, const void *right) {
  const Edit *a = left;
  const Edit *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  if (a->end != b->end)
    return a->end < b->end ? -1 : 1;
  if (a->departure->kind != b->departure->kind)
    return a->departure->kind < b->departure->kind ? -1 : 1;
  return (a->number > b->number) - (a->number < b->number);
}

static void plan_edits(Translation *translation, const Departures *departures) {
  size_t timestamps = 0;
  VEC_EACH (departure, *departures) {
    Survey *survey = survey_of(translation, departure->statement);
    Edit edit = {departure->start, departure->end, departure, false, 0};
    if (departure->kind == DEPARTURE_MERGED && !survey->merged)
      survey->merged = departure;
    if (departure->kind == DEPARTURE_TRIPLES) {
      survey->has_triples = true;
      survey->has_path |= departure->op->kind != OP_BGP;
    }
    if (departure->kind == DEPARTURE_TIMESTAMP) {
      survey->has_timestamp = true;
      edit.number = ++timestamps;
      VEC_PUSH(translation->edits,
               (Edit){departure->anchor, departure->anchor, departure, true, edit.number});
    }
    VEC_PUSH(translation->edits, edit);
  }
  if (translation->edits.count)
    qsort(translation->edits.items, translation->edits.count, sizeof(Edit), compare_edits);
}

static void give_warnings(Translation *translation, WarningSink warn, void *data) {
  const Script *script = translation->script;
  WeirError warning;
  VEC_EACH (note, script->notes)
    if (note->is_warning) {
      script_error(script, note->offset, &warning, WEIR_OK, "%s", note->message);
      warn(data, &warning);
    }
  VEC_EACH (statement, script->statements) {
    const Survey *survey = survey_of(translation, *statement);
    if (!survey->merged || unfolds(survey))
      continue;
    script_error(script, survey->merged->start, &warning, WEIR_OK, "FROM STREAM stays, because %s",
                 survey->has_path ? "a path may lead through both the store and the window"
                                  : "no pattern reads the default graph");
    warn(data, &warning);
  }
}

/* Writes the translation, and parses it. */
static WeirStatus attempt(Translation *translation, WeirSource source, ParseOptions options,
                          WeirError *error) {
  Buffer *out = translation->out;
  out->length = 0;
  write_range(translation, 0, translation->script->length, 0);
  if (out->length && out->bytes[out->length - 1] != '\n')
    buffer_add_char(out, '\n');
  source.text = buffer_string(out);
  source.length = out->length;
  options.departures = NULL;
  Script *script = NULL;
  WeirError cause;
  WeirStatus status = script_parse(&source, &options, &script, &cause);
  script_free(script);
  if (status == WEIR_OK)
    return WEIR_OK;
  error_set(error, WEIR_UNSUPPORTED, "this text runs as it is, but has no native form: %s",
            cause.message);
  error_place(error, source.file, 0, 0);
  return WEIR_UNSUPPORTED;
}

/* With no base, relative IRIs are printed as they were written. A BASE in the text may itself be
 * relative, though, and then needs the source's. */
static WeirStatus parse_keeping_relative(const WeirSource *source, const ParseOptions *options,
                                         Script **script, WeirError *error) {
  WeirSource baseless = *source;
  baseless.base = NULL;
  WeirStatus status = script_parse(&baseless, options, script, error);
  if (status != WEIR_OK || !(*script)->base || !source->base)
    return status;
  script_free(*script);
  options->departures->count = 0;
  return script_parse(source, options, script, error);
}

WeirStatus translate_script(const WeirSource *source, bool instans, Buffer *out, WarningSink warn,
                            void *data, WeirError *error) {
  Departures departures = {0};
  ParseOptions options = {
      .dict = dict_new_private(), .instans = instans, .departures = &departures};
  Script *script = NULL;
  WeirStatus status = parse_keeping_relative(source, &options, &script, error);
  Buffer text = {0};
  Translation translation = {.script = script, .prefixes = script, .out = &text};
  table_init(&translation.surveys, 1, sizeof(Survey));
  if (status == WEIR_OK) {
    plan_edits(&translation, &departures);
    status = attempt(&translation, *source, options, error);
    /* A prefix that is declared after a statement cannot shorten the IRIs in it. */
    translation.prefixes = NULL;
    status = status == WEIR_OK ? status : attempt(&translation, *source, options, error);
  }
  if (status == WEIR_OK)
    buffer_add(out, text.bytes, text.length);
  if (status == WEIR_OK && warn)
    give_warnings(&translation, warn, data);
  table_free(&translation.surveys);
  VEC_FREE(translation.edits);
  VEC_FREE(departures);
  buffer_free(&text);
  script_free(script);
  dict_free(options.dict);
  return status;
}
