/* Who a client is, and what it may do.
 *
 * A token is 256 random bits, so one SHA-256 is enough to keep the file from giving it away. The
 * file has a line for each: NAME RIGHT,RIGHT sha256:HEX, and then <IRI> if it names an agent. */
#ifndef WEIR_SERVER_TOKENS_H
#define WEIR_SERVER_TOKENS_H

#include "base/vec.h"
#include "engine/access/policy.h"
#include "server/digest.h"
#include "server/problem.h"
#include "server/text.h"

typedef enum {
  RIGHT_READ = 1,
  RIGHT_PUBLISH = 2,
  RIGHT_UPDATE = 4,
  RIGHT_ADMIN = 8,
  RIGHTS_ALL = 15 /* what the word "admin" grants */
} Right;

/* "read,publish", or "none". Returns NULL, or why the list is refused. */
const char *rights_parse(const char *list, unsigned *rights);

typedef struct {
  char name[129]; /* empty if the client gave no token */
  unsigned rights;
  Sha256 secret;
  bool is_server;
  char iri[AGENT_IRI_MAX + 1]; /* see agent_iri */
} Agent;

/* The agent that a policy knows the client as: the one that its token names, or else the anonymous
 * one. NULL for an owner, whom no policy restricts: one with the admin right who names no agent. */
static inline const char *agent_iri(const Agent *agent) {
  return agent->iri[0] ? agent->iri : NULL;
}

/* The server itself, for the sources and outputs that its operator has set up. */
extern const Agent server_agent;

typedef struct {
  VEC(Agent) agents;
  bool is_enforced;   /* a file has been read; until then everyone may do everything */
  unsigned anonymous; /* the rights of everyone once it has */
  bool has_policy;    /* as far as the ticks have told */
} Tokens;

/* Replaces the tokens with the file's. On failure they are unchanged. */
WeirStatus tokens_read(Tokens *tokens, const char *path, WeirError *error);
void tokens_free(Tokens *tokens);

/* Makes a token, adds its line to the file, and appends the token to `secret`. `agent` may be NULL.
 */
WeirStatus tokens_add(const char *path, const char *name, const char *rights, const char *agent,
                      Buffer *secret, WeirError *error);

/* Adds a line and its end, whole or not at all, to a file of secrets, and syncs it. The file is
 * made for its owner alone if it is absent. */
WeirStatus tokens_append_line(const char *path, const Buffer *line, WeirError *error);

/* `authorization` is "Bearer TOKEN", "Basic …" with the token as the password, or NULL. */
bool tokens_identify(const Tokens *tokens, const char *authorization, Agent *agent,
                     Problem *problem);

/* Whether the agent has one of `rights` now: the file may have been read again since it came. */
bool tokens_permit(const Tokens *tokens, const Agent *agent, unsigned rights, Problem *problem);

/* The agent's IRI if a policy restricts it now; else NULL. */
static inline const char *tokens_restricted(const Tokens *tokens, const Agent *agent) {
  return tokens->has_policy ? agent_iri(agent) : NULL;
}

#endif
