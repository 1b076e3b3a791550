/* Each random query stands three times in one engine: for two agents and for the owner. Data,
 * classes and the policy change at random. After each step, the sum of an agent's reports, its
 * current result and its one-shot answer must each be the answer on its own copy of the store. */
#include <stdio.h>
#include <string.h>

#include "base/sort.h"
#include "engine/embed.h"
#include "tests/tools/policy/reference.h"
#include "tests/tools/policy/trials.h"
#include "tests/tools/random/oracle.h"
#include "tests/tools/random/scenario.h"

enum { OWNER = AGENTS };

typedef VEC(Quad) Quads;

static const Vocabulary words = {{"a", "b", "c", "g"}, {"p", "q", "v", "w"}, "g", {"s", "t"}};
static const char *const agents[] = {"urn:x:a", "urn:x:b", NULL};

typedef struct {
  WeirProgram *program;
  Lines rows;
  bool has_lost_count; /* it removed a row that it had not added */
} Standing;

typedef struct {
  WeirEngine *engine;
  uint64_t random;
  Reference reference;
  bool has_policy, has_failed;
  Buffer texts[SCENARIO_QUERIES], log;
  Standing standing[SCENARIO_QUERIES][AGENTS + 1];
  Tally *tally;
} Trial;

static void add_rows(void *lines, const WeirReport *report) {
  for (size_t i = 0; i < report->added_count; i++)
    lines_add(lines, report->columns, report->width ? report->added + i * report->width : NULL,
              report->width);
}

static void on_report(void *data, const WeirReport *report) {
  Standing *standing = data;
  Lines *rows = &standing->rows, removed = {0};
  WeirReport reversed = *report;
  reversed.added = report->removed;
  reversed.added_count = report->removed_count;
  add_rows(&removed, &reversed);
  VEC_EACH (line, removed) {
    size_t at = 0;
    while (at < rows->count && strcmp(rows->items[at], *line) != 0)
      at++;
    standing->has_lost_count |= at == rows->count;
    if (at == rows->count)
      break;
    mem_free(rows->items[at]);
    char *last = VEC_POP(*rows);
    rows->items[at] = last;
  }
  add_rows(rows, report);
  lines_free(&removed);
}

static int compare_lines(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool lines_equal(Lines *a, Lines *b) {
  sort_items((void *)a->items, a->count, sizeof(char *), compare_lines, NULL);
  sort_items((void *)b->items, b->count, sizeof(char *), compare_lines, NULL);
  for (size_t i = 0; a->count == b->count && i < a->count; i++)
    if (strcmp(a->items[i], b->items[i]) != 0)
      return false;
  return a->count == b->count;
}

static void expect(Trial *trial, bool holds, const char *what, unsigned query, unsigned agent) {
  if (!holds && !trial->has_failed)
    (void)fprintf(stderr, "%s%s, of query %u and agent %u\n", buffer_string(&trial->log), what,
                  query, agent);
  trial->has_failed |= !holds;
}

static void drop_query(Trial *trial, unsigned query) {
  for (Standing *each = trial->standing[query]; each <= &trial->standing[query][OWNER]; each++) {
    weir_engine_unregister(trial->engine, each->program);
    each->program = NULL;
    lines_free(&each->rows);
  }
}

static void add_query(Trial *trial, unsigned query) {
  const Buffer *text = &trial->texts[query];
  WeirSource source = {.file = "query", .text = text->bytes, .length = text->length};
  for (unsigned i = 0, first = random_below(&trial->random, 3); i <= OWNER; i++) {
    unsigned agent = (first + i) % (OWNER + 1);
    Standing *standing = &trial->standing[query][agent];
    RegisterOptions options = {.agent = agents[agent], .on_report = on_report, .data = standing};
    WeirError error;
    WeirStatus status = engine_register_sources(trial->engine, &source, 1, &options, NULL,
                                                &standing->program, &error);
    expect(trial, status == WEIR_OK, "refused", query, agent);
  }
}

static bool keep_quad(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return true;
}

static Oracle make_copy(const Trial *trial, unsigned agent) {
  Quads quads = {0};
  store_scan(engine_store(trial->engine), &(Quad){.g = TERM_DEFAULT_GRAPH}, keep_quad, &quads);
  store_scan(engine_store(trial->engine), &(Quad){0}, keep_quad, &quads);
  World world = {0};
  VEC_EACH (quad, quads)
    world_learn(&world, &words, quad);
  Oracle copy = oracle_new();
  VEC_EACH (quad, quads)
    if (agent == OWNER || !trial->has_policy ||
        reference_shows(&trial->reference, &world, agent, 0, quad))
      store_insert(copy.store,
                   &(Quad){dict_import(copy.dict, quad->s), dict_import(copy.dict, quad->p),
                           dict_import(copy.dict, quad->o), dict_import(copy.dict, quad->g)});
  VEC_FREE(quads);
  return copy;
}

static void check_query(Trial *trial, const Oracle *copy, const Oracle *visible, unsigned query,
                        unsigned agent) {
  Standing *standing = &trial->standing[query][agent];
  Lines expected = {0}, result = {0}, once = {0};
  WeirError error;
  if (oracle_query(copy, &trial->texts[query], &expected, &error) == WEIR_LIMIT) {
    drop_query(trial, query);
  } else {
    weir_statement_result(weir_program_statement(standing->program, 0), add_rows, &result);
    oracle_query(visible, &trial->texts[query], &once, &error);
    expect(trial, !standing->has_lost_count && lines_equal(&standing->rows, &expected),
           "wrong reports", query, agent);
    expect(trial, lines_equal(&result, &expected), "a wrong result", query, agent);
    expect(trial, lines_equal(&once, &expected), "a wrong one-shot answer", query, agent);
    trial->tally->compared++;
    trial->tally->with_rows += expected.count != 0;
    trial->tally->restricted += !lines_equal(&expected, &trial->standing[query][OWNER].rows);
  }
  lines_free(&expected);
  lines_free(&result);
  lines_free(&once);
}

static void check_agent(Trial *trial, unsigned agent) {
  Oracle copy = make_copy(trial, agent);
  Store *snapshot = engine_snapshot(trial->engine);
  Grants *grants = engine_grants(trial->engine, agents[agent], snapshot);
  Oracle visible = {engine_dict(trial->engine), grants ? grants_restrict(grants) : snapshot};
  expect(trial, store_count(visible.store) == store_count(copy.store), "a wrong count", 0, agent);
  for (unsigned query = 0; query < SCENARIO_QUERIES; query++)
    if (trial->standing[query][agent].program)
      check_query(trial, &copy, &visible, query, agent);
  if (grants)
    store_free(visible.store);
  grants_free(grants);
  store_free(snapshot);
  oracle_free(&copy);
}

static void add_retyping(Trial *trial, Buffer *text) {
  bool is_named = random_below(&trial->random, 3) == 0;
  buffer_printf(text, " ; %s DATA { ", random_below(&trial->random, 5) < 3 ? "INSERT" : "DELETE");
  buffer_printf(text, "%s:%s a ", is_named ? "GRAPH :h { " : "",
                words.nodes[random_below(&trial->random, NODES)]);
  buffer_printf(text, ":%c %s}", "CD"[random_below(&trial->random, 2)], is_named ? "} " : "");
}

static void update(Trial *trial, Step *step) {
  Buffer text = {0};
  step_write(&text, step, false);
  while (random_below(&trial->random, 2))
    add_retyping(trial, &text);
  if (step->kind == STEP_FAILING_UPDATE)
    buffer_add_string(&text, " ; LOAD <urn:x:nowhere>");
  buffer_printf(&trial->log, "%s\n", buffer_string(&text));
  WeirError error;
  WeirStatus status = weir_engine_update(
      trial->engine, &(WeirSource){.file = "update", .text = text.bytes, .length = text.length},
      &error);
  expect(trial, (status == WEIR_OK) == (step->kind != STEP_FAILING_UPDATE), "an update", 0, OWNER);
  buffer_free(&text);
}

static void change_policy(Trial *trial) {
  trial->has_policy = random_below(&trial->random, 8);
  if (!trial->has_policy) {
    buffer_add_string(&trial->log, "no policy\n");
    engine_set_policy(trial->engine, NULL);
    return;
  }
  trial->reference = reference_make(&words, &trial->random, true);
  reference_write(&trial->reference, &trial->log);
  reference_install(&trial->reference, trial->engine);
}

static void run_step(Trial *trial, Step *step) {
  if (step->kind == STEP_UNREGISTER) {
    buffer_printf(&trial->log, "drop %u\n", step->query);
    drop_query(trial, step->query);
  } else if (step->kind == STEP_REGISTER) {
    step_write(&trial->texts[step->query], step, false);
    buffer_printf(&trial->log, "%u: %s\n", step->query, buffer_string(&trial->texts[step->query]));
    add_query(trial, step->query);
  } else {
    update(trial, step);
  }
}

static void check(Trial *trial) {
  dict_sweep(engine_dict(trial->engine)); /* so that a term that is not retained shows at once */
  for (unsigned agent = 0; agent <= OWNER; agent++)
    check_agent(trial, agent);
}

static WeirStats stats_when_cleared(WeirEngine *engine) {
  static const char text[] = "CLEAR ALL";
  engine_set_policy(engine, NULL);
  weir_engine_update(engine, &(WeirSource){.file = "", .text = text, .length = strlen(text)},
                     &(WeirError){0});
  dict_sweep(engine_dict(engine));
  WeirStats stats;
  weir_engine_stats(engine, &stats);
  return stats;
}

bool try_store(uint64_t seed, Tally *tally) {
  Scenario *scenario = MEM_NEW(Scenario);
  scenario_make(scenario, seed, false);
  Trial trial = {.engine = weir_engine_new(NULL), .random = seed << 20, .tally = tally};
  WeirStats when_new = stats_when_cleared(trial.engine);
  for (size_t i = 0; i < scenario->count && !trial.has_failed; i++) {
    if (i == 0 || random_below(&trial.random, 6) == 0) {
      change_policy(&trial);
      check(&trial);
    }
    run_step(&trial, &scenario->steps[i]);
    check(&trial);
  }
  for (unsigned query = 0; query < SCENARIO_QUERIES; query++) {
    drop_query(&trial, query);
    buffer_free(&trial.texts[query]);
  }
  WeirStats at_end = stats_when_cleared(trial.engine);
  expect(&trial, at_end.nodes == when_new.nodes && at_end.terms == when_new.terms,
         "nodes or terms are left over", 0, OWNER);
  weir_engine_free(trial.engine);
  buffer_free(&trial.log);
  mem_free(scenario);
  return !trial.has_failed;
}
