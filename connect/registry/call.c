#include "connect/registry/call.h"

#include "base/error.h"
#include "connect/registry/entry.h"
#include "rdf/percent.h"

const char *registry_url_refusal(const char *url) {
  return strpbrk(url, "?#") ? "expected a server's URL, with no '?' or '#'"
                            : source_endpoint_refusal(url);
}

void registry_add_field(Buffer *form, const char *name, const char *value) {
  buffer_printf(form, "%s%s=", form->length ? "&" : "", name);
  percent_encode_bytes(form, value, strlen(value));
}

static void write_root(Buffer *out, const char *url) {
  static const char route[] = "/registry";
  size_t length = strlen(url);
  while (url[length - 1] == '/')
    length--;
  size_t start = length - strlen(route);
  /* In http://registry, that is the host. */
  bool has_route = length > strlen(route) && memcmp(url + start, route, strlen(route)) == 0 &&
                   url[start - 1] != '/';
  buffer_printf(out, "%.*s%s", (int)length, url, has_route ? "" : route);
}

WeirStatus registry_call(const char *url, const RemoteOptions *options, RegistryCall *call,
                         json_t **answer, WeirError *error) {
  Buffer root = {0};
  Buffer target = {0};
  Buffer key = {0};
  write_root(&root, url);
  const char *allowed = buffer_string(&root);
  buffer_printf(&target, "%s%s", allowed, call->path);
  if (call->key)
    buffer_printf(&key, OWNER_KEY_HEADER ": %s", call->key);
  RemoteOptions remote = {.allowed = &allowed,
                          .allowed_count = 1,
                          .credentials = options->credentials,
                          .credential_count = options->credential_count,
                          .authorities = options->authorities,
                          .accept = "application/json",
                          .form = call->body,
                          .method = call->method,
                          .form_type = call->type,
                          .header = call->key ? buffer_string(&key) : NULL,
                          .bytes_max = options->bytes_max,
                          .timeout = options->timeout + call->wait,
                          .is_cancelled = options->is_cancelled,
                          .should_stop = call->should_stop,
                          .data = call->data};
  RemoteDocument reply = {0};
  WeirError cause;
  WeirStatus status = remote_fetch(buffer_string(&target), &remote, &reply, &cause);
  call->status = reply.status;
  json_t *object = json_loadb(buffer_string(&reply.body), reply.body.length, 0, NULL);
  const char *complaint = json_string_value(json_object_get(object, "error_description"));
  if (status != WEIR_OK && complaint)
    error_set(error, status, "the registry <%s> refuses: %s", url, complaint);
  else if (status != WEIR_OK)
    error_set(error, status, "the registry: %s", cause.message);
  else if (answer && !json_is_object(object))
    status = error_set(error, WEIR_IO, "<%s> does not answer as a registry does", url);
  else if (answer)
    *answer = json_incref(object);
  json_decref(object);
  remote_document_free(&reply);
  buffer_free(&root);
  buffer_free(&target);
  buffer_free(&key);
  return status;
}
