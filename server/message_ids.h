/* The ids of the latest messages, each with a digest of its content. The oldest go first. */
#ifndef WEIR_SERVER_MESSAGE_IDS_H
#define WEIR_SERVER_MESSAGE_IDS_H

#include "base/buffer.h"
#include "base/table.h"
#include "base/vec.h"
#include "server/digest.h"

typedef struct {
  Table table;
  VEC(uint32_t) order; /* a ring of the table's entries */
  size_t oldest;
} MessageIds;

typedef enum { MESSAGE_NEW, MESSAGE_REPEATED, MESSAGE_DIFFERENT } MessageVerdict;

void message_ids_init(MessageIds *ids);
void message_ids_free(MessageIds *ids);
MessageVerdict message_ids_check(const MessageIds *ids, const Sha256 *id, const Sha256 *content);

/* The id must be new. */
void message_ids_add(MessageIds *ids, const Sha256 *id, const Sha256 *content);

/* Appends each id with its content's digest, the oldest first. */
enum { MESSAGE_ID_BYTES = 24 };
void message_ids_copy(const MessageIds *ids, Buffer *out);
void message_ids_add_copy(MessageIds *ids, const char copy[MESSAGE_ID_BYTES]);

#endif
