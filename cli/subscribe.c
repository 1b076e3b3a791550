/* weir subscribe: prints a server's notifications as the lines of weir run's jsonl, and resumes
 * when the connection is lost. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/statement_file.h"
#include "cli/stop.h"
#include "connect/json_text.h"
#include "server/text.h"

typedef struct {
  Client client;
  Strings files;
  const char *text, *name, *statement, *stream, *mode;
  uint64_t count;

  Output out;
  size_t scanned; /* of the answer, with no line end in it */
  char *id;       /* of the event that is arriving */
  char *place;    /* of the last one that has */
  uint64_t printed;
  bool is_done, has_failed;
} Watch;

static const Option options[] = {
    {"--expression", "TEXT", "the query, in place of a file", option_text, offsetof(Watch, text),
     'e'},
    {"--name", "NAME", "follow a named query of the server", option_text, offsetof(Watch, name), 0},
    {"--statement", "NAME", "this statement of it, if it has several", option_text,
     offsetof(Watch, statement), 0},
    {"--stream", "IRI", "follow the events of a stream", option_text, offsetof(Watch, stream), 0},
    {"--mode", "MODE", "changes, istream, dstream or rstream", option_text, offsetof(Watch, mode),
     0},
    {"--count", "N", "stop after N lines beyond the first", option_uint64, offsetof(Watch, count),
     'n'},
    {0}};

static const char *take_operand(void *field, const char *value) {
  Watch *self = field;
  return client_take_url(&self->client, value) ? NULL : option_list(&self->files, value);
}

static void add_member(Buffer *out, const char *name, const json_t *value) {
  if (!value)
    return;
  json_add_name(out, name);
  json_write_value(out, value);
}

static const json_t *rows_of(const json_t *notification, const char *name) {
  return json_object_get(json_object_get(json_object_get(notification, name), "results"),
                         "bindings");
}

static void print_notification(Watch *self, const json_t *notification) {
  static const char *const members[] = {"query", "stream", "sequence", "restart",
                                        "time",  "window", "failures"};
  Buffer *out = &self->out.text;
  buffer_add_char(out, '{');
  for (size_t i = 0; i < COUNT_OF(members); i++)
    add_member(out, members[i], json_object_get(notification, members[i]));
  add_member(out, "added", rows_of(notification, "addedResults"));
  add_member(out, "removed", rows_of(notification, "removedResults"));
  buffer_add_string(out, "}\n");
  const json_t *warnings = json_object_get(notification, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++)
    if (json_is_string(json_array_get(warnings, i)))
      caution("%s", json_string_value(json_array_get(warnings, i)));
  self->is_done = self->printed++ == self->count;
}

static void take_message(Watch *self, const char *text, size_t length) {
  json_t *message = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
  const json_t *notification = json_object_get(message, "notification");
  if (notification) {
    print_notification(self, notification);
  } else if (json_integer_value(json_object_get(message, "status_code")) == HTTP_TOO_SLOW) {
    caution("the output is not keeping up, and the server has dropped the subscription");
  } else if (!json_object_get(message, "resumed")) {
    client_complain(message);
    self->is_done = self->has_failed = true;
  }
  json_decref(message);
  if (self->id) {
    mem_free(self->place);
    self->place = self->id;
    self->id = NULL;
  }
}

static bool on_answer(void *data, Buffer *answer) {
  Watch *self = data;
  size_t used = 0;
  char *end = NULL;
  while (!self->is_done &&
         (end = memchr(answer->bytes + self->scanned, '\n', answer->length - self->scanned))) {
    char *line = answer->bytes + used;
    *end = '\0';
    if (starts_with(line, "id: ")) {
      mem_free(self->id);
      self->id = mem_string(line + strlen("id: "));
    } else if (starts_with(line, "data: ")) {
      take_message(self, line + strlen("data: "), (size_t)(end - line) - strlen("data: "));
    }
    self->scanned = used = (size_t)(end + 1 - answer->bytes);
  }
  if (used)
    memmove(answer->bytes, answer->bytes + used, answer->length - used);
  self->scanned = answer->length -= used;
  self->is_done |= !output_flush(&self->out);
  return !self->is_done;
}

static void follow(Watch *self, const Buffer *query) {
  do {
    const char *fields[][2] = {{"query", self->name},
                               {"statement", self->statement},
                               {"stream", self->stream},
                               {"mode", self->mode},
                               {"last-event-id", self->place}};
    Form parameters = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
      if (fields[i][1])
        form_add(&parameters, fields[i][0], fields[i][1]);
    self->scanned = 0;
    client_call(&self->client, &(Call){"/subscribe", &parameters, "application/sparql-query", query,
                                       on_answer, .data = self});
    form_free(&parameters);
    if (self->is_done || stop_is_requested())
      return;
  } while (client_retry(&self->client));
  self->has_failed = true;
}

static bool read_query(const Watch *self, Buffer *query) {
  if (self->files.count + !!self->text + !!self->name + !!self->stream != 1) {
    complain("give one of a query's file, --expression, --name and --stream");
    return false;
  }
  buffer_add_string(query, self->text ? self->text : "");
  if (!self->files.count)
    return true;
  WeirSource source = {0};
  if (!statement_file_read(self->files.items[0], &source))
    return false;
  buffer_add(query, source.text, source.length);
  statement_file_free(&source);
  return true;
}

static int watch(Watch *self) {
  Buffer query = {0};
  int status = STATUS_REFUSED;
  if (read_query(self, &query) && client_start(&self->client)) {
    stop_on_signals();
    self->out = output_standard();
    follow(self, &query);
    if (stop_signal())
      status = STATUS_SIGNAL + stop_signal();
    else if (self->client.status != HTTP_BAD_REQUEST)
      status = self->has_failed ? STATUS_FAILED : STATUS_OK;
    status = output_close(&self->out, status);
  }
  buffer_free(&query);
  return status;
}

int command_subscribe(int argc, char **argv) {
  Watch self = {.client = client_defaults(), .count = UINT64_MAX};
  CommandLine line = {
      .usage = "[OPTION]... [URL] FILE.rq | -e TEXT | --name NAME | --stream IRI",
      .about = "Follows a standing query on 'weir serve', and prints a line of JSON for each\n"
               "report. The first line holds the current result, even if that is empty.\n",
      .examples = "  weir subscribe hot.rq\n"
                  "  weir subscribe https://weir.example.org --name alerts\n",
      .groups = OPTION_GROUPS({options, &self}, {client_options, &self.client}),
      .take_operand = take_operand,
      .operands = &self};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = watch(&self);
  client_free(&self.client);
  VEC_FREE(self.files);
  mem_free(self.id);
  mem_free(self.place);
  return status;
}
