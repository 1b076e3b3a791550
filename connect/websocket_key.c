#include "connect/websocket_key.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/buffer.h"

void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_SIZE]) {
  Buffer challenge = {0};
  buffer_printf(&challenge, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
  unsigned char hash[SHA_DIGEST_LENGTH];
  SHA1((const unsigned char *)challenge.bytes, challenge.length, hash);
  EVP_EncodeBlock((unsigned char *)out, hash, sizeof hash);
  buffer_free(&challenge);
}
