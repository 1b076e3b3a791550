/* Fetching a document from outside, within what the operator allows.
 *
 * A URL is allowed if it has the scheme, host and port of an allowed one, and lies at or below its
 * path. Every redirect is checked in the same way, and a file after its links are followed.
 * ws: counts as http:, and wss: as https:. */
#ifndef WEIR_CONNECT_REMOTE_H
#define WEIR_CONNECT_REMOTE_H

#include <stdbool.h>

#include "base/buffer.h"
#include "connect/tls_files.h"
#include "weir/status.h"

enum { REMOTE_REDIRECTS_MAX = 5 };

/* Around all other calls, while there is one thread. */
void remote_start(void);
void remote_stop(void);

/* Goes with each request at or below the URL, and with no other. */
typedef struct {
  const char *url;
  const char *secret; /* a bearer token, or USER:PASSWORD */
  bool is_basic;
} RemoteCredential;

typedef struct {
  const char *const *allowed;
  size_t allowed_count;
  const RemoteCredential *credentials; /* of several that fit, the longest path counts */
  size_t credential_count;
  const char *authorities; /* a PEM file of the certificates to trust; may be NULL */
  const TlsFiles *tls;     /* a source's own, in place of those; may be NULL */
  const char *accept;
  const char *form; /* URL-encoded, to POST; NULL for a GET */
  /* Each may be NULL: another method, another type of `form`, and one more line of header. */
  const char *method, *form_type, *header;
  size_t bytes_max; /* after decompression */
  WeirDuration timeout;
  WeirDuration poll_period;         /* of a standing SERVICE that states none */
  const _Atomic bool *is_cancelled; /* may be NULL, as may the next */
  bool (*should_stop)(void *data);
  void *data;
} RemoteOptions;

typedef struct {
  char *url;   /* after redirects */
  char *type;  /* its Content-Type, or NULL */
  long status; /* HTTP's; 0 if there was no answer */
  Buffer body;
} RemoteDocument;

/* NULL if the URL may stand among the allowed ones, else why not. */
const char *remote_prefix_refusal(const char *url);

/* WEIR_OK or WEIR_FORBIDDEN, from the URL alone. */
WeirStatus remote_permits(const char *url, const RemoteOptions *options, WeirError *error);

/* Gives a libcurl handle the authorities to trust, and any credential that goes with the URL. */
void remote_secure(void *curl, const char *url, const RemoteOptions *options);

/* Gives a libcurl handle these files. Their authorities replace the system's. */
void remote_use_tls_files(void *curl, const TlsFiles *tls);

/* WEIR_FORBIDDEN if it is not allowed; nothing has then been asked of its host. The document is to
 * be freed either way. */
WeirStatus remote_fetch(const char *url, const RemoteOptions *options, RemoteDocument *document,
                        WeirError *error);
void remote_document_free(RemoteDocument *document);

/* Whether its scheme is ws: or wss:. */
bool remote_is_socket(const char *url);
bool remote_has_credential(const char *url, const RemoteOptions *options);

/* A connection on which nothing has been sent, and the parts of the request for its URL. */
typedef struct {
  void *curl;
  Buffer target, host;
  Buffer authorization; /* the header's value; may be empty */
} RemoteConnection;

/* Checks the URL as remote_fetch does. `deadline` is a steady_time. Disconnect either way. */
WeirStatus remote_connect(const char *url, bool is_redirect, const RemoteOptions *options,
                          WeirTime deadline, RemoteConnection *connection, WeirError *error);
void remote_disconnect(RemoteConnection *connection);

/* The start of what a peer has written, fit for an error. */
enum { REMOTE_COMPLAINT_SIZE = 161 };
void remote_complaint(char out[REMOTE_COMPLAINT_SIZE], const Buffer *text);

#endif
