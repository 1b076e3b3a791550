/* weir replay: writes a recorded stream at the pace of its own times.
 *
 * Each event is due at a fixed distance from the first, so delays do not add up. */
#include <errno.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/event_text.h"
#include "cli/merge.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "connect/system_time.h"
#include "rdf/batch.h"
#include "rdf/calendar.h"

typedef struct {
  Timing timing;
  Strings files;
  double speed;
  bool restamp;
} Settings;

typedef struct {
  const Settings *settings;
  Output out;
  WeirTime first_time;               /* of the first event that has one, or WEIR_NO_TIME */
  WeirTime steady_start, wall_start; /* when it was written */
  bool has_failed;
} Replay;

static const Option options[] = {{"--speed", "N", "play N times as fast as recorded (1)",
                                  option_positive, offsetof(Settings, speed), 0},
                                 {"--now", NULL, "give each event the time at which it is played",
                                  option_flag, offsetof(Settings, restamp), 0},
                                 {0}};

/* Waits until the event is due, and returns the time to state for it. */
static WeirTime wait_for(Replay *replay, WeirTime time) {
  if (replay->first_time == WEIR_NO_TIME) {
    replay->first_time = time;
    replay->steady_start = steady_time();
    replay->wall_start = wall_time();
  }
  double scaled = (double)(time - replay->first_time) / replay->settings->speed;
  WeirDuration offset = (WeirDuration)fmax(-(double)DURATION_MAX, fmin(scaled, DURATION_MAX));
  if (replay->steady_start + offset > steady_time() && output_flush(&replay->out)) {
    struct timespec due = timespec_of(replay->steady_start + offset);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
      ;
  }
  if (!replay->settings->restamp)
    return time;
  WeirTime played = replay->wall_start + offset;
  return played < TIME_MIN ? TIME_MIN : played - played % WEIR_MILLISECOND;
}

static void fail(Replay *replay, const WeirError *error) {
  output_flush(&replay->out);
  print_error(error);
  replay->has_failed = true;
}

static void play_slice(Replay *replay, const Slice *slice) {
  for (size_t i = slice->first; i < slice->first + slice->count && output_spill(&replay->out);
       i++) {
    const BatchItem *item = &slice->batch->items.items[i];
    if (item->error)
      fail(replay, weir_batch_error(slice->batch, i));
    else
      write_event(&replay->out.text, slice->batch, item,
                  item->time == WEIR_NO_TIME ? WEIR_NO_TIME : wait_for(replay, item->time));
  }
}

static int play(const Settings *settings, Merge *merge) {
  VEC_EACH (path, settings->files)
    if (!merge_add(merge, *path, &settings->timing))
      return STATUS_REFUSED;
  Replay replay = {.settings = settings, .out = output_standard(), .first_time = WEIR_NO_TIME};
  Parcel parcel = {0};
  while (!parcel.is_last && !replay.out.failure) {
    parcel_clear(&parcel);
    merge_next(merge, WEIR_NEVER, &parcel);
    VEC_EACH (slice, parcel.slices)
      play_slice(&replay, slice);
    if (parcel.failure)
      fail(&replay, parcel.failure);
    if (parcel.is_stalled)
      output_flush(&replay.out);
  }
  parcel_free(&parcel);
  if (replay.first_time == WEIR_NO_TIME && !replay.has_failed)
    caution("no event has a time, so there was no pace to keep; see --time-property");
  return output_close(&replay.out, replay.has_failed ? STATUS_FAILED : STATUS_OK);
}

int command_replay(int argc, char **argv) {
  Settings settings = {.timing = timing_defaults(), .speed = 1};
  CommandLine line = {
      .usage = "[OPTION]... FILE|-...",
      .about = "Writes a recorded stream as TriG, at the pace of its own times.\n"
               "Several files are merged by time.\n",
      .examples = "  weir replay --speed 60 readings.trig | weir run --query hot.rq\n"
                  "  weir replay --now readings.trig | weir run --live --query silence.rq\n",
      .groups = OPTION_GROUPS({options, &settings}, {event_time_options, &settings.timing},
                              {table_options, &settings.timing.tables}),
      .take_operand = option_list,
      .operands = &settings.files};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    Merge *merge = merge_new(false);
    if (settings.files.count)
      status = play(&settings, merge);
    else
      complain("there is nothing to replay: give a file, or '-' for standard input");
    merge_free(merge);
  }
  VEC_FREE(settings.files);
  timing_free(&settings.timing);
  return status;
}
