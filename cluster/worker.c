#include "cluster/worker.h"

#include <inttypes.h>

#include "base/error.h"
#include "cluster/links.h"
#include "cluster/partition.h"
#include "cluster/shelf.h"
#include "cluster/wire.h"
#include "connect/system_time.h"

#define STOP_DELAY (100 * WEIR_MILLISECOND)

typedef struct {
  uint64_t link, number;
  Shelf shelf;
  char *label;
  Partition *partition;
  uint64_t rounds;
} Assignment;

typedef struct {
  const WorkerOptions *options;
  natsConnection *connection;
  Links *links;
  VEC(Assignment) assignments;
} Worker;

PRINTF_LIKE(2, 3) static void tell(const Worker *self, const char *format, ...) {
  Buffer line = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&line, format, arguments);
  va_end(arguments);
  self->options->on_news(buffer_string(&line));
  buffer_free(&line);
}

static RecordWriter start_message(MessageKind kind, const Assignment *assignment) {
  RecordWriter writer = record_writer();
  put_count(&writer, kind);
  put_count(&writer, assignment->number);
  return writer;
}

static void send_message(const Worker *self, const Assignment *assignment, RecordWriter *writer) {
  links_send(self->links, assignment->link, &writer->out);
  record_writer_free(writer);
}

static void drop(Worker *self, Assignment *assignment) {
  if (assignment->partition)
    tell(self, "left %s, after %" PRIu64 " rounds", assignment->label, assignment->rounds);
  partition_free(assignment->partition);
  mem_free(assignment->label);
  *assignment = VEC_POP(self->assignments);
}

static void give_up(Worker *self, Assignment *assignment, const WeirError *why) {
  RecordWriter writer =
      start_message(why->status == WEIR_IO ? MESSAGE_AGAIN : MESSAGE_FAILED, assignment);
  put_error(&writer, why);
  send_message(self, assignment, &writer);
  tell(self, "cannot run %s: %s", assignment->label, why->message);
  drop(self, assignment);
}

static void start(Worker *self, uint64_t link, uint64_t number, RecordReader *reader) {
  VEC_PUSH(self->assignments, (Assignment){link, number, .shelf.connection = self->connection});
  Assignment *assignment = &VEC_LAST(self->assignments);
  RecordBytes label = get_bytes(reader);
  assignment->label = mem_text(label.bytes, label.length);
  assignment->shelf.job = get_count(reader);
  uint64_t rounds_before = get_count(reader);
  RecordBytes receipt = get_bytes(reader);
  unsigned index = (unsigned)get_count(reader);
  RecordBytes description = get_bytes(reader);
  Buffer checkpoint = {0};
  WeirError error;
  if (shelf_get(assignment->shelf, receipt, &checkpoint, &error) == WEIR_OK)
    assignment->partition = partition_new(
        description, index, (RecordBytes){checkpoint.bytes, checkpoint.length}, &error);
  buffer_free(&checkpoint);
  if (!assignment->partition)
    give_up(self, assignment, &error);
  else if (rounds_before)
    tell(self, "took %s, from its checkpoint after round %" PRIu64, assignment->label,
         rounds_before);
  else
    tell(self, "took %s, from its start", assignment->label);
}

static void run_round(Worker *self, Assignment *assignment, RecordReader *reader) {
  uint64_t label = get_count(reader);
  RecordWriter answer = record_writer();
  WeirError error = {0};
  if (!partition_run(assignment->partition, get_bytes(reader), &answer)) {
    record_writer_free(&answer);
    error_set(&error, WEIR_BAD_INPUT, "a round of events is malformed");
    give_up(self, assignment, &error);
    return;
  }
  assignment->rounds++;
  Buffer checkpoint = label ? partition_checkpoint(assignment->partition) : (Buffer){0};
  Buffer receipt = {0};
  if (checkpoint.length)
    shelf_put(assignment->shelf, label, &checkpoint, &receipt, &error);
  RecordWriter writer = start_message(MESSAGE_DONE, assignment);
  put_bytes(&writer, receipt.bytes, receipt.length);
  put_string(&writer, error.status ? error.message : NULL);
  buffer_add(&writer.out, answer.out.bytes, answer.out.length);
  send_message(self, assignment, &writer);
  buffer_free(&checkpoint);
  buffer_free(&receipt);
  record_writer_free(&answer);
}

static void take_news(Worker *self, const LinkNews *news) {
  RecordReader reader = record_reader(news->message.bytes, news->message.length, NULL);
  uint64_t kind = get_count(&reader), number = get_count(&reader);
  if (news->kind == LINK_MESSAGE && kind == MESSAGE_START) {
    start(self, news->link, number, &reader);
    return;
  }
  for (size_t i = self->assignments.count; i--;) {
    Assignment *assignment = &self->assignments.items[i];
    if (assignment->link != news->link || (news->kind != LINK_DOWN && assignment->number != number))
      continue;
    if (news->kind == LINK_MESSAGE && kind == MESSAGE_ROUND)
      run_round(self, assignment, &reader);
    else
      drop(self, assignment);
  }
}

WeirStatus worker_run(const WorkerOptions *options, WeirError *error) {
  NatsChoices choices = {.name = options->name, .reconnects = true, .sends_at_once = true};
  Worker self = {options, .connection = nats_connect(options->url, &choices, error)};
  self.links = self.connection ? links_open(self.connection, options->name, error) : NULL;
  if (self.links)
    options->on_ready(options->name);
  while (self.links && !options->should_stop()) {
    LinkNews news;
    if (!links_next(self.links, steady_time() + STOP_DELAY, &news))
      continue;
    take_news(&self, &news);
    buffer_free(&news.message);
  }
  WeirStatus status = self.links ? WEIR_OK : WEIR_IO;
  links_close(self.links);
  while (self.assignments.count)
    drop(&self, &VEC_LAST(self.assignments));
  VEC_FREE(self.assignments);
  natsConnection_Destroy(self.connection);
  return status;
}
