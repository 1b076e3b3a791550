/* A source that polls a URL. An event that the last answer had too is no new event. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "connect/event_reader.h"
#include "connect/files.h"
#include "connect/remote.h"
#include "rdf/batch.h"
#include "server/connector.h"
#include "server/media.h"
#include "server/server.h"

#define POLL_TIME (60 * WEIR_SECOND)

/* The start of the record of the last answer. The hashes of its events follow. */
typedef struct {
  uint64_t hash;
  uint64_t serial, event_count;
} Answer;

/* Blank nodes are all alike, as each answer has its own. */
static uint64_t hash_term(uint64_t hash, Term term) {
  WeirTermText text;
  weir_term_text(term, &text);
  return text.kind == WEIR_BLANK ? hash_mix(hash) : hash_bytes(text.text, text.length, hash);
}

static uint64_t hash_triples(uint64_t hash, const WeirBatch *batch, size_t first, size_t count) {
  for (size_t i = first; i < first + count; i++) {
    const Triple *triple = &batch->triples.items[i];
    hash = hash_term(hash_term(hash_term(hash, triple->s), triple->p), triple->o);
  }
  return hash;
}

static uint64_t hash_event(const WeirBatch *batch, const BatchItem *item) {
  uint64_t hash = hash_term((uint64_t)item->time, item->name);
  hash = hash_triples(hash, batch, item->meta_first, item->meta_count);
  return hash_triples(hash, batch, item->first, item->count);
}

static uint64_t *count_of(Table *counts, uint64_t hash) {
  bool is_new = false;
  uint64_t *count = table_payload(counts, table_insert(counts, &hash, &is_new));
  *count = is_new ? 0 : *count;
  return count;
}

static void count_old_events(const char *path, const Answer *last, Table *counts) {
  enum { STEP = 4096 };
  uint64_t hashes[STEP];
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  for (uint64_t done = 0; descriptor >= 0 && done < last->event_count; done += STEP) {
    ssize_t got =
        pread(descriptor, hashes, sizeof hashes, (off_t)(sizeof *last + done * sizeof *hashes));
    if (got <= 0)
      break;
    for (size_t i = 0; i < (size_t)got / sizeof *hashes && done + i < last->event_count; i++)
      ++*count_of(counts, hashes[i]);
  }
  if (descriptor >= 0)
    (void)close(descriptor);
}

/* Tells the message which of its events are old, and appends the hashes of all to `record`. False
 * if it cannot be read. */
static bool mark_old_events(const Connector *connector, Command *message, Table *old,
                            Buffer *record) {
  const ServerOptions *options = connector->server->options;
  Command reading = *message;
  reading.target = connector->options->name;
  reading.base = (char *)options->base;
  Prepared prepared = {0};
  Problem ignored; /* it is refused again, and logged */
  bool is_read = command_prepare(&reading, options, &prepared, &ignored);
  Buffer marks = {0};
  for (size_t i = 0; is_read && prepared.batch && i < prepared.batch->items.count; i++) {
    const BatchItem *item = &prepared.batch->items.items[i];
    uint64_t hash = item->error ? 0 : hash_event(prepared.batch, item);
    uint64_t *count = count_of(old, hash);
    buffer_add_char(&marks, *count ? '1' : '0');
    *count -= *count > 0;
    buffer_add(record, &hash, sizeof hash);
  }
  form_add(&message->parameters, PARAMETER_OLD_EVENTS, buffer_string(&marks));
  buffer_free(&marks);
  prepared_free(&prepared);
  return is_read;
}

static Command message_of(const Connector *connector, RemoteDocument *document) {
  Command message = {.source = mem_string(connector->label), .text = document->body};
  document->body = (Buffer){0};
  if (type_names_table(document->type))
    form_add(&message.parameters, PARAMETER_TABLE, document->type);
  else
    media_syntax(document->type, &message.syntax);
  return message;
}

static WeirStatus publish_change(Connector *connector, RemoteDocument *document, const char *path,
                                 const Answer *last, uint64_t hash, WeirError *error) {
  Command message = message_of(connector, document);
  Answer answer = {hash, last->serial + 1, last->event_count};
  Buffer record = {0};
  buffer_add(&record, &answer, sizeof answer);
  Table old;
  table_init(&old, 1, sizeof(uint64_t));
  count_old_events(path, last, &old);
  /* After an answer that cannot be read, such as an error page, the events before it still count.
   */
  if (mark_old_events(connector, &message, &old, &record))
    answer.event_count = (record.length - sizeof answer) / sizeof(uint64_t);
  memcpy(record.bytes, &answer, sizeof answer);
  table_free(&old);
  /* So a crash before the record is written repeats nothing. */
  Buffer id = {0};
  buffer_printf(&id, "%016" PRIx64,
                hash_bytes(path, strlen(path), hash_combine(hash, answer.serial)));
  message.id = id.bytes;
  WeirStatus status = connector_publish(connector, &message, 0)
                          ? record_commit(path, record.bytes, record.length, error)
                          : WEIR_OK;
  buffer_free(&record);
  return status;
}

static WeirStatus publish_answer(Connector *connector, RemoteDocument *document, WeirError *error) {
  char *path = connector_path(connector, "");
  Answer last;
  record_read(path, &last, sizeof last);
  uint64_t hash = hash_bytes(buffer_string(&document->body), document->body.length, 0);
  WeirStatus status =
      hash == last.hash ? WEIR_OK : publish_change(connector, document, path, &last, hash, error);
  mem_free(path);
  return status;
}

void run_poll_source(Connector *connector) {
  const ConnectorOptions *options = connector->options;
  const Limits *limits = &connector->server->options->limits;
  const char *origin = connector->label;
  RemoteOptions remote = {.allowed = &origin,
                          .allowed_count = 1,
                          .tls = &options->tls,
                          .accept = "application/trig, text/turtle, text/csv, */*;q=0.1",
                          .bytes_max = limits->message_bytes,
                          .timeout = limits->query_time,
                          .is_cancelled = &connector->server->is_cancelled};
  do {
    RemoteDocument document = {0};
    WeirError error;
    WeirStatus status = remote_fetch(options->place, &remote, &document, &error);
    if (status == WEIR_OK)
      status = publish_answer(connector, &document, &error);
    connector_trouble(connector, status == WEIR_OK ? NULL : &error);
    remote_document_free(&document);
  } while (connector_sleep(connector, options->every ? options->every : POLL_TIME));
}
