/* An input that has not ended is either in `ready`, with a batch, or in `hungry`, with none. */
#include "cli/merge.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "cli/broker_feed.h"
#include "cli/cores.h"
#include "cli/messages.h"
#include "cli/splitter.h"
#include "cli/stop.h"
#include "connect/event_reader.h"
#include "connect/system_time.h"
#include "connect/url_label.h"
#include "rdf/input.h"
#include "rdf/iri.h"
#include "rdf/load.h"

#define PAUSE (50 * WEIR_MILLISECOND)

enum { SPLIT_FROM = 1 << 20 }; /* bytes */

/* Keeps the inputs' blank nodes apart from those of data files and statements. */
#define FIRST_SCOPE (UINT64_C(1) << 20)

typedef struct {
  uint32_t number;
  Input *input;
  int named_pipe;   /* the descriptor under `input` if it is ours to close, else -1 */
  BrokerFeed *feed; /* that writes to that pipe, or NULL */
  char *label;      /* of the feed */
  EventReader *reader;
  Splitter *splitter; /* of a large file of RDF, in place of the reader */
  bool may_split;     /* if its first text shows it to be one */
  WeirBatch *batch;
  size_t next;        /* in the batch */
  WeirTime next_time; /* of that item */
  WeirTime pause_at;  /* when a graph stops waiting for its time, or WEIR_NEVER */
  WeirError *failure; /* to go out after the batch */
} Source;

struct Merge {
  bool is_live, is_stalled;
  uint64_t bytes_read;
  VEC(Source *) all;
  VEC(Source *) ready; /* a heap, with the earliest on top */
  VEC(Source *) hungry;
  VEC(struct pollfd) polled;
};

void parcel_clear(Parcel *parcel) {
  VEC_EACH (slice, parcel->slices)
    if (slice->ends_batch)
      weir_batch_free(slice->batch);
  mem_free(parcel->failure);
  parcel->slices.count = 0;
  *parcel = (Parcel){.slices = parcel->slices};
}

void parcel_free(Parcel *parcel) {
  parcel_clear(parcel);
  VEC_FREE(parcel->slices);
}

Merge *merge_new(bool is_live) {
  Merge *merge = MEM_NEW(Merge);
  merge->is_live = is_live;
  return merge;
}

void merge_free(Merge *merge) {
  if (!merge)
    return;
  for (size_t i = 0; i < merge->all.count; i++) {
    Source *source = merge->all.items[i];
    broker_feed_close(source->feed);
    input_close(source->input);
    if (source->named_pipe >= 0)
      (void)close(source->named_pipe);
    event_reader_free(source->reader);
    splitter_free(source->splitter);
    weir_batch_free(source->batch);
    mem_free(source->failure);
    mem_free(source->label);
    mem_free(source);
  }
  VEC_FREE(merge->all);
  VEC_FREE(merge->ready);
  VEC_FREE(merge->hungry);
  VEC_FREE(merge->polled);
  mem_free(merge);
}

/* An ordinary open would wait for the pipe's writer, and hold up the other inputs. */
static int open_named_pipe(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
    return -1;
  return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool is_url(const char *path) {
  return strncmp(path + strspn(path, "abcdefghijklmnopqrstuvwxyz"), "://", strlen("://")) == 0;
}

static EventReader *reader_for(const char *path, const Input *input, const Timing *timing,
                               uint32_t number) {
  WeirReaderOptions options = timing->reader;
  TableOptions tables = timing->tables;
  bool is_standard_input = strcmp(path, "-") == 0;
  Buffer base = {0};
  if (!is_standard_input && !is_url(path))
    iri_from_path(&base, path);
  options.name = is_standard_input ? "<stdin>" : path;
  options.base = base.length ? buffer_string(&base) : NULL;
  options.syntax = syntax_of_path(path);
  options.scope += FIRST_SCOPE + number;
  tables.path = !is_standard_input && input_size(input) ? path : NULL;
  tables.default_sensor = is_standard_input ? "stdin" : NULL;
  if (is_url(path))
    tables.default_sensor = strchr(strstr(path, "://") + strlen("://"), '/') + 1;
  tables.is_expected = path_names_table(path);
  tables.on_warning = print_warning_to;
  EventReader *reader = event_reader_new(&options, &tables);
  buffer_free(&base);
  return reader;
}

static bool add_source(Merge *merge, const char *path, int named_pipe, const Timing *timing) {
  Input *input = named_pipe >= 0 ? input_from_descriptor(named_pipe, path) : NULL;
  WeirError error;
  if (!input && input_open(path, &input, &error) != WEIR_OK) {
    print_error(&error);
    return false;
  }
  uint32_t number = (uint32_t)merge->all.count;
  Source *source = MEM_NEW(Source);
  *source = (Source){.number = number,
                     .input = input,
                     .named_pipe = named_pipe,
                     .reader = reader_for(path, input, timing, number),
                     .pause_at = WEIR_NEVER};
  /* Several inputs would each want every core. */
  source->may_split =
      !number && !merge->is_live && input_size(input) >= SPLIT_FROM && core_count() > 1;
  VEC_PUSH(merge->all, source);
  VEC_PUSH(merge->hungry, source);
  return true;
}

bool merge_add(Merge *merge, const char *path, const Timing *timing) {
  if (!is_url(path))
    return add_source(merge, path, open_named_pipe(path), timing);
  int descriptor = -1;
  WeirError error;
  BrokerFeed *feed = broker_feed_open(path, &descriptor, &error);
  if (!feed) {
    print_error(&error);
    return false;
  }
  char *label = url_label(path);
  add_source(merge, label, descriptor, timing);
  VEC_LAST(merge->all)->label = label;
  VEC_LAST(merge->all)->feed = feed;
  return true;
}

uint64_t merge_size(const Merge *merge) {
  uint64_t total = 0;
  VEC_EACH (source, merge->all) {
    if (!input_size((*source)->input))
      return 0;
    total += input_size((*source)->input);
  }
  return total;
}

static bool precedes(const Source *a, const Source *b) {
  return a->next_time != b->next_time ? a->next_time < b->next_time : a->number < b->number;
}

static void ready_push(Merge *merge, Source *source) {
  HEAP_PUSH(merge->ready, source, precedes);
}

static Source *ready_pop(Merge *merge) {
  Source *top = merge->ready.items[0];
  HEAP_DROP_FIRST(merge->ready, precedes);
  return top;
}

static void read_chunk(Merge *merge, Source *source) {
  const char *bytes = NULL;
  size_t length = 0;
  WeirError error;
  uint64_t position = input_position(source->input);
  if (input_read(source->input, &bytes, &length, &error) != WEIR_OK) {
    source->failure = MEM_NEW(WeirError);
    *source->failure = error;
  }
  if (source->feed && !source->failure && input_has_ended(source->input)) {
    source->failure = MEM_NEW(WeirError);
    *source->failure = *broker_feed_failure(source->feed);
  }
  merge->bytes_read += input_position(source->input) - position;
  if (source->may_split && length) {
    WeirReader *rdf = event_reader_for_rdf(source->reader, bytes, length);
    source->splitter = rdf ? splitter_new(rdf, core_count() - 1) : NULL;
    source->may_split = false;
  }
  if (source->splitter) {
    splitter_push(source->splitter, bytes, length);
    if (input_has_ended(source->input))
      splitter_end(source->splitter);
    return;
  }
  if (length)
    event_reader_push(source->reader, bytes, length);
  if (input_has_ended(source->input))
    event_reader_end(source->reader);
  source->pause_at = event_reader_is_waiting(source->reader) ? steady_time() + PAUSE : WEIR_NEVER;
}

/* Waits for a hungry input to be readable or to pause, but not past the deadline. */
static void poll_hungry(Merge *merge, WeirTime deadline) {
  merge->polled.count = 0;
  VEC_EACH (source, merge->hungry) {
    const Input *input = (*source)->input;
    WeirTime due = input_has_buffered(input) || input_has_ended(input) ? 0 : (*source)->pause_at;
    deadline = due < deadline ? due : deadline;
    VEC_PUSH(merge->polled, (struct pollfd){.fd = input_descriptor(input), .events = POLLIN});
  }
  VEC_PUSH(merge->polled, (struct pollfd){.fd = stop_descriptor(), .events = POLLIN});
  WeirDuration wait = deadline - steady_time();
  wait = wait < 0 ? 0 : wait > 3600 * WEIR_SECOND ? 3600 * WEIR_SECOND : wait;
  (void)poll(merge->polled.items, merge->polled.count,
             (int)((wait + WEIR_MILLISECOND - 1) / WEIR_MILLISECOND));
}

/* Returns whether the input gave anything, be it its end or its pause. */
static bool feed(Merge *merge, Source *source, bool is_readable) {
  if (source->splitter) {
    if (!input_has_ended(source->input))
      read_chunk(merge, source);
    source->batch = splitter_take(source->splitter);
    return true;
  }
  if (input_has_ended(source->input))
    return true;
  if (is_readable || input_has_buffered(source->input)) {
    read_chunk(merge, source);
  } else if (source->pause_at <= steady_time()) {
    event_reader_pause(source->reader);
    source->pause_at = WEIR_NEVER;
  } else {
    return false;
  }
  source->batch =
      source->splitter ? splitter_take(source->splitter) : event_reader_take(source->reader);
  return true;
}

/* Gives each hungry input at most one chunk. Returns false if there was none to give. */
static bool feed_hungry(Merge *merge, WeirTime deadline, Parcel *parcel) {
  poll_hungry(merge, deadline);
  bool has_moved = false;
  size_t kept = 0;
  for (size_t i = 0; i < merge->hungry.count; i++) {
    Source *source = merge->hungry.items[i];
    has_moved |= feed(merge, source, merge->polled.items[i].revents != 0);
    if (source->batch) {
      source->next = 0;
      source->next_time = weir_batch_time(source->batch, 0);
      ready_push(merge, source);
    } else if (source->failure && !parcel->failure) {
      parcel->failure = source->failure;
      source->failure = NULL;
    } else if (source->failure || !input_has_ended(source->input)) {
      merge->hungry.items[kept++] = source;
    }
  }
  merge->hungry.count = kept;
  return has_moved;
}

/* The other inputs stand aside meanwhile, and a failure is left for the first parcel. */
const WeirBatch *merge_peek(Merge *merge, size_t input, WeirTime deadline) {
  Source *source = merge->all.items[input];
  __typeof__(merge->hungry) others = merge->hungry;
  VEC_REMOVE(others, source);
  if (others.count == merge->hungry.count)
    return source->batch;
  merge->hungry = (__typeof__(others)){0};
  VEC_PUSH(merge->hungry, source);
  Parcel failed = {.failure = &(WeirError){0}};
  do
    feed_hungry(merge, deadline, &failed);
  while (merge->hungry.count && !source->failure && steady_time() < deadline &&
         !stop_is_requested());
  if (merge->hungry.count)
    VEC_PUSH(others, source);
  VEC_FREE(merge->hungry);
  merge->hungry = others;
  return source->batch;
}

/* Takes the earliest input's items for as long as it stays the earliest. */
static void take_slice(Merge *merge, Parcel *parcel) {
  Source *source = ready_pop(merge);
  size_t first = source->next;
  size_t count = weir_batch_count(source->batch);
  if (!merge->ready.count)
    source->next = count - 1;
  while (++source->next < count) {
    source->next_time = weir_batch_time(source->batch, source->next);
    if (!precedes(source, merge->ready.items[0]))
      break;
  }
  VEC_PUSH(parcel->slices, (Slice){.batch = source->batch,
                                   .input = source->number,
                                   .first = (uint32_t)first,
                                   .count = (uint32_t)(source->next - first),
                                   .ends_batch = source->next == count});
  if (source->next < count) {
    ready_push(merge, source);
  } else {
    source->batch = NULL;
    VEC_PUSH(merge->hungry, source);
  }
}

void merge_next(Merge *merge, WeirTime deadline, Parcel *parcel) {
  bool has_moved = feed_hungry(merge, merge->is_stalled ? deadline : 0, parcel);
  while (merge->ready.count && (merge->is_live || !merge->hungry.count))
    take_slice(merge, parcel);
  merge->is_stalled = !has_moved && !parcel->slices.count;
  parcel->is_stalled = merge->is_stalled;
  parcel->bytes_read = merge->bytes_read;
  parcel->is_last = stop_is_requested() || (!merge->ready.count && !merge->hungry.count);
}
