#include "connect/broker.h"

#include <mosquitto.h>

#ifdef HAVE_NATS
#include "connect/nats.h"
#define NATS_KIND (&nats_kind)
#else
#define NATS_KIND NULL
#endif

typedef struct {
  const char *start, *protocol;
  const BrokerKind *kind;
} Scheme;

static const Scheme *scheme_of(const char *url) {
  static const Scheme schemes[] = {{"mqtt://", "mqtt", &mqtt_kind},
                                   {"mqtts://", "mqtt", &mqtt_kind},
                                   {"nats://", "nats", NATS_KIND},
                                   {"tls://", "nats", NATS_KIND},
                                   {"", NULL, NULL}};
  const Scheme *scheme = schemes;
  while (strncmp(url, scheme->start, strlen(scheme->start)) != 0)
    scheme++;
  return scheme;
}

void brokers_start(void) {
  mosquitto_lib_init();
}

void brokers_stop(void) {
  mosquitto_lib_cleanup();
#ifdef HAVE_NATS
  nats_stop();
#endif
}

const char *broker_protocol(const char *url) {
  return scheme_of(url)->protocol;
}

const char *broker_url_refusal(const char *url, bool is_filter) {
  const Scheme *scheme = scheme_of(url);
  if (scheme->kind)
    return scheme->kind->url_refusal(url, is_filter);
  return scheme->protocol ? "this weir was built without NATS"
                          : "a broker's URL starts with mqtt://, mqtts://, nats:// or tls://";
}

Broker *broker_open(const BrokerOptions *options, WeirError *error) {
  const BrokerKind *kind = scheme_of(options->url)->kind;
  Broker *broker = mem_zalloc(1, kind->size);
  *broker = (Broker){kind, *options};
  if (kind->open(broker, error) == WEIR_OK)
    return broker;
  broker_close(broker);
  return NULL;
}

void broker_close(Broker *broker) {
  if (broker)
    broker->kind->close(broker);
  mem_free(broker);
}

WeirStatus broker_turn(Broker *broker, WeirError *error) {
  return broker->kind->turn(broker, error);
}

WeirStatus broker_publish(Broker *broker, const Buffer *message, const char *id, WeirError *error) {
  return broker->kind->publish(broker, message, id, error);
}
