/* A dialect's query and its translation both give the rows worked out here, over one snapshot. */
#include <stdlib.h>

#include "dialects/translate.h"
#include "rdf/write.h"
#include "sparql/eval.h"
#include "sparql/parser.h"
#include "tests/unit/harness.h"

enum { EVENT_COUNT = 4, EVENTS_ON_S = 3, ROWS_MAX = 16 };

typedef struct {
  Dict *dict;
  Triple triples[EVENT_COUNT];
  Event events[EVENT_COUNT];
  const Op *select;
  char *rows[ROWS_MAX];
  size_t row_count;
} Snapshot;

static Triple triple_of(Dict *dict, const char *s, const char *p, const char *o) {
  return (Triple){dict_iri_string(dict, s), dict_iri_string(dict, p), dict_iri_string(dict, o)};
}

/* Each is its name, its stream and one triple. The n-th comes at n seconds. */
static void add_events(Snapshot *snapshot) {
  static const char *const events[EVENT_COUNT][5] = {{"e1", "s", "ann", "in", "hall"},
                                                     {"e2", "s", "bo", "in", "hall"},
                                                     {"e3", "s", "ann", "in", "hall"},
                                                     {"e4", "t", "cy", "in", "lab"}};
  for (size_t i = 0; i < EVENT_COUNT; i++) {
    snapshot->triples[i] = triple_of(snapshot->dict, events[i][2], events[i][3], events[i][4]);
    snapshot->events[i] = (Event){.name = dict_iri_string(snapshot->dict, events[i][0]),
                                  .stream = dict_iri_string(snapshot->dict, events[i][1]),
                                  .time = (WeirTime)(i + 1) * WEIR_SECOND,
                                  .triples = &snapshot->triples[i],
                                  .count = 1};
  }
}

static Store *new_store(Dict *dict) {
  static const char *const quads[][4] = {{"ann", "in", "hall", NULL},
                                         {"di", "in", "lab", NULL},
                                         {"hall", "on", "first", NULL},
                                         {"ed", "in", "shed", "g"}};
  Store *store = store_new(dict);
  for (size_t i = 0; i < COUNT_OF(quads); i++) {
    Triple triple = triple_of(dict, quads[i][0], quads[i][1], quads[i][2]);
    Term graph = quads[i][3] ? dict_iri_string(dict, quads[i][3]) : TERM_DEFAULT_GRAPH;
    store_insert(store, &(Quad){triple.s, triple.p, triple.o, graph});
  }
  return store;
}

static const Event *window_events(void *data, const StreamSource *source, size_t *count) {
  const Snapshot *snapshot = data;
  bool is_s = source->stream.term == snapshot->events[0].stream;
  *count = is_s ? EVENTS_ON_S : EVENT_COUNT - EVENTS_ON_S;
  return snapshot->events + (is_s ? 0 : EVENTS_ON_S);
}

static WeirStatus keep_row(void *data, const Term *row) {
  Snapshot *snapshot = data;
  if (snapshot->row_count == ROWS_MAX)
    return WEIR_LIMIT;
  Buffer text = {0};
  for (size_t i = 0; i < snapshot->select->var_count; i++)
    write_term_short(&text, row[snapshot->select->vars[i]]);
  snapshot->rows[snapshot->row_count++] = (char *)buffer_string(&text);
  return WEIR_OK;
}

static int compare_rows(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

static void assert_rows_of(const WeirSource *source, const char *expected) {
  Snapshot snapshot = {.dict = dict_new()};
  add_events(&snapshot);
  Store *store = new_store(snapshot.dict);
  Script *script = NULL;
  WeirError error = {0};
  if (script_parse(source, &(ParseOptions){.dict = snapshot.dict}, &script, &error) == WEIR_OK) {
    const Statement *statement = script->statements.items[0];
    snapshot.select = statement->where;
    EvalOptions options = {store, snapshot.dict, .window = window_events, .data = &snapshot};
    CU_ASSERT_EQUAL(eval_solutions(statement, &options, keep_row, &snapshot, &error), WEIR_OK);
  }
  ASSERT_TEXT(error.message, "");
  qsort(snapshot.rows, snapshot.row_count, sizeof *snapshot.rows, compare_rows);
  Buffer rows = {0};
  for (size_t i = 0; i < snapshot.row_count; i++) {
    buffer_printf(&rows, "%s%s", i ? " " : "", snapshot.rows[i]);
    mem_free(snapshot.rows[i]);
  }
  ASSERT_TEXT(buffer_string(&rows), expected);
  buffer_free(&rows);
  script_free(script);
  store_free(store);
  dict_free(snapshot.dict);
}

static void assert_rows(const char *text, const char *expected) {
  WeirSource source = {.text = text, .length = strlen(text)};
  assert_rows_of(&source, expected);
  Buffer native = {0};
  CU_ASSERT_EQUAL(translate_script(&source, false, &native, NULL, NULL, NULL), WEIR_OK);
  assert_rows_of(&(WeirSource){.text = native.bytes, .length = native.length}, expected);
  buffer_free(&native);
}

TEST(dialect_rows, a_merged_graph_is_a_set) {
  assert_rows("SELECT * FROM STREAM <s> [RANGE 1m] FROM STREAM <t> [RANGE 1m] { ?who <in> [] }",
              "<ann> <bo> <cy> <di>");
  assert_rows("SELECT * FROM STREAM <s> [RANGE 1m] { ?who <in>/<on> ?floor }",
              "<ann><first> <bo><first>");
  assert_rows("SELECT ?who FROM STREAM <t> [RANGE 1m] FROM <g> { ?who <in> ?room }", "<cy> <ed>");
  assert_rows("SELECT (COUNT(*) AS ?n) FROM STREAM <s> [RANGE 1m] "
              "{ <ann> <in> <hall> FILTER EXISTS { <bo> <in> ?room } } HAVING (?n > 0)",
              "1");
}

TEST(dialect_rows, named_streams_and_windows) {
  assert_rows("SELECT * FROM NAMED STREAM <t> [RANGE 1m] FROM NAMED <g> "
              "{ GRAPH ?g { ?who <in> _:room } }",
              "<g><ed> <t><cy>");
  assert_rows("SELECT * FROM NAMED WINDOW <a> ON <s> [RANGE 1m] FROM NAMED WINDOW <b> ON <t> [ALL] "
              "{ WINDOW ?w { ?who <in> _:room } }",
              "<a><ann> <a><bo> <b><cy>");
}

#define WITH_F "PREFIX f: <" CSPARQL_FUNCTIONS "> "

TEST(dialect_rows, timestamps) {
  assert_rows(WITH_F "SELECT ?who (f:timestamp(?who, <in>, ?room) AS ?t) "
                     "FROM STREAM <s> [RANGE 1m] { ?who <in> ?room }",
              "<ann>3000 <bo>2000 <di>false");
  assert_rows(WITH_F "SELECT * FROM STREAM <s> [RANGE 1m] { ?a <in> ?room . ?b <in> ?room "
                     "FILTER(f:timestamp(?a, <in>, ?room) > f:timestamp(?b, <in>, ?room) + 0) }",
              "<ann><hall><bo>");
  assert_rows("SELECT ?e (weir:millis(?e) AS ?t) { SELECT ?e { STREAM <s> [ALL] "
              "{ GRAPH ?e { <ann> ?p ?o FILTER(weir:millis(?e) > 1000) } } } GROUP BY ?e }",
              "<e3>3000");
}
