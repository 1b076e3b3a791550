#include "cli/connector_options.h"

#include <errno.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "connect/broker.h"
#include "rdf/vocab.h"
#include "server/text.h"

static bool is_web_url(const char *text) {
  return starts_with(text, "http://") || starts_with(text, "https://");
}

static const char *add_source(ConnectorSettings *settings, ConnectorKind kind, const char *place) {
  VEC_PUSH(settings->all,
           (ConnectorOptions){.kind = kind, .place = place, .name = mem_string(NS_WEIR "input")});
  return NULL;
}

static const char *take_watch(void *settings, const char *value) {
  return add_source(settings, CONNECTOR_WATCH, value);
}

static const char *take_follow(void *settings, const char *value) {
  return add_source(settings, CONNECTOR_FOLLOW, value);
}

static const char *take_poll(void *settings, const char *value) {
  if (strchr(value, ' '))
    return "a URL has no spaces; percent-encode a query, as in query=ASK%20%7B%7D";
  return is_web_url(value) && !remote_prefix_refusal(value)
             ? add_source(settings, CONNECTOR_POLL, value)
             : "expected an http or https URL, with no user name";
}

static bool speaks(const char *url, const char *protocol) {
  return broker_protocol(url) && strcmp(broker_protocol(url), protocol) == 0;
}

static const char *add_broker(ConnectorSettings *settings, const char *url) {
  const char *refusal = broker_url_refusal(url, true);
  return refusal ? refusal : add_source(settings, CONNECTOR_BROKER, url);
}

static const char *take_mqtt(void *settings, const char *value) {
  return speaks(value, "mqtt") ? add_broker(settings, value)
                               : "expected mqtt://HOST[:PORT]/TOPIC, or mqtts://…";
}

static const char *take_nats(void *settings, const char *value) {
  return speaks(value, "nats") ? add_broker(settings, value)
                               : "expected nats://HOST[:PORT]/SUBJECT, or tls://…";
}

static ConnectorOptions *last_source(ConnectorSettings *settings) {
  return settings->all.count && VEC_LAST(settings->all).kind != CONNECTOR_OUTPUT
             ? &VEC_LAST(settings->all)
             : NULL;
}

static const char *take_stream(void *settings, const char *value) {
  ConnectorOptions *source = last_source(settings);
  if (!source)
    return "it must follow the source that it applies to";
  mem_free(source->name);
  source->name = iri_argument(value, strlen(value));
  return strcmp(source->name, NS_WEIR "late") == 0 ? "the engine alone feeds that stream"
                                                   : iri_argument_refusal(source->name);
}

static const char *take_interval(void *settings, const char *value) {
  ConnectorOptions *source = last_source(settings);
  if (!source || source->kind == CONNECTOR_BROKER)
    return "it must follow a --watch, --follow or --poll";
  const char *refusal = option_duration(&source->every, value);
  return refusal || source->every >= 10 * WEIR_MILLISECOND ? refusal : "expected 10ms or more";
}

static const char *take_output(void *field, const char *value) {
  ConnectorSettings *settings = field;
  const char *equals = strchr(value, '=');
  if (!equals || equals == value || !equals[1])
    return "expected NAME=FILE, NAME=http://…, NAME=mqtt://… or NAME=nats://…";
  const char *place = equals + 1;
  VEC_PUSH(settings->all,
           (ConnectorOptions){.kind = CONNECTOR_OUTPUT,
                              .place = place,
                              .name = iri_argument(value, (size_t)(equals - value))});
  if (!strstr(place, "://") && path_is_gzip(place))
    return "lines are appended as plain text: leave '.gz' out of the file's name";
  return strstr(place, "://") && !is_web_url(place) ? broker_url_refusal(place, false) : NULL;
}

static const char *take_tls_file(ConnectorSettings *settings, size_t offset, const char *path) {
  ConnectorOptions *last = settings->all.count ? &VEC_LAST(settings->all) : NULL;
  if (!last || !(starts_with(last->place, "mqtts://") || starts_with(last->place, "tls://") ||
                 starts_with(last->place, "https://")))
    return "it must follow a source or output at https://, mqtts:// or tls://";
  return access(path, R_OK) == 0 ? option_text((char *)&last->tls + offset, path) : strerror(errno);
}

static const char *take_authorities(void *settings, const char *value) {
  return take_tls_file(settings, offsetof(TlsFiles, authorities), value);
}

static const char *take_certificate(void *settings, const char *value) {
  return take_tls_file(settings, offsetof(TlsFiles, certificate), value);
}

static const char *take_key(void *settings, const char *value) {
  return take_tls_file(settings, offsetof(TlsFiles, key), value);
}

const Option connector_options[] = {
    {"--watch", "DIR", "publish the files that appear or grow in it", take_watch, 0, 0},
    {"--follow", "FILE", "publish its rows as it grows", take_follow, 0, 0},
    {"--poll", "URL", "publish what is new in its answer", take_poll, 0, 0},
    {"--mqtt", "URL", "publish the messages of mqtt://HOST/TOPIC", take_mqtt, 0, 0},
    {"--nats", "URL", "publish the messages of nats://HOST/SUBJECT", take_nats, 0, 0},
    {"--into", "IRI", "the stream of the source before it (weir:input)", take_stream, 0, 0},
    {"--every", "DURATION", "how often it is looked at (1s; 60s for --poll)", take_interval, 0, 0},
    {"--send", "NAME=PLACE", "send a query's or stream's output to a file, webhook or broker",
     take_output, 0, 0},
    {"--ca-file", "FILE", "the authorities to trust for the source or output before it",
     take_authorities, 0, 0},
    {"--client-cert", "FILE", "likewise: the certificate to show", take_certificate, 0, 0},
    {"--client-key", "FILE", "and its key, if that is apart", take_key, 0, 0},
    {"--spool", "DIR", "keeps sources' progress and unsent output", option_text,
     offsetof(ConnectorSettings, spool_folder), 0},
    {0}};

static bool is_repeated(const ConnectorSettings *settings, const ConnectorOptions *one) {
  for (const ConnectorOptions *other = settings->all.items; other < one; other++)
    if (other->kind == one->kind && strcmp(other->place, one->place) == 0 &&
        strcmp(other->name, one->name) == 0)
      return true;
  return false;
}

bool connector_settings_apply(const ConnectorSettings *settings, ServerOptions *server) {
  server->connectors = settings->all.items;
  server->connector_count = settings->all.count;
  server->spool_folder = settings->spool_folder;
  VEC_EACH (each, settings->all) {
    if (!settings->spool_folder)
      complain("sources and outputs need --spool DIR, to go on after a restart");
    else if (is_repeated(settings, each))
      complain("a source or output of %s is given twice", each->name);
    else if (each->tls.key && !each->tls.certificate)
      complain("--client-key goes with --client-cert");
    else
      continue;
    return false;
  }
  return true;
}

void connector_settings_free(ConnectorSettings *settings) {
  VEC_EACH (each, settings->all)
    mem_free(each->name);
  VEC_FREE(settings->all);
}
