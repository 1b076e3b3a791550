#include "placement/facts.h"

#include "base/error.h"
#include "base/suggest.h"
#include "rdf/input.h"
#include "rdf/iri.h"
#include "rdf/load.h"
#include "rdf/markup.h"
#include "rdf/turtle.h"

enum { FILE_BYTES_MAX = 16 << 20, FACTS_MAX = 200000 };

typedef struct {
  size_t first, last;
} Chain;

Facts facts_new(Dict *dict, WeirError *error) {
  Facts facts = {.dict = dict, .error = error};
  *error = (WeirError){0};
  table_init(&facts.subjects, 1, sizeof(Chain));
  return facts;
}

void facts_free(Facts *facts) {
  VEC_EACH (file, facts->files)
    buffer_free(&file->text);
  VEC_FREE(facts->files);
  VEC_FREE(facts->all);
  table_free(&facts->subjects);
}

static const char *own_name(Term term) {
  bool is_own = term_kind(term) == WEIR_IRI &&
                strncmp(term_entry(term)->text, NS_PLACE, strlen(NS_PLACE)) == 0;
  return is_own ? term_entry(term)->text + strlen(NS_PLACE) : "";
}

static WeirStatus keep(void *data, const Quad *quad) {
  Facts *facts = data;
  size_t file = facts->files.count - 1, index = facts->all.count;
  if (index >= FACTS_MAX)
    return WEIR_LIMIT;
  size_t ordinal =
      index && VEC_LAST(facts->all).file == file ? VEC_LAST(facts->all).ordinal + 1 : 0;
  VEC_PUSH(facts->all,
           (Fact){quad->s, quad->p, quad->o, own_name(quad->p), file, ordinal, 0, false});
  bool is_new = false;
  Chain *chain = table_payload(&facts->subjects, table_insert(&facts->subjects, &quad->s, &is_new));
  if (is_new)
    chain->first = index + 1;
  else
    facts->all.items[chain->last].next = index + 1;
  chain->last = index;
  return WEIR_OK;
}

void facts_read(Facts *facts, const char *path) {
  if (facts->error->status)
    return;
  VEC_PUSH(facts->files, (FactFile){.path = path});
  Buffer *text = &VEC_LAST(facts->files).text, base = {0};
  iri_from_path(&base, path);
  LoadOptions options = {syntax_of_path(path), path, buffer_string(&base), facts->files.count,
                         facts->dict,          keep, .data = facts};
  if (input_read_file(path, FILE_BYTES_MAX, text, facts->error) == WEIR_OK &&
      load_text(buffer_string(text), text->length, &options, facts->error) != WEIR_OK &&
      !facts->error->status) {
    error_set(facts->error, WEIR_LIMIT,
              "a catalogue is limited to %d triples (fixed limit catalogue)", FACTS_MAX);
    error_place(facts->error, path, 0, 0);
  }
  buffer_free(&base);
}

/* Places are needed only for an error, so the file is read again, one triple at a time. */
static void locate(Facts *facts, const Fact *fact) {
  const FactFile *file = &facts->files.items[fact->file];
  WeirSyntax syntax = syntax_of_path(file->path);
  error_place(facts->error, file->path, 0, 0);
  if (syntax_is_markup(syntax) || syntax_of_text(file->text.bytes, file->text.length))
    return;
  TurtleParser *parser = turtle_new(syntax, file->path, "file:///", 0, facts->dict);
  parser->triples_max = 1;
  turtle_push(parser, file->text.bytes, file->text.length);
  turtle_finish(parser);
  size_t seen = 0;
  for (TurtleEvent event = TURTLE_FULL; seen <= fact->ordinal && event != TURTLE_END &&
                                        event != TURTLE_ERROR && event != TURTLE_MORE;) {
    event = turtle_next(parser);
    seen += parser->triples.count;
    parser->triples.count = 0;
  }
  WeirError place = {0};
  if (seen > fact->ordinal)
    turtle_locate_object(parser, &place);
  turtle_free(parser);
  /* The parser shows a line only as far as it has read. */
  const char *at = file->text.bytes, *end = at + file->text.length;
  for (unsigned line = 1; at && line < place.line; line++)
    at = (at = memchr(at, '\n', (size_t)(end - at))) ? at + 1 : NULL;
  if (!place.line || !at)
    return;
  at += place.line == 1 && strncmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  for (unsigned column = 1; column < place.column && at < end; column += (*at & 0xc0) != 0x80)
    at++;
  error_place(facts->error, file->path, place.line, place.column);
  error_excerpt(facts->error, file->text.bytes, file->text.length, (size_t)(at - file->text.bytes));
}

void facts_fail(Facts *facts, const Fact *at, const char *format, ...) {
  if (facts->error->status)
    return;
  va_list arguments;
  va_start(arguments, format);
  error_vset(facts->error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  locate(facts, at);
}

Fact *facts_next(Facts *facts, Term subject, const char *name, const Fact *after) {
  uint32_t entry = after ? 0 : table_find(&facts->subjects, &subject);
  size_t next = after   ? after->next
                : entry ? ((Chain *)table_payload(&facts->subjects, entry))->first
                        : 0;
  for (; next; next = facts->all.items[next - 1].next) {
    Fact *fact = &facts->all.items[next - 1];
    if (strcmp(fact->name, name) == 0) {
      fact->is_used = true;
      return fact;
    }
  }
  return NULL;
}

const Fact *facts_one(Facts *facts, Term subject, const char *name) {
  const Fact *first = facts_next(facts, subject, name, NULL);
  FACTS_EACH (other, facts, subject, name)
    if (other->object != first->object)
      facts_fail(facts, other, "this is a second place:%s, where there can be only one", name);
  return first;
}

const Fact *facts_required(Facts *facts, Term subject, const char *name, const Fact *owner) {
  const Fact *fact = facts_one(facts, subject, name);
  if (!fact)
    facts_fail(facts, owner, "this lacks a place:%s", name);
  return fact;
}

static bool is_type(const Fact *fact) {
  return strcmp(term_entry(fact->predicate)->text, NS_RDF "type") == 0;
}

bool fact_declares(Fact *fact, const char *class) {
  bool declares = strcmp(own_name(fact->object), class) == 0 && is_type(fact);
  fact->is_used |= declares;
  return declares;
}

double object_number(Facts *facts, const Fact *fact, double least, double absent) {
  double number = absent;
  if (fact && !term_finite(fact->object, &number))
    facts_fail(facts, fact, "place:%s takes a number, with no quotes", fact->name);
  else if (fact && (number < least || number > 1e15))
    facts_fail(facts, fact, "place:%s takes a number from %g to 1e+15", fact->name, least);
  return facts->error->status ? absent : number;
}

const char *object_text(Facts *facts, const Fact *fact) {
  if (!fact)
    return NULL;
  if (term_has_entry(fact->object) && term_kind(fact->object) != WEIR_BLANK)
    return term_entry(fact->object)->text;
  facts_fail(facts, fact, "place:%s takes a text, in quotes", fact->name);
  return "";
}

Term object_iri(Facts *facts, const Fact *fact) {
  if (fact && term_kind(fact->object) != WEIR_IRI)
    facts_fail(facts, fact, "place:%s takes an IRI", fact->name);
  return fact && term_kind(fact->object) == WEIR_IRI ? fact->object : 0;
}

size_t object_choice(Facts *facts, const Fact *fact, const char *const *names) {
  Buffer known = {0};
  size_t index = 0;
  for (; fact && names[index] && strcmp(own_name(fact->object), names[index]) != 0; index++)
    buffer_printf(&known, "%splace:%s", index ? ", " : "", names[index]);
  if (fact && !names[index])
    facts_fail(facts, fact, "place:%s takes one of %s", fact->name, buffer_string(&known));
  buffer_free(&known);
  return names[index] ? index : 0;
}

static void fail_unused(Facts *facts, const Fact *fact, const char *name,
                        const char *const *known) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  for (; *known; known++) {
    if (strcmp(*known, name) == 0)
      facts_fail(facts, fact,
                 "place:%s says nothing of this subject; is its class or its place:source missing?",
                 name);
    suggestion_consider(&suggestion, *known);
  }
  if (suggestion.best)
    facts_fail(facts, fact, "there is no place:%.60s; did you mean place:%s?", name,
               suggestion.best);
  facts_fail(facts, fact, "there is no place:%.60s", name);
}

void facts_check_used(Facts *facts, const char *const *properties, const char *const *classes) {
  VEC_EACH (fact, facts->all) {
    if (!fact->is_used && fact->name[0])
      fail_unused(facts, fact, fact->name, properties);
    else if (!fact->is_used && is_type(fact) && own_name(fact->object)[0])
      fail_unused(facts, fact, own_name(fact->object), classes);
  }
}
