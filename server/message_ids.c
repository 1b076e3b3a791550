#include "server/message_ids.h"

#include <string.h>

enum { IDS_MAX = 1000000, KEY_WORDS = 2 };

void message_ids_init(MessageIds *ids) {
  *ids = (MessageIds){0};
  table_init(&ids->table, KEY_WORDS, sizeof(uint64_t));
}

void message_ids_free(MessageIds *ids) {
  table_free(&ids->table);
  VEC_FREE(ids->order);
}

MessageVerdict message_ids_check(const MessageIds *ids, const Sha256 *id, const Sha256 *content) {
  uint32_t entry = table_find(&ids->table, id->words);
  if (!entry)
    return MESSAGE_NEW;
  return *(uint64_t *)table_payload(&ids->table, entry) == content->words[0] ? MESSAGE_REPEATED
                                                                             : MESSAGE_DIFFERENT;
}

void message_ids_add(MessageIds *ids, const Sha256 *id, const Sha256 *content) {
  bool is_full = ids->order.count == IDS_MAX;
  if (is_full)
    table_remove(&ids->table, ids->order.items[ids->oldest]);
  bool created = false;
  uint32_t entry = table_insert(&ids->table, id->words, &created);
  *(uint64_t *)table_payload(&ids->table, entry) = content->words[0];
  if (is_full) {
    ids->order.items[ids->oldest] = entry;
    ids->oldest = (ids->oldest + 1) % IDS_MAX;
  } else {
    VEC_PUSH(ids->order, entry);
  }
}

void message_ids_copy(const MessageIds *ids, Buffer *out) {
  for (size_t i = 0; i < ids->order.count; i++) {
    uint32_t entry = ids->order.items[(ids->oldest + i) % IDS_MAX];
    buffer_add(out, table_key(&ids->table, entry), MESSAGE_ID_BYTES);
  }
}

void message_ids_add_copy(MessageIds *ids, const char copy[MESSAGE_ID_BYTES]) {
  Sha256 id = {0};
  Sha256 content = {0};
  memcpy(id.words, copy, KEY_WORDS * sizeof(uint64_t));
  memcpy(content.words, copy + KEY_WORDS * sizeof(uint64_t), sizeof(uint64_t));
  message_ids_add(ids, &id, &content);
}
