/* A source that subscribes to an MQTT topic or a NATS subject. */
#include <inttypes.h>

#include "connect/broker.h"
#include "connect/files.h"
#include "server/connector.h"
#include "server/log.h"
#include "server/server.h"

static bool on_message(void *data, const BrokerMessage *received) {
  Connector *connector = data;
  if (received->length > connector->server->options->limits.message_bytes) {
    log_text(LOG_LEVEL_WARNING, "source_input_too_large", "source", received->topic);
    return true;
  }
  Command message = {.source = mem_string(received->topic), .id = mem_string(received->id)};
  buffer_add(&message.text, received->bytes, received->length);
  form_add(&message.parameters, PARAMETER_DEFAULT_SENSOR, received->topic);
  return connector_publish(connector, &message, 0);
}

/* The broker knows a session by this name, so it is drawn once and kept. */
static void name_session(Connector *connector, Buffer *name) {
  char *path = connector_path(connector, "");
  uint64_t session = 0;
  WeirError error;
  record_read(path, &session, sizeof session);
  session = session ? session : random_word();
  if (record_commit(path, &session, sizeof session, &error) != WEIR_OK)
    connector_trouble(connector, &error);
  buffer_printf(name, "weir%016" PRIx64, session);
  mem_free(path);
}

/* Until the connection fails. Returns whether it worked for a while. */
static bool receive(Connector *connector, const BrokerOptions *options) {
  WeirError error = {0};
  Broker *broker = broker_open(options, &error);
  if (broker)
    log_text(LOG_LEVEL_INFO, "source_connected", "connector", connector->label);
  WeirTime settled = steady_time() + WEIR_SECOND;
  while (broker && !connector->server->is_cancelled) {
    WeirStatus status = broker_turn(broker, &error);
    if (status == WEIR_IO)
      break;
    if (status == WEIR_LIMIT)
      log_notice(LOG_LEVEL_ERROR, "source_input_lost", &error);
    if (steady_time() > settled)
      connector_trouble(connector, NULL);
  }
  bool has_worked = broker && steady_time() > settled;
  broker_close(broker);
  connector_trouble(connector, &error);
  return has_worked;
}

void run_broker_source(Connector *connector) {
  Buffer name = {0};
  name_session(connector, &name);
  BrokerOptions options = {.url = connector->options->place,
                           .tls = connector->options->tls,
                           .sink = on_message,
                           .data = connector,
                           .session = name.bytes,
                           .is_cancelled = &connector->server->is_cancelled};
  WeirDuration delay = 0;
  do
    delay = connector_next_delay(receive(connector, &options) ? 0 : delay);
  while (connector_sleep(connector, delay));
  buffer_free(&name);
}
