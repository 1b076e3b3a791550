#include "connect/federation.h"

#include <strings.h>

#include "base/error.h"
#include "base/hash.h"
#include "connect/reply.h"
#include "rdf/chars.h"

/* CSV comes last, as it loses the kinds and datatypes of terms. */
#define RESULT_TYPES                                                                               \
  "application/sparql-results+json, application/sparql-results+xml;q=0.9, "                        \
  "text/tab-separated-values;q=0.8, text/csv;q=0.2"

static WeirStatus permits(void *data, const char *endpoint, WeirError *error) {
  const Federation *federation = data;
  if (strncasecmp(endpoint, "http:", 5) != 0 && strncasecmp(endpoint, "https:", 6) != 0)
    return error_set(error, WEIR_FORBIDDEN, "<%s> is no http: or https: endpoint", endpoint);
  return remote_permits(endpoint, federation->options, error);
}

static void write_form(Buffer *out, const ServiceCall *call) {
  static const char hex[] = "0123456789ABCDEF";
  buffer_add_string(out, "query=");
  for (size_t i = 0; i < call->query_length; i++) {
    unsigned char byte = (unsigned char)call->query[i];
    if (char_is_letter(byte) || char_is_digit(byte) || byte == '.' || byte == '-' || byte == '_')
      buffer_add_char(out, (char)byte);
    else
      buffer_add(out, (char[]){'%', hex[byte >> 4], hex[byte & 15]}, 3);
  }
}

static WeirStatus ask(void *data, const ServiceCall *call, WeirError *error) {
  Federation *federation = data;
  WeirStatus status = permits(data, call->endpoint, error);
  if (status != WEIR_OK)
    return status;
  Buffer form = {0};
  write_form(&form, call);
  RemoteOptions options = *federation->options;
  options.accept = RESULT_TYPES;
  options.form = buffer_string(&form);
  options.should_stop = call->should_stop;
  options.data = call->data;
  RemoteDocument reply = {0};
  WeirError cause;
  status = remote_fetch(call->endpoint, &options, &reply, &cause);
  uint64_t scope = hash_combine(hash_bytes("SERVICE", 7, 0), ++federation->replies);
  if (status == WEIR_OK)
    status = reply_read(reply_slice(&reply.body), reply.type, call, scope, error);
  else if (strcmp(reply.url, call->endpoint) == 0)
    *error = cause;
  else
    error_set(error, status, "<%s> redirects: %s", call->endpoint, cause.message);
  remote_document_free(&reply);
  buffer_free(&form);
  return status;
}

const ServiceClient *federation_client(Federation *federation, const RemoteOptions *options) {
  *federation = (Federation){.client = {permits, ask, federation}, .options = options};
  return &federation->client;
}
