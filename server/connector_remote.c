/* Sources on other hosts: a URL that is polled, and an MQTT topic. */
#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/event_reader.h"
#include "connect/mqtt.h"
#include "connect/remote.h"
#include "server/connector.h"
#include "server/log.h"
#include "server/media.h"
#include "server/server.h"

#define POLL_TIME (60 * WEIR_SECOND)

/* An answer that is the same as the last is no new event. */
static WeirStatus publish_answer(Connector *connector, RemoteDocument *document, WeirError *error) {
  char *path = connector_path(connector, "");
  uint64_t last = 0;
  uint64_t hash = hash_bytes(buffer_string(&document->body), document->body.length, 0);
  record_read(path, &last, sizeof last);
  WeirStatus status = WEIR_OK;
  if (hash != last) {
    Command message = {.source = mem_string(connector->label), .text = document->body};
    document->body = (Buffer){0};
    if (type_names_table(document->type))
      form_add(&message.parameters, PARAMETER_TABLE, document->type);
    else
      media_syntax(document->type, &message.syntax);
    if (connector_publish(connector, &message, 0))
      status = record_write(path, &hash, sizeof hash, error);
  }
  mem_free(path);
  return status;
}

void run_poll_source(Connector *connector) {
  const ConnectorOptions *options = connector->options;
  const Limits *limits = &connector->server->options->limits;
  const char *origin = connector->label;
  RemoteOptions remote = {.allowed = &origin,
                          .allowed_count = 1,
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

static bool on_message(void *data, const char *topic, const char *bytes, size_t length) {
  Connector *connector = data;
  if (length > connector->server->options->limits.message_bytes) {
    log_text(LOG_LEVEL_WARNING, "source_input_too_large", "source", topic);
    return true;
  }
  Command message = {.source = mem_string(topic)};
  buffer_add(&message.text, bytes, length);
  form_add(&message.parameters, PARAMETER_DEFAULT_SENSOR, topic);
  return connector_publish(connector, &message, 0);
}

/* The broker knows a session by this name, so it is drawn once and kept. */
static void name_session(Connector *connector, Buffer *name) {
  char *path = connector_path(connector, "");
  uint64_t session = 0;
  WeirError error;
  record_read(path, &session, sizeof session);
  session = session ? session : random_word();
  if (record_write(path, &session, sizeof session, &error) != WEIR_OK)
    connector_trouble(connector, &error);
  buffer_printf(name, "weir%016" PRIx64, session);
  mem_free(path);
}

void run_mqtt_source(Connector *connector) {
  Buffer name = {0};
  name_session(connector, &name);
  WeirDuration delay = 0;
  do {
    WeirError error = {0};
    Mqtt *mqtt = mqtt_open(connector->options->place, name.bytes, on_message, connector, &error);
    WeirTime settled = steady_time() + WEIR_SECOND;
    while (mqtt && !connector->server->is_cancelled && mqtt_turn(mqtt, &error) == WEIR_OK) {
      if (steady_time() > settled) {
        connector_trouble(connector, NULL);
        delay = 0;
      }
    }
    mqtt_close(mqtt);
    connector_trouble(connector, &error);
  } while (connector_back_off(connector, &delay));
  buffer_free(&name);
}
