#include "database/blob.h"

#include <lz4.h>

#include "base/hash.h"

enum {
  PACKS_FROM = 8192, /* anything shorter takes a page or two either way */
  LENGTH_BYTES = 4
};

Blob blob_pack(const char *bytes, size_t length, uint64_t seed, Buffer *room) {
  room->length = 0;
  char *packed = length >= PACKS_FROM ? buffer_reserve(room, length) : NULL;
  int size = packed ? LZ4_compress_default(bytes, packed + LENGTH_BYTES, (int)length,
                                           (int)length - LENGTH_BYTES)
                    : 0;
  if (size <= 0)
    return (Blob){bytes, length, hash_bytes(bytes, length, seed)};
  for (size_t i = 0; i < LENGTH_BYTES; i++)
    packed[i] = (char)(length >> 8 * i);
  room->length = LENGTH_BYTES + (size_t)size;
  return (Blob){packed, room->length, hash_bytes(packed, room->length, ~seed)};
}

static bool unpack(Blob blob, Buffer *out) {
  if (blob.length < LENGTH_BYTES || blob.length > BLOB_BYTES_MAX)
    return false;
  size_t length = 0;
  for (size_t i = 0; i < LENGTH_BYTES; i++)
    length |= (size_t)(unsigned char)blob.bytes[i] << 8 * i;
  if (length > BLOB_BYTES_MAX ||
      LZ4_decompress_safe(blob.bytes + LENGTH_BYTES, buffer_reserve(out, length),
                          (int)blob.length - LENGTH_BYTES, (int)length) != (int)length)
    return false;
  out->length += length;
  return true;
}

void blob_read(Database *database, sqlite3_stmt *statement, int column, uint64_t seed,
               Buffer *out) {
  Blob blob = {.bytes = sqlite3_column_blob(statement, column)};
  blob.length = (size_t)sqlite3_column_bytes(statement, column);
  blob.sum = sql_number(statement, column + 1);
  if (hash_bytes(blob.bytes, blob.length, seed) == blob.sum)
    buffer_add(out, blob.bytes, blob.length);
  else if ((hash_bytes(blob.bytes, blob.length, ~seed) != blob.sum || !unpack(blob, out)) &&
           session_is_well(database))
    database_damaged(database, &database->failure, "a record fails its checksum");
}
