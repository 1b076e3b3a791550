/* One connection to an MQTT broker, at quality of service 1, driven by the caller's thread.
 *
 * A message is acknowledged only after its sink has returned true, and a subscriber's session
 * outlives its connection, so the broker keeps what has not been taken. */
#ifndef WEIR_CONNECT_MQTT_H
#define WEIR_CONNECT_MQTT_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

typedef struct Mqtt Mqtt;

/* Around all other calls, while there is one thread. */
void mqtt_start(void);
void mqtt_stop(void);

/* NULL for mqtt://[USER[:PASSWORD]@]HOST[:PORT]/TOPIC, else why it is refused. */
const char *mqtt_url_refusal(const char *url, bool is_filter);

/* False drops the connection, with the message unacknowledged. */
typedef bool (*MqttSink)(void *data, const char *topic, const char *bytes, size_t length);

/* With a sink it subscribes to the URL's topic, in the session `client`; without, it publishes
 * there. NULL on failure. After any other call fails, the connection can only be closed. */
Mqtt *mqtt_open(const char *url, const char *client, MqttSink sink, void *data, WeirError *error);
void mqtt_close(Mqtt *mqtt);

/* Handles what comes within a fifth of a second. */
WeirStatus mqtt_turn(Mqtt *mqtt, WeirError *error);

/* Returns once the broker has acknowledged it. */
WeirStatus mqtt_publish(Mqtt *mqtt, const Buffer *message, const _Atomic bool *is_cancelled,
                        WeirError *error);

#endif
