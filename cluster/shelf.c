#include "cluster/shelf.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/hash.h"

#define STREAM_NAME "WEIR_%016" PRIx64
#define SUBJECT_PREFIX "weir.cluster.state.%016" PRIx64 "."
#define LEASE_SUBJECT "weir.cluster.lease.%016" PRIx64
#define DESCRIPTION "Checkpoints of a weir job, which has ended if there is no consumer"

enum { NAME_SIZE = 72, PIECE_BYTES_MAX = 512 << 10, WAIT_MILLISECONDS = 10000 };
enum { NANOSECONDS_PER_MILLISECOND = 1000000 };

typedef struct {
  jsCtx *context;
  jsOptions options;
  jsErrCode code;
  char stream[NAME_SIZE], subject[NAME_SIZE];
} Request;

/* While the connection is broken, a request would only wait for its time to run out. */
static natsStatus begin(Request *request, Shelf shelf, uint64_t label) {
  *request = (Request){0};
  (void)snprintf(request->stream, NAME_SIZE, STREAM_NAME, shelf.job);
  (void)snprintf(request->subject, NAME_SIZE, SUBJECT_PREFIX "%" PRIu64, shelf.job, label);
  jsOptions_Init(&request->options);
  request->options.Wait = WAIT_MILLISECONDS;
  if (natsConnection_Status(shelf.connection) != NATS_CONN_STATUS_CONNECTED)
    return NATS_CONNECTION_DISCONNECTED;
  return natsConnection_JetStream(&request->context, shelf.connection, &request->options);
}

static WeirStatus end(Request *request, natsStatus status, const char *doing, WeirError *error) {
  WeirStatus result = nats_check(status, doing, error);
  jsCtx_Destroy(request->context);
  return result;
}

/* The lease is a consumer that takes no message. The broker removes it once nobody has subscribed
 * to it for its term. An age limit would not do: it takes the checkpoints of an idle job too. */
static natsStatus take_lease(Request *request, Shelf shelf, WeirDuration term,
                             natsSubscription **lease) {
  char subject[NAME_SIZE], unused[NAME_SIZE];
  (void)snprintf(subject, NAME_SIZE, LEASE_SUBJECT, shelf.job);
  (void)snprintf(unused, NAME_SIZE, SUBJECT_PREFIX "none", shelf.job);
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = "lease";
  config.DeliverSubject = subject;
  config.FilterSubject = unused;
  config.AckPolicy = js_AckNone;
  config.InactiveThreshold = term / WEIR_MILLISECOND * NANOSECONDS_PER_MILLISECOND;
  natsStatus status = natsConnection_SubscribeSync(lease, shelf.connection, subject);
  if (status == NATS_OK)
    status = js_AddConsumer(NULL, request->context, request->stream, &config, NULL, &request->code);
  /* A first message tells this stream from one that is about to get its lease. */
  (void)snprintf(subject, NAME_SIZE, SUBJECT_PREFIX "leased", shelf.job);
  return status ? status : js_Publish(NULL, request->context, subject, "", 0, NULL, &request->code);
}

void shelves_delete_abandoned(natsConnection *connection) {
  Request request;
  jsStreamInfoList *streams = NULL;
  natsStatus status = begin(&request, (Shelf){.connection = connection}, 0);
  status = status ? status : js_Streams(&streams, request.context, NULL, &request.code);
  for (int i = 0; status == NATS_OK && i < streams->Count; i++) {
    const jsStreamInfo *stream = streams->List[i];
    const char *description = stream->Config->Description;
    if (description && strcmp(description, DESCRIPTION) == 0 && stream->State.LastSeq &&
        !stream->State.Consumers)
      (void)js_DeleteStream(request.context, stream->Config->Name, NULL, &request.code);
  }
  jsStreamInfoList_Destroy(streams);
  jsCtx_Destroy(request.context);
}

WeirStatus shelf_create(Shelf shelf, WeirDuration term, natsSubscription **lease,
                        WeirError *error) {
  Request request;
  natsStatus status = begin(&request, shelf, 0);
  (void)snprintf(request.subject, NAME_SIZE, SUBJECT_PREFIX "*", shelf.job);
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = request.stream;
  config.Description = DESCRIPTION;
  config.Subjects = (const char *[]){request.subject};
  config.SubjectsLen = 1;
  config.Storage = js_FileStorage;
  status = status ? status : js_AddStream(NULL, request.context, &config, NULL, &request.code);
  if (status == NATS_OK) {
    status = take_lease(&request, shelf, term, lease);
    if (status != NATS_OK)
      (void)js_DeleteStream(request.context, request.stream, NULL, NULL);
  }
  WeirStatus result =
      end(&request, status, "cannot make a JetStream stream for checkpoints", error);
  if (status == NATS_NO_RESPONDERS || request.code == JSNotEnabledErr ||
      request.code == JSNotEnabledForAccountErr)
    error_set(error, WEIR_IO, "the NATS server has no JetStream: start it with --jetstream");
  return result;
}

WeirStatus shelf_delete(Shelf shelf, WeirError *error) {
  Request request;
  natsStatus status = begin(&request, shelf, 0);
  status = status ? status : js_DeleteStream(request.context, request.stream, NULL, &request.code);
  char doing[2 * NAME_SIZE];
  (void)snprintf(doing, sizeof doing, "cannot delete the JetStream stream %s", request.stream);
  return end(&request, status == NATS_NOT_FOUND ? NATS_OK : status, doing, error);
}

WeirStatus shelf_put(Shelf shelf, uint64_t label, const Buffer *bytes, Buffer *receipt,
                     WeirError *error) {
  Request request;
  natsStatus status = begin(&request, shelf, label);
  /* A piece comes back as base 64, in one message. */
  int64_t room = natsConnection_GetMaxPayload(shelf.connection) / 2;
  size_t most = room > 0 && room < PIECE_BYTES_MAX ? (size_t)room : PIECE_BYTES_MAX;
  RecordWriter writer = record_writer();
  put_count(&writer, bytes->length);
  put_count(&writer, hash_bytes(bytes->bytes, bytes->length, 0));
  for (size_t done = 0; status == NATS_OK && done < bytes->length; done += most) {
    size_t left = bytes->length - done;
    jsPubAck *stored = NULL;
    status = js_Publish(&stored, request.context, request.subject, bytes->bytes + done,
                        (int)(left < most ? left : most), NULL, &request.code);
    put_count(&writer, stored ? stored->Sequence : 0);
    jsPubAck_Destroy(stored);
  }
  if (status == NATS_OK)
    buffer_add(receipt, writer.out.bytes, writer.out.length);
  record_writer_free(&writer);
  return end(&request, status, "cannot store a checkpoint in JetStream", error);
}

WeirStatus shelf_get(Shelf shelf, RecordBytes receipt, Buffer *out, WeirError *error) {
  Request request;
  natsStatus status = begin(&request, shelf, 0);
  RecordReader reader = record_reader(receipt.bytes, receipt.length, NULL);
  uint64_t length = get_count(&reader), hash = get_count(&reader);
  while (status == NATS_OK && record_has_more(&reader)) {
    natsMsg *piece = NULL;
    status =
        js_GetMsg(&piece, request.context, request.stream, get_count(&reader), NULL, &request.code);
    if (status == NATS_OK)
      buffer_add(out, natsMsg_GetData(piece), (size_t)natsMsg_GetDataLength(piece));
    natsMsg_Destroy(piece);
  }
  WeirStatus result = end(&request, status, "cannot read a checkpoint from JetStream", error);
  if (status == NATS_NOT_FOUND || request.code == JSStreamNotFoundErr ||
      (status == NATS_OK && (out->length != length || hash_bytes(out->bytes, length, 0) != hash)))
    return error_set(error, WEIR_BAD_INPUT,
                     "the NATS server has lost a checkpoint of the stream %s: it must keep its "
                     "--store_dir across a restart",
                     request.stream);
  return result;
}

void shelf_discard(Shelf shelf, uint64_t label) {
  Request request;
  natsStatus status = begin(&request, shelf, label);
  request.options.Stream.Purge.Subject = request.subject;
  if (status == NATS_OK)
    (void)js_PurgeStream(request.context, request.stream, &request.options, &request.code);
  jsCtx_Destroy(request.context);
}
