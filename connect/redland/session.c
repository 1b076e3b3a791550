#include "connect/redland/session.h"

#include <curl/curl.h>

enum { CONNECT_SECONDS = 10, ANSWER_BYTES_MAX = 1 << 30 };

static size_t keep_bytes(char *bytes, size_t size, size_t count, void *data) {
  Buffer *answer = data;
  buffer_add(answer, bytes, size * count);
  return answer->length > ANSWER_BYTES_MAX ? 0 : size * count;
}

Session *session_new(librdf_world *world, const char *server, const char *token) {
  CURL *curl = curl_easy_init();
  if (!curl)
    return NULL;
  Session *session = MEM_NEW(Session);
  *session = (Session){.world = world, .curl = curl};
  bool has_slash = *server && server[strlen(server) - 1] == '/';
  buffer_printf(&session->url, "%s%ssparql", server, has_slash ? "" : "/");
  curl_easy_setopt(curl, CURLOPT_URL, buffer_string(&session->url));
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
  /* A query may take long, so only this finds a server whose machine has gone. */
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_bytes);
  if (token && *token) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
  }
  return session;
}

void session_free(Session *session) {
  if (!session)
    return;
  curl_easy_cleanup(session->curl);
  buffer_free(&session->url);
  buffer_free(&session->pending);
  mem_free(session);
}

bool session_fail(const Session *session, const char *message) {
  librdf_log(session->world, 0, LIBRDF_LOG_ERROR, LIBRDF_FROM_STORAGE, NULL, "weir at %s: %s",
             session->url.bytes, message);
  return false;
}

/* The caller owns `answer`, which is NULL if there was no JSON. */
static bool post(Session *session, const char *type, const Buffer *body, json_t **answer) {
  CURL *curl = session->curl;
  Buffer text = {0};
  struct curl_slist *headers = curl_slist_append(curl_slist_append(NULL, "Expect:"), type);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->length);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body->bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &text);
  CURLcode result = curl_easy_perform(curl);
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_slist_free_all(headers);
  *answer = json_loadb(buffer_string(&text), text.length, JSON_ALLOW_NUL, NULL);
  buffer_free(&text);
  if (result != CURLE_OK)
    return session_fail(session, curl_easy_strerror(result));
  const char *refusal = json_string_value(json_object_get(*answer, "error_description"));
  return status / 100 == 2 || session_fail(session, refusal ? refusal : "the request was refused");
}

bool session_flush(Session *session) {
  json_t *answer = NULL;
  bool is_done =
      !session->pending.length ||
      post(session, "Content-Type: application/sparql-update", &session->pending, &answer);
  json_decref(answer);
  session->pending.length = 0;
  return is_done;
}

json_t *session_select(Session *session, Buffer *query) {
  json_t *answer = NULL;
  bool is_done = post(session, "Content-Type: application/sparql-query", query, &answer);
  json_t *rows = json_incref(json_object_get(json_object_get(answer, "results"), "bindings"));
  json_decref(answer);
  if (is_done && !rows)
    session_fail(session, "the answer is not a SPARQL result");
  return rows;
}
