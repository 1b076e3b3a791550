/* weir run: streams through standing statements, from the first event to the last. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/driver.h"
#include "cli/dump.h"
#include "cli/expected.h"
#include "cli/first_events.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/printer.h"
#include "cli/progress.h"
#include "cli/provenance_file.h"
#include "cli/read_ahead.h"
#include "cli/run_services.h"
#include "cli/run_settings.h"
#include "cli/setup.h"
#include "cli/stop.h"
#include "cli/wiring.h"
#include "connect/system_time.h"
#include "engine/inspect.h"

#ifdef HAVE_SERVER
#define REMOTES_OF(settings) (&(settings)->remotes)
#else
#define REMOTES_OF(settings) NULL
#endif

/* While input keeps coming, output waits at most this long for its buffer to fill. */
#define FLUSH_INTERVAL (100 * WEIR_MILLISECOND)

/* And an endpoint's answer at most this long, while no input comes. */
#define ANSWER_INTERVAL (20 * WEIR_MILLISECOND)

enum { LATE_EVENTS_NAMED = 10 };

/* Output is written between reports, unless one is longer than this. */
enum { REPORT_PART_BYTES = 1 << 20 };

typedef struct {
  RunSettings *settings;
  Driver *driver;
  const WeirProgram *program;
  Merge *merge;
  Output out;
  Printer *printer;
  ProvenanceFile provenance;
  uint64_t sink;
  Progress progress;
  WeirTime flush_due;
  uint64_t bytes_read, late;
  bool prints_to_terminal, has_failed;
  Expectations expected;
  FirstEvents first_events;
} Run;

static void catch_up(Run *run) {
  if (run->driver->catch_up)
    run->driver->catch_up(run->driver);
}

static void flush(Run *run) {
  if (run->driver->sync && !run->driver->sync(run->driver)) {
    run->out.text.length = 0;
    stop_request();
  }
  if (run->out.text.length && run->prints_to_terminal)
    show_status("");
  if (!output_flush(&run->out) || !provenance_file_flush(&run->provenance))
    stop_request();
  run->flush_due = steady_time() + FLUSH_INTERVAL;
}

/* A database logs an input once it has been applied, so its output cannot be shown meanwhile. */
static void flush_during_input(void *data) {
  Run *run = data;
  if (!run->settings->database.folder)
    flush(run);
}

static void on_report(void *data, const WeirReport *report) {
  Run *run = data;
  printer_print(run->printer, report);
  if (run->out.text.length >= OUTPUT_SPILL_SIZE)
    flush_during_input(run);
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  Run *run = data;
  if (kind == WEIR_NOTICE_LATE && ++run->late > LATE_EVENTS_NAMED)
    return;
  /* Where both outputs go to one place, the notice then stands among the right results. */
  catch_up(run);
  flush_during_input(run);
  if (kind == WEIR_NOTICE_TRACE) {
    print_line(notice->message);
  } else if (kind == WEIR_NOTICE_FAILURE || notice->status == WEIR_LIMIT) {
    print_error(notice);
    run->has_failed = true;
    if (run->settings->strict)
      stop_request();
  } else {
    print_warning(notice);
  }
}

static void record_ends(Run *run) {
  VEC_EACH (feed, run->settings->feeds)
    provenance_note_source(run->driver->engine, feed->file.path, feed->stream);
  VEC(const WeirStatement *) printed = {0};
  for (size_t i = 0; i < weir_program_count(run->program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(run->program, i), &info);
    if (info.has_reports)
      VEC_PUSH(printed, weir_program_statement(run->program, i));
  }
  run->sink = provenance_start_sink(run->driver->engine, "standard output", printed.items,
                                    printed.count, NULL);
  VEC_FREE(printed);
}

/* The file is opened last, so that a refused run leaves an earlier one as it was. */
static bool start_provenance(Run *run) {
  const RunSettings *settings = run->settings;
  VEC_EACH (account, settings->accounts)
    if (!provenance_post_file(run->driver->engine, *account))
      return false;
  record_ends(run);
  return !settings->provenance ||
         provenance_file_open(&run->provenance, settings->provenance, run->driver->engine);
}

static int end_provenance(Run *run, int status) {
  provenance_set_caller(run->driver->engine, getenv("USER"), wall_time());
  provenance_end_sink(run->driver->engine, run->sink);
  provenance_end_sources(run->driver->engine);
  if (!run->settings->database.folder)
    provenance_end_statements(run->driver->engine);
  return provenance_file_close(&run->provenance, run->driver->engine, status);
}

/* Everything that can refuse the command line, the quickest first. */
static bool prepare(Run *run) {
  RunSettings *settings = run->settings;
  provenance_set_caller(run->driver->engine, getenv("USER"), wall_time());
  if (settings->provenance)
    provenance_keep_all(run->driver->engine);
  settings->timing.reader.scope = run->driver->scope;
  VEC_EACH (feed, settings->feeds)
    if (!merge_add(run->merge, feed->place, &settings->timing))
      return false;
  if (settings->timing.clock.live)
    run->driver->advance(run->driver, wall_time());
  run->program = run->driver->set_up(run->driver, &settings->setup);
  if (!run->program)
    return false;
  if (!settings->feeds.count && !run_settings_standard_inputs(settings) && !isatty(STDIN_FILENO) &&
      (settings->setup.engine.retain_events ||
       wiring_needs_input(run->driver->engine, run->program))) {
    feeds_take_file(&settings->feeds, "-");
    if (!merge_add(run->merge, "-", &settings->timing))
      return false;
  }
  if (settings->view || (!settings->format && format_shown_is_wanted(run->program)))
    printer_choose_shown(run->printer, settings->view);
  return wiring_connect(run->driver->engine, run->program, &settings->feeds) &&
         start_provenance(run) && printer_start(run->printer, run->program);
}

static void feed_slice(Run *run, const Slice *slice) {
  Feed *feed = &run->settings->feeds.items[slice->input];
  feed->has_items = true;
  if (slice->first == 0) {
    expected_look(&run->expected, feed->stream, slice->batch);
    first_events_follow(&run->first_events, feed, slice->batch);
  }
  bool may_wait = run->driver->follower && !run->settings->timing.clock.live;
  size_t step = run->settings->strict || may_wait ? 1 : slice->count;
  for (size_t done = 0; done < slice->count && !stop_is_requested(); done += step) {
    run->driver->feed(run->driver, feed->stream,
                      &(Slice){.batch = slice->batch,
                               .first = slice->first + (uint32_t)done,
                               .count = (uint32_t)step});
    if (may_wait && engine_needs_answers_now(run->driver->engine))
      run_services_take(run->driver, engine_awaits_answers);
    if (run->settings->strict && run->driver->fails_late)
      catch_up(run);
  }
}

static void feed_parcel(Run *run, const Parcel *parcel) {
  VEC_EACH (slice, parcel->slices)
    feed_slice(run, slice);
  if (parcel->failure && !stop_is_requested())
    on_notice(run, WEIR_NOTICE_FAILURE, parcel->failure);
  if (parcel->bytes_read)
    run->bytes_read = parcel->bytes_read;
}

static WeirTime earlier(WeirTime a, WeirTime b) {
  return a < b ? a : b;
}

/* The steady time at which there is work to do though no input has come. */
static WeirTime next_deadline(const Run *run) {
  WeirTime deadline = run->out.text.length ? run->flush_due : WEIR_NEVER;
  deadline = earlier(deadline, run->progress.next_due);
  if (run->driver->follower)
    deadline = earlier(deadline, steady_time() + ANSWER_INTERVAL);
  if (!run->settings->timing.clock.live)
    return deadline;
  /* Never further than a second, as the wall clock may be set meanwhile. */
  WeirTime due = earlier(weir_clock_next_due(run->driver->clock), run->settings->until);
  WeirTime now = wall_time();
  return earlier(deadline, steady_time() + (earlier(due, now + WEIR_SECOND) - now));
}

/* Returns false once the wall clock has passed --until. */
static bool follow_wall_clock(Run *run) {
  WeirTime now = wall_time();
  run->driver->advance(run->driver, earlier(now, run->settings->until));
  return now < run->settings->until;
}

static void read_inputs(Run *run, ReadAhead *ahead) {
  bool is_live = run->settings->timing.clock.live;
  bool outlasts_input = is_live && (run->settings->until != WEIR_NEVER ||
                                    (run->driver->follower && !run->settings->feeds.count));
  while (!stop_is_requested()) {
    const Parcel *parcel = read_ahead_next(ahead, next_deadline(run));
    if (is_live && !follow_wall_clock(run))
      return;
    feed_parcel(run, parcel);
    if (is_live || parcel->is_stalled)
      run_services_take(run->driver, NULL);
    if (parcel->is_last && !outlasts_input)
      return;
    if (parcel->is_stalled || is_live)
      catch_up(run);
    if (parcel->is_stalled || steady_time() >= run->flush_due)
      flush(run);
    progress_update(&run->progress, run->driver->engine, run->driver->clock, run->bytes_read);
  }
}

static void end_input(Run *run) {
  const RunSettings *settings = run->settings;
  if (!settings->timing.clock.live && settings->until != WEIR_NEVER) {
    if (weir_clock_time(run->driver->clock) > settings->until)
      caution("--until %s has no effect: the events went past that time", settings->until_text);
    else
      run->driver->advance(run->driver, settings->until);
  }
  if (!settings->database.folder || settings->ends)
    run->driver->finish(run->driver);
  expected_warn(&run->expected);
  first_events_warn(&run->first_events);
  VEC_EACH (feed, settings->feeds)
    if (!feed->has_items)
      caution("no event came from %s",
              strcmp(feed->file.path, "-") == 0 ? "standard input" : feed->file.path);
}

static void process(Run *run) {
  stop_on_signals();
  run->progress = progress_start(merge_size(run->merge));
  ReadAhead *ahead = read_ahead_new(run->merge);
  bool is_live = run->settings->timing.clock.live;
  run_services_start(run->driver, REMOTES_OF(run->settings), is_live);
  run_services_take(run->driver, is_live ? NULL : engine_awaits_answers);
  read_inputs(run, ahead);
  /* An endpoint that is down holds a live run's events until it is back, or the run is over. */
  run_services_take(run->driver, is_live ? engine_awaits_first_tries : engine_awaits_answers);
  /* A run that is cut short leaves its windows open: a part of one would pass for the whole. */
  if (!stop_is_requested())
    end_input(run);
  run_services_take(run->driver, is_live ? NULL : engine_awaits_answers);
  run_services_stop(run->driver);
  catch_up(run);
  read_ahead_free(ahead);
  show_status("");
  if (run->late > LATE_EVENTS_NAMED)
    caution("%" PRIu64 " events were late in all; --lateness puts them in order", run->late);
}

/* Only under --dialect instans can the store hold relative IRIs. */
static const char *base_of_store(const WeirProgram *program) {
  if (!weir_program_count(program))
    return NULL;
  const Script *script = statement_algebra(weir_program_statement(program, 0))->script;
  return script->instans ? script->base : NULL;
}

static int run_with(RunSettings *settings) {
  Run run = {.settings = settings,
             .merge = merge_new(settings->timing.clock.live),
             .out = output_standard(),
             .prints_to_terminal = isatty(STDOUT_FILENO)};
  const Format *usual = run.prints_to_terminal ? &format_table : &format_jsonl;
  run.printer =
      printer_new(settings->format ? settings->format : usual,
                  (ReportOut){&run.out.text, REPORT_PART_BYTES, flush_during_input, &run});
  settings->setup.engine.on_report = on_report;
  settings->setup.engine.on_notice = on_notice;
  settings->setup.engine.data = &run;
  settings->setup.expected = &run.expected;
  run.first_events = (FirstEvents){settings, run.merge, {0}};
  settings->setup.seen = first_events_lookup(&run.first_events);
  run.driver = driver_open(&settings->setup, &settings->timing, &settings->database,
                           REMOTES_OF(settings), &settings->cluster);

  bool is_ready = run.driver && prepare(&run);
  if (is_ready)
    process(&run);
  bool has_state = is_ready;
  if (is_ready && run.driver->collect && (settings->dump || settings->stats))
    has_state = run.driver->collect(run.driver, settings->dump != NULL);
  run.has_failed |= !printer_finish(run.printer);
  if (run.driver)
    flush(&run);
  int status = !is_ready ? STATUS_REFUSED : run.has_failed ? STATUS_FAILED : STATUS_OK;
  status = output_close(&run.out, status);
  if (run.sink)
    status = end_provenance(&run, status);
  if (has_state && settings->dump && !run.out.failure) {
    const Store *store = engine_store(run.driver->engine);
    status =
        dump_granted(store, engine_grants(run.driver->engine, settings->setup.access.agent, store),
                     base_of_store(run.program), settings->dump, status);
  }
  if (is_ready && settings->stats)
    progress_summarise(&run.progress, run.driver->engine, run.program);
  merge_free(run.merge);
  if (run.driver && !run.driver->close(run.driver) && status == STATUS_OK)
    status = STATUS_FAILED;
  expectations_free(&run.expected);
  first_events_free(&run.first_events);
  settings->setup.engine.data = NULL;
  settings->setup.expected = NULL;
  settings->setup.seen = (AttributeLookup){0};
  return stop_signal() ? STATUS_SIGNAL + stop_signal() : status;
}

#ifdef HAVE_SERVER
#define REMOTE_GROUP(settings)                                                                     \
  { remote_options, &(settings).remotes }

static int parse_and_run(CommandLine *line, RunSettings *settings, int argc, char **argv) {
  Remotes *remotes = &settings->remotes;
  *remotes = remotes_defaults();
  int status = STATUS_REFUSED;
  if (options_parse(line, argc, argv, &status) && run_settings_complete(settings) &&
      remotes_complete(remotes)) {
    /* Starting libcurl takes longer than a small run does. */
    bool reaches_out = remotes->allowed.count || remotes->registry;
    if (reaches_out)
      remote_start();
    status = run_with(settings);
    if (reaches_out)
      remote_stop();
  }
  remotes_free(remotes);
  return status;
}
#else
#define REMOTE_GROUP(settings)                                                                     \
  { 0 }

static int parse_and_run(CommandLine *line, RunSettings *settings, int argc, char **argv) {
  int status = STATUS_REFUSED;
  return options_parse(line, argc, argv, &status) && run_settings_complete(settings)
             ? run_with(settings)
             : status;
}
#endif

int command_run(int argc, char **argv) {
  RunSettings settings = {
      .setup = setup_defaults(), .timing = timing_defaults(), .until = WEIR_NEVER};
  settings.setup.shows_outputs = true;
  CommandLine line = {
      .usage = "[OPTION]... [FILE|-]...",
      .about =
          "Runs standing queries and rules over streams of events, and prints what they report.\n"
          "A FILE is TriG or N-Quads, plain or gzipped, and feeds the only input stream that\n"
          "the statements name. Several are merged by time. With none, a pipe is read.\n",
      .examples = "  weir run --query hot.rq readings.trig\n"
                  "  weir run --data rooms.ttl --rules alarms.ru --format csv \\\n"
                  "      --stream :heat=heat.trig.gz --stream :smoke=smoke.nq\n"
                  "  tail -f readings.trig | weir run --live --query silence.rq\n",
      .groups = OPTION_GROUPS(
          {setup_options, &settings.setup}, {base_options, &settings.setup},
          {run_options, &settings}, {cluster_options, &settings.cluster},
          {policy_options, &settings.setup.access}, {database_options, &settings.database},
          {event_time_options, &settings.timing}, {table_options, &settings.timing.tables},
          {clock_options, &settings.timing}, REMOTE_GROUP(settings)),
      .take_operand = feeds_take_file,
      .operands = &settings.feeds};
  int status = parse_and_run(&line, &settings, argc, argv);
  feeds_free(&settings.feeds);
  VEC_FREE(settings.accounts);
  database_options_free(&settings.database);
  timing_free(&settings.timing);
  setup_free(&settings.setup);
  return status;
}
