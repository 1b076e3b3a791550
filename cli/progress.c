#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/messages.h"
#include "connect/system_time.h"
#include "rdf/calendar.h"

#define FIRST_DELAY (500 * WEIR_MILLISECOND)
#define INTERVAL (200 * WEIR_MILLISECOND)

Progress progress_start(uint64_t total_bytes) {
  const char *terminal = getenv("TERM");
  bool is_shown = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
  WeirTime now = steady_time();
  return (Progress){now, is_shown ? now + FIRST_DELAY : WEIR_NEVER, total_bytes};
}

static double seconds_running(const Progress *progress) {
  return (double)(steady_time() - progress->started + 1) / WEIR_SECOND;
}

void progress_update(Progress *progress, const WeirEngine *engine, const WeirClock *clock,
                     uint64_t bytes_read) {
  if (steady_time() < progress->next_due)
    return;
  progress->next_due = steady_time() + INTERVAL;
  WeirStats stats;
  weir_engine_stats(engine, &stats);
  Buffer line = {0};
  if (progress->total_bytes >= bytes_read && progress->total_bytes)
    buffer_printf(&line, "%" PRIu64 "%%  ", bytes_read * 100 / progress->total_bytes);
  buffer_printf(&line, "%" PRIu64 " events  %.0f/s  %" PRIu64 " reports", stats.events,
                (double)stats.events / seconds_running(progress), stats.reports);
  if (weir_clock_time(clock) != WEIR_NO_TIME) {
    char time[TIME_TEXT_SIZE];
    time_format(floor_divide(weir_clock_time(clock), WEIR_SECOND) * WEIR_SECOND, time);
    buffer_printf(&line, "  at %s", time);
  }
  /* A line that wrapped could not be erased. */
  struct winsize size = {0};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && line.length >= size.ws_col)
    line.length = size.ws_col - 1U;
  show_status(buffer_string(&line));
  buffer_free(&line);
}

static void add_totals(Buffer *out, const WeirStats *stats) {
  const struct {
    const char *label;
    uint64_t value;
  } totals[] = {{"events", stats->events},
                {"triples", stats->triples},
                {"late events", stats->late},
                {"emitted events", stats->emitted},
                {"ticks", stats->ticks},
                {"rounds", stats->rounds},
                {"firings", stats->firings},
                {"passed over", stats->passed_over},
                {"rolled back", stats->rolled_back},
                {"reports", stats->reports},
                {"nodes", stats->nodes},
                {"shared nodes", stats->shared_nodes},
                {"window rows", stats->window_rows},
                {"stored quads", stats->quads},
                {"terms", stats->terms}};
  for (size_t i = 0; i < COUNT_OF(totals); i++)
    buffer_printf(out, "%-16s %12" PRIu64 "\n", totals[i].label, totals[i].value);
}

static void add_statements(Buffer *out, const WeirProgram *program) {
  if (weir_program_count(program))
    buffer_printf(out, "\n%10s %10s %10s %10s %12s  statement\n", "reports", "added", "removed",
                  "firings", "passed over");
  for (size_t i = 0; i < weir_program_count(program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program, i), &info);
    buffer_printf(out, "%10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %12" PRIu64 "  ",
                  info.reports, info.added, info.removed, info.firings, info.passed_over);
    add_printable(out, info.name);
    buffer_add_char(out, '\n');
  }
}

/* Linux's getrusage starts from the peak of the process that ran weir, so it is the last resort. */
static double peak_kibibytes(void) {
  static const char label[] = "VmHWM:";
  struct rusage usage = {0};
  (void)getrusage(RUSAGE_SELF, &usage);
  double peak = (double)usage.ru_maxrss;
  FILE *status = fopen("/proc/self/status", "r");
  for (char line[128]; status && fgets(line, sizeof line, status);)
    if (strncmp(line, label, strlen(label)) == 0)
      peak = strtod(line + strlen(label), NULL);
  if (status)
    (void)fclose(status);
  return peak;
}

void progress_summarise(const Progress *progress, const WeirEngine *engine,
                        const WeirProgram *program) {
  WeirStats stats;
  weir_engine_stats(engine, &stats);
  double seconds = seconds_running(progress);
  Buffer out = {0};
  add_totals(&out, &stats);
  buffer_printf(&out, "%-16s %12.3f\n", "seconds", seconds);
  buffer_printf(&out, "%-16s %12.0f\n", "events a second", (double)stats.events / seconds);
  buffer_printf(&out, "%-16s %12.1f\n", "peak memory, MiB", peak_kibibytes() / 1024);
  add_statements(&out, program);
  (void)fwrite(out.bytes, 1, out.length, stderr);
  buffer_free(&out);
}
