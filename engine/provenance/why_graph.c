#include "engine/provenance/why_graph.h"

#include "base/sort.h"
#include "rdf/calendar.h"
#include "rdf/order.h"
#include "store/cursor.h"

static void add_matches(const Why *why, Quad pattern, QuadList *out) {
  StoreCursor cursor;
  store_open(why->store, &pattern, &cursor);
  for (Quad quad; store_next(&cursor, &quad);)
    VEC_PUSH(*out, quad);
}

static bool first_match(const Why *why, Quad pattern, Quad *out) {
  StoreCursor cursor;
  store_open(why->store, &pattern, &cursor);
  return store_next(&cursor, out);
}

void why_find(const Why *why, Term subject, Word word, Term object, QuadList *out) {
  for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
    if (why->words[word][spelling])
      add_matches(why, (Quad){subject, why->words[word][spelling], object, 0}, out);
}

/* The engine's own word counts before any other's. */
Term why_value(const Why *why, Term subject, Word word) {
  Quad quad;
  for (int i = 0; subject && i < 2 * SPELLING_COUNT; i++) {
    Term predicate = why->words[word][i % SPELLING_COUNT];
    Term account = i < SPELLING_COUNT ? why->engine_account : 0;
    if (predicate && first_match(why, (Quad){subject, predicate, 0, account}, &quad))
      return quad.o;
  }
  return 0;
}

bool why_is_a(const Why *why, Term node, Word type) {
  Quad quad = {node, why->words[W_TYPE][SPELLING_COMMON], 0, 0};
  for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
    if ((quad.o = why->words[type][spelling]) && first_match(why, quad, &(Quad){0}))
      return true;
  return false;
}

WeirTime why_time(const Why *why, Term node, Word word) {
  Term value = why_value(why, node, word);
  if (value && term_kind(value) != WEIR_LITERAL)
    value = why_value(why, value, W_IN_DATE_TIME);
  if (!value)
    return WEIR_NO_TIME;
  WeirTermText text;
  WeirTime time = 0;
  weir_term_text(value, &text);
  return time_parse(text.text, text.length, 0, &time) ? WEIR_NO_TIME : time;
}

WeirTime why_start(const Why *why, Term node) {
  WeirTime time = why_time(why, node, W_GENERATED_AT);
  return time != WEIR_NO_TIME ? time : why_time(why, node, W_STARTED_AT);
}

uint64_t why_number(const Why *why, Term node, Word word) {
  Term value = why_value(why, node, word);
  return term_tag(value) == TAG_INTEGER ? (uint64_t)term_integer_value(value) : 0;
}

static bool is_vocabulary(const Why *why, Term predicate) {
  for (int word = 0; word < WORD_COUNT; word++)
    for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
      if (why->words[word][spelling] == predicate)
        return true;
  return false;
}

static int compare_annotations(const void *first, const void *second, void *context) {
  (void)context;
  const Quad *a = first, *b = second;
  return terms_compare((const Term[]){a->p, a->o, a->g}, (const Term[]){b->p, b->o, b->g}, 3);
}

void why_annotations(const Why *why, Term node, QuadList *out) {
  size_t first = out->count, kept = first;
  add_matches(why, (Quad){.s = node}, out);
  for (size_t i = first; i < out->count; i++)
    if (out->items[i].g != why->engine_account && !is_vocabulary(why, out->items[i].p))
      out->items[kept++] = out->items[i];
  out->count = kept;
  if (kept > first)
    sort_items(out->items + first, kept - first, sizeof(Quad), compare_annotations, NULL);
}

typedef struct {
  WeirTime time;
  Term end;
  Quad quad;
} DatedEnd;

/* Shorter IRIs first, which puts numbered ones in order. */
static int compare_ends(const void *first, const void *second, void *context) {
  const DatedEnd *a = first, *b = second;
  Term engine_account = *(const Term *)context;
  if (a->time != b->time)
    return a->time < b->time ? -1 : 1;
  if (a->end == b->end)
    return (b->quad.g == engine_account) - (a->quad.g == engine_account);
  if (term_has_entry(a->end) && term_has_entry(b->end) &&
      term_entry(a->end)->length != term_entry(b->end)->length)
    return term_entry(a->end)->length < term_entry(b->end)->length ? -1 : 1;
  return term_compare(a->end, b->end);
}

void why_sort_ends(const Why *why, QuadList *quads, bool by_subject) {
  if (quads->count < 2)
    return;
  VEC(DatedEnd) ends = {0};
  VEC_EACH (quad, *quads) {
    Term end = by_subject ? quad->s : quad->o;
    VEC_PUSH(ends, (DatedEnd){why_start(why, end), end, *quad});
  }
  sort_items(ends.items, ends.count, sizeof(DatedEnd), compare_ends, (void *)&why->engine_account);
  quads->count = 0;
  VEC_EACH (end, ends)
    if (end == ends.items || end->end != end[-1].end)
      VEC_PUSH(*quads, end->quad);
  VEC_FREE(ends);
}

/* Returns false if a later version has given the property, in the same account. */
static bool claim_property(Table *givers, const Quad *annotation) {
  bool is_new = false;
  Term *giver = table_payload(
      givers, table_insert(givers, (const Term[]){annotation->p, annotation->g}, &is_new));
  *giver = is_new ? annotation->s : *giver;
  return *giver == annotation->s;
}

void why_settings(const Why *why, Term node, WeirTime time, QuadList *out) {
  QuadList versions = {0}, said = {0};
  Table givers;
  table_init(&givers, 2, sizeof(Term));
  why_find(why, 0, W_SPECIALIZATION_OF, node, &versions);
  why_sort_ends(why, &versions, true);
  for (size_t i = versions.count; i--;) {
    const Quad *link = &versions.items[i];
    WeirTime end = why_time(why, link->s, W_INVALIDATED_AT);
    if (why_start(why, link->s) > time || (end != WEIR_NO_TIME && end <= time))
      continue;
    said.count = 0;
    why_annotations(why, link->s, &said);
    /* A checkpoint may have no property at all. */
    if (!said.count)
      VEC_PUSH(said, *link);
    VEC_EACH (annotation, said)
      if (claim_property(&givers, annotation))
        VEC_PUSH(*out, *annotation);
  }
  table_free(&givers);
  VEC_FREE(versions);
  VEC_FREE(said);
}

SpanBounds why_span(const Why *why, Term span) {
  WeirTime to = why_time(why, span, W_TO);
  return (SpanBounds){why_value(why, span, W_STREAM), why_time(why, span, W_FROM),
                      to == WEIR_NO_TIME ? WEIR_NEVER : to, why_number(why, span, W_FIRST),
                      why_number(why, span, W_LAST)};
}

bool why_span_holds(const Why *why, const SpanBounds *span, Term event) {
  uint64_t number = why_number(why, event, W_SEQUENCE);
  if (!number || number < span->first || number > span->last ||
      (span->stream && why_value(why, event, W_STREAM) != span->stream))
    return false;
  WeirTime time = why_start(why, event);
  return time >= span->from && time <= span->to;
}

const char *why_refusal(const WhyQuestion *question) {
  if (question->is_forward && question->at != WEIR_NEVER)
    return "'forward' takes a period, with 'from' and 'to', and not 'at'";
  if (!question->is_forward && (question->from != WEIR_NO_TIME || question->to != WEIR_NEVER))
    return "'from' and 'to' go with 'forward'";
  return question->from < question->to ? NULL : "'from' must be before 'to'";
}

Why *why_ask(const Store *store, Dict *dict, const WhyQuestion *question) {
  Why *why = MEM_NEW(Why);
  *why = (Why){store, dict, *question, .engine_account = dict_iri_string(dict, ENGINE_ACCOUNT)};
  table_init(&why->seen, 2, 0);
  for (int word = 0; word < WORD_COUNT; word++)
    for (int spelling = 0; spelling < SPELLING_COUNT; spelling++)
      if (word_spelling((Word)word, spelling))
        why->words[word][spelling] = dict_iri_string(dict, word_spelling((Word)word, spelling));
  Term root = dict_iri_string(dict, question->iri);
  if (!first_match(why, (Quad){.s = root}, &(Quad){0}) &&
      !first_match(why, (Quad){.o = root}, &(Quad){0})) {
    why_free(why);
    return NULL;
  }
  (question->is_forward ? why_walk_forward : why_walk_backward)(why, root);
  return why;
}

void why_free(Why *why) {
  if (!why)
    return;
  VEC_FREE(why->steps);
  table_free(&why->seen);
  mem_free(why);
}

static void add_node(Table *nodes, Term node) {
  table_insert(nodes, &node, &(bool){false});
}

/* Instants, qualified relations and blank nodes belong to the node that points at them. */
static bool is_part(const Why *why, Term node) {
  static const Word parts[] = {W_INSTANT, W_USAGE, W_GENERATION, W_ASSOCIATION};
  bool is_so = term_kind(node) == WEIR_BLANK;
  for (size_t i = 0; !is_so && term_kind(node) == WEIR_IRI && i < COUNT_OF(parts); i++)
    is_so = why_is_a(why, node, parts[i]);
  return is_so;
}

WeirStatus why_write_quads(Why *why, QuadSink sink, void *data) {
  Table nodes;
  QuadList quads = {0};
  table_init(&nodes, 1, 0);
  VEC_EACH (step, why->steps)
    add_node(&nodes, step->node);
  WeirStatus status = WEIR_OK;
  for (uint32_t id = 1; id <= nodes.count && status == WEIR_OK; id++) {
    quads.count = 0;
    add_matches(why, (Quad){.s = *table_key(&nodes, id)}, &quads);
    sort_items(quads.items, quads.count, sizeof(Quad), compare_annotations, NULL);
    for (size_t i = 0; i < quads.count && status == WEIR_OK; i++) {
      if (is_part(why, quads.items[i].o))
        add_node(&nodes, quads.items[i].o);
      status = sink(data, &quads.items[i]);
    }
  }
  table_free(&nodes);
  VEC_FREE(quads);
  return status;
}
