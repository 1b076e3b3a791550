/* random-standing FIRST COUNT
 *
 * Runs the scenarios of COUNT seeds. After each step, the sum of what each standing query has
 * reported must be the one-shot evaluator's answer. At the end the engine must hold nothing more
 * than a new one. Each scenario runs in a process of its own, so that a crash or a hang is reduced
 * to a small reproduction like any other failure. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sort.h"
#include "engine/embed.h"
#include "tests/tools/random/oracle.h"
#include "tests/tools/random/scenario.h"

enum { SECONDS_MAX = 60, FAILURES_MAX = 3 };

/* A child's exit status. Reducing keeps it the same, so that it stays with one fault. */
typedef enum { PASSED, REFUSED = 10, BAD_REPORT, WRONG_ROWS, LEFT_OVER } Verdict;

typedef struct {
  WeirProgram *program; /* NULL unless it is registered */
  Buffer text;
  Lines rows;
} Standing;

typedef struct {
  WeirEngine *engine;
  Oracle oracle;
  Standing queries[SCENARIO_QUERIES];
  Verdict verdict;
} Trial;

static void fail(Trial *trial, Verdict verdict, const char *what, const char *detail) {
  (void)fprintf(stderr, "%s %s\n", what, detail);
  if (trial->verdict == PASSED)
    trial->verdict = verdict;
}

static void check_status(Trial *trial, WeirStatus status, const WeirError *error) {
  if (status != WEIR_OK)
    fail(trial, REFUSED, "refused:", error->message);
}

static bool take_line(Lines *lines, const char *wanted) {
  VEC_EACH (line, *lines) {
    if (strcmp(*line, wanted) == 0) {
      mem_free(*line);
      *line = VEC_POP(*lines);
      return true;
    }
  }
  return false;
}

static void add_rows(void *lines, const WeirReport *report) {
  for (size_t i = 0; i < report->added_count; i++)
    lines_add(lines, report->columns, report->width ? report->added + i * report->width : NULL,
              report->width);
}

static void on_report(void *data, const WeirReport *report) {
  Trial *trial = data;
  Lines *rows = &trial->queries[report->name[1] - '0'].rows;
  Lines removed = {0};
  Lines added = {0};
  WeirReport reversed = *report;
  reversed.added = report->removed;
  reversed.added_count = report->removed_count;
  add_rows(&removed, &reversed);
  add_rows(&added, report);
  VEC_EACH (line, removed) {
    if (!take_line(rows, *line))
      fail(trial, BAD_REPORT, "removed a row that it had not added:", *line);
    if (removed.count < LINES_MAX && take_line(&added, *line))
      fail(trial, BAD_REPORT, "added and removed a row in one report:", *line);
  }
  add_rows(rows, report);
  lines_free(&removed);
  lines_free(&added);
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  if (kind == WEIR_NOTICE_FAILURE)
    fail(data, REFUSED, "failure:", notice->message);
}

static int compare_lines(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void compare(Trial *trial, Standing *query, Lines *actual, Lines *expected) {
  sort_items(actual->items, actual->count, sizeof(char *), compare_lines, NULL);
  sort_items(expected->items, expected->count, sizeof(char *), compare_lines, NULL);
  for (size_t i = 0, j = 0; i < actual->count || j < expected->count;) {
    int order = i == actual->count     ? 1
                : j == expected->count ? -1
                                       : strcmp(actual->items[i], expected->items[j]);
    if (order) {
      (void)fprintf(stderr, "q%d's %s ", (int)(query - trial->queries),
                    actual == &query->rows ? "reports" : "result");
      fail(trial, WRONG_ROWS, order < 0 ? "has too many of:" : "lacks:",
           order < 0 ? actual->items[i] : expected->items[j]);
    }
    i += order <= 0;
    j += order >= 0;
  }
}

static void unregister(Trial *trial, Standing *query) {
  if (query->program)
    weir_engine_unregister(trial->engine, query->program);
  query->program = NULL;
  lines_free(&query->rows);
}

static void check_query(Trial *trial, Standing *query) {
  Lines expected = {0};
  Lines result = {0};
  WeirError error;
  WeirStatus status = oracle_query(&trial->oracle, &query->text, &expected, &error);
  if (status == WEIR_LIMIT) {
    unregister(trial, query);
  } else {
    check_status(trial, status, &error);
    compare(trial, query, &query->rows, &expected);
    weir_statement_result(weir_program_statement(query->program, 0), add_rows, &result);
    if (trial->verdict == PASSED)
      compare(trial, query, &result, &expected);
  }
  lines_free(&expected);
  lines_free(&result);
}

static void update(Trial *trial, const Buffer *text) {
  const WeirSource source = {.file = "update", .text = text->bytes, .length = text->length};
  WeirError error;
  check_status(trial, oracle_update(&trial->oracle, text, &error), &error);
  check_status(trial, weir_engine_update(trial->engine, &source, &error), &error);
}

/* A request whose last operation fails must leave no trace of the others. */
static void update_in_vain(Trial *trial, Buffer *text) {
  buffer_add_string(text, " ; LOAD <urn:x:nowhere>");
  const WeirSource source = {.file = "update", .text = text->bytes, .length = text->length};
  WeirError error;
  if (weir_engine_update(trial->engine, &source, &error) == WEIR_OK)
    fail(trial, REFUSED, "accepted", buffer_string(text));
}

static void run_step(Trial *trial, Step *step) {
  Standing *query = &trial->queries[step->query];
  if (step->kind == STEP_UNREGISTER) {
    unregister(trial, query);
  } else if (step->kind == STEP_REGISTER) {
    step_write(&query->text, step, false);
    const char name[] = {'q', (char)('0' + step->query), '\0'};
    const WeirSource source = {
        .file = name, .name = name, .text = query->text.bytes, .length = query->text.length};
    WeirError error;
    check_status(trial,
                 weir_engine_register(trial->engine, &source, 1, NULL, &query->program, &error),
                 &error);
  } else {
    Buffer text = {0};
    step_write(&text, step, false);
    if (step->kind == STEP_FAILING_UPDATE)
      update_in_vain(trial, &text);
    else
      update(trial, &text);
    buffer_free(&text);
  }
}

static void check_queries(Trial *trial) {
  for (size_t i = 0; i < SCENARIO_QUERIES && trial->verdict == PASSED; i++)
    if (trial->queries[i].program)
      check_query(trial, &trial->queries[i]);
}

static WeirStats stats_when_cleared(Trial *trial) {
  Buffer text = {0};
  buffer_add_string(&text, "CLEAR ALL");
  update(trial, &text);
  buffer_free(&text);
  dict_sweep(engine_dict(trial->engine));
  WeirStats stats;
  weir_engine_stats(trial->engine, &stats);
  return stats;
}

static Verdict run_scenario(Scenario *scenario) {
  Trial trial = {.oracle = oracle_new()};
  trial.engine = weir_engine_new(
      &(WeirEngineOptions){.on_report = on_report, .on_notice = on_notice, .data = &trial});
  const WeirStats when_new = stats_when_cleared(&trial);
  for (size_t i = 0; i < scenario->count && trial.verdict == PASSED; i++) {
    run_step(&trial, &scenario->steps[i]);
    dict_sweep(engine_dict(trial.engine)); /* so that a term that is not retained shows at once */
    check_queries(&trial);
  }
  for (size_t i = 0; i < SCENARIO_QUERIES; i++) {
    /* Half of them go while their nodes are full, and half after the store is emptied. */
    if (i == SCENARIO_QUERIES / 2 && trial.verdict == PASSED) {
      stats_when_cleared(&trial);
      check_queries(&trial);
    }
    unregister(&trial, &trial.queries[i]);
    buffer_free(&trial.queries[i].text);
  }
  const WeirStats at_end = stats_when_cleared(&trial);
  if (at_end.nodes != when_new.nodes || at_end.terms != when_new.terms)
    fail(&trial, LEFT_OVER, "the emptied engine still holds",
         at_end.nodes != when_new.nodes ? "nodes" : "terms");
  weir_engine_free(trial.engine);
  oracle_free(&trial.oracle);
  return trial.verdict;
}

/* The status from waitpid. */
static int run_apart(Scenario *scenario, bool is_quiet) {
  (void)fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    if (is_quiet)
      close(STDERR_FILENO);
    alarm(SECONDS_MAX);
    exit(run_scenario(scenario));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    perror("random-standing");
    exit(2);
  }
  return status;
}

static bool fails_alike(Scenario *scenario, void *status) {
  return run_apart(scenario, true) == *(int *)status;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    (void)fputs("usage: random-standing FIRST COUNT\n", stderr);
    return 2;
  }
  uint64_t first = strtoull(argv[1], NULL, 10);
  uint64_t end = first + strtoull(argv[2], NULL, 10);
  uint64_t seed = first;
  unsigned failures = 0;
  for (; seed < end && failures < FAILURES_MAX; seed++) {
    Scenario scenario;
    scenario_make(&scenario, seed, false);
    int status = run_apart(&scenario, true);
    if (!status)
      continue;
    failures++;
    (void)fprintf(stderr, "seed %llu fails:\n", (unsigned long long)seed);
    bool has_hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (!has_hung)
      scenario_reduce(&scenario, fails_alike, &status);
    scenario_print(stderr, &scenario);
    if (!has_hung)
      run_apart(&scenario, false);
    if (WIFSIGNALED(status))
      (void)fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
  }
  printf("%llu queries, %u failed\n", (unsigned long long)(seed - first) * SCENARIO_QUERIES,
         failures);
  return failures != 0;
}
