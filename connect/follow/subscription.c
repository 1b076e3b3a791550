/* A client of SPARQL 1.1 Subscribe, as SEPA speaks it, with weir's resumption.
 *
 * The cursor is "SEQUENCE BYTES SPUID": the last notification, and the size of the result after it.
 * It is logged with the change that it follows, so a restart resumes from just what it has. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/federation.h"
#include "connect/follow/socket.h"
#include "connect/follow/watcher.h"
#include "connect/reply.h"
#include "connect/system_time.h"
#include "rdf/write.h"

#define RESUMABLE_PREFIX NS_WEIR "subscription:"
#define SETTLED_AFTER WEIR_SECOND

enum { SPUID_BYTES_MAX = 1024, BYTES_PER_ROW = 16 };

typedef struct {
  Draft draft; /* first, as the sink is given it */
  ClientSocket socket;
  Buffer query, spuid;
  int64_t sequence; /* -1 if it is not known */
  int64_t bytes;    /* of the whole result */
  bool has_begun;
  Notification notification;
  Rows rows;
} Subscription;

static void read_cursor(Subscription *self, const char *cursor) {
  char *rest = NULL;
  self->sequence = strtoll(cursor, &rest, 10);
  self->bytes = strtoll(rest, &rest, 10);
  buffer_add_string(&self->spuid, rest + (*rest == ' '));
}

static void write_cursor(const Subscription *self, Watcher *watcher) {
  Buffer cursor = {0};
  size_t prefix = strlen(RESUMABLE_PREFIX);
  if (self->sequence >= 0 && self->spuid.length > prefix &&
      memcmp(self->spuid.bytes, RESUMABLE_PREFIX, prefix) == 0)
    buffer_printf(&cursor, "%" PRId64 " %" PRId64 " %.*s", self->sequence, self->bytes,
                  (int)self->spuid.length, self->spuid.bytes);
  mem_free(watcher->cursor);
  watcher->cursor = cursor.bytes;
}

static void add_member(Buffer *json, const char *name, const Buffer *text) {
  buffer_printf(json, ",\"%s\":", name);
  write_json_string(json, text->bytes, text->length);
}

/* SEPA reads the token from the message, and not from the handshake. */
static WeirStatus send_request(Subscription *self, bool ends, WeirError *error) {
  Buffer json = {0};
  buffer_printf(&json, "{\"%s\":{\"alias\":\"weir\"", ends ? "unsubscribe" : "subscribe");
  if (!ends) {
    add_member(&json, "sparql", &self->query);
    buffer_add_string(&json, ",\"mode\":\"changes\"");
  }
  if (self->spuid.length)
    add_member(&json, "spuid", &self->spuid);
  if (self->spuid.length && !ends)
    buffer_printf(&json, ",\"sequence\":%" PRId64, self->sequence);
  if (self->socket.connection.authorization.length)
    add_member(&json, "authorization", &self->socket.connection.authorization);
  buffer_add_string(&json, "}}");
  WeirStatus status = client_socket_send(&self->socket, &json, error);
  buffer_free(&json);
  return status;
}

static WeirStatus keep_row(void *data, const Term *row) {
  Subscription *self = data;
  rows_add_copy(&self->rows, row, self->notification.is_removal ? -1 : 1);
  return WEIR_OK;
}

static int64_t size_of(const Rows *rows) {
  int64_t total = 0;
  ROWS_EACH (row, rows) {
    int64_t bytes = BYTES_PER_ROW;
    for (size_t i = 0; i < rows->width; i++)
      bytes += term_has_entry(row[i])
                   ? term_entry(row[i])->length + term_entry(row[i])->suffix_length
                   : 0;
    total += bytes * row_weight(rows, row);
  }
  return total;
}

/* Sets whether the notification holds the whole result. */
static WeirStatus check_order(Subscription *self, bool *is_whole, WeirError *error) {
  const Notification *notification = &self->notification;
  const char *url = self->socket.url;
  if (notification->spuid.length > SPUID_BYTES_MAX)
    return error_set(error, WEIR_IO, "<%s> sent a spuid of more than %d bytes", url,
                     SPUID_BYTES_MAX);
  if (notification->kind == NOTIFICATION_RESUMED) {
    *is_whole = false;
    return !self->has_begun && self->spuid.length && notification->sequence == self->sequence
               ? WEIR_OK
               : error_set(error, WEIR_IO, "<%s> resumed where it was not asked to", url);
  }
  *is_whole = !self->has_begun || notification->is_restart || notification->sequence == 0;
  if (*is_whole || notification->sequence < 0 || self->sequence < 0 ||
      notification->sequence == self->sequence + 1)
    return WEIR_OK;
  return error_set(error, WEIR_IO, "<%s> sent notification %" PRId64 " after %" PRId64, url,
                   notification->sequence, self->sequence);
}

static WeirStatus pass_on(Subscription *self, WeirError *error) {
  Watcher *watcher = self->draft.watcher;
  const Notification *notification = &self->notification;
  bool is_whole = false;
  if (check_order(self, &is_whole, error) != WEIR_OK)
    return error->status;
  int64_t bytes = (is_whole ? 0 : self->bytes) + size_of(&self->rows);
  self->bytes = bytes < 0 ? 0 : bytes;
  if ((uint64_t)self->bytes > watcher->remotes.bytes_max)
    return error_set(error, WEIR_LIMIT, "the result at <%s> is larger than the limit of %zu bytes",
                     self->socket.url, watcher->remotes.bytes_max);
  if (is_whole) {
    self->spuid.length = 0;
    buffer_add(&self->spuid, notification->spuid.bytes, notification->spuid.length);
  }
  self->sequence = notification->sequence;
  self->has_begun = true;
  write_cursor(self, watcher);
  RecordWriter *writer = &self->draft.writer;
  answer_put_head(writer, &watcher->address, is_whole ? ANSWER_WHOLE : ANSWER_CHANGE,
                  watcher->cursor, &self->draft.endpoint, 1);
  ROWS_EACH (row, &self->rows)
    if (!is_whole || row_weight(&self->rows, row) > 0)
      answer_put_row(writer, 0, row_weight(&self->rows, row), row, self->rows.width);
  watcher_succeed(watcher);
  draft_send(&self->draft, NULL, false);
  return WEIR_OK;
}

static WeirStatus take_message(Subscription *self, Buffer *message, WeirError *error) {
  Watcher *watcher = self->draft.watcher;
  draft_free(&self->draft);
  self->draft = draft_start(watcher);
  rows_clear(&self->rows);
  ServiceCall call = draft_call(&self->draft, &self->query, keep_row);
  Notification *notification = &self->notification;
  WeirStatus status = reply_read_notification(reply_slice(message), &call, federation_scope(&call),
                                              notification, error);
  if (status != WEIR_OK || notification->kind == NOTIFICATION_OTHER)
    return status;
  if (notification->kind != NOTIFICATION_ERROR)
    return pass_on(self, error);
  char complaint[REMOTE_COMPLAINT_SIZE];
  remote_complaint(complaint, &notification->complaint);
  return error_set(error, WEIR_IO, "<%s> %s the subscription: %s", self->socket.url,
                   self->has_begun ? "ended" : "refused", complaint);
}

static void name_endpoint(const Watcher *watcher, WeirError *error) {
  WeirError cause = *error;
  if (!strstr(cause.message, watcher->endpoint))
    error_set(error, cause.status, "<%s>: %s", watcher->endpoint, cause.message);
}

WeirStatus watcher_subscribe(Watcher *watcher, const char *url, bool *is_lost, WeirError *error) {
  Subscription self = {.draft = draft_start(watcher),
                       .sequence = -1,
                       .rows.width = (uint32_t)watcher->address.width};
  draft_call(&self.draft, &self.query, keep_row);
  if (watcher->cursor)
    read_cursor(&self, watcher->cursor);
  watcher->requests++;
  WeirStatus status = client_socket_open(&self.socket, url, &watcher->remotes, error);
  if (status == WEIR_OK)
    status = send_request(&self, false, error);
  WeirTime start = steady_time();
  Buffer message = {0};
  while (status == WEIR_OK) {
    status = client_socket_receive(&self.socket,
                                   self.has_begun ? WEIR_NEVER : start + watcher->remotes.timeout,
                                   &message, error);
    if (status != WEIR_OK)
      break;
    status = take_message(&self, &message, error);
    /* To resume would be to meet the same message again. */
    if (status != WEIR_OK && self.notification.kind != NOTIFICATION_ERROR)
      self.sequence = -1;
  }
  if (status == WEIR_LIMIT || self.sequence < 0) {
    mem_free(watcher->cursor);
    watcher->cursor = NULL;
  }
  if (self.has_begun && watcher->unsubscribes)
    send_request(&self, true, &(WeirError){0});
  *is_lost = self.socket.is_lost && self.has_begun && steady_time() - start > SETTLED_AFTER;
  name_endpoint(watcher, error);
  client_socket_close(&self.socket);
  notification_free(&self.notification);
  rows_free(&self.rows);
  buffer_free(&message);
  buffer_free(&self.query);
  buffer_free(&self.spuid);
  draft_free(&self.draft);
  return status;
}
