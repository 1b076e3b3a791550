#include "connect/registry/seal.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "base/sha.h"
#include "connect/secrets_file.h"

enum { NONCE_BYTES = 12, CHECK_BYTES = 16, PADDED_MIN = 4096 };

static const char hex_digits[] = "0123456789abcdef";

/* These calls fail only if OpenSSL has no memory or no entropy, and nothing may go out then. */
static void must(bool has_worked) {
  if (!has_worked)
    abort();
}

static void write_hex(char *out, const unsigned char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    *out++ = hex_digits[bytes[i] >> 4];
    *out++ = hex_digits[bytes[i] & 15];
  }
  *out = '\0';
}

bool is_hex_secret(const char *text) {
  return strspn(text, hex_digits) == HEX_SIZE - 1 && !text[HEX_SIZE - 1];
}

void random_secret(char out[HEX_SIZE]) {
  unsigned char bytes[SECRET_BYTES];
  must(RAND_bytes(bytes, sizeof bytes) == 1);
  write_hex(out, bytes, sizeof bytes);
}

static void hkdf(unsigned char out[SECRET_BYTES], const char *secret, const char *purpose) {
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);
  size_t length = SECRET_BYTES;
  must(context && EVP_PKEY_derive_init(context) > 0 &&
       EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) > 0 &&
       EVP_PKEY_CTX_set1_hkdf_key(context, (const unsigned char *)secret, (int)strlen(secret)) >
           0 &&
       EVP_PKEY_CTX_add1_hkdf_info(context, (const unsigned char *)purpose, (int)strlen(purpose)) >
           0 &&
       EVP_PKEY_derive(context, out, &length) > 0);
  EVP_PKEY_CTX_free(context);
}

static void hmac_hex(char out[HEX_SIZE], const void *key, size_t key_length, const char *text) {
  unsigned char code[SECRET_BYTES];
  must(HMAC(EVP_sha256(), key, (int)key_length, (const unsigned char *)text, strlen(text), code,
            NULL));
  write_hex(out, code, sizeof code);
}

void derive_secret(char out[HEX_SIZE], const char *seed, const char *purpose) {
  hmac_hex(out, seed, strlen(seed), purpose);
}

void entry_id_of(char out[ENTRY_ID_SIZE], const char *key) {
  unsigned char digest[SHA256_BYTES];
  sha256_of(key, strlen(key), digest);
  write_hex(out, digest, ENTRY_ID_SIZE / 2);
}

/* Returns NULL, or why the line is refused. */
static const char *take_token(void *data, Slice line) {
  ReaderTokens *tokens = data;
  Slice first = slice_take_word(&line);
  Slice name = line.length ? first : slice_of("");
  Slice word = line.length ? line : first;
  const size_t prefix = strlen(READER_TOKEN_PREFIX);
  ReaderToken token = {0};
  char text[sizeof READER_TOKEN_PREFIX + HEX_SIZE] = "";
  if (word.length < sizeof text)
    memcpy(text, word.text, word.length);
  if (strncmp(text, READER_TOKEN_PREFIX, prefix) != 0 || !is_hex_secret(text + prefix) ||
      name.length >= sizeof token.name)
    return "expected a token from 'weir registry token', after a name or alone";
  memcpy(token.name, name.text, name.length);
  unsigned char tag_key[SECRET_BYTES];
  hkdf(tag_key, text, "weir registry 1 tag");
  hkdf(token.key, text, "weir registry 1 seal");
  hmac_hex(token.tag, tag_key, sizeof tag_key, "entry");
  VEC_EACH (known, *tokens)
    if (strcmp(known->tag, token.tag) == 0)
      return NULL;
  if (tokens->count == READER_TOKENS_MAX)
    return "there are more than 256 tokens";
  VEC_PUSH(*tokens, token);
  return NULL;
}

WeirStatus reader_tokens_read(ReaderTokens *tokens, const char *path, WeirError *error) {
  Buffer file = {0};
  WeirStatus status = secrets_file_read(path, &file, take_token, tokens, error);
  OPENSSL_cleanse(file.bytes, file.length);
  buffer_free(&file);
  return status;
}

void reader_tokens_free(ReaderTokens *tokens) {
  if (tokens->count)
    OPENSSL_cleanse(tokens->items, tokens->count * sizeof(ReaderToken));
  VEC_FREE(*tokens);
}

/* Seals or opens, in place, the `length` bytes between a box's nonce and its authenticator. */
static bool cipher(unsigned char *box, size_t length, const ReaderToken *token, bool seals) {
  EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
  unsigned char *text = box + NONCE_BYTES;
  unsigned char *check = text + length;
  int written = 0;
  bool has_worked =
      context && EVP_CipherInit_ex(context, EVP_aes_256_gcm(), NULL, token->key, box, seals) &&
      EVP_CipherUpdate(context, NULL, &written, (const unsigned char *)token->tag, HEX_SIZE - 1) &&
      EVP_CipherUpdate(context, text, &written, text, (int)length) &&
      (seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, CHECK_BYTES, check) > 0) &&
      EVP_CipherFinal_ex(context, check, &written) > 0 &&
      (!seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, CHECK_BYTES, check) > 0);
  EVP_CIPHER_CTX_free(context);
  return has_worked;
}

void entry_seal(Buffer *out, const Buffer *plain, const ReaderToken *token) {
  size_t padded = PADDED_MIN;
  while (padded < plain->length)
    padded *= 2;
  size_t size = NONCE_BYTES + padded + CHECK_BYTES;
  unsigned char *box = mem_alloc(size);
  memset(box + NONCE_BYTES, ' ', padded); /* JSON may end with spaces */
  memcpy(box + NONCE_BYTES, plain->bytes, plain->length);
  must(RAND_bytes(box, NONCE_BYTES) == 1 && cipher(box, padded, token, true));
  unsigned char *room = (unsigned char *)buffer_reserve(out, size / 3 * 4 + 5);
  out->length += (size_t)EVP_EncodeBlock(room, box, (int)size);
  mem_free(box);
}

/* The size of the box, or 0 if the text is not the base64 of one. */
static size_t box_size(const char *text) {
  size_t digits = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
  size_t fill = strspn(text + digits, "=");
  size_t length = digits + fill;
  if (text[length] || length % 4 || fill > 2 || length < PADDED_MIN || length > SEALED_BYTES_MAX)
    return 0;
  size_t size = length / 4 * 3 - fill;
  size_t padded = size - NONCE_BYTES - CHECK_BYTES;
  return padded & (padded - 1) ? 0 : size;
}

bool looks_sealed(const char *text) {
  return box_size(text);
}

bool entry_unseal(SourceEntry *entry, const char *sealed, const ReaderToken *token) {
  size_t size = box_size(sealed);
  if (!size)
    return false;
  unsigned char *box = mem_alloc(size + 2);
  size_t length = size - NONCE_BYTES - CHECK_BYTES;
  json_t *object = EVP_DecodeBlock(box, (const unsigned char *)sealed, (int)strlen(sealed)) > 0 &&
                           cipher(box, length, token, false)
                       ? json_loadb((const char *)box + NONCE_BYTES, length, 0, NULL)
                       : NULL;
  bool is_open = source_entry_from_json(entry, object, NULL) == WEIR_OK && entry->endpoint;
  json_decref(object);
  mem_free(box);
  return is_open;
}
