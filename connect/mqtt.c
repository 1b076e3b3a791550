/* An MQTT 3.1.1 broker, at quality of service 1. */
#include <curl/curl.h>
#include <errno.h>
#include <mosquitto.h>
#include <openssl/x509.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/broker.h"
#include "connect/threads.h"

enum { PLAIN_PORT = 1883, TLS_PORT = 8883 };
enum { KEEP_ALIVE_SECONDS = 30, TURN_MILLISECONDS = 200, QUALITY = 1, REFUSED_QUALITY = 0x80 };
enum { PACKET_BYTES_MAX = 268435455, TOPIC_BYTES_MAX = 65535, CAUSE_BYTES_MAX = 160 };
#define PATIENCE (10 * WEIR_SECOND)

typedef struct {
  Broker broker;
  struct mosquitto *client;
  const char *topic;
  const char *refusal;         /* why the connection is not to go on */
  char cause[CAUSE_BYTES_MAX]; /* the first error that libmosquitto logged */
  bool is_connected, is_subscribed, is_acknowledged, has_received;
} Mqtt;

typedef struct {
  char *host, *port, *user, *password; /* libcurl's */
  const char *topic;                   /* as written, for '#' is no fragment here */
} Address;

static void address_free(Address *address) {
  curl_free(address->host);
  curl_free(address->port);
  curl_free(address->user);
  curl_free(address->password);
}

static bool address_read(const char *url, Address *address) {
  *address = (Address){0};
  const char *slash = strchr(strstr(url, "://") + strlen("://"), '/');
  if (!slash)
    return false;
  char *authority = mem_text(url, (size_t)(slash - url));
  CURLU *parts = curl_url();
  if (curl_url_set(parts, CURLUPART_URL, authority, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK) {
    curl_url_get(parts, CURLUPART_HOST, &address->host, 0);
    curl_url_get(parts, CURLUPART_PORT, &address->port, 0);
    curl_url_get(parts, CURLUPART_USER, &address->user, CURLU_URLDECODE);
    curl_url_get(parts, CURLUPART_PASSWORD, &address->password, CURLU_URLDECODE);
  }
  curl_url_cleanup(parts);
  mem_free(authority);
  if (address->host && address->host[0] == '[') {
    size_t length = strlen(address->host) - 2;
    memmove(address->host, address->host + 1, length);
    address->host[length] = 0;
  }
  address->topic = slash + 1;
  return address->host && *address->topic;
}

static const char *url_refusal(const char *url, bool is_filter) {
  Address address;
  const char *refusal = NULL;
  if (!address_read(url, &address))
    refusal = "expected mqtt://HOST[:PORT]/TOPIC";
  else if (mosquitto_validate_utf8(address.topic, (int)strlen(address.topic)))
    refusal = "its topic is not UTF-8 without control characters";
  else if (is_filter ? mosquitto_sub_topic_check(address.topic)
                     : mosquitto_pub_topic_check(address.topic))
    refusal = is_filter ? "its topic is not a valid filter" : "its topic may hold no wildcard";
  address_free(&address);
  return refusal;
}

static void on_connect(struct mosquitto *client, void *data, int code) {
  Mqtt *mqtt = data;
  mqtt->is_connected = !code;
  if (code)
    mqtt->refusal = mosquitto_connack_string(code);
  else if (mqtt->broker.options.sink && mosquitto_subscribe(client, NULL, mqtt->topic, QUALITY))
    mqtt->refusal = "cannot subscribe";
}

static void on_subscribe(struct mosquitto *client, void *data, int id, int count,
                         const int *granted) {
  (void)client, (void)id;
  Mqtt *mqtt = data;
  mqtt->is_subscribed = true;
  if (count && granted[0] == REFUSED_QUALITY)
    mqtt->refusal = "the broker refuses the subscription";
}

static void on_publish(struct mosquitto *client, void *data, int id) {
  (void)client, (void)id;
  ((Mqtt *)data)->is_acknowledged = true;
}

/* A retained message is sent again at each connection, and is no new event. */
static void on_message(struct mosquitto *client, void *data,
                       const struct mosquitto_message *received) {
  (void)client;
  Mqtt *mqtt = data;
  const BrokerOptions *options = &mqtt->broker.options;
  BrokerMessage message = {
      .topic = received->topic, .bytes = received->payload, .length = (size_t)received->payloadlen};
  mqtt->has_received = true;
  if (options->sink && !mqtt->refusal && !received->retain &&
      !options->sink(options->data, &message))
    mqtt->refusal = "a message could not be taken";
}

/* Only the log says why TLS failed. */
static void note_cause(char cause[CAUSE_BYTES_MAX], int level, const char *text) {
  if (level == MOSQ_LOG_ERR && !cause[0])
    (void)snprintf(cause, CAUSE_BYTES_MAX, "%s", text);
}

static void on_log(struct mosquitto *client, void *data, int level, const char *text) {
  (void)client;
  note_cause(((Mqtt *)data)->cause, level, text);
}

static WeirStatus check(const Mqtt *mqtt, int code, WeirError *error) {
  if (!mqtt->refusal && code == MOSQ_ERR_SUCCESS)
    return WEIR_OK;
  return error_set(error, WEIR_IO, "%s",
                   mqtt->refusal    ? mqtt->refusal
                   : mqtt->cause[0] ? mqtt->cause
                                    : mosquitto_strerror(code));
}

/* Without this, OpenSSL would ask the terminal for a key's passphrase. */
static int no_passphrase(char *room, int size, int is_writing, void *data) {
  (void)is_writing, (void)data;
  memset(room, 0, (size_t)size);
  return 0;
}

static int set_security(struct mosquitto *client, const TlsFiles *tls) {
  return mosquitto_tls_set(client, tls->authorities,
                           tls->authorities ? NULL : X509_get_default_cert_dir(), tls->certificate,
                           tls->key ? tls->key : tls->certificate, no_passphrase) ||
                 mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, !tls->authorities)
             ? MOSQ_ERR_TLS
             : MOSQ_ERR_SUCCESS;
}

/* mosquitto_connect blocks for as long as the resolver and TCP keep trying, and its other form
 * needs the library's own thread. So it runs on a thread that can be left behind. */
typedef struct {
  struct mosquitto *client; /* owned, until the caller takes it back */
  char *host;
  int port;
  int code, system_code;
  char cause[CAUSE_BYTES_MAX];
  pthread_mutex_t lock;
  pthread_cond_t has_ended;
  bool is_over, is_abandoned; /* whoever sets the second of them frees it */
} Dialling;

static void dialling_free(Dialling *dialling) {
  mosquitto_destroy(dialling->client);
  pthread_cond_destroy(&dialling->has_ended);
  pthread_mutex_destroy(&dialling->lock);
  mem_free(dialling->host);
  mem_free(dialling);
}

static void on_dialling_log(struct mosquitto *client, void *data, int level, const char *text) {
  (void)client;
  note_cause(((Dialling *)data)->cause, level, text);
}

static void *run_dialling(void *data) {
  Dialling *dialling = data;
  dialling->code =
      mosquitto_connect(dialling->client, dialling->host, dialling->port, KEEP_ALIVE_SECONDS);
  dialling->system_code = errno;
  pthread_mutex_lock(&dialling->lock);
  dialling->is_over = true;
  bool is_abandoned = dialling->is_abandoned;
  pthread_cond_signal(&dialling->has_ended);
  pthread_mutex_unlock(&dialling->lock);
  if (is_abandoned)
    dialling_free(dialling);
  return NULL;
}

/* Returns false if it has been abandoned, and so may be gone. */
static bool await_dialling(Dialling *dialling, const _Atomic bool *is_cancelled) {
  pthread_mutex_lock(&dialling->lock);
  while (!dialling->is_over && !*is_cancelled) {
    struct timespec until = timespec_of(steady_time() + TURN_MILLISECONDS * WEIR_MILLISECOND);
    pthread_cond_timedwait(&dialling->has_ended, &dialling->lock, &until);
  }
  bool is_over = dialling->is_over;
  dialling->is_abandoned = !is_over;
  pthread_mutex_unlock(&dialling->lock);
  return is_over;
}

static int dial(Mqtt *mqtt, const char *host, int port) {
  Dialling *dialling = MEM_NEW(Dialling);
  *dialling = (Dialling){.client = mqtt->client, .host = mem_string(host), .port = port};
  pthread_mutex_init(&dialling->lock, NULL);
  steady_condition_init(&dialling->has_ended);
  mosquitto_user_data_set(mqtt->client, dialling);
  mosquitto_log_callback_set(mqtt->client, on_dialling_log);
  mqtt->client = NULL;

  pthread_t thread = 0;
  if (!thread_start_small(&thread, "weir-dial", run_dialling, dialling)) {
    dialling_free(dialling);
    mqtt->refusal = "cannot start a thread";
    return MOSQ_ERR_NO_CONN;
  }
  if (!await_dialling(dialling, mqtt->broker.options.is_cancelled)) {
    pthread_detach(thread);
    mqtt->refusal = "the broker does not answer";
    return MOSQ_ERR_NO_CONN;
  }
  pthread_join(thread, NULL);

  mqtt->client = dialling->client;
  dialling->client = NULL;
  mosquitto_user_data_set(mqtt->client, mqtt);
  mosquitto_log_callback_set(mqtt->client, on_log);
  memcpy(mqtt->cause, dialling->cause, sizeof mqtt->cause);
  int code = dialling->code, system_code = dialling->system_code;
  dialling_free(dialling);
  errno = system_code; /* mosquitto_strerror reads it */
  return code;
}

static int connect_to(Mqtt *mqtt, const Address *address) {
  const BrokerOptions *options = &mqtt->broker.options;
  struct mosquitto *client = mqtt->client =
      mosquitto_new(options->session, !options->session, mqtt);
  if (!client)
    return MOSQ_ERR_ERRNO;
  /* So packets are only queued, and an acknowledgement waits for a turn to write it. */
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_connect_callback_set(client, on_connect);
  mosquitto_subscribe_callback_set(client, on_subscribe);
  mosquitto_publish_callback_set(client, on_publish);
  mosquitto_message_callback_set(client, on_message);
  mosquitto_log_callback_set(client, on_log);
  bool has_tls = strncmp(options->url, "mqtts:", strlen("mqtts:")) == 0;
  int port = address->port ? (int)strtol(address->port, NULL, 10) : has_tls ? TLS_PORT : PLAIN_PORT;
  int code = mosquitto_username_pw_set(client, address->user, address->password);
  if (!code && has_tls)
    code = set_security(client, &options->tls);
  return code ? code : dial(mqtt, address->host, port);
}

static int write_queued(Mqtt *mqtt) {
  return mosquitto_want_write(mqtt->client) && !mqtt->refusal
             ? mosquitto_loop_write(mqtt->client, 1)
             : MOSQ_ERR_SUCCESS;
}

/* It reads whatever poll says: TLS may hold a message that the socket no longer shows. */
static WeirStatus turn(Broker *broker, WeirError *error) {
  Mqtt *mqtt = (Mqtt *)broker;
  struct pollfd polled = {.fd = mosquitto_socket(mqtt->client),
                          .events = mosquitto_want_write(mqtt->client) ? POLLIN | POLLOUT : POLLIN};
  (void)poll(&polled, 1, mqtt->has_received ? 0 : TURN_MILLISECONDS);
  mqtt->has_received = false;
  int code = mosquitto_loop_read(mqtt->client, 1);
  code = code ? code : write_queued(mqtt);
  return check(mqtt, code ? code : mosquitto_loop_misc(mqtt->client), error);
}

static WeirStatus wait_for(Mqtt *mqtt, const bool *flag, WeirDuration patience, WeirError *error) {
  WeirTime deadline = steady_time() + patience;
  while (!*flag) {
    if (turn(&mqtt->broker, error) != WEIR_OK)
      return WEIR_IO;
    if (!*flag && (*mqtt->broker.options.is_cancelled || steady_time() > deadline))
      return error_set(error, WEIR_IO, "the broker does not answer");
  }
  return WEIR_OK;
}

static WeirStatus open_mqtt(Broker *broker, WeirError *error) {
  Mqtt *mqtt = (Mqtt *)broker;
  Address address;
  address_read(broker->options.url, &address);
  mqtt->topic = address.topic;
  WeirStatus status = check(mqtt, connect_to(mqtt, &address), error);
  address_free(&address);
  /* A session's stored messages may come before the answer to subscribing, and take long. */
  bool awaits_subscription = broker->options.sink && !broker->options.session;
  return status != WEIR_OK
             ? status
             : wait_for(mqtt, awaits_subscription ? &mqtt->is_subscribed : &mqtt->is_connected,
                        PATIENCE, error);
}

static void close_mqtt(Broker *broker) {
  Mqtt *mqtt = (Mqtt *)broker;
  /* After a refusal, the queue may hold an acknowledgement that must not go out. */
  if (mqtt->is_connected && mosquitto_disconnect(mqtt->client) == MOSQ_ERR_SUCCESS)
    (void)write_queued(mqtt);
  mosquitto_destroy(mqtt->client);
}

static WeirStatus publish(Broker *broker, const Buffer *message, const char *id, WeirError *error) {
  enum { SLOWEST_BYTES_A_SECOND = 10000 };
  (void)id;
  Mqtt *mqtt = (Mqtt *)broker;
  if (message->length > PACKET_BYTES_MAX - TOPIC_BYTES_MAX)
    return error_set(error, WEIR_BAD_INPUT, "%zu bytes are more than an MQTT message holds",
                     message->length);
  mqtt->is_acknowledged = false;
  int code = mosquitto_publish(mqtt->client, NULL, mqtt->topic, (int)message->length,
                               message->bytes, QUALITY, false);
  WeirDuration sending = (WeirDuration)message->length / SLOWEST_BYTES_A_SECOND * WEIR_SECOND;
  return check(mqtt, code, error) != WEIR_OK
             ? WEIR_IO
             : wait_for(mqtt, &mqtt->is_acknowledged, PATIENCE + sending, error);
}

const BrokerKind mqtt_kind = {url_refusal, sizeof(Mqtt), open_mqtt, close_mqtt, turn, publish};
