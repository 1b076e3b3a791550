/* Blobs as they are stored: with a checksum, and packed with LZ4 where that saves writing.
 *
 * The seed ties a blob to its row. A packed blob starts with its full length, in four bytes with
 * the lowest first, and is told from a plain one by its checksum, whose seed is inverted. */
#ifndef WEIR_DATABASE_BLOB_H
#define WEIR_DATABASE_BLOB_H

#include "database/connection.h"

enum { BLOB_BYTES_MAX = 1 << 20 }; /* of one that is to be packed */

typedef struct {
  const char *bytes;
  size_t length;
  uint64_t sum;
} Blob;

/* The result lies in `room`, which it overwrites, or else borrows `bytes`. */
Blob blob_pack(const char *bytes, size_t length, uint64_t seed, Buffer *room);

/* Appends the blob in this column, unpacked. Fails the session unless the next column is its
 * checksum. */
void blob_read(Database *database, sqlite3_stmt *statement, int column, uint64_t seed, Buffer *out);

#endif
