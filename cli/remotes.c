#include "cli/remotes.h"

#include "base/error.h"
#include "cli/messages.h"
#include "cli/setup.h"
#include "rdf/input.h"
#include "sparql/parse/lexer.h"

enum { CREDENTIALS_BYTES_MAX = 1 << 20 };

static const char *take_remote(void *allowed, const char *value) {
  const char *refusal = remote_prefix_refusal(value);
  return refusal ? refusal : option_list(allowed, value);
}

const Option remote_options[] = {
    {"--allow-remote", "URL", "let SERVICE and a server's LOAD reach what lies under it",
     take_remote, offsetof(Remotes, allowed), 0},
    {"--remote-credentials", "FILE", "tokens and passwords for SERVICE endpoints", option_text,
     offsetof(Remotes, credentials_file), 0},
    {"--remote-timeout", "DURATION", "of one request to an endpoint (30s)", option_time_limit,
     offsetof(Remotes, options.timeout), 0},
    {"--max-reply", "SIZE", "of one reply from an endpoint (64M)", option_size,
     offsetof(Remotes, reply_bytes), 0},
    {0}};

Remotes remotes_defaults(void) {
  return (Remotes){.reply_bytes = 64 << 20, .options.timeout = 30 * WEIR_SECOND};
}

/* Ends the slice, which lies in the secrets, with a zero byte. */
static const char *terminate(Remotes *remotes, Slice slice) {
  remotes->secrets.bytes[slice.text + slice.length - remotes->secrets.bytes] = '\0';
  return slice.text;
}

/* Returns NULL, or why the line is refused. No reason quotes it, as it holds a secret. */
static const char *take_credential(Remotes *remotes, Slice line) {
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

static WeirStatus read_credentials(Remotes *remotes, WeirError *error) {
  const char *path = remotes->credentials_file;
  WeirStatus status = input_read_file(path, CREDENTIALS_BYTES_MAX, &remotes->secrets, error);
  Slice text =
      lexer_without_mark((Slice){buffer_string(&remotes->secrets), remotes->secrets.length});
  for (unsigned number = 1; status == WEIR_OK && text.length; number++) {
    const char *end = memchr(text.text, '\n', text.length);
    size_t length = end ? (size_t)(end - text.text) : text.length;
    Slice line = slice_trim((Slice){text.text, length});
    text = slice_after(text, length + (end != NULL));
    const char *refusal = line.length && *line.text != '#' ? take_credential(remotes, line) : NULL;
    if (refusal) {
      status = error_set(error, WEIR_BAD_INPUT, "%s", refusal);
      error_place(error, path, number, 0);
    }
  }
  return status;
}

bool remotes_complete(Remotes *remotes) {
  WeirError error;
  if (remotes->credentials_file && read_credentials(remotes, &error) != WEIR_OK) {
    print_error(&error);
    return false;
  }
  RemoteOptions *options = &remotes->options;
  options->allowed = remotes->allowed.items;
  options->allowed_count = remotes->allowed.count;
  options->credentials = remotes->credentials.items;
  options->credential_count = remotes->credentials.count;
  options->bytes_max = remotes->reply_bytes;
  return true;
}

void remotes_free(Remotes *remotes) {
  VEC_FREE(remotes->allowed);
  VEC_FREE(remotes->credentials);
  buffer_free(&remotes->secrets);
}
