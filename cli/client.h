/* What weir publish and weir subscribe share: requests to a server, and trying again. */
#ifndef WEIR_CLI_CLIENT_H
#define WEIR_CLI_CLIENT_H

#include <jansson.h>

#include "base/buffer.h"
#include "cli/options.h"
#include "server/form.h"
#include "weir/status.h"

typedef struct {
  const char *server, *token_file, *ca_file;
  WeirDuration patience;

  Buffer root;         /* of the server, in HTTP's scheme, with no route and no final '/' */
  Form url_parameters; /* those of `server`; a call's own prevail */
  void *curl;
  Buffer authorization;
  bool has_connected;
  WeirTime failing_since; /* a steady_time; 0 while all is well */
  Buffer answer;
  long status; /* of the last answer; 0 if there was none */
  char failure[256];
} Client;

/* --server, --token-file, --ca-file and --retry-for, into a Client. */
extern const Option client_options[];

Client client_defaults(void);
bool client_start(Client *client); /* complains if it fails */
void client_free(Client *client);

/* For operands: takes a URL as the server, and returns whether it was one. */
bool client_take_url(Client *client, const char *operand);

typedef struct {
  const char *path;
  const Form *parameters;
  const char *type; /* of the body, which is POSTed; NULL makes it a GET */
  const Buffer *body;
  /* If not NULL, is called as a successful answer grows, and may use it up. False ends it. */
  bool (*on_answer)(void *data, Buffer *answer);
  void *data;
  const char *method;   /* NULL for a GET or a POST */
  WeirDuration timeout; /* 0 for none */
} Call;

/* Returns whether the server answered with success. */
bool client_call(Client *client, const Call *call);

/* After a call that failed or was cut: waits and returns true if it is worth making again.
 * Otherwise it complains, unless there has been a request to stop. */
bool client_retry(Client *client);

/* Prints the server's description of a problem. */
void client_complain(const json_t *problem);

#endif
