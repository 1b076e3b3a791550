/* A NATS subject as a broker's topic: through JetStream if a stream holds it, and else plain.
 *
 * A session is a durable consumer with one message in flight, so that a message that is delivered
 * again still comes before those after it. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "base/error.h"
#include "connect/broker.h"
#include "connect/nats.h"
#include "connect/system_time.h"

enum { TURN_MILLISECONDS = 400, PATIENCE_MILLISECONDS = 10000, ID_BYTES_MAX = 320 };
#define REDELIVERY_NANOSECONDS INT64_C(3000000000)
#define CHECK_TIME (5 * WEIR_SECOND)

typedef struct {
  Broker broker;
  const char *subject;
  natsConnection *connection;
  jsCtx *jetstream; /* NULL for a plain subject, as is the next */
  char *stream;
  natsSubscription *subscription;
  bool is_pulled;
  WeirTime check_at;
} Subject;

static const char *subject_of(const char *url) {
  const char *host = strstr(url, "://") + strlen("://");
  const char *slash = strchr(host, '/');
  return slash && slash > host ? slash + 1 : "";
}

static const char *url_refusal(const char *url, bool is_filter) {
  const char *token = subject_of(url);
  if (!*token)
    return "expected nats://HOST[:PORT]/SUBJECT";
  if (strpbrk(token, " \t\r\n"))
    return "a subject has no spaces";
  for (size_t length = 0;; token += length + 1) {
    length = strcspn(token, ".");
    if (!length)
      return "its subject has an empty part";
    if (length == 1 && strchr("*>", *token) && !is_filter)
      return "its subject may hold no wildcard";
    if (!token[length])
      return nats_server_refusal(url);
    if (length == 1 && *token == '>')
      return "'>' can only end a subject";
  }
}

/* The server tells of a missing permission out of turn, and goes on. */
static WeirStatus flush(Subject *subject, const char *doing, WeirError *error) {
  natsStatus status = natsConnection_FlushTimeout(subject->connection, PATIENCE_MILLISECONDS);
  const char *text = NULL;
  if (status == NATS_OK &&
      natsConnection_GetLastError(subject->connection, &text) == NATS_NOT_PERMITTED)
    return error_set(error, WEIR_IO, "%s: %s", doing, text);
  return nats_check(status, doing, error);
}

static WeirStatus read_stream_name(Subject *subject, natsMsg *reply, WeirError *error) {
  enum { JETSTREAM_NOT_ENABLED = 10076, JETSTREAM_NOT_FOR_ACCOUNT = 10039 };
  json_t *answer =
      json_loadb(natsMsg_GetData(reply), (size_t)natsMsg_GetDataLength(reply), 0, NULL);
  json_t *streams = json_object_get(answer, "streams");
  json_t *refusal = json_object_get(answer, "error");
  json_int_t code = json_integer_value(json_object_get(refusal, "err_code"));
  const char *cause = json_string_value(json_object_get(refusal, "description"));
  WeirStatus status = WEIR_OK;
  if (cause && code != JETSTREAM_NOT_ENABLED && code != JETSTREAM_NOT_FOR_ACCOUNT)
    status = error_set(error, WEIR_IO, "JetStream answers: %s", cause);
  else if (json_array_size(streams) > 1)
    status = error_set(error, WEIR_IO, "the subject is in %zu streams; give each its own source",
                       json_array_size(streams));
  else
    subject->stream = mem_string(json_string_value(json_array_get(streams, 0)));
  json_decref(answer);
  return status;
}

static WeirStatus find_stream(Subject *subject, WeirError *error) {
  Buffer question = {0};
  buffer_add_string(&question, "{\"subject\":\"");
  for (const char *at = subject->subject; *at; at++)
    buffer_printf(&question, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
  buffer_add_string(&question, "\"}");
  natsMsg *reply = NULL;
  natsStatus asked =
      natsConnection_Request(&reply, subject->connection, "$JS.API.STREAM.NAMES", question.bytes,
                             (int)question.length, PATIENCE_MILLISECONDS / 2);
  buffer_free(&question);
  const char *text = NULL;
  bool is_plain = asked == NATS_NO_RESPONDERS ||
                  (asked == NATS_TIMEOUT &&
                   natsConnection_GetLastError(subject->connection, &text) == NATS_NOT_PERMITTED);
  WeirStatus status = asked == NATS_OK ? read_stream_name(subject, reply, error)
                      : is_plain       ? WEIR_OK
                                       : nats_check(asked, "cannot ask JetStream", error);
  natsMsg_Destroy(reply);
  return status;
}

/* The consumer is made apart from the subscription, as libnats deletes one that it has made. */
static natsStatus join_consumer(Subject *subject, const char *name) {
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = name;
  config.FilterSubject = subject->subject;
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckExplicit;
  config.AckWait = REDELIVERY_NANOSECONDS;
  config.MaxAckPending = 1;
  jsSubOptions binding;
  jsSubOptions_Init(&binding);
  binding.Stream = subject->stream;
  binding.Consumer = name;
  subject->is_pulled = true;
  natsStatus status =
      js_AddConsumer(NULL, subject->jetstream, subject->stream, &config, NULL, NULL);
  return status ? status
                : js_PullSubscribe(&subject->subscription, subject->jetstream, subject->subject,
                                   name, NULL, &binding, NULL);
}

static natsStatus subscribe(Subject *subject) {
  if (!subject->stream)
    return natsConnection_SubscribeSync(&subject->subscription, subject->connection,
                                        subject->subject);
  if (subject->broker.options.session)
    return join_consumer(subject, subject->broker.options.session);
  jsSubOptions reading;
  jsSubOptions_Init(&reading);
  reading.Stream = subject->stream;
  reading.Ordered = true;
  return js_SubscribeSync(&subject->subscription, subject->jetstream, subject->subject, NULL,
                          &reading, NULL);
}

static WeirStatus open_subject(Broker *broker, WeirError *error) {
  Subject *subject = (Subject *)broker;
  const BrokerOptions *options = &broker->options;
  NatsChoices choices = {.name = PACKAGE_NAME, .tls = options->tls};
  subject->subject = subject_of(options->url);
  subject->connection = nats_connect(options->url, &choices, error);
  if (!subject->connection || find_stream(subject, error) != WEIR_OK)
    return WEIR_IO;
  natsStatus status = NATS_OK;
  if (subject->stream) {
    status = natsConnection_JetStream(&subject->jetstream, subject->connection, NULL);
  } else {
    /* A refusal of the question above would stay the connection's last error. */
    natsConnection_Destroy(subject->connection);
    subject->connection = nats_connect(options->url, &choices, error);
    if (!subject->connection)
      return WEIR_IO;
  }
  if (status == NATS_OK && options->sink)
    status = subscribe(subject);
  return status ? nats_check(status, "cannot subscribe", error)
                : flush(subject, "cannot subscribe", error);
}

static void close_subject(Broker *broker) {
  Subject *subject = (Subject *)broker;
  natsSubscription_Destroy(subject->subscription);
  jsCtx_Destroy(subject->jetstream);
  natsConnection_Destroy(subject->connection);
  mem_free(subject->stream);
}

static WeirStatus take(Subject *subject, natsMsg *received, WeirError *error) {
  const BrokerOptions *options = &subject->broker.options;
  BrokerMessage message = {.topic = natsMsg_GetSubject(received),
                           .bytes = natsMsg_GetData(received),
                           .length = (size_t)natsMsg_GetDataLength(received)};
  char id[ID_BYTES_MAX];
  jsMsgMetaData *facts = NULL;
  if (subject->is_pulled && natsMsg_GetMetaData(&facts, received) == NATS_OK) {
    /* The time tells apart a stream that was made anew. */
    (void)snprintf(id, sizeof id, "%s-%" PRIx64 "-%" PRIx64, options->session,
                   facts->Sequence.Stream, (uint64_t)facts->Timestamp);
    message.id = id;
    jsMsgMetaData_Destroy(facts);
  }
  if (!options->sink(options->data, &message))
    return error_set(error, WEIR_IO, "a message could not be taken");
  return subject->is_pulled ? nats_check(natsMsg_Ack(received, NULL), "cannot acknowledge", error)
                            : WEIR_OK;
}

/* To ask a consumer that is gone looks like asking one that has nothing. */
static WeirStatus check_consumer(Subject *subject, WeirError *error) {
  if (steady_time() < subject->check_at)
    return WEIR_OK;
  subject->check_at = steady_time() + CHECK_TIME;
  jsConsumerInfo *info = NULL;
  natsStatus status = natsSubscription_GetConsumerInfo(&info, subject->subscription, NULL, NULL);
  jsConsumerInfo_Destroy(info);
  return nats_check(status, "cannot find the consumer", error);
}

static WeirStatus pull(Subject *subject, WeirError *error) {
  natsMsgList list = {0};
  natsStatus fetched =
      natsSubscription_Fetch(&list, subject->subscription, 1, TURN_MILLISECONDS, NULL);
  WeirStatus status = fetched == NATS_TIMEOUT ? check_consumer(subject, error)
                                              : nats_check(fetched, "cannot receive", error);
  for (int i = 0; status == WEIR_OK && i < list.Count; i++)
    status = take(subject, list.Msgs[i], error);
  natsMsgList_Destroy(&list);
  return status;
}

static WeirStatus turn(Broker *broker, WeirError *error) {
  Subject *subject = (Subject *)broker;
  if (natsConnection_IsClosed(subject->connection))
    return error_set(error, WEIR_IO, "the connection was lost");
  if (!subject->subscription)
    return WEIR_OK;
  if (subject->is_pulled)
    return pull(subject, error);
  natsMsg *received = NULL;
  natsStatus got = natsSubscription_NextMsg(&received, subject->subscription, TURN_MILLISECONDS);
  if (got == NATS_SLOW_CONSUMER)
    return error_set(error, WEIR_LIMIT,
                     "messages came faster than they were taken, and some are lost; "
                     "a JetStream stream would keep them");
  if (got != NATS_OK)
    return got == NATS_TIMEOUT ? WEIR_OK : nats_check(got, "cannot receive", error);
  WeirStatus status = take(subject, received, error);
  natsMsg_Destroy(received);
  return status;
}

static WeirStatus publish(Broker *broker, const Buffer *message, const char *id, WeirError *error) {
  Subject *subject = (Subject *)broker;
  jsErrCode code = 0;
  natsStatus status = NATS_MAX_PAYLOAD;
  if (message->length <= INT32_MAX && subject->stream) {
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.MsgId = id;
    options.MaxWait = PATIENCE_MILLISECONDS;
    status = js_Publish(NULL, subject->jetstream, subject->subject, message->bytes,
                        (int)message->length, &options, &code);
  } else if (message->length <= INT32_MAX) {
    status = natsConnection_Publish(subject->connection, subject->subject, message->bytes,
                                    (int)message->length);
  }
  if (status == NATS_MAX_PAYLOAD || code == JSStreamMessageExceedsMaximumErr)
    return error_set(error, WEIR_BAD_INPUT, "%zu bytes are more than the NATS server takes at once",
                     message->length);
  return status || subject->stream ? nats_check(status, "cannot publish", error)
                                   : flush(subject, "cannot publish", error);
}

const BrokerKind nats_kind = {url_refusal, sizeof(Subject), open_subject, close_subject,
                              turn,        publish};
