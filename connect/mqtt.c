#include "connect/mqtt.h"

#include <curl/curl.h>
#include <mosquitto.h>
#include <poll.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/system_time.h"

enum { DEFAULT_PORT = 1883, KEEP_ALIVE_SECONDS = 30, TURN_MILLISECONDS = 200, QUALITY = 1 };
#define PATIENCE (10 * WEIR_SECOND)

struct Mqtt {
  struct mosquitto *client;
  char *topic;
  MqttSink sink;
  void *data;
  const char *refusal; /* why the connection is not to go on */
  bool is_connected, is_acknowledged;
};

typedef struct {
  char *host, *port, *user, *password; /* libcurl's */
  const char *topic;                   /* as written, for '#' is no fragment here */
} Address;

void mqtt_start(void) {
  mosquitto_lib_init();
}

void mqtt_stop(void) {
  mosquitto_lib_cleanup();
}

static void address_free(Address *address) {
  curl_free(address->host);
  curl_free(address->port);
  curl_free(address->user);
  curl_free(address->password);
}

static bool address_read(const char *url, Address *address) {
  static const char scheme[] = "mqtt://";
  *address = (Address){0};
  const char *slash =
      strncmp(url, scheme, strlen(scheme)) == 0 ? strchr(url + strlen(scheme), '/') : NULL;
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

const char *mqtt_url_refusal(const char *url, bool is_filter) {
  Address address;
  const char *refusal = NULL;
  if (!address_read(url, &address))
    refusal = "expected mqtt://HOST[:PORT]/TOPIC";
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
  else if (mqtt->sink)
    mosquitto_subscribe(client, NULL, mqtt->topic, QUALITY);
}

static void on_subscribe(struct mosquitto *client, void *data, int id, int count,
                         const int *granted) {
  (void)client;
  (void)id;
  if (count && granted[0] > QUALITY)
    ((Mqtt *)data)->refusal = "the broker refuses the subscription";
}

static void on_publish(struct mosquitto *client, void *data, int id) {
  (void)client;
  (void)id;
  ((Mqtt *)data)->is_acknowledged = true;
}

/* A retained message is sent again at each connection, and is no new event. */
static void on_message(struct mosquitto *client, void *data,
                       const struct mosquitto_message *message) {
  (void)client;
  Mqtt *mqtt = data;
  if (mqtt->sink && !mqtt->refusal && !message->retain &&
      !mqtt->sink(mqtt->data, message->topic, message->payload, (size_t)message->payloadlen))
    mqtt->refusal = "a message could not be taken";
}

static WeirStatus check(const Mqtt *mqtt, int code, WeirError *error) {
  if (mqtt->refusal || code != MOSQ_ERR_SUCCESS)
    return error_set(error, WEIR_IO, "%s",
                     mqtt->refusal ? mqtt->refusal : mosquitto_strerror(code));
  return WEIR_OK;
}

Mqtt *mqtt_open(const char *url, const char *client, MqttSink sink, void *data, WeirError *error) {
  Address address;
  address_read(url, &address);
  Mqtt *mqtt = MEM_NEW(Mqtt);
  *mqtt = (Mqtt){.topic = mem_string(address.topic), .sink = sink, .data = data};
  mqtt->client = mosquitto_new(client, !sink, mqtt);
  int code = MOSQ_ERR_ERRNO;
  if (mqtt->client) {
    /* So packets are only queued, and an acknowledgement waits for mqtt_turn to write it. */
    mosquitto_threaded_set(mqtt->client, true);
    mosquitto_int_option(mqtt->client, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(mqtt->client, on_connect);
    mosquitto_subscribe_callback_set(mqtt->client, on_subscribe);
    mosquitto_publish_callback_set(mqtt->client, on_publish);
    mosquitto_message_callback_set(mqtt->client, on_message);
    mosquitto_username_pw_set(mqtt->client, address.user, address.password);
    int port = address.port ? (int)strtol(address.port, NULL, 10) : DEFAULT_PORT;
    code = mosquitto_connect(mqtt->client, address.host, port, KEEP_ALIVE_SECONDS);
  }
  WeirStatus status = check(mqtt, code, error);
  address_free(&address);
  if (status == WEIR_OK)
    return mqtt;
  mqtt_close(mqtt);
  return NULL;
}

void mqtt_close(Mqtt *mqtt) {
  if (!mqtt)
    return;
  mosquitto_destroy(mqtt->client);
  mem_free(mqtt->topic);
  mem_free(mqtt);
}

static int write_queued(Mqtt *mqtt) {
  return mosquitto_want_write(mqtt->client) && !mqtt->refusal
             ? mosquitto_loop_write(mqtt->client, 1)
             : MOSQ_ERR_SUCCESS;
}

WeirStatus mqtt_turn(Mqtt *mqtt, WeirError *error) {
  struct pollfd polled = {.fd = mosquitto_socket(mqtt->client),
                          .events = mosquitto_want_write(mqtt->client) ? POLLIN | POLLOUT : POLLIN};
  (void)poll(&polled, 1, TURN_MILLISECONDS);
  int code = polled.revents & ~POLLOUT ? mosquitto_loop_read(mqtt->client, 1) : MOSQ_ERR_SUCCESS;
  code = code ? code : write_queued(mqtt);
  return check(mqtt, code ? code : mosquitto_loop_misc(mqtt->client), error);
}

static WeirStatus wait_for(Mqtt *mqtt, const bool *flag, const _Atomic bool *is_cancelled,
                           WeirError *error) {
  WeirTime deadline = steady_time() + PATIENCE;
  while (!*flag) {
    if (mqtt_turn(mqtt, error) != WEIR_OK)
      return WEIR_IO;
    if (!*flag && (*is_cancelled || steady_time() > deadline))
      return error_set(error, WEIR_IO, "the broker does not answer");
  }
  return WEIR_OK;
}

WeirStatus mqtt_publish(Mqtt *mqtt, const Buffer *message, const _Atomic bool *is_cancelled,
                        WeirError *error) {
  if (wait_for(mqtt, &mqtt->is_connected, is_cancelled, error) != WEIR_OK)
    return WEIR_IO;
  mqtt->is_acknowledged = false;
  int code = mosquitto_publish(mqtt->client, NULL, mqtt->topic, (int)message->length,
                               message->bytes, QUALITY, false);
  return check(mqtt, code, error) != WEIR_OK
             ? WEIR_IO
             : wait_for(mqtt, &mqtt->is_acknowledged, is_cancelled, error);
}
