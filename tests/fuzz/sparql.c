/* SPARQL and its dialects: translated, parsed, answered once, and left standing over a few events.
 * The first byte picks the options. */
#include "dialects/translate.h"
#include "engine/embed.h"
#include "engine/report_format.h"
#include "sparql/parser.h"
#include "sparql/print.h"
#include "sparql/results.h"
#include "tests/fuzz/target.h"

#define PREFIXES                                                                                   \
  "PREFIX : <http://e/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "                          \
  "PREFIX prov: <http://www.w3.org/ns/prov#> "
#define EVENT(name, second, triples)                                                               \
  name " prov:generatedAtTime '2020-01-01T00:00:" second "Z'^^xsd:dateTime . " name "{" triples "}"

static const char data[] =
    PREFIXES "INSERT DATA { :a :p :b, 1, 'x'@en . :b :p :a ; :q 2.5, 'abc', [] . "
             "GRAPH :g { :a :q -1e3, '2020-02-29T00:00:00Z'^^xsd:dateTime } }";
static const char removal[] = PREFIXES "DELETE DATA { :a :p :b, 1 }";
static const char events[] = PREFIXES EVENT(":e1", "01", ":a :p 1 ; :v 3")
    EVENT(":e2", "02", ":b :v 'x' ; :p :a") EVENT(":e3", "09", ":a :v 2.5");

enum { ROWS_MAX = 200, POLLS_MAX = 20, BYTES_MAX = 1 << 20, WORK_MAX = 2000, STREAMS_FED = 3 };

static WeirSource source_of(const char *text) {
  return (WeirSource){.file = "text", .text = text, .length = strlen(text)};
}

static void on_report(void *out, const WeirReport *report) {
  ((Buffer *)out)->length = 0;
  report_write_json(&(ReportOut){.text = out, .full_at = SIZE_MAX}, report);
}

static void ignore_text(void *unused, const char *text, size_t length) {
  (void)unused, (void)text, (void)length;
}

static void feed(WeirEngine *engine) {
  WeirClock *clock = weir_clock_new(engine, &(WeirClockOptions){0});
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.name = "events"});
  weir_reader_push(reader, events, strlen(events));
  weir_reader_end(reader);
  WeirBatch *batch = weir_reader_take(reader);
  weir_engine_stream(engine, "http://e/s");
  size_t streams = weir_engine_stream_count(engine);
  for (size_t item = 0; item < weir_batch_count(batch); item++)
    for (size_t i = streams > STREAMS_FED ? streams - STREAMS_FED : 0; i < streams; i++)
      weir_stream_feed(weir_engine_stream_at(engine, i), clock, batch, item, 1);
  weir_batch_free(batch);
  weir_reader_free(reader);
}

typedef struct {
  const Statement *statement;
  Buffer *out;
  unsigned rows, polls;
} Answer;

static bool should_stop(void *answer) {
  return ++((Answer *)answer)->polls > POLLS_MAX;
}

static WeirStatus take_solution(void *data_of_sink, const Term *row) {
  Answer *answer = data_of_sink;
  const Op *select = answer->statement->where;
  for (size_t i = 0; i < select->var_count; i++)
    results_tsv_term(answer->out, row[select->vars[i]]);
  return ++answer->rows < ROWS_MAX ? WEIR_OK : WEIR_STOPPED;
}

static WeirStatus take_quad(void *answer, const Quad *quad) {
  REQUIRE(quad->s && quad->p && quad->o);
  return ++((Answer *)answer)->rows < ROWS_MAX ? WEIR_OK : WEIR_STOPPED;
}

static void answer_once(WeirEngine *engine, const Statement *statement, Buffer *out) {
  Answer answer = {.statement = statement, .out = out};
  EvalOptions options = {.store = engine_store(engine),
                         .dict = engine_dict(engine),
                         .should_stop = should_stop,
                         .memory_limit = BYTES_MAX,
                         .data = &answer};
  WeirError error;
  PrintStyle style = print_style_of(statement);
  if (statement->where)
    print_op(out, statement->where, &style);
  if (statement->kind == STATEMENT_SELECT)
    eval_solutions(statement, &options, take_solution, &answer, &error);
  else if (statement->kind == STATEMENT_ASK)
    eval_ask(statement, &options, &(bool){false}, &error);
  else if (statement->kind == STATEMENT_DESCRIBE || statement->construct.is_present)
    eval_graph(statement, &options, take_quad, &answer, &error);
}

void run_statements(const WeirSource *source, WeirEngineOptions options) {
  Buffer out = {0};
  options.on_report = on_report;
  options.data = &out;
  WeirEngine *engine = weir_engine_new(&options);
  ParseOptions parsing = {
      .dict = engine_dict(engine), .instans = options.instans, .allow_unknown_functions = true};
  Script *script = NULL;
  WeirError error = {0};
  WeirSource change = source_of(data);
  REQUIRE(weir_engine_update(engine, &change, &error) == WEIR_OK);
  if (script_parse(source, &parsing, &script, &error) == WEIR_OK) {
    VEC_EACH (statement, script->statements)
      answer_once(engine, *statement, &out);
    script_free(script);
  } else {
    REQUIRE(error.status != WEIR_OK && error.message[0]);
  }
  parsing.stands = true;
  WeirProgram *program = NULL;
  RegisterOptions limits = {.memory_limit = BYTES_MAX, .work_limit = WORK_MAX};
  if (script && script_parse(source, &parsing, &script, &error) == WEIR_OK &&
      engine_register_scripts(engine, &script, 1, &limits, NULL, &program, &error) == WEIR_OK) {
    weir_engine_explain(engine, NULL, (WeirExplainFormat)(source->length % 3), ignore_text, NULL);
    feed(engine);
    change = source_of(removal);
    weir_engine_update(engine, &change, &error);
  }
  weir_engine_free(engine);
  buffer_free(&out);
}

static void check_translation(const WeirSource *source, bool instans) {
  Buffer once = {0}, twice = {0};
  WeirError error;
  if (translate_script(source, instans, &once, NULL, NULL, &error) == WEIR_OK) {
    WeirSource again = *source;
    again.text = buffer_string(&once);
    again.length = once.length;
    REQUIRE(translate_script(&again, false, &twice, NULL, NULL, &error) == WEIR_OK);
    require_same(&once, &twice);
  }
  buffer_free(&once);
  buffer_free(&twice);
}

void fuzz_sparql(Slice input) {
  unsigned choice = take_choice(&input);
  Buffer text = {0};
  buffer_add_string(&text, choice & 1 ? "" : PREFIXES "\n");
  buffer_add(&text, input.text, input.length);
  char *exact = memcpy(mem_alloc(text.length), buffer_string(&text), text.length);
  WeirSource source = {.file = "in.rq", .base = "http://e/", .text = exact, .length = text.length};
  if (choice & 2)
    check_translation(&source, choice & 4);
  else
    run_statements(&source, (WeirEngineOptions){.instans = choice & 4,
                                                .lineage = choice & 8,
                                                .retain_events = choice & 16,
                                                .trace = choice & 32});
  mem_free(exact);
  buffer_free(&text);
}
