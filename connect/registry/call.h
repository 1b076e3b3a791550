/* One request to a registry. */
#ifndef WEIR_CONNECT_REGISTRY_CALL_H
#define WEIR_CONNECT_REGISTRY_CALL_H

#include <jansson.h>

#include "connect/remote.h"

#define OWNER_KEY_HEADER "Registry-Key"
#define SEALED_TYPE "application/vnd.weir.sealed+json"

typedef struct {
  const char *method;
  const char *path; /* below /registry, with any query */
  const char *key;  /* the owner's; may be NULL, as may the rest */
  const char *body;
  const char *type;  /* of the body; NULL for a form */
  WeirDuration wait; /* that the registry may take, beyond the options' timeout */
  bool (*should_stop)(void *data);
  void *data;

  long status; /* of the answer; 0 if there was none */
} RegistryCall;

/* NULL if the URL may name a registry, else why not. */
const char *registry_url_refusal(const char *url);

/* `url` is the server's, with or without "/registry", and is reached whatever `options` allow; they
 * give the credentials and limits. If `answer` is not NULL, it is set to a JSON object that the
 * caller owns. Every error names the registry. */
WeirStatus registry_call(const char *url, const RemoteOptions *options, RegistryCall *call,
                         json_t **answer, WeirError *error);

/* Appends a field to a form. */
void registry_add_field(Buffer *form, const char *name, const char *value);

#endif
