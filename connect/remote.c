#include "connect/remote.h"

#include <curl/curl.h>
#include <limits.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/error.h"
#include "connect/system_time.h"
#include "rdf/input.h"

enum { SEE_OTHER = 303 };

void remote_start(void) {
  (void)curl_global_init(CURL_GLOBAL_DEFAULT);
}

void remote_stop(void) {
  curl_global_cleanup();
}

/* A URL as libcurl reads it, so that what is checked is what is fetched. */
typedef struct {
  CURLU *url;
  char *scheme, *host, *port, *path; /* the path is decoded */
} Address;

static void address_free(Address *address) {
  curl_free(address->scheme);
  curl_free(address->host);
  curl_free(address->port);
  curl_free(address->path);
  curl_url_cleanup(address->url);
}

static bool is_file(const Address *address) {
  return strcmp(address->scheme, "file") == 0;
}

bool remote_is_socket(const char *url) {
  return strncasecmp(url, "ws:", 3) == 0 || strncasecmp(url, "wss:", 4) == 0;
}

static bool set_url(CURLU *url, const char *text) {
  Buffer plain = {0};
  if (remote_is_socket(text))
    buffer_printf(&plain, "http%s", text + strlen("ws"));
  CURLUcode code =
      curl_url_set(url, CURLUPART_URL, plain.length ? plain.bytes : text, CURLU_DISALLOW_USER);
  buffer_free(&plain);
  return code == CURLUE_OK;
}

static bool address_parse(Address *address, const char *text) {
  *address = (Address){.url = curl_url()};
  CURLU *url = address->url;
  if (!set_url(url, text) ||
      curl_url_get(url, CURLUPART_SCHEME, &address->scheme, 0) != CURLUE_OK ||
      curl_url_get(url, CURLUPART_PATH, &address->path, CURLU_URLDECODE) != CURLUE_OK)
    return false;
  if (is_file(address))
    return true;
  return (strcmp(address->scheme, "http") == 0 || strcmp(address->scheme, "https") == 0) &&
         curl_url_get(url, CURLUPART_HOST, &address->host, 0) == CURLUE_OK &&
         curl_url_get(url, CURLUPART_PORT, &address->port, CURLU_DEFAULT_PORT) == CURLUE_OK;
}

const char *remote_prefix_refusal(const char *url) {
  Address address;
  bool is_url = address_parse(&address, url);
  address_free(&address);
  return is_url ? NULL : "expected an http:, https: or file: URL, with no user name";
}

static bool path_is_within(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return strncmp(path, folder, length) == 0 &&
         (folder[length - 1] == '/' || path[length] == '/' || !path[length]);
}

static bool file_is_within(const char *path, const char *folder) {
  char real_path[PATH_MAX];
  char real_folder[PATH_MAX];
  /* A file that is absent is judged by its name, so that the error can say that it is absent. */
  if (!realpath(path, real_path))
    return true;
  return realpath(folder, real_folder) && path_is_within(real_path, real_folder);
}

static bool address_is_within(const Address *address, const Address *allowed) {
  /* libcurl has removed the plain dot segments; a server may yet act on these. */
  if (strstr(address->path, "/..") || strchr(address->path, '\\') ||
      strcmp(address->scheme, allowed->scheme) != 0 ||
      !path_is_within(address->path, allowed->path))
    return false;
  if (is_file(address))
    return file_is_within(address->path, allowed->path);
  return strcasecmp(address->host, allowed->host) == 0 && strcmp(address->port, allowed->port) == 0;
}

static bool is_allowed(const Address *address, const RemoteOptions *options) {
  bool is_within = false;
  for (size_t i = 0; !is_within && i < options->allowed_count; i++) {
    Address allowed;
    is_within =
        address_parse(&allowed, options->allowed[i]) && address_is_within(address, &allowed);
    address_free(&allowed);
  }
  return is_within;
}

static WeirStatus forbid(const char *url, bool is_redirect, WeirError *error) {
  return error_set(error, WEIR_FORBIDDEN, "%s<%s> is not allowed; see --allow-remote",
                   is_redirect ? "the redirect to " : "", url);
}

WeirStatus remote_permits(const char *url, const RemoteOptions *options, WeirError *error) {
  Address address;
  bool is_permitted = address_parse(&address, url) && is_allowed(&address, options);
  address_free(&address);
  return is_permitted ? WEIR_OK : forbid(url, false, error);
}

static const RemoteCredential *credential_for(const Address *address,
                                              const RemoteOptions *options) {
  const RemoteCredential *best = NULL;
  size_t longest = 0;
  for (size_t i = 0; i < options->credential_count; i++) {
    Address covered;
    if (address_parse(&covered, options->credentials[i].url) &&
        address_is_within(address, &covered) && strlen(covered.path) > longest) {
      best = &options->credentials[i];
      longest = strlen(covered.path);
    }
    address_free(&covered);
  }
  return best;
}

bool remote_has_credential(const char *url, const RemoteOptions *options) {
  Address address;
  bool has_one = address_parse(&address, url) && credential_for(&address, options);
  address_free(&address);
  return has_one;
}

static void add_credential(CURL *curl, const Address *address, const RemoteOptions *options) {
  const RemoteCredential *best = credential_for(address, options);
  if (!best)
    return;
  curl_easy_setopt(curl, CURLOPT_HTTPAUTH, best->is_basic ? CURLAUTH_BASIC : CURLAUTH_BEARER);
  curl_easy_setopt(curl, best->is_basic ? CURLOPT_USERPWD : CURLOPT_XOAUTH2_BEARER, best->secret);
}

void remote_use_tls_files(void *curl, const TlsFiles *tls) {
  if (tls->authorities) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, tls->authorities);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
  }
  curl_easy_setopt(curl, CURLOPT_SSLCERT, tls->certificate);
  curl_easy_setopt(curl, CURLOPT_SSLKEY, tls->key);
}

static void add_authorities(CURL *curl, const RemoteOptions *options) {
  if (options->tls)
    remote_use_tls_files(curl, options->tls);
  else if (options->authorities)
    curl_easy_setopt(curl, CURLOPT_CAINFO, options->authorities);
}

typedef struct {
  const RemoteOptions *options;
  RemoteDocument *document;
  WeirTime deadline;
  char *redirect;            /* owned */
  const char *form, *method; /* until a redirect asks for a GET */
} Transfer;

static size_t on_bytes(char *bytes, size_t size, size_t count, void *data) {
  Transfer *transfer = data;
  Buffer *body = &transfer->document->body;
  if (size * count > transfer->options->bytes_max - body->length)
    return 0;
  buffer_add(body, bytes, size * count);
  return size * count;
}

static int on_progress(void *data, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
                       curl_off_t up) {
  (void)down_total, (void)down, (void)up_total, (void)up;
  const RemoteOptions *options = ((Transfer *)data)->options;
  return (options->is_cancelled && *options->is_cancelled) ||
         (options->should_stop && options->should_stop(options->data));
}

void remote_complaint(char out[REMOTE_COMPLAINT_SIZE], const Buffer *text) {
  size_t length = 0;
  for (; length < text->length && length + 1 < REMOTE_COMPLAINT_SIZE; length++) {
    char byte = text->bytes[length];
    out[length] = (char)(byte >= ' ' && byte <= '~' ? byte : ' ');
  }
  out[length] = '\0';
}

/* An endpoint's body says what it holds against the query. */
static WeirStatus refuse_status(const Transfer *transfer, long status, WeirError *error) {
  const RemoteDocument *document = transfer->document;
  char complaint[REMOTE_COMPLAINT_SIZE] = "";
  if (transfer->form)
    remote_complaint(complaint, &document->body);
  return error_set(error, WEIR_IO, "<%s> answered with status %ld%s%s", document->url, status,
                   *complaint ? ": " : "", complaint);
}

static WeirStatus read_response(CURL *curl, CURLcode result, Transfer *transfer, WeirError *error) {
  RemoteDocument *document = transfer->document;
  if (result == CURLE_WRITE_ERROR)
    return error_set(error, WEIR_LIMIT,
                     "<%s> is larger than the limit of %zu bytes "
                     "(reply-size for a reply, message-size for a document)",
                     document->url, transfer->options->bytes_max);
  if (result == CURLE_ABORTED_BY_CALLBACK)
    return error_set(error, WEIR_IO, "stopped while waiting for <%s>", document->url);
  if (result != CURLE_OK)
    return error_set(error, WEIR_IO, "cannot fetch <%s>: %s", document->url,
                     curl_easy_strerror(result));
  long status = 0;
  const char *redirect = NULL;
  const char *type = NULL;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
  curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
  transfer->redirect = mem_string(redirect);
  document->type = mem_string(type);
  document->status = status;
  if (!redirect && status / 100 != 2)
    return refuse_status(transfer, status, error);
  if (status == SEE_OTHER)
    transfer->form = transfer->method = NULL;
  return WEIR_OK;
}

static WeirStatus fetch_http(const Address *address, Transfer *transfer, WeirError *error) {
  CURL *curl = curl_easy_init();
  if (!curl)
    return error_set(error, WEIR_IO, "cannot start libcurl");
  Buffer line = {0};
  buffer_printf(&line, "Accept: %s", transfer->options->accept);
  struct curl_slist *headers = curl_slist_append(NULL, buffer_string(&line));
  if (transfer->form) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->form);
    /* Else a long form waits a second for a "100 Continue" that many servers never send. */
    headers = curl_slist_append(headers, "Expect:");
  }
  if (transfer->options->form_type) {
    line.length = 0;
    buffer_printf(&line, "Content-Type: %s", transfer->options->form_type);
    headers = curl_slist_append(headers, buffer_string(&line));
  }
  if (transfer->options->header)
    headers = curl_slist_append(headers, transfer->options->header);
  if (transfer->method)
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, transfer->method);
  add_credential(curl, address, transfer->options);
  add_authorities(curl, transfer->options);
  long milliseconds = (transfer->deadline - steady_time()) / WEIR_MILLISECOND;
  curl_easy_setopt(curl, CURLOPT_CURLU, address->url);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds > 0 ? milliseconds : 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  WeirStatus status = read_response(curl, curl_easy_perform(curl), transfer, error);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  buffer_free(&line);
  return status;
}

static WeirStatus fetch_file(const Address *address, Transfer *transfer, WeirError *error) {
  const char *url = transfer->document->url;
  struct stat file;
  if (stat(address->path, &file) == 0 && !S_ISREG(file.st_mode))
    return error_set(error, WEIR_IO, "<%s> is not a regular file", url);
  WeirError cause;
  if (input_read_file(address->path, transfer->options->bytes_max, &transfer->document->body,
                      &cause) != WEIR_OK)
    return error_set(error, WEIR_IO, "cannot read <%s>: %s", url, cause.message);
  return WEIR_OK;
}

WeirStatus remote_fetch(const char *url, const RemoteOptions *options, RemoteDocument *document,
                        WeirError *error) {
  Transfer transfer = {options,         document,      steady_time() + options->timeout,
                       mem_string(url), options->form, options->method};
  WeirStatus status = WEIR_OK;
  for (int redirects = 0; status == WEIR_OK && transfer.redirect; redirects++) {
    remote_document_free(document);
    document->url = transfer.redirect;
    transfer.redirect = NULL;
    Address address;
    if (!address_parse(&address, document->url) || !is_allowed(&address, options) ||
        (redirects && is_file(&address)))
      status = forbid(document->url, redirects, error);
    else if (redirects > REMOTE_REDIRECTS_MAX)
      status =
          error_set(error, WEIR_IO, "<%s> redirects more than %d times", url, REMOTE_REDIRECTS_MAX);
    else
      status = (is_file(&address) ? fetch_file : fetch_http)(&address, &transfer, error);
    address_free(&address);
  }
  return status;
}

void remote_secure(void *curl, const char *url, const RemoteOptions *options) {
  add_authorities(curl, options);
  Address address;
  if (address_parse(&address, url))
    add_credential(curl, &address, options);
  address_free(&address);
}

void remote_document_free(RemoteDocument *document) {
  mem_free(document->url);
  mem_free(document->type);
  buffer_free(&document->body);
  *document = (RemoteDocument){0};
}

static void add_part(Buffer *out, const Address *address, const char *lead, CURLUPart which) {
  char *part = NULL;
  if (curl_url_get(address->url, which, &part, 0) == CURLUE_OK)
    buffer_printf(out, "%s%s", lead, part);
  curl_free(part);
}

static void write_authorization(Buffer *out, const RemoteCredential *credential) {
  size_t length = strlen(credential->secret);
  if (!credential->is_basic) {
    buffer_printf(out, "Bearer %s", credential->secret);
    return;
  }
  buffer_add_string(out, "Basic ");
  unsigned char *room = (unsigned char *)buffer_reserve(out, (length + 2) / 3 * 4 + 1);
  out->length +=
      (size_t)EVP_EncodeBlock(room, (const unsigned char *)credential->secret, (int)length);
}

static CURLcode connect_only(CURL *curl, const Address *address, Transfer *transfer) {
  char *url = NULL;
  if (!curl || curl_url_get(address->url, CURLUPART_URL, &url, 0) != CURLUE_OK)
    return CURLE_FAILED_INIT;
  long milliseconds = (transfer->deadline - steady_time()) / WEIR_MILLISECOND;
  curl_easy_setopt(curl, CURLOPT_URL, url);
  curl_free(url);
  add_authorities(curl, transfer->options);
  curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, milliseconds > 0 ? milliseconds : 1L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  CURLcode result = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  return result;
}

WeirStatus remote_connect(const char *url, bool is_redirect, const RemoteOptions *options,
                          WeirTime deadline, RemoteConnection *connection, WeirError *error) {
  Address address;
  if (!address_parse(&address, url) || is_file(&address) || !is_allowed(&address, options)) {
    address_free(&address);
    return forbid(url, is_redirect, error);
  }
  add_part(&connection->target, &address, "", CURLUPART_PATH);
  add_part(&connection->target, &address, "?", CURLUPART_QUERY);
  add_part(&connection->host, &address, "", CURLUPART_HOST);
  add_part(&connection->host, &address, ":", CURLUPART_PORT);
  const RemoteCredential *credential = credential_for(&address, options);
  if (credential)
    write_authorization(&connection->authorization, credential);
  connection->curl = curl_easy_init();
  CURLcode result = connect_only(connection->curl, &address,
                                 &(Transfer){.options = options, .deadline = deadline});
  address_free(&address);
  return result == CURLE_OK
             ? WEIR_OK
             : error_set(error, WEIR_IO, "cannot reach <%s>: %s", url, curl_easy_strerror(result));
}

void remote_disconnect(RemoteConnection *connection) {
  curl_easy_cleanup(connection->curl);
  buffer_free(&connection->target);
  buffer_free(&connection->host);
  buffer_free(&connection->authorization);
  *connection = (RemoteConnection){0};
}
