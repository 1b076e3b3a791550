/* The hash functions (SPARQL 1.1 section 17.4.6). */
#include <openssl/evp.h>

#include "sparql/value.h"

static const EVP_MD *(*const algorithms[])(void) = {EVP_md5, EVP_sha1, EVP_sha256, EVP_sha384,
                                                    EVP_sha512};

static void run_digest(const Call *call, Value *result) {
  const String *string = &call->args[0].string;
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (!value_is_simple_string(&call->args[0]) ||
      !EVP_Digest(string->text, string->length, digest, &size, algorithms[call_variant(call)](),
                  NULL))
    return;
  size_t length = 2 * (size_t)size;
  char *text = call_alloc(call, length);
  for (size_t i = 0; i < length; i++)
    text[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
  value_set_string(result, text, length, NULL);
}

const Builtin digest_builtins[] = {
    {"MD5", 1, 1, 0, CALL_OTHER, run_digest, 0},    {"SHA1", 1, 1, 0, CALL_OTHER, run_digest, 1},
    {"SHA256", 1, 1, 0, CALL_OTHER, run_digest, 2}, {"SHA384", 1, 1, 0, CALL_OTHER, run_digest, 3},
    {"SHA512", 1, 1, 0, CALL_OTHER, run_digest, 4}, {0}};
