#include "connect/websocket_key.h"

#include <openssl/evp.h>

#include "base/buffer.h"
#include "base/sha.h"

void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_SIZE]) {
  Buffer challenge = {0};
  buffer_printf(&challenge, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
  unsigned char hash[SHA1_BYTES];
  sha1_of(challenge.bytes, challenge.length, hash);
  EVP_EncodeBlock((unsigned char *)out, hash, sizeof hash);
  buffer_free(&challenge);
}
