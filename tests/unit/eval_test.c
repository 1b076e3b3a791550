/* What only a caller in C can reach: windows, events, limits, and snapshots on another thread. */
#include "sparql/eval.h"

#include <pthread.h>

#include "base/sort.h"
#include "sparql/parser.h"
#include "sparql/print.h"
#include "tests/unit/harness.h"

enum { EVENTS_MAX = 4, EVENT_TRIPLES_MAX = 100 };

typedef struct {
  Dict *dict;
  Store *store;
  Triple triples[EVENTS_MAX][EVENT_TRIPLES_MAX];
  Event events[EVENTS_MAX], chosen[EVENTS_MAX];
  size_t event_count;
  EvalOptions options;
  Script *script;
  VEC(char *) rows;
  Buffer text;
} Fixture;

static WeirStatus store_quad(void *data, const Quad *quad) {
  store_insert(((Fixture *)data)->store, quad);
  return WEIR_OK;
}

static WeirStatus add_to_event(void *data, const Quad *quad) {
  Fixture *fixture = data;
  size_t last = fixture->event_count - 1;
  fixture->triples[last][fixture->events[last].count++] = (Triple){quad->s, quad->p, quad->o};
  return WEIR_OK;
}

static void load(Fixture *fixture, const char *trig, QuadSink sink) {
  Buffer text = {0};
  buffer_printf(&text, "@prefix : <urn:> . %s", trig);
  LoadOptions options = {.syntax = WEIR_TRIG, .dict = fixture->dict, .sink = sink, .data = fixture};
  CU_ASSERT_EQUAL(load_text(text.bytes, text.length, &options, &(WeirError){0}), WEIR_OK);
  buffer_free(&text);
}

/* Event n has the time n seconds. */
static Event *add_event(Fixture *fixture, const char *stream, const char *name,
                        const char *turtle) {
  size_t at = fixture->event_count++;
  fixture->events[at] = (Event){.name = dict_iri_string(fixture->dict, name),
                                .stream = dict_iri_string(fixture->dict, stream),
                                .time = (WeirTime)at * WEIR_SECOND,
                                .triples = fixture->triples[at]};
  load(fixture, turtle, add_to_event);
  return &fixture->events[at];
}

/* Every window holds all the events of its stream. Statements here read one stream at most. */
static const Event *whole_stream(void *data, const StreamSource *source, size_t *count) {
  Fixture *fixture = data;
  *count = 0;
  for (size_t i = 0; i < fixture->event_count; i++)
    if (!source->stream.term || source->stream.term == fixture->events[i].stream)
      fixture->chosen[(*count)++] = fixture->events[i];
  return fixture->chosen;
}

static Fixture *fixture_new(const char *trig) {
  Fixture *fixture = MEM_NEW(Fixture);
  fixture->dict = dict_new();
  fixture->store = store_new(fixture->dict);
  fixture->options = (EvalOptions){
      .store = fixture->store, .dict = fixture->dict, .window = whole_stream, .data = fixture};
  load(fixture, trig, store_quad);
  return fixture;
}

static void fixture_free(Fixture *fixture) {
  script_free(fixture->script);
  store_free(fixture->store);
  dict_free(fixture->dict);
  VEC_FREE(fixture->rows);
  buffer_free(&fixture->text);
  mem_free(fixture);
}

static const Statement *parse(Fixture *fixture, const char *query) {
  Buffer text = {0};
  buffer_printf(&text, "PREFIX : <urn:> %s", query);
  script_free(fixture->script);
  WeirStatus status = script_parse(&(WeirSource){.text = text.bytes, .length = text.length},
                                   &(ParseOptions){.dict = fixture->options.dict}, &fixture->script,
                                   &(WeirError){0});
  buffer_free(&text);
  CU_ASSERT_EQUAL_FATAL(status, WEIR_OK);
  return fixture->script->statements.items[0];
}

static WeirStatus note_row(void *data, const Term *row) {
  Fixture *fixture = data;
  const Op *select = fixture->script->statements.items[0]->where;
  Buffer text = {0};
  for (size_t i = 0; i < select->var_count; i++) {
    print_term(&text, row[select->vars[i]], &(PrintStyle){.script = fixture->script});
    buffer_add_char(&text, i + 1 < select->var_count ? ' ' : ';');
  }
  VEC_PUSH(fixture->rows, mem_string(buffer_string(&text)));
  buffer_free(&text);
  return WEIR_OK;
}

static int compare_rows(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The rows noted since the last call, sorted; or the error. */
static const char *outcome(Fixture *fixture, const WeirError *error) {
  sort_items(fixture->rows.items, fixture->rows.count, sizeof(char *), compare_rows, NULL);
  fixture->text.length = 0;
  VEC_EACH (row, fixture->rows) {
    buffer_add_string(&fixture->text, error ? "" : *row);
    mem_free(*row);
  }
  fixture->rows.count = 0;
  buffer_add_string(&fixture->text, error ? error->message : "");
  return buffer_string(&fixture->text);
}

static const char *ask(Fixture *fixture, const char *query) {
  WeirError error;
  WeirStatus status =
      eval_solutions(parse(fixture, query), &fixture->options, note_row, fixture, &error);
  return outcome(fixture, status == WEIR_OK ? NULL : &error);
}

static Fixture *three_events(void) {
  Fixture *fixture = fixture_new(":a :room :hall . :a :v 1 . :e { :stored :v 0 }");
  add_event(fixture, "urn:in", "urn:e", ":a :v 1 ; :to :b .");
  add_event(fixture, "urn:in", "urn:e", ":a :v 1 . :b :to :c .");
  add_event(fixture, "urn:other", "urn:f", ":z :v 9 .");
  return fixture;
}

TEST(eval, a_window_is_the_set_union_of_its_events) {
  Fixture *f = three_events();
  ASSERT_TEXT(ask(f, "SELECT ?r ?v { ?s :room ?r STREAM :in [ALL] { ?s :v ?v } }"), ":hall 1;");
  ASSERT_TEXT(ask(f, "SELECT ?x { STREAM :in [ALL] { :a :to+ ?x } }"), ":b;:c;");
  ASSERT_TEXT(ask(f, "SELECT ?in ?v { STREAM ?in [ALL] { ?s :v ?v } }"), ":in 1;:other 9;");
  ASSERT_TEXT(ask(f, "SELECT ?n { STREAM :none [ALL] { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } } }"),
              "0;");
  ASSERT_TEXT(ask(f, "SELECT ?r ?v ?t FROM STREAM :in [RANGE 1s] { :a :room ?r ; :v ?v ; :to ?t }"),
              ":hall 1 :b;");
  ASSERT_TEXT(ask(f, "SELECT ?s { STREAM :in [TRIPLES 2] { ?s ?p ?o } }"),
              "a TRIPLES window needs a standing query");
  fixture_free(f);
}

TEST(eval, graph_in_a_stream_ranges_over_events_even_of_one_name) {
  Fixture *f = three_events();
  Term by = dict_iri_string(f->dict, "urn:by"), name = f->events[1].name;
  Triple meta[] = {{name, by, term_inline_integer(8)}, {name, by, term_inline_integer(7)}};
  f->events[1].meta = meta;
  f->events[1].meta_count = COUNT_OF(meta);
  ASSERT_TEXT(ask(f, "SELECT ?e (STR(SECONDS(weir:time(?e))) AS ?t) (weir:meta(?e, :by) AS ?by) "
                     "{ STREAM :in [ALL] { GRAPH ?e { :a :v 1 } } }"),
              ":e \"0\" UNDEF;:e \"1\" 7;");
  ASSERT_TEXT(ask(f, "SELECT ?e { STREAM :in [ALL] { GRAPH ?e { :a :to/:to :c } } }"), "");
  fixture_free(f);
}

TEST(eval, the_event_of_a_tick_is_apart_from_the_stored_graph_of_its_name) {
  Fixture *f = three_events();
  f->options.tick_event = &f->events[0];
  ASSERT_TEXT(ask(f, "SELECT ?g ?s { GRAPH ?g { ?s :v ?v } }"), ":e :a;:e :stored;");
  ASSERT_TEXT(ask(f, "SELECT ?g { GRAPH ?g { :a :v 1 . :stored :v 0 } }"), "");
  ASSERT_TEXT(ask(f, "SELECT ?s { GRAPH :e { ?s :v ?v } }"), ":stored;");
  fixture_free(f);
}

TEST(eval, one_plan_serves_many_events) {
  Fixture *f = three_events();
  Buffer many = {0};
  for (int i = 0; i < EVENT_TRIPLES_MAX; i++)
    buffer_printf(&many, ":a :%s %d . ", i ? "w" : "v", i);
  add_event(f, "urn:in", "urn:large", buffer_string(&many));
  buffer_free(&many);
  const Statement *statement =
      parse(f, "SELECT ?v ?n { STREAM :in { ?s :v ?v { SELECT (COUNT(*) AS ?n) { ?a ?b ?c } } } }");
  const Op *pattern = statement->where->inputs[0]->inputs[0];
  Evaluation *evaluation = evaluation_new(statement, pattern, f->dict);
  const char *expected[] = {"1 2;", "1 2;", "9 1;", "0 100;"};
  for (size_t i = 0; i < f->event_count; i++) {
    evaluation_in_event(evaluation, &f->events[i], &f->options, note_row, f);
    ASSERT_TEXT(outcome(f, NULL), expected[i]);
    eval_in_event(statement, pattern, &f->events[i], &f->options, note_row, f);
    ASSERT_TEXT(outcome(f, NULL), expected[i]);
  }
  evaluation_free(evaluation);
  fixture_free(f);
}

#define TEN ":n :n 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 ."
#define HUGE_JOIN "{ :n :n ?a, ?b, ?c, ?d, ?e, ?f, ?g, ?h, ?i, ?j, ?k, ?l }"

TEST(eval, whatever_holds_rows_keeps_to_the_memory_limit) {
  Fixture *f = fixture_new(TEN);
  f->options.memory_limit = 100000;
  const char *queries[] = {
      "SELECT * " HUGE_JOIN " ORDER BY ?a",
      "SELECT DISTINCT * " HUGE_JOIN,
      "SELECT (COUNT(DISTINCT *) AS ?n) " HUGE_JOIN,
      "SELECT (GROUP_CONCAT(?a) AS ?n) " HUGE_JOIN,
      "SELECT ?a " HUGE_JOIN " GROUP BY ?a ?b ?c ?d ?e ?f ?g ?h ?i ?j ?k ?l",
      "SELECT ?x { :n :n ?x OPTIONAL { :n :none ?a } MINUS " HUGE_JOIN " }",
      "SELECT ?x { :n (:n/^:n/:n/^:n/:n/^:n/:n/^:n/:n/^:n/:n/^:n/:n/^:n/:n/^:n)|:n ?x }",
      "SELECT (STRUUID() AS ?id) " HUGE_JOIN};
  for (size_t i = 0; i < COUNT_OF(queries); i++)
    ASSERT_TEXT(ask(f, queries[i]),
                "the query needs more memory than its limit of 100000 bytes (query-memory)");
  ASSERT_TEXT(ask(f, "SELECT ?a { :n :n ?a, ?b, ?c, ?d, ?e } ORDER BY DESC(?a) LIMIT 1"), "9;");
  fixture_free(f);
}

static bool stop_at_once(void *data) {
  (void)data;
  return true;
}

TEST(eval, stops_when_asked_even_with_no_row_to_show) {
  Fixture *f = fixture_new(TEN);
  f->options.should_stop = stop_at_once;
  ASSERT_TEXT(ask(f, "SELECT ?x { FILTER NOT EXISTS { " HUGE_JOIN
                     " FILTER(?a + ?b + ?c + ?d + ?e + ?f + ?g + ?h + ?i + ?j + ?k + ?l < 0) } }"),
              "the query was stopped");
  fixture_free(f);
}

static void *ask_many_times(void *data) {
  Fixture *fixture = data;
  for (int i = 0; i < 200; i++)
    if (strcmp(ask(fixture, "SELECT (GROUP_CONCAT(?v) AS ?all) { ?s :v ?v }"), "\"x y\";") != 0)
      return fixture;
  return NULL;
}

TEST(eval, reads_a_snapshot_while_the_store_changes) {
  Fixture *f = fixture_new(":a :v 'x', 'y' .");
  Quad quad = {dict_iri_string(f->dict, "urn:a"), dict_iri_string(f->dict, "urn:v"),
               dict_literal(f->dict, "x", 1, TYPE_STRING), TERM_DEFAULT_GRAPH};
  Store *snapshot = store_snapshot(f->store);
  Dict *overlay = dict_new_overlay(f->dict);
  f->options = (EvalOptions){.store = snapshot, .dict = overlay};
  pthread_t reader;
  CU_ASSERT_EQUAL_FATAL(pthread_create(&reader, NULL, ask_many_times, f), 0);
  for (uint64_t i = 0; i < 20000; i++) {
    CU_ASSERT(store_remove(f->store, &quad));
    quad.o = dict_fresh_blank(f->dict, i, 0);
    store_insert(f->store, &quad);
    dict_sweep(f->dict);
  }
  void *failure = NULL;
  pthread_join(reader, &failure);
  CU_ASSERT_PTR_NULL(failure);
  dict_free(overlay);
  store_free(snapshot);
  fixture_free(f);
}
