/* An engine that is rebuilt from a checkpoint again and again must report what an unbroken one
 * does, byte for byte. */
#include "engine/checkpoint.h"

#include "engine/report_format.h"
#include "sparql/parser.h"
#include "tests/unit/harness.h"

#define PREFIXES "PREFIX : <http://e/> PREFIX prov: <http://www.w3.org/ns/prov#> "

static const char *const texts[] = {
    "SELECT ?s (SUM(?v) AS ?n) { STREAM :a [RANGE 7s] { GRAPH ?e { ?s :v ?v } } } GROUP BY ?s",
    "SELECT * { STREAM :a [RANGE 6s STEP 2s] { ?s :v ?v ; :w ?w } }",
    "REGISTER CHANGES c AS SELECT * { STREAM :a [RANGE 2s STEP 5s] { ?s :v ?v } ?s :on ?t }",
    "REGISTER ISTREAM i AS SELECT * { STREAM :a [RANGE 9s STEP 3s] { ?s :v ?v } "
    "OPTIONAL { STREAM :b [RANGE 2s STEP 2s] { ?s :w ?w } } }",
    "SELECT * { STREAM ?in [EVENTS 3 STEP 2] { ?s :v ?v FILTER(?v > 1) } }",
    "SELECT * { STREAM :b [EVENTS 2 STEP 5] { ?s :v ?v OPTIONAL { ?s :w ?w } } }",
    "REGISTER CHANGES e AS SELECT * { STREAM :a [EVENTS 4] { { ?s :v 1 } UNION { ?s :w ?w } } }",
    "SELECT * { STREAM :a [NOW] { ?s :w ?w } STREAM :b [TRIPLES 3] { ?s :v ?v } }",
    "REGISTER CHANGES p AS SELECT * { STREAM :a [PARTITION BY ?s EVENTS 2] { ?s :v ?v } }",
    "SELECT (COUNT(*) AS ?n) { STREAM :b [ALL] { GRAPH ?e { ?s :w ?w } } }",
    "REGISTER CHANGES r AS SELECT ?s (RAND() AS ?r) (NOW() AS ?t) (BNODE() AS ?b) "
    "{ STREAM :a [RANGE 8s] { GRAPH ?e { ?s :v ?v } } FILTER(RAND() < 0.8) }",
    "SELECT * { { SELECT ?s (STRUUID() AS ?u) { ?s :on ?t } } BIND(RAND() AS ?r) }",
    "REGISTER CHANGES n AS SELECT * { STREAM :b [RANGE 9s] { GRAPH ?e { ?s :v ?v "
    "BIND(RAND() AS ?r) BIND(NOW() AS ?t) } } }",
    "SELECT * { ?s :on ?t FILTER NOT EXISTS { STREAM :a [RANGE 4s] { ?s :v ?v } } }",
    "DELETE { ?s :on ?old } INSERT { ?s :on ?v } WHERE { STREAM :b { ?s :v ?v } "
    "OPTIONAL { ?s :on ?old } }",
    "CONSTRUCT { [] :saw ?s } WHERE { ?s :on 2 }",
    "INSERT { STREAM :sums { [] :n ?n } } WHERE { SELECT (COUNT(*) AS ?n) "
    "{ STREAM :a [RANGE 2s TUMBLING] { GRAPH ?e { ?s :v ?v } } } } ; "
    "SELECT (SUM(?n) AS ?all) { STREAM :sums [RANGE 6s TUMBLING] { GRAPH ?e { ?x :n ?n } } }",
    "REGISTER VIEW DEFAULT AS CONSTRUCT { ?s :to ?o } WHERE { { STREAM :a [RANGE 5s] "
    "{ ?s :link ?o } } UNION { ?s :to ?m . ?m :to ?o } } ; SELECT * { ?s :to ?o }",
    "REGISTER VIEW :g AS CONSTRUCT { ?s :tag ?r } WHERE { ?s :on ?t BIND(RAND() AS ?r) } ; "
    "SELECT * { GRAPH :g { ?s :tag ?r } }",
    "SELECT * { STREAM :b { ?s :v ?v } STREAM :a [RANGE 4s STEP 4s] { ?s :w ?w } }",
    "SELECT ?by { STREAM weir:late [EVENTS 2] { ?e weir:lateBy ?by } }",
};

enum { PROGRAMS = COUNT_OF(texts), STEPS = 150, SEEDS = 12 };

typedef struct {
  WeirEngine *engine;
  WeirClock *clock;
  WeirClockOptions timing;
  WeirProgram *programs[PROGRAMS];
  Buffer output;
} World;

static void on_report(void *world, const WeirReport *report) {
  report_write_json(&(ReportOut){.text = &((World *)world)->output, .full_at = SIZE_MAX}, report);
  buffer_add_char(&((World *)world)->output, '\n');
}

static void on_notice(void *world, WeirNoticeKind kind, const WeirError *notice) {
  buffer_printf(&((World *)world)->output, "%d %s\n", kind, notice->message);
}

static void start_engine(World *world) {
  world->engine = weir_engine_new(&(WeirEngineOptions){
      .seed = 7, .on_report = on_report, .on_notice = on_notice, .data = world});
  world->clock = weir_clock_new(world->engine, &world->timing);
  engine_keep_events(world->engine);
}

static Script *parse(World *world, size_t index) {
  Buffer text = {0};
  buffer_printf(&text, PREFIXES "%s", texts[index]);
  const char name[] = {(char)('a' + index), '\0'};
  Script *script = NULL;
  WeirError error = {0};
  script_parse(&(WeirSource){.file = name, .text = text.bytes, .length = text.length},
               &(ParseOptions){.grammar = GRAMMAR_SCRIPT, .dict = engine_dict(world->engine)},
               &script, &error);
  ASSERT_TEXT(error.message, "");
  buffer_free(&text);
  return script;
}

/* With a `length` short of the whole, it must be refused. */
static void restart(World *world, size_t length) {
  WeirProgram *running[PROGRAMS];
  size_t indexes[PROGRAMS], count = 0;
  for (size_t i = 0; i < PROGRAMS; i++)
    if ((running[count] = world->programs[i]))
      indexes[count++] = i;
  Checkpoint *checkpoint = checkpoint_take(world->engine, running, count);
  RecordWriter writer = record_writer();
  checkpoint_write(checkpoint, &writer);
  checkpoint_free(checkpoint);
  weir_engine_free(world->engine);

  start_engine(world);
  Script *scripts[PROGRAMS];
  RestoredProgram restored[PROGRAMS];
  for (size_t i = 0; i < count; i++) {
    scripts[i] = parse(world, indexes[i]);
    restored[i] = (RestoredProgram){&scripts[i], 1, .out = &world->programs[indexes[i]]};
  }
  bool is_whole = length >= writer.out.length;
  RecordReader reader = record_reader(writer.out.bytes, is_whole ? writer.out.length : length,
                                      engine_dict(world->engine));
  WeirStatus status = checkpoint_restore(world->engine, &reader, restored, count, NULL);
  CU_ASSERT_EQUAL(status, is_whole ? WEIR_OK : WEIR_BAD_INPUT);
  record_reader_free(&reader);
  record_writer_free(&writer);
}

static void feed(World *world, uint64_t *random, int second) {
  int values[7];
  for (size_t i = 0; i < COUNT_OF(values); i++)
    values[i] = (int)harness_random(random, 4);
  int time = harness_random(random, 6) ? second : second - 2 * values[6];
  Buffer text = {0};
  buffer_printf(&text,
                PREFIXES ":e%d prov:generatedAtTime '2020-01-01T00:%02d:%02dZ'^^"
                         "<http://www.w3.org/2001/XMLSchema#dateTime> . "
                         ":e%d { :s%d :v %d ; :%s %d ; :link :s%d }",
                second, time / 60, time % 60, second, values[0], values[1], values[2] ? "w" : "x",
                values[3], values[4]);
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.name = "in"});
  weir_reader_push(reader, text.bytes, text.length);
  weir_reader_end(reader);
  WeirBatch *batch = weir_reader_take(reader);
  WeirStream *stream = weir_engine_stream(world->engine, values[5] ? "http://e/a" : "http://e/b");
  if (world->timing.live)
    weir_clock_advance(world->clock, (1577836800 + second) * WEIR_SECOND);
  CU_ASSERT_EQUAL(weir_stream_feed(stream, world->clock, batch, 0, 1), WEIR_OK);
  weir_batch_free(batch);
  weir_reader_free(reader);
  buffer_free(&text);
}

static void put_program(World *world, size_t index) {
  Script *script = parse(world, index);
  CU_ASSERT_EQUAL(engine_register_scripts(world->engine, &script, 1, NULL, world->programs[index],
                                          &world->programs[index], NULL),
                  WEIR_OK);
}

static void update(World *world, const char *text) {
  WeirSource source = {.file = "update", .text = text, .length = strlen(text)};
  CU_ASSERT_EQUAL(weir_engine_update(world->engine, &source, NULL), WEIR_OK);
}

static void play(World *world, uint64_t seed, uint64_t steps_per_restart) {
  world->timing = (WeirClockOptions){
      .live = seed % 2, .lateness = seed % 3 ? 0 : 3 * WEIR_SECOND, .grace = 2 * WEIR_SECOND};
  start_engine(world);
  for (size_t i = seed % 2; i < PROGRAMS; i += 2)
    put_program(world, i);
  uint64_t random = seed + 1;
  for (int step = 0, second = 10; step < STEPS; step++) {
    uint64_t choice = harness_random(&random, 100);
    if (choice < 15) {
      put_program(world, harness_random(&random, PROGRAMS));
    } else if (choice < 20) {
      update(world, choice % 2 ? PREFIXES "INSERT DATA { :s0 :to :s1 }"
                               : PREFIXES "DELETE DATA { :s0 :to :s1 }");
    } else if (choice == 20) {
      weir_clock_finish(world->clock);
      weir_clock_reset(world->clock);
    } else {
      feed(world, &random, second += choice < 25 ? 9 : (int)choice % 2);
    }
    if (steps_per_restart && (uint64_t)step % steps_per_restart == 0)
      restart(world, SIZE_MAX);
  }
}

static void world_free(World *world) {
  weir_engine_free(world->engine);
  buffer_free(&world->output);
}

static void assert_same_lines(const char *actual, const char *expected) {
  size_t line = 0, at = 0;
  for (; actual[at] && actual[at] == expected[at]; at++)
    line = actual[at] == '\n' ? at + 1 : line;
  char *own = mem_text(actual + line, strcspn(actual + line, "\n"));
  char *other = mem_text(expected + line, strcspn(expected + line, "\n"));
  ASSERT_TEXT(own, other);
  mem_free(own);
  mem_free(other);
}

TEST(checkpoint, changes_no_report) {
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    World unbroken = {0}, broken = {0};
    play(&unbroken, seed, 0);
    play(&broken, seed, 1 + seed % 5);
    CU_ASSERT(unbroken.output.length > 10000);
    assert_same_lines(buffer_string(&broken.output), buffer_string(&unbroken.output));
    world_free(&unbroken);
    world_free(&broken);
  }
}

TEST(checkpoint, is_refused_if_cut_short) {
  for (size_t length = 0; length < 1500; length += 211) {
    World world = {0};
    play(&world, 1, 0);
    restart(&world, length);
    world_free(&world);
  }
}
