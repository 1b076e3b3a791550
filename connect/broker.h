/* One connection to a message broker, MQTT or NATS as its URL says, driven by the caller's thread.
 *
 * A message is acknowledged only after its sink has returned true, and a subscriber's session
 * outlives its connection, so a broker that stores messages keeps what has not been taken. */
#ifndef WEIR_CONNECT_BROKER_H
#define WEIR_CONNECT_BROKER_H

#include <stdbool.h>

#include "base/buffer.h"
#include "connect/tls_files.h"
#include "weir/status.h"

typedef struct {
  const char *topic;
  const char *id; /* the same whenever this message comes again; or NULL */
  const char *bytes;
  size_t length;
} BrokerMessage;

/* False drops the connection, with the message unacknowledged. */
typedef bool (*BrokerSink)(void *data, const BrokerMessage *message);

/* All is borrowed for the connection's life. */
typedef struct {
  const char *url;
  TlsFiles tls;
  BrokerSink sink; /* with one it subscribes to the URL's topic; without, it publishes there */
  void *data;
  const char *session; /* of a subscriber; with NULL, the broker keeps nothing for it */
  const _Atomic bool *is_cancelled;
} BrokerOptions;

typedef struct Broker Broker;

/* Around all other calls, while there is one thread. */
void brokers_start(void);
void brokers_stop(void);

/* "mqtt" or "nats", as the scheme shows; else NULL. */
const char *broker_protocol(const char *url);

/* NULL for SCHEME://[USER[:PASSWORD]@]HOST[:PORT]/TOPIC, else why it is refused. */
const char *broker_url_refusal(const char *url, bool is_filter);

/* NULL on failure. After any other call gives WEIR_IO, the connection can only be closed. */
Broker *broker_open(const BrokerOptions *options, WeirError *error);
void broker_close(Broker *broker);

/* Handles what comes within half a second. WEIR_LIMIT tells that messages were lost. */
WeirStatus broker_turn(Broker *broker, WeirError *error);

/* Returns once the broker has it; WEIR_BAD_INPUT if it never will. A broker that knows ids takes a
 * message with the same `id` only once. */
WeirStatus broker_publish(Broker *broker, const Buffer *message, const char *id, WeirError *error);

/* A protocol. Its connections start with a Broker. */
typedef struct {
  const char *(*url_refusal)(const char *url, bool is_filter);
  size_t size; /* of a connection, which is zeroed before `open` and freed after `close` */
  WeirStatus (*open)(Broker *broker, WeirError *error);
  void (*close)(Broker *broker); /* also after a failure to open */
  WeirStatus (*turn)(Broker *broker, WeirError *error);
  WeirStatus (*publish)(Broker *broker, const Buffer *message, const char *id, WeirError *error);
} BrokerKind;

struct Broker {
  const BrokerKind *kind;
  BrokerOptions options;
};

extern const BrokerKind mqtt_kind, nats_kind;

#endif
