/* Memory runs out at each allocation of a long scenario in turn. The step that meets it must be
 * done whole, or else fail with an error and change nothing, so that it can be tried again. Either
 * way the output is that of an untroubled run, and nothing leaks. */
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/breach.h"
#include "engine/checkpoint.h"
#include "engine/report_format.h"
#include "sparql/parser.h"
#include "sparql/results.h"
#include "tests/unit/harness.h"
#include "weir/memory.h"

#define PREFIXES "PREFIX : <x:> PREFIX prov: <http://www.w3.org/ns/prov#> "
#define EVENT(second, triples)                                                                     \
  ":e" #second " prov:generatedAtTime '1970-01-01T00:00:0" #second                                 \
  "Z'^^<http://www.w3.org/2001/XMLSchema#dateTime> . :e" #second " { " triples " } "

static const char data[] =
    PREFIXES ":a :in :room ; :name 'A'@en . :b :in :hall . :room :in :house .";
static const char queries[] = PREFIXES
    "SELECT ?s (SUM(?v) AS ?sum) (MAX(?v) AS ?max) (GROUP_CONCAT(STR(?v)) AS ?all) "
    "{ STREAM :s [RANGE 4s STEP 2s] { ?s :v ?v } } GROUP BY ?s ; "
    "SELECT * { STREAM :s [EVENTS 2] { ?s :v ?v } ?s :in+ ?place OPTIONAL { ?s :name ?name } } ; "
    "SELECT * { ?s :last ?v FILTER NOT EXISTS { ?s :name ?name } }";
static const char rules[] = PREFIXES
    "DELETE { ?s :last ?old } INSERT { ?s :last ?v } "
    "WHERE { STREAM :s { ?s :v ?v } OPTIONAL { ?s :last ?old } } ; "
    "INSERT { STREAM :high { ?s :over ?v } } WHERE { STREAM :s { ?s :v ?v FILTER(?v > 2) } } ; "
    "SELECT (COUNT(*) AS ?n) { STREAM :high [RANGE 5s] { ?s :over ?v } } ; "
    "REGISTER VIEW DEFAULT AS CONSTRUCT { ?a :within ?c } WHERE { ?a :in ?b . ?b :in ?c }";
static const char events[] = PREFIXES EVENT(1, ":a :v 1") EVENT(2, ":b :v 3 . :a :v 2.5")
    EVENT(3, ":a :v 4") EVENT(5, ":b :v 5") EVENT(8, ":a :v 6");
static const char request[] = PREFIXES "INSERT DATA { :hall :in :house } ; "
                                       "DELETE { ?s :name ?n } WHERE { ?s :name ?n }";
static const char question[] =
    PREFIXES "SELECT DISTINCT ?s (COUNT(?o) AS ?n) { ?s ?p ?o FILTER REGEX(STR(?p), 'in|last') } "
             "GROUP BY ?s ORDER BY ?s";

/* A heap that, from one allocation on, gives no more than it has given and got back. */
static struct { size_t calls, failing_call, bytes, bytes_max; } heap;

static void *reallocate(void *block, size_t size) {
  size_t others = heap.bytes - malloc_usable_size(block);
  if (++heap.calls == heap.failing_call) {
    heap.bytes_max = heap.bytes;
    return NULL;
  }
  if (heap.bytes_max && others + size > heap.bytes_max)
    return NULL;
  block = realloc(block, size);
  heap.bytes = others + malloc_usable_size(block);
  return block;
}

static void release(void *block) {
  heap.bytes -= malloc_usable_size(block);
  free(block);
}

enum { RESERVE_BYTES = 1 << 20, OUTPUT_BYTES = 1 << 15 };

typedef struct {
  const char *path;
  WeirEngine *engine;
  WeirClock *clock;
  WeirProgram *programs[2];
  size_t program_count, next_event;
  WeirBatch *batch;
  Buffer output, checkpoint;
  WeirError error;
} World;

static WeirSource source_of(const char *text) {
  return (WeirSource){
      .file = text == rules ? "rules" : "text", .text = text, .length = strlen(text)};
}

static void on_report(void *world, const WeirReport *report) {
  report_write_json(&(ReportOut){.text = &((World *)world)->output, .full_at = SIZE_MAX}, report);
}

static void on_notice(void *world, WeirNoticeKind kind, const WeirError *notice) {
  if (kind == WEIR_NOTICE_FAILURE)
    ((World *)world)->error = *notice;
}

static WeirStatus start(World *world) {
  world->engine = weir_engine_new(
      &(WeirEngineOptions){.on_report = on_report, .on_notice = on_notice, .data = world});
  world->clock = weir_clock_new(world->engine, NULL);
  engine_keep_events(world->engine);
  return WEIR_OK;
}

static WeirStatus load(World *world) {
  return weir_engine_load(world->engine, world->path, world->program_count ? "x:again" : NULL,
                          &world->error);
}

static WeirStatus add_program(World *world) {
  WeirSource source = source_of(world->program_count ? rules : queries);
  WeirStatus status = weir_engine_register(world->engine, &source, 1, NULL,
                                           &world->programs[world->program_count], &world->error);
  world->program_count += status == WEIR_OK;
  return status;
}

static WeirStatus read_events(World *world) {
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.name = "events"});
  weir_reader_push(reader, events, strlen(events));
  weir_reader_end(reader);
  world->batch = weir_reader_take(reader);
  weir_reader_free(reader);
  return WEIR_OK;
}

/* Windows close before an event's tick, and that stands whatever becomes of the event. */
static WeirStatus advance(World *world) {
  weir_clock_advance(world->clock, weir_batch_time(world->batch, world->next_event));
  return WEIR_OK;
}

static WeirStatus feed(World *world) {
  WeirStatus status = weir_stream_feed(weir_engine_stream(world->engine, "x:s"), world->clock,
                                       world->batch, world->next_event, 1);
  world->next_event += status == WEIR_OK;
  return status;
}

static WeirStatus update(World *world) {
  WeirSource source = source_of(request);
  return weir_engine_update(world->engine, &source, &world->error);
}

static WeirStatus parse(World *world, const char *text, Script **out) {
  WeirSource source = source_of(text);
  return script_parse(&source, &(ParseOptions){.dict = engine_dict(world->engine)}, out,
                      &world->error);
}

typedef struct {
  const Op *select;
  Buffer text;
} Answer;

static WeirStatus add_row(void *sink_data, const Term *row) {
  Answer *answer = sink_data;
  for (size_t i = 0; i < answer->select->var_count; i++)
    results_tsv_term(&answer->text, row[answer->select->vars[i]]);
  return WEIR_OK;
}

static WeirStatus ask(World *world) {
  Script *script = NULL;
  WeirStatus status = parse(world, question, &script);
  if (status != WEIR_OK)
    return status;
  const Statement *statement = script->statements.items[0];
  Answer answer = {.select = statement->where};
  EvalOptions options = {.store = engine_store(world->engine), .dict = engine_dict(world->engine)};
  status = eval_solutions(statement, &options, add_row, &answer, &world->error);
  if (status == WEIR_OK)
    buffer_add(&world->output, answer.text.bytes, answer.text.length);
  buffer_free(&answer.text);
  script_free(script);
  return status;
}

static WeirStatus stop(World *world) {
  weir_batch_free(world->batch);
  weir_engine_free(world->engine);
  world->batch = NULL;
  world->engine = NULL;
  return WEIR_OK;
}

static WeirStatus save(World *world) {
  Checkpoint *checkpoint = checkpoint_take(world->engine, world->programs, 2);
  RecordWriter writer = record_writer();
  checkpoint_write(checkpoint, &writer);
  world->checkpoint = record_take(&writer);
  checkpoint_free(checkpoint);
  return stop(world);
}

static WeirStatus restore(World *world) {
  start(world);
  Script *scripts[2] = {0};
  WeirStatus status = parse(world, queries, &scripts[0]);
  if (status == WEIR_OK && (status = parse(world, rules, &scripts[1])) != WEIR_OK)
    script_free(scripts[0]);
  if (status == WEIR_OK) {
    const RestoredProgram programs[] = {{&scripts[0], 1, .out = &world->programs[0]},
                                        {&scripts[1], 1, .out = &world->programs[1]}};
    RecordReader reader = record_reader(world->checkpoint.bytes, world->checkpoint.length,
                                        engine_dict(world->engine));
    status = checkpoint_restore(world->engine, &reader, programs, 2, &world->error);
    record_reader_free(&reader);
  }
  if (status != WEIR_OK)
    stop(world);
  return status;
}

static WeirStatus finish(World *world) {
  weir_clock_finish(world->clock);
  return WEIR_OK;
}

typedef WeirStatus (*Action)(World *world);

static const Action scenario[] = {
    start,       load,    add_program, read_events, advance, feed,   add_program, advance,
    feed,        load,    advance,     feed,        update,  ask,    save,        restore,
    read_events, advance, feed,        advance,     feed,    finish, ask,         stop};

typedef struct {
  size_t met, refused;
} Tally;

static size_t quads_of(const World *world) {
  return world->engine ? store_count(engine_store(world->engine)) : 0;
}

static void take_step(World *world, Action action, Tally *tally) {
  size_t output = world->output.length, quads = quads_of(world);
  WeirStatus status = action(world);
  if (!heap.bytes_max) {
    CU_ASSERT_EQUAL(status, WEIR_OK);
    return;
  }
  heap.bytes_max = 0;
  tally->met++;
  if (status == WEIR_OK)
    return;
  tally->refused++;
  CU_ASSERT_EQUAL(status, WEIR_LIMIT);
  CU_ASSERT_PTR_NOT_NULL(strstr(world->error.message, "out of memory"));
  CU_ASSERT(world->output.length == output && quads_of(world) == quads);
  CU_ASSERT_EQUAL(action(world), WEIR_OK);
}

/* Returns the number of allocations. `output` has room, so it takes nothing from the heap. */
static size_t play(const char *path, size_t failing_call, Buffer *output, Tally *tallies) {
  heap.failing_call = 0;
  weir_set_allocator(&(WeirAllocator){reallocate, release, .reserve = RESERVE_BYTES});
  heap.calls = 0;
  heap.failing_call = failing_call;
  World world = {.path = path, .output = {output->bytes, 0, output->capacity}};
  for (size_t i = 0; i < COUNT_OF(scenario); i++)
    take_step(&world, scenario[i], &tallies[i]);
  buffer_free(&world.checkpoint);
  *output = world.output;
  weir_set_allocator(&(WeirAllocator){0});
  CU_ASSERT_EQUAL(heap.bytes, 0);
  return heap.calls;
}

TEST(memory, runs_out_at_each_allocation) {
  char path[] = "/tmp/weir-memory-XXXXXX";
  int file = mkstemp(path);
  CU_ASSERT_FATAL(file >= 0 && write(file, data, strlen(data)) > 0 && close(file) == 0);
  Buffer expected = {0}, actual = {0};
  buffer_reserve(&expected, OUTPUT_BYTES);
  buffer_reserve(&actual, OUTPUT_BYTES);
  Tally tallies[COUNT_OF(scenario)] = {0};
  unsigned failures = CU_get_number_of_failures();
  size_t allocations = play(path, 0, &expected, tallies);
  CU_ASSERT(allocations > 500 && expected.length > 3000);
  for (size_t call = 1; call <= allocations && CU_get_number_of_failures() == failures; call++) {
    play(path, call, &actual, tallies);
    ASSERT_TEXT(buffer_string(&actual), buffer_string(&expected));
  }
  /* The others have no error to return, or come after the point from which a tick stands. */
  for (size_t i = 0; i < COUNT_OF(scenario); i++) {
    Action action = scenario[i];
    if (action == load || action == add_program || action == update || action == ask ||
        action == restore)
      CU_ASSERT(tallies[i].refused > tallies[i].met / 2);
  }
  CU_ASSERT(tallies[8].refused > 0); /* the first event that meets the rules */
  buffer_free(&expected);
  buffer_free(&actual);
  unlink(path);
}

/* With no rule there is no undo log, so a tick is finished, and the next input is refused. */
TEST(memory, refuses_input_until_there_is_room_again) {
  heap.failing_call = 0;
  weir_set_allocator(&(WeirAllocator){reallocate, release, .reserve = RESERVE_BYTES});
  World world = {0};
  start(&world);
  add_program(&world);
  read_events(&world);
  heap.failing_call = heap.calls + 1;
  weir_engine_stream(world.engine, "x:other");
  heap.bytes_max -= RESERVE_BYTES / 2; /* malloc may have rounded the first reserve up to pages */
  CU_ASSERT_EQUAL(feed(&world), WEIR_LIMIT);
  ASSERT_TEXT(world.error.message, "out of memory: the system's limit was reached");
  heap.bytes_max = 0;
  CU_ASSERT_EQUAL(feed(&world), WEIR_OK);
  stop(&world);
  buffer_free(&world.output);
  weir_set_allocator(&(WeirAllocator){0});
  CU_ASSERT_EQUAL(heap.bytes, 0);
}

TEST(memory, a_large_array_grows_by_less_than_the_reserve) {
  heap.failing_call = 0;
  weir_set_allocator(&(WeirAllocator){reallocate, release, .reserve = 4 * RESERVE_BYTES});
  VEC(char) bytes = {0};
  VEC_RESERVE(bytes, 16 * RESERVE_BYTES);
  bytes.count = bytes.capacity;
  heap.bytes_max = heap.bytes;
  BreachMark mark = breach_mark();
  VEC_PUSH(bytes, 'x');
  CU_ASSERT(bytes.capacity >= bytes.count && VEC_LAST(bytes) == 'x');
  CU_ASSERT_EQUAL(breach_of_memory(mark, NULL), WEIR_LIMIT);
  heap.bytes_max = 0;
  VEC_FREE(bytes);
  weir_set_allocator(&(WeirAllocator){0});
}
