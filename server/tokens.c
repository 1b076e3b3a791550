#include "server/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/files.h"

enum { CREDENTIALS_LENGTH_MAX = 1024 };

static const char *const right_names[] = {"read", "publish", "update", "admin"};
static const char hash_label[] = "sha256:";

const char *rights_parse(const char *list, unsigned *rights) {
  *rights = 0;
  if (strcmp(list, "none") == 0)
    return NULL;
  for (const char *at = list;; at++) {
    size_t length = strcspn(at, ",");
    unsigned found = 0;
    for (size_t i = 0; i < COUNT_OF(right_names); i++)
      if (strlen(right_names[i]) == length && memcmp(at, right_names[i], length) == 0)
        found = 1U << i;
    if (!found)
      return "expected rights among read, publish, update and admin, separated by commas";
    *rights |= found == RIGHT_ADMIN ? RIGHTS_ALL : found;
    at += length;
    if (!*at)
      return NULL;
  }
}

static const Agent *find_named(const Tokens *tokens, const char *name) {
  VEC_EACH (agent, tokens->agents)
    if (strcmp(agent->name, name) == 0)
      return agent;
  return NULL;
}

static const Agent *find_secret(const Tokens *tokens, const Sha256 *secret) {
  VEC_EACH (agent, tokens->agents)
    if (CRYPTO_memcmp(&agent->secret, secret, sizeof *secret) == 0)
      return agent;
  return NULL;
}

static void set_iri(Agent *agent, const char *named, unsigned rights) {
  const char *iri = named ? named : rights & RIGHT_ADMIN ? "" : ANONYMOUS_AGENT;
  memcpy(agent->iri, iri, strlen(iri) + 1);
}

/* Returns NULL, or why the line is refused. */
static const char *read_line(Tokens *tokens, char *line) {
  const char *spaces = " \t\r\n";
  char *rest = NULL;
  const char *name = strtok_r(line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0), spaces, &rest);
  if (!name || name[0] == '#')
    return NULL;
  const char *rights = strtok_r(NULL, spaces, &rest);
  const char *hash = strtok_r(NULL, spaces, &rest);
  char *iri = strtok_r(NULL, spaces, &rest);
  bool has_iri = iri && iri[0] == '<' && iri[strlen(iri) - 1] == '>';
  const char *more = has_iri ? strtok_r(NULL, spaces, &rest) : iri;
  if (!hash || (more && more[0] != '#'))
    return "expected NAME RIGHTS sha256:HASH, and perhaps <AGENT>, as `weir token` writes it";
  if (!is_plain_name(name))
    return "a token's name is " PLAIN_NAME_RULE;
  if (find_named(tokens, name))
    return "an earlier token has this name";
  Agent agent = {0};
  memcpy(agent.name, name, strlen(name) + 1);
  size_t size = 0;
  if (!starts_with(hash, hash_label) ||
      !OPENSSL_hexstr2buf_ex((unsigned char *)&agent.secret, sizeof agent.secret, &size,
                             hash + strlen(hash_label), '\0') ||
      size != sizeof agent.secret)
    return "expected sha256: and 64 hexadecimal digits";
  const char *refusal = rights_parse(rights, &agent.rights);
  if (!refusal && has_iri) {
    iri[strlen(iri) - 1] = '\0';
    refusal = agent_refusal(iri + 1);
  }
  if (refusal)
    return refusal;
  set_iri(&agent, has_iri ? agent_expand(iri + 1) : NULL, agent.rights | tokens->anonymous);
  VEC_PUSH(tokens->agents, agent);
  return NULL;
}

static WeirStatus file_error(WeirError *error, WeirStatus status, const char *path, unsigned line,
                             const char *cause) {
  error_set(error, status, "%s", cause);
  error_place(error, path, line, 0);
  return status;
}

WeirStatus tokens_read(Tokens *tokens, const char *path, WeirError *error) {
  FILE *file = fopen(path, "re");
  if (!file)
    return file_error(error, WEIR_IO, path, 0, strerror(errno));
  Tokens read = {
      .is_enforced = true, .anonymous = tokens->anonymous, .has_policy = tokens->has_policy};
  WeirStatus status = WEIR_OK;
  char line[CREDENTIALS_LENGTH_MAX];
  for (unsigned number = 1; status == WEIR_OK && fgets(line, sizeof line, file); number++) {
    const char *refusal =
        strlen(line) == sizeof line - 1 ? "the line is too long" : read_line(&read, line);
    if (refusal)
      status = file_error(error, WEIR_BAD_SYNTAX, path, number, refusal);
  }
  if (ferror(file))
    status = file_error(error, WEIR_IO, path, 0, strerror(errno));
  (void)fclose(file);
  tokens_free(status == WEIR_OK ? tokens : &read);
  if (status == WEIR_OK)
    *tokens = read;
  return status;
}

void tokens_free(Tokens *tokens) {
  VEC_FREE(tokens->agents);
}

WeirStatus tokens_append_line(const char *path, const Buffer *line, WeirError *error) {
  int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0)
    return file_error(error, WEIR_IO, path, 0, strerror(errno));
  char last = '\n';
  off_t size = lseek(file, 0, SEEK_END);
  bool written = (size <= 0 || pread(file, &last, 1, size - 1) == 1) &&
                 (last == '\n' || write(file, "\n", 1) == 1) && file_add_line(file, line) &&
                 (fdatasync(file) == 0 || errno == EINVAL) && (size != 0 || file_sync_name(path));
  if (close(file) != 0 || !written)
    return file_error(error, WEIR_IO, path, 0, strerror(errno));
  return WEIR_OK;
}

WeirStatus tokens_add(const char *path, const char *name, const char *rights, const char *agent,
                      Buffer *secret, WeirError *error) {
  unsigned parsed = 0;
  const char *refusal =
      is_plain_name(name) ? rights_parse(rights, &parsed) : "a token's name is " PLAIN_NAME_RULE;
  refusal = refusal || !agent ? refusal : agent_refusal(agent);
  if (refusal)
    return error_set(error, WEIR_BAD_INPUT, "%s", refusal);
  Tokens present = {0};
  if (access(path, F_OK) == 0 && tokens_read(&present, path, error) != WEIR_OK)
    return error->status;
  bool is_taken = find_named(&present, name);
  tokens_free(&present);
  if (is_taken)
    return file_error(error, WEIR_BAD_INPUT, path, 0,
                      "a token has this name already; delete its line to replace it");

  size_t start = secret->length;
  buffer_add_string(secret, "weir_");
  for (size_t i = 0; i < SHA256_WORDS; i++)
    buffer_printf(secret, "%016" PRIx64, random_word());
  Sha256 digest = digest_of(secret->bytes + start, secret->length - start);
  Buffer line = {0};
  buffer_printf(&line, "%s %s %s", name, rights, hash_label);
  buffer_add_hex(&line, &digest, sizeof digest);
  if (agent)
    buffer_printf(&line, " <%s>", agent);
  WeirStatus status = tokens_append_line(path, &line, error);
  buffer_free(&line);
  return status;
}

/* What follows the scheme, or NULL if the credentials have another. */
static const char *after_scheme(const char *authorization, const char *scheme) {
  size_t length = strlen(scheme);
  if (strncasecmp(authorization, scheme, length) != 0 || authorization[length] != ' ')
    return NULL;
  return authorization + length + strspn(authorization + length, " ");
}

static bool secret_of(const char *authorization, Sha256 *secret) {
  unsigned char decoded[CREDENTIALS_LENGTH_MAX] = {0};
  const char *token = after_scheme(authorization, "Bearer");
  const char *basic = after_scheme(authorization, "Basic");
  if (basic && strlen(basic) < sizeof decoded &&
      EVP_DecodeBlock(decoded, (const unsigned char *)basic, (int)strlen(basic)) > 0) {
    const char *colon = strchr((const char *)decoded, ':');
    token = colon ? colon + 1 : NULL;
  }
  if (token)
    *secret = digest_of(token, strlen(token));
  return token;
}

bool tokens_identify(const Tokens *tokens, const char *authorization, Agent *agent,
                     Problem *problem) {
  *agent = (Agent){0};
  if (tokens->is_enforced)
    set_iri(agent, NULL, tokens->anonymous);
  if (!tokens->is_enforced || !authorization)
    return true;
  Sha256 secret;
  const Agent *known = secret_of(authorization, &secret) ? find_secret(tokens, &secret) : NULL;
  if (!known)
    return problem_set(problem, HTTP_UNAUTHORIZED, "the token is not known");
  *agent = *known;
  return true;
}

const Agent server_agent = {.rights = RIGHTS_ALL, .is_server = true};

bool tokens_permit(const Tokens *tokens, const Agent *agent, unsigned rights, Problem *problem) {
  if (!tokens->is_enforced || agent->is_server || !rights)
    return true;
  /* Under a policy a token gives more than its rights, so it must hold even where none is needed.
   */
  bool is_for_all = tokens->anonymous & rights;
  if (is_for_all && (!tokens->has_policy || !agent->name[0]))
    return true;
  const char *needed = right_names[__builtin_ctz(rights)];
  if (!agent->name[0])
    return problem_set(problem, HTTP_UNAUTHORIZED, "this needs a token with the %s right", needed);
  const Agent *known = find_secret(tokens, &agent->secret);
  if (!known)
    return problem_set(problem, HTTP_UNAUTHORIZED, "the token '%s' is revoked", agent->name);
  if (tokens->has_policy && strcmp(known->iri, agent->iri) != 0)
    return problem_set(problem, HTTP_UNAUTHORIZED, "the token '%s' stands for another agent now",
                       agent->name);
  return is_for_all || (known->rights & rights) ||
         problem_set(problem, HTTP_FORBIDDEN, "the token '%s' lacks the %s right", agent->name,
                     needed);
}
