#include "connect/federation.h"

#include <strings.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/registry/client.h"
#include "connect/reply.h"
#include "rdf/percent.h"

/* CSV comes last, as it loses the kinds and datatypes of terms. */
#define RESULT_TYPES                                                                               \
  "application/sparql-results+json, application/sparql-results+xml;q=0.9, "                        \
  "text/tab-separated-values;q=0.8, text/csv;q=0.2"

static WeirStatus check_http(const RemoteOptions *options, const char *endpoint, WeirError *error) {
  if (strncasecmp(endpoint, "http:", 5) != 0 && strncasecmp(endpoint, "https:", 6) != 0)
    return error_set(error, WEIR_FORBIDDEN, "<%s> is no http: or https: endpoint", endpoint);
  return remote_permits(endpoint, options, error);
}

static WeirStatus check_registry(const RegistryClient *registry, WeirError *error) {
  return registry ? WEIR_OK : error_set(error, WEIR_FORBIDDEN, "ALL needs a --registry");
}

static bool is_registry(const char *endpoint) {
  return strcmp(endpoint, SERVICE_REGISTRY) == 0;
}

static WeirStatus permits(void *data, const char *endpoint, WeirError *error) {
  const Federation *federation = data;
  return is_registry(endpoint) ? check_registry(federation->registry, error)
                               : check_http(federation->options, endpoint, error);
}

WeirStatus federation_may_follow(const RemoteOptions *options, const RegistryClient *registry,
                                 const char *endpoint, WeirError *error) {
  if (is_registry(endpoint))
    return check_registry(registry, error);
  return remote_is_socket(endpoint) ? remote_permits(endpoint, options, error)
                                    : check_http(options, endpoint, error);
}

bool federation_takes_source(const RemoteOptions *options, const char *endpoint) {
  return check_http(options, endpoint, NULL) == WEIR_OK;
}

WeirStatus federation_fetch(const RemoteOptions *options, const ServiceCall *call,
                            RemoteDocument *reply, WeirError *error) {
  WeirStatus status = check_http(options, call->endpoint, error);
  if (status != WEIR_OK)
    return status;
  Buffer form = {0};
  buffer_add_string(&form, "query=");
  percent_encode_bytes(&form, call->query, call->query_length);
  RemoteOptions request = *options;
  request.accept = RESULT_TYPES;
  request.form = buffer_string(&form);
  request.should_stop = call->should_stop;
  request.data = call->data;
  WeirError cause;
  status = remote_fetch(call->endpoint, &request, reply, &cause);
  if (status != WEIR_OK && strcmp(reply->url, call->endpoint) == 0)
    *error = cause;
  else if (status != WEIR_OK)
    error_set(error, status, "<%s> redirects: %s", call->endpoint, cause.message);
  buffer_free(&form);
  return status;
}

WeirStatus federation_ask(const RemoteOptions *options, const ServiceCall *call, uint64_t scope,
                          WeirError *error) {
  RemoteDocument reply = {0};
  WeirStatus status = federation_fetch(options, call, &reply, error);
  if (status == WEIR_OK)
    status = reply_read(reply_slice(&reply.body), reply.type, call, scope, error);
  remote_document_free(&reply);
  return status;
}

uint64_t federation_scope(const ServiceCall *call) {
  return hash_bytes(call->query, call->query_length,
                    hash_bytes(call->endpoint, strlen(call->endpoint), 0));
}

static WeirStatus find_sources(const Federation *federation, const ServiceCall *call,
                               WeirError *error) {
  Needs needs = {0};
  FoundSources sources = {0};
  needs_add_pattern(&needs, call->sought);
  WeirStatus status = check_registry(federation->registry, error);
  if (status == WEIR_OK)
    status = registry_find(federation->registry, &needs,
                           &(RegistryStop){call->should_stop, call->data}, &sources, error);
  VEC_EACH (source, sources) {
    const char *endpoint = source->entry.endpoint;
    if (status == WEIR_OK && federation_takes_source(federation->options, endpoint))
      status = call->sink(call->data, (const Term[]){dict_iri_string(call->dict, endpoint), 0});
  }
  found_sources_free(&sources);
  needs_free(&needs);
  return status;
}

static WeirStatus ask(void *data, const ServiceCall *call, WeirError *error) {
  Federation *federation = data;
  if (call->sought)
    return find_sources(federation, call, error);
  uint64_t scope = hash_combine(hash_bytes("SERVICE", 7, 0), ++federation->replies);
  WeirStatus status = federation_ask(federation->options, call, scope, error);
  if (status == WEIR_IO && federation->registry)
    registry_report_failure(federation->registry, call->endpoint);
  return status;
}

const ServiceClient *federation_client(Federation *federation, const RemoteOptions *options,
                                       RegistryClient *registry) {
  *federation =
      (Federation){.client = {permits, ask, federation}, .options = options, .registry = registry};
  return &federation->client;
}
