#include "cli/client.h"

#include <curl/curl.h>
#include <poll.h>
#include <stdlib.h>

#include "cli/messages.h"
#include "cli/setup.h"
#include "cli/stop.h"
#include "connect/remote.h"
#include "connect/system_time.h"
#include "rdf/input.h"
#include "server/guard.h"
#include "server/text.h"

enum {
  TOKEN_BYTES_MAX = 1024,
  CONNECT_SECONDS = 10,
  RETRY_MILLISECONDS = 500,
  ANSWER_BYTES_MAX = 1 << 30
};

_Static_assert(sizeof((Client){0}.failure) >= CURL_ERROR_SIZE, "libcurl writes its errors there");

static const char *take_server(void *server, const char *value) {
  bool is_url = origin_length(value) && (starts_with(value, "http") || starts_with(value, "ws"));
  return is_url ? option_text(server, value) : "expected a URL, such as http://127.0.0.1:8000";
}

const Option client_options[] = {
    {"--server", "URL", "the server ($WEIR_SERVER, or http://127.0.0.1:8000)", take_server,
     offsetof(Client, server), 's'},
    {"--token-file", "FILE", "read the token from a file, and not from $WEIR_TOKEN", option_text,
     offsetof(Client, token_file), 0},
    {"--ca-file", "FILE", "trust these certificates (PEM)", option_text, offsetof(Client, ca_file),
     0},
    {"--retry-for", "DURATION", "keep trying this long when the server is lost or busy (1m)",
     option_duration, offsetof(Client, patience), 0},
    {0}};

Client client_defaults(void) {
  const char *server = getenv("WEIR_SERVER");
  return (Client){.server = server && *server ? server : "http://127.0.0.1:8000",
                  .patience = 60 * WEIR_SECOND};
}

bool client_take_url(Client *client, const char *operand) {
  return !take_server(&client->server, operand);
}

/* The URL is the server's own, or that of a route as other clients are given it. */
static bool split_url(Client *client) {
  static const char *const routes[] = {"/publish", "/streams", "/subscribe"};
  const char *url = client->server, *query = url + strcspn(url, "?");
  size_t length = (size_t)(query - url), origin = origin_length(url);
  while (length && url[length - 1] == '/')
    length--;
  for (size_t i = 0; i < COUNT_OF(routes); i++) {
    size_t size = strlen(routes[i]);
    if (length >= origin + size && starts_with(url + length - size, routes[i])) {
      length -= size;
      break;
    }
  }
  size_t skipped = starts_with(url, "ws") ? strlen("ws") : 0;
  buffer_printf(&client->root, "%s%.*s", skipped ? "http" : "", (int)(length - skipped),
                url + skipped);
  Problem problem = {0};
  if (!*query || form_parse(&client->url_parameters, query + 1, strlen(query + 1), &problem))
    return true;
  complain("the server's URL: %s", problem.error.message);
  return false;
}

bool client_start(Client *client) {
  if (!split_url(client))
    return false;
  Buffer token = {0};
  WeirError error;
  const char *from_environment = getenv("WEIR_TOKEN");
  if (!client->token_file) {
    buffer_add_string(&token, from_environment ? from_environment : "");
  } else if (input_read_file(client->token_file, TOKEN_BYTES_MAX, &token, &error) != WEIR_OK) {
    print_error(&error);
    buffer_free(&token);
    return false;
  }
  const char *first = buffer_string(&token) + strspn(buffer_string(&token), " \t\r\n");
  if (*first)
    buffer_printf(&client->authorization, "Authorization: Bearer %.*s",
                  (int)strcspn(first, " \t\r\n"), first);
  buffer_free(&token);
  remote_start();
  client->curl = curl_easy_init();
  if (!client->curl)
    complain("cannot start libcurl");
  return client->curl;
}

void client_free(Client *client) {
  if (client->curl) {
    curl_easy_cleanup(client->curl);
    remote_stop();
  }
  buffer_free(&client->root);
  form_free(&client->url_parameters);
  buffer_free(&client->authorization);
  buffer_free(&client->answer);
}

static void add_field(Buffer *url, const Field *field) {
  buffer_add_string(url, strchr(buffer_string(url), '?') ? "&" : "?");
  percent_encode(url, field->name);
  buffer_add_string(url, "=");
  percent_encode(url, field->value);
}

static void add_url(Buffer *url, const Client *client, const Call *call) {
  buffer_add(url, client->root.bytes, client->root.length);
  buffer_add_string(url, call->path);
  VEC_EACH (field, *call->parameters)
    add_field(url, field);
  VEC_EACH (field, client->url_parameters)
    if (!form_get(call->parameters, field->name))
      add_field(url, field);
}

typedef struct {
  Client *client;
  const Call *call;
} Exchange;

static size_t on_bytes(char *bytes, size_t size, size_t count, void *data) {
  const Exchange *exchange = data;
  Client *client = exchange->client;
  if (client->answer.length > ANSWER_BYTES_MAX)
    return 0;
  buffer_add(&client->answer, bytes, size * count);
  curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
  if (client->status / 100 != 2)
    return size * count;
  client->failing_since = 0;
  const Call *call = exchange->call;
  return !call->on_answer || call->on_answer(call->data, &client->answer) ? size * count : 0;
}

/* A request that would end by itself is left to, so that its outcome is known. */
static int on_progress(void *data, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
                       curl_off_t up) {
  (void)down_total, (void)down, (void)up_total, (void)up;
  return ((const Exchange *)data)->call->on_answer && stop_is_requested();
}

static struct curl_slist *headers_of(Client *client, const Call *call) {
  struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
  if (client->authorization.length)
    headers = curl_slist_append(headers, buffer_string(&client->authorization));
  if (call->type) {
    Buffer type = {0};
    buffer_printf(&type, "Content-Type: %s", call->type);
    headers = curl_slist_append(headers, buffer_string(&type));
    buffer_free(&type);
  }
  return headers;
}

bool client_call(Client *client, const Call *call) {
  CURL *curl = client->curl;
  Exchange exchange = {client, call};
  Buffer url = {0};
  add_url(&url, client, call);
  struct curl_slist *headers = headers_of(client, call);
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, buffer_string(&url));
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->failure);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(call->timeout / WEIR_MILLISECOND));
  if (client->ca_file)
    curl_easy_setopt(curl, CURLOPT_CAINFO, client->ca_file);
  if (call->type) {
    size_t length = call->body ? call->body->length : 0;
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, length ? call->body->bytes : "");
  }
  client->answer.length = 0;
  client->failure[0] = '\0';
  CURLcode result = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &client->status);
  client->has_connected |= client->status != 0;
  if (result != CURLE_OK)
    client->status = 0;
  if (!client->failure[0])
    (void)snprintf(client->failure, sizeof client->failure, "%s",
                   result == CURLE_OK ? "the server ended its answer" : curl_easy_strerror(result));
  curl_slist_free_all(headers);
  buffer_free(&url);
  return client->status / 100 == 2;
}

void client_complain(const json_t *problem) {
  const char *description = json_string_value(json_object_get(problem, "error_description"));
  complain("the server says: %s", description ? description : "nothing that can be read");
}

static void explain_failure(Client *client) {
  json_t *problem = json_loadb(buffer_string(&client->answer), client->answer.length, 0, NULL);
  if (client->status < HTTP_BAD_REQUEST && client->status / 100 != 3)
    complain("%s: %s", client->server, client->failure);
  else if (json_object_get(problem, "error_description"))
    client_complain(problem);
  else
    complain("%s answered with status %ld", client->server, client->status);
  json_decref(problem);
}

bool client_retry(Client *client) {
  /* A server that has never answered is more likely a wrong address than an outage. */
  bool may_pass =
      client->has_connected && (client->status / 100 <= 2 || client->status == HTTP_BAD_GATEWAY ||
                                client->status == HTTP_UNAVAILABLE);
  bool is_first = !client->failing_since;
  if (is_first)
    client->failing_since = steady_time();
  if (!may_pass || steady_time() - client->failing_since >= client->patience) {
    explain_failure(client);
    return false;
  }
  if (is_first && !stop_is_requested())
    caution("%s is lost or busy; trying again", client->server);
  (void)poll(&(struct pollfd){.fd = stop_descriptor(), .events = POLLIN}, 1, RETRY_MILLISECONDS);
  return !stop_is_requested();
}
