/* weir publish: sends the events of files to a server.
 *
 * Files are read here, as weir run reads them, so that errors name their lines. Each message has an
 * id, so one whose answer is lost can be sent again. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/event_text.h"
#include "cli/merge.h"
#include "cli/messages.h"
#include "cli/setup.h"
#include "cli/stop.h"
#include "server/state.h"

enum { MESSAGE_BYTES = 512 << 10 };

typedef struct {
  Client client;
  Timing timing;
  Strings files;
  const char *stream, *clock;
  bool ends;

  uint64_t run, messages;
  Buffer message;
  char *used_clock; /* as the server reports it */
  uint64_t late;
  bool has_failed, has_given_up;
} Publication;

static const Option options[] = {{"--stream", "IRI", "the stream to feed (weir:input)", option_text,
                                  offsetof(Publication, stream), 0},
                                 {"--clock", "NAME", "put it on this recorded clock, or on 'live'",
                                  option_text, offsetof(Publication, clock), 0},
                                 {"--end", NULL,
                                  "then end the recorded clock, which closes its last windows",
                                  option_flag, offsetof(Publication, ends), 0},
                                 {0}};

static const char *take_operand(void *field, const char *value) {
  Publication *self = field;
  return client_take_url(&self->client, value) ? NULL : option_list(&self->files, value);
}

static void call(Publication *self, const char *path, const Form *parameters) {
  Call call = {path, parameters, "application/trig", .body = &self->message};
  while (!client_call(&self->client, &call)) {
    if (!client_retry(&self->client)) {
      self->has_failed = true;
      /* Events that were rolled back are skipped, and the rest go on. */
      self->has_given_up = self->client.status != HTTP_UNPROCESSABLE;
      return;
    }
  }
}

static void send_message(Publication *self) {
  if (!self->message.length || self->has_given_up)
    return;
  char id[48];
  (void)snprintf(id, sizeof id, "%016" PRIx64 "-%" PRIu64, self->run, ++self->messages);
  Form parameters = {0};
  form_add(&parameters, "id", id);
  if (self->stream)
    form_add(&parameters, "stream", self->stream);
  if (self->clock)
    form_add(&parameters, "clock", self->clock);
  call(self, "/streams", &parameters);
  form_free(&parameters);
  self->message.length = 0;

  Buffer *text = &self->client.answer;
  json_t *answer = json_loadb(buffer_string(text), text->length, 0, NULL);
  self->late += (uint64_t)json_integer_value(json_object_get(answer, "late"));
  if (!self->used_clock)
    self->used_clock = mem_string(json_string_value(json_object_get(answer, "clock")));
  json_decref(answer);
}

static void skip(Publication *self, const WeirError *error) {
  print_error(error);
  self->has_failed = true;
}

static void add_slice(Publication *self, const Slice *slice) {
  for (size_t i = slice->first; i < slice->first + slice->count && !self->has_given_up; i++) {
    const BatchItem *item = &slice->batch->items.items[i];
    if (item->error)
      skip(self, weir_batch_error(slice->batch, i));
    else
      write_event(&self->message, slice->batch, item, item->time);
    if (self->message.length >= MESSAGE_BYTES)
      send_message(self);
  }
}

static void end_clock(Publication *self) {
  const char *clock = self->used_clock ? self->used_clock : self->clock;
  Buffer path = {0};
  buffer_add_string(&path, "/clocks/");
  percent_encode(&path, clock ? clock : RECORDED_CLOCK);
  Form parameters = {0};
  form_add(&parameters, "end", "true");
  call(self, buffer_string(&path), &parameters);
  form_free(&parameters);
  buffer_free(&path);
}

static int publish(Publication *self, Merge *merge) {
  if (!self->files.count) {
    complain("there is nothing to publish: give a file, or '-' for standard input");
    return STATUS_REFUSED;
  }
  VEC_EACH (path, self->files)
    if (!merge_add(merge, *path, &self->timing))
      return STATUS_REFUSED;
  if (!client_start(&self->client))
    return STATUS_REFUSED;
  stop_on_signals();
  Parcel parcel = {0};
  while (!parcel.is_last && !self->has_given_up) {
    parcel_clear(&parcel);
    merge_next(merge, WEIR_NEVER, &parcel);
    VEC_EACH (slice, parcel.slices)
      add_slice(self, slice);
    if (parcel.failure)
      skip(self, parcel.failure);
    if (parcel.is_stalled || parcel.is_last)
      send_message(self);
  }
  parcel_free(&parcel);
  if (self->late)
    caution("%" PRIu64 " of the events were older than their clock", self->late);
  if (stop_signal())
    return STATUS_SIGNAL + stop_signal();
  if (self->ends && !self->has_given_up)
    end_clock(self);
  return self->has_failed ? STATUS_FAILED : STATUS_OK;
}

int command_publish(int argc, char **argv) {
  Publication self = {
      .client = client_defaults(), .timing = timing_defaults(), .run = random_word()};
  CommandLine line = {
      .usage = "[OPTION]... [URL] FILE|-...",
      .about = "Sends events to a stream of 'weir serve', and waits until they are taken.\n"
               "Several files are merged by time.\n",
      .examples = "  weir publish --stream http://example.org/pond --end readings.trig\n"
                  "  weir replay --now readings.trig | weir publish http://127.0.0.1:8000 -\n",
      .groups =
          OPTION_GROUPS({options, &self}, {client_options, &self.client},
                        {event_time_options, &self.timing}, {table_options, &self.timing.tables}),
      .take_operand = take_operand,
      .operands = &self};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    Merge *merge = merge_new(false);
    status = publish(&self, merge);
    merge_free(merge);
  }
  client_free(&self.client);
  timing_free(&self.timing);
  VEC_FREE(self.files);
  buffer_free(&self.message);
  mem_free(self.used_clock);
  return status;
}
