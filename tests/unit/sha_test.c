/* The digests of "abc" from FIPS 180, where OpenSSL can fetch no algorithm. */
#include <openssl/evp.h>

#include "base/buffer.h"
#include "base/sha.h"
#include "tests/unit/harness.h"

TEST(sha, needs_no_provider) {
  unsigned char short_digest[SHA1_BYTES] = {0}, long_digest[SHA256_BYTES] = {0};
  CU_ASSERT(EVP_set_default_properties(NULL, "provider=none"));
  sha1_of("abc", 3, short_digest);
  sha256_of("abc", 3, long_digest);
  CU_ASSERT(EVP_set_default_properties(NULL, ""));
  Buffer text = {0};
  buffer_add_hex(&text, short_digest, sizeof short_digest);
  buffer_add_char(&text, ' ');
  buffer_add_hex(&text, long_digest, sizeof long_digest);
  ASSERT_TEXT(buffer_string(&text),
              "a9993e364706816aba3e25717850c26c9cd0d89d "
              "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  buffer_free(&text);
}
