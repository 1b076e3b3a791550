/* Posting JSON to a URL. Needs remote_start. */
#ifndef WEIR_CONNECT_WEBHOOK_H
#define WEIR_CONNECT_WEBHOOK_H

#include <stdbool.h>

#include "base/buffer.h"
#include "connect/remote.h"
#include "connect/tls_files.h"
#include "weir/status.h"

typedef struct Webhook Webhook;

/* The flag is borrowed. */
Webhook *webhook_new(const char *url, const TlsFiles *tls, const _Atomic bool *is_cancelled);

/* For bytes that go to another weir, with its credential. NULL unless the options allow the URL. */
Webhook *webhook_to_peer(const char *url, const RemoteOptions *options,
                         const _Atomic bool *is_cancelled, WeirError *error);
void webhook_free(Webhook *webhook);

/* WEIR_BAD_INPUT if the receiver refuses this very body, so that another try is of no use. */
WeirStatus webhook_post(Webhook *webhook, const Buffer *json, WeirError *error);

#endif
