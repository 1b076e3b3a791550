/* The hash functions (SPARQL 1.1 section 17.4.6). */
#include <openssl/err.h>
#include <openssl/evp.h>

#include "sparql/value.h"

static const EVP_MD *(*const algorithms[])(void) = {EVP_md5, EVP_sha1, EVP_sha256, EVP_sha384,
                                                    EVP_sha512};

static void run_digest(const Call *call, Value *result) {
  const String *string = &call->args[0].string;
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (!value_is_simple_string(&call->args[0]))
    return;
  if (!EVP_Digest(string->text, string->length, digest, &size, algorithms[call_variant(call)](),
                  NULL)) {
    ERR_clear_error(); /* or the thread's next TLS call would take the failure for its own */
    return;
  }
  Buffer *text = call_buffer(call);
  buffer_add_hex(text, digest, size);
  call_return_string(call, result, text->bytes, text->length, NULL);
}

const Builtin digest_builtins[] = {
    {"MD5", 1, 1, 0, CALL_OTHER, run_digest, 0},    {"SHA1", 1, 1, 0, CALL_OTHER, run_digest, 1},
    {"SHA256", 1, 1, 0, CALL_OTHER, run_digest, 2}, {"SHA384", 1, 1, 0, CALL_OTHER, run_digest, 3},
    {"SHA512", 1, 1, 0, CALL_OTHER, run_digest, 4}, {0}};
