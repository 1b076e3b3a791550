#include "connect/webhook.h"

#include <curl/curl.h>

#include "base/error.h"

enum { TIMEOUT_SECONDS = 20, SLOWEST_BYTES_A_SECOND = 10000 };

struct Webhook {
  CURL *curl;
  struct curl_slist *headers;
  const _Atomic bool *is_cancelled;
  const char *receiver; /* for errors */
};

static size_t discard(const char *bytes, size_t size, size_t count, void *data) {
  (void)bytes;
  (void)data;
  return size * count;
}

static int on_progress(void *data, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
  (void)to_get, (void)got, (void)to_send, (void)sent;
  return *((Webhook *)data)->is_cancelled;
}

Webhook *webhook_new(const char *url, const TlsFiles *tls, const _Atomic bool *is_cancelled) {
  Webhook *webhook = MEM_NEW(Webhook);
  CURL *curl = webhook->curl = curl_easy_init();
  webhook->headers = curl_slist_append(NULL, "Content-Type: application/json");
  /* Before a large body, libcurl would wait a second for a "100 Continue" that few send. */
  if (webhook->headers)
    (void)curl_slist_append(webhook->headers, "Expect:");
  webhook->is_cancelled = is_cancelled;
  webhook->receiver = "webhook";
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, webhook->headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
  remote_use_tls_files(curl, tls);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, webhook);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  return webhook;
}

Webhook *webhook_to_peer(const char *url, const RemoteOptions *options,
                         const _Atomic bool *is_cancelled, WeirError *error) {
  if (remote_permits(url, options, error) != WEIR_OK)
    return NULL;
  Webhook *webhook = webhook_new(url, &(TlsFiles){0}, is_cancelled);
  webhook->receiver = "node";
  curl_slist_free_all(webhook->headers);
  webhook->headers = curl_slist_append(NULL, "Content-Type: application/octet-stream");
  webhook->headers = curl_slist_append(webhook->headers, "Expect:");
  curl_easy_setopt(webhook->curl, CURLOPT_HTTPHEADER, webhook->headers);
  remote_secure(webhook->curl, url, options);
  return webhook;
}

void webhook_free(Webhook *webhook) {
  if (!webhook)
    return;
  curl_easy_cleanup(webhook->curl);
  curl_slist_free_all(webhook->headers);
  mem_free(webhook);
}

WeirStatus webhook_post(Webhook *webhook, const Buffer *json, WeirError *error) {
  if (!webhook->curl || !webhook->headers)
    return error_set(error, WEIR_IO, "libcurl cannot start");
  curl_easy_setopt(webhook->curl, CURLOPT_TIMEOUT,
                   (long)(TIMEOUT_SECONDS + json->length / SLOWEST_BYTES_A_SECOND));
  curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)json->length);
  curl_easy_setopt(webhook->curl, CURLOPT_POSTFIELDS, json->bytes);
  CURLcode code = curl_easy_perform(webhook->curl);
  if (code != CURLE_OK)
    return error_set(error, WEIR_IO, "%s", curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(webhook->curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2)
    return WEIR_OK;
  return error_set(error,
                   status == 400 || status == 413 || status == 422 ? WEIR_BAD_INPUT : WEIR_IO,
                   "the %s answers %ld", webhook->receiver, status);
}
