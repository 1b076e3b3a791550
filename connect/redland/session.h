/* A Redland storage's connection to a weir server. Failures go to the world's log. */
#ifndef WEIR_CONNECT_REDLAND_SESSION_H
#define WEIR_CONNECT_REDLAND_SESSION_H

#include <jansson.h>
#include <librdf.h>
#include <stdbool.h>

#include "base/buffer.h"

typedef struct {
  librdf_world *world;
  void *curl;
  Buffer url;
  bool has_contexts;
  bool is_in_transaction;
  Buffer pending; /* operations that have not been sent, each ending in ';' */
} Session;

/* `token` may be NULL. */
Session *session_new(librdf_world *world, const char *server, const char *token);
void session_free(Session *session);

/* Logs the message, and returns false. */
bool session_fail(const Session *session, const char *message);

/* Sends what is pending as one update, and forgets it either way. */
bool session_flush(Session *session);

/* The rows of a SELECT, owned by the caller; NULL on failure. */
json_t *session_select(Session *session, Buffer *query);

#endif
