/* Private entries, and the keys by which providers own entries.
 *
 * A provider gives each reader a token of 256 random bits, and registers a copy of its entry for
 * each. HKDF-SHA256 makes two keys of a token. One makes the tag, by HMAC-SHA256, under which the
 * registry files the copy; the other seals it, with AES-256-GCM and a random nonce.
 *
 * There is one tag for a copy, and none for its terms: the reader matches terms itself, so the
 * registry can neither count them nor see which of them are asked for together. */
#ifndef WEIR_CONNECT_REGISTRY_SEAL_H
#define WEIR_CONNECT_REGISTRY_SEAL_H

#include "connect/registry/entry.h"

enum {
  SECRET_BYTES = 32,
  HEX_SIZE = 2 * SECRET_BYTES + 1, /* of a tag or an owner's key, with its zero */
  ENTRY_ID_SIZE = 33,
  READER_TOKENS_MAX = 256,
  SEALED_BYTES_MAX = 3 << 19 /* the text of the largest entry, once it is sealed */
};

#define READER_TOKEN_PREFIX "weirfind_"

typedef struct {
  char name[129]; /* empty if its line gives none */
  char tag[HEX_SIZE];
  unsigned char key[SECRET_BYTES];
} ReaderToken;

typedef VEC(ReaderToken) ReaderTokens;

/* Adds a file's tokens, each on a line as [NAME] TOKEN. No error quotes a line. */
WeirStatus reader_tokens_read(ReaderTokens *tokens, const char *path, WeirError *error);
void reader_tokens_free(ReaderTokens *tokens);

/* Appends the base64 of nonce, ciphertext and authenticator. The plaintext is padded to a power of
 * two, of 4 KiB at least. */
void entry_seal(Buffer *out, const Buffer *plain, const ReaderToken *token);

/* False unless it was sealed with this token, and is unchanged. */
bool entry_unseal(SourceEntry *entry, const char *sealed, const ReaderToken *token);

/* Whether the text has the form that entry_seal gives, or that of a secret in hexadecimal. */
bool looks_sealed(const char *text);
bool is_hex_secret(const char *text);

void random_secret(char out[HEX_SIZE]);

/* A key for each purpose, none of which tells of the seed or of another. */
void derive_secret(char out[HEX_SIZE], const char *seed, const char *purpose);

/* An entry's id is the start of the SHA-256 of its owner's key, so a registry stores no key, and
 * nobody else can take the id even after the entry has lapsed. */
void entry_id_of(char out[ENTRY_ID_SIZE], const char *key);

#endif
