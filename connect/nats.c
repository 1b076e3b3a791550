#include "connect/nats.h"

#include <limits.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/error.h"
#include "connect/url_label.h"

enum {
  CONNECT_MILLISECONDS = 5000,
  RECONNECT_MILLISECONDS = 250,
  PING_MILLISECONDS = 15000, /* two unanswered ones end a connection; the default is two minutes */
  WRITE_MILLISECONDS = 20000,
  CLOSE_MILLISECONDS = 2000
};

static _Atomic bool is_in_use;

WeirStatus nats_check(natsStatus status, const char *doing, WeirError *error) {
  if (status == NATS_OK)
    return WEIR_OK;
  natsStatus last = NATS_OK;
  const char *text = nats_GetLastError(&last);
  const char *detail = text && last == status ? strstr(text, "): ") : NULL; /* after (file:line) */
  return error_set(error, WEIR_IO, "%s: %s", doing,
                   detail ? detail + strlen("): ") : natsStatus_GetText(status));
}

/* The default handler prints. What matters also fails a call. */
static void ignore(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                   void *data) {
  (void)connection, (void)subscription, (void)status, (void)data;
}

static natsStatus set_security(natsOptions *options, const TlsFiles *tls) {
  natsStatus status = natsOptions_SetSecure(options, true);
  if (status == NATS_OK && tls->authorities)
    status = natsOptions_LoadCATrustedCertificates(options, tls->authorities);
  if (status == NATS_OK && tls->certificate)
    status = natsOptions_LoadCertificatesChain(options, tls->certificate,
                                               tls->key ? tls->key : tls->certificate);
  return status;
}

/* The URL without its subject. The caller owns it. */
static char *server_of(const char *url) {
  const char *scheme_end = strstr(url, "://");
  const char *host = scheme_end ? scheme_end + strlen("://") : url;
  return mem_text(url, (size_t)(host - url) + strcspn(host, "/"));
}

const char *nats_server_refusal(const char *url) {
  char *server = server_of(url), *label = url_label(server);
  const char *host = strstr(label, "://") + strlen("://");
  const char *port = strchr(strchr(host, ']') ? strchr(host, ']') : host, ':');
  const char *refusal = !*host || port == host ? "it names no host" : NULL;
  if (!refusal && port++) {
    long number = port[strspn(port, "0123456789")] ? 0 : strtol(port, NULL, 10);
    refusal = number < 1 || number > UINT16_MAX ? "its port is not a number from 1 to 65535" : NULL;
  }
  mem_free(label);
  mem_free(server);
  return refusal;
}

static natsStatus set_options(natsOptions *options, const char *url, const NatsChoices *choices) {
  natsStatus status = natsOptions_SetURL(options, url);
  status = status ? status : natsOptions_SetName(options, choices->name);
  status = status ? status : natsOptions_SetTimeout(options, CONNECT_MILLISECONDS);
  status = status ? status : natsOptions_SetPingInterval(options, PING_MILLISECONDS);
  status = status ? status : natsOptions_SetWriteDeadline(options, WRITE_MILLISECONDS);
  status = status ? status : natsOptions_SetErrorHandler(options, ignore, NULL);
  status = status ? status : natsOptions_SetAllowReconnect(options, choices->reconnects);
  status = status ? status : natsOptions_SetSendAsap(options, choices->sends_at_once);
  status = status ? status : natsOptions_SetMaxReconnect(options, INT_MAX);
  status = status ? status : natsOptions_SetReconnectWait(options, RECONNECT_MILLISECONDS);
  if (status == NATS_OK && strncmp(url, "tls:", strlen("tls:")) == 0)
    status = set_security(options, &choices->tls);
  return status;
}

/* At exit, libnats 3.4 frees a list of OpenSSL's, which OpenSSL 3 then frees again. This runs
 * before libnats does, and leaves neither of them a list. */
static void take_compression_methods(void) {
  sk_SSL_COMP_free(SSL_COMP_set0_compression_methods(NULL));
}

natsConnection *nats_connect(const char *url, const NatsChoices *choices, WeirError *error) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); /* the threads that start here inherit it */
  natsOptions *options = NULL;
  natsConnection *connection = NULL;
  char *server = server_of(url), *label = url_label(server);
  natsStatus status = natsOptions_Create(&options);
  status = status ? status : set_options(options, server, choices);
  status = status ? status : natsConnection_Connect(&connection, options);
  Buffer doing = {0};
  buffer_printf(&doing, "cannot connect to the NATS server at %s", label);
  nats_check(status, buffer_string(&doing), error);
  buffer_free(&doing);
  mem_free(label);
  mem_free(server);
  natsOptions_Destroy(options);
  if (!atomic_exchange(&is_in_use, true))
    (void)atexit(take_compression_methods);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status == NATS_OK ? connection : NULL;
}

void nats_stop(void) {
  if (is_in_use)
    (void)nats_CloseAndWait(CLOSE_MILLISECONDS);
  is_in_use = false;
}
