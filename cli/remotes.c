#include "cli/remotes.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/limit.h"
#include "cli/limit_options.h"
#include "cli/messages.h"
#include "cli/setup.h"
#include "connect/registry/call.h"
#include "connect/secrets_file.h"

static const char *take_remote(void *allowed, const char *value) {
  const char *refusal = remote_prefix_refusal(value);
  return refusal ? refusal : option_list(allowed, value);
}

static const char *take_registry(void *url, const char *value) {
  const char *refusal = registry_url_refusal(value);
  return refusal ? refusal : option_text(url, value);
}

static const char *take_authorities(void *path, const char *value) {
  return access(value, R_OK) == 0 ? option_text(path, value) : strerror(errno);
}

static const char *take_reply_size(void *unused, const char *value) {
  (void)unused;
  return limit_take("reply-size", value);
}

const Option remote_options[] = {
    {"--allow-remote", "URL", "let SERVICE and a server's LOAD reach what lies under it",
     take_remote, offsetof(Remotes, allowed), 0},
    {"--remote-credentials", "FILE", "tokens and passwords for SERVICE endpoints", option_text,
     offsetof(Remotes, credentials_file), 0},
    {"--remote-ca-file", "FILE",
     "the authorities to trust for endpoints, LOAD, nodes and the registry", take_authorities,
     offsetof(Remotes, options.authorities), 0},
    {"--remote-timeout", "DURATION", "of one request to an endpoint (30s)", option_time_limit,
     offsetof(Remotes, options.timeout), 0},
    {"--remote-poll", "DURATION", "how often a standing SERVICE asks a plain endpoint (10s)",
     option_time_limit, offsetof(Remotes, options.poll_period), 0},
    {"--max-reply", "SIZE", "of one reply from an endpoint (64M)", take_reply_size, 0, 0},
    {"--registry", "URL", "the server at which sources are registered and found", take_registry,
     offsetof(Remotes, registry_url), 0},
    {"--registry-tokens", "FILE", "find the private entries that these tokens open, too",
     option_list, offsetof(Remotes, token_files), 0},
    {0}};

Remotes remotes_defaults(void) {
  return (Remotes){.options = {.timeout = 30 * WEIR_SECOND, .poll_period = 10 * WEIR_SECOND}};
}

/* Ends the slice, which lies in the secrets, with a zero byte. */
static const char *terminate(Remotes *remotes, Slice slice) {
  remotes->secrets.bytes[slice.text + slice.length - remotes->secrets.bytes] = '\0';
  return slice.text;
}

/* Returns NULL, or why the line is refused. No reason quotes it, as it holds a secret. */
static const char *take_credential(void *data, Slice line) {
  Remotes *remotes = data;
  Slice url = slice_take_word(&line);
  Slice scheme = slice_take_word(&line);
  bool is_basic = slice_is_keyword(scheme, "Basic");
  if (!line.length ||
      (is_basic ? !memchr(line.text, ':', line.length) : !slice_is_keyword(scheme, "Bearer")))
    return "expected 'URL Bearer TOKEN' or 'URL Basic USER:PASSWORD'";
  for (size_t i = 0; i < line.length; i++)
    if ((unsigned char)line.text[i] < ' ')
      return "the secret holds a control character";
  RemoteCredential credential = {terminate(remotes, url), terminate(remotes, line), is_basic};
  VEC_PUSH(remotes->credentials, credential);
  return remote_prefix_refusal(credential.url);
}

static bool open_registry(Remotes *remotes) {
  if (!remotes->registry_url && remotes->token_files.count) {
    complain("--registry-tokens needs --registry");
    return false;
  }
  WeirError error;
  VEC_EACH (path, remotes->token_files) {
    if (reader_tokens_read(&remotes->tokens, *path, &error) != WEIR_OK) {
      print_error(&error);
      return false;
    }
  }
  if (remotes->registry_url)
    remotes->registry =
        registry_client_new(remotes->registry_url, &remotes->tokens, &remotes->options);
  return true;
}

bool remotes_complete(Remotes *remotes) {
  WeirError error;
  if (remotes->credentials_file && secrets_file_read(remotes->credentials_file, &remotes->secrets,
                                                     take_credential, remotes, &error) != WEIR_OK) {
    print_error(&error);
    return false;
  }
  RemoteOptions *options = &remotes->options;
  options->allowed = remotes->allowed.items;
  options->allowed_count = remotes->allowed.count;
  options->credentials = remotes->credentials.items;
  options->credential_count = remotes->credentials.count;
  options->bytes_max = limit_of(LIMIT_REPLY_SIZE);
  return open_registry(remotes);
}

void remotes_free(Remotes *remotes) {
  registry_client_free(remotes->registry);
  reader_tokens_free(&remotes->tokens);
  VEC_FREE(remotes->token_files);
  VEC_FREE(remotes->allowed);
  VEC_FREE(remotes->credentials);
  buffer_free(&remotes->secrets);
}
