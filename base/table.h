/* A hash table from keys of a fixed number of words to payloads of a fixed size.
 *
 * An entry keeps its id (never 0) until it is removed. Pointers to keys and payloads last only
 * until the next insertion. Until the first removal, ids are 1..count in order of insertion.
 * Removal shifts slots back, so constant churn leaves no tombstones. */
#ifndef WEIR_BASE_TABLE_H
#define WEIR_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint32_t hash, id;
} TableSlot;

typedef struct {
  TableSlot *slots;
  uint64_t *entries;
  uint32_t mask;      /* slots - 1 */
  uint32_t count;     /* of entries in use */
  uint32_t highest;   /* id ever given */
  uint32_t capacity;  /* of `entries` */
  uint32_t vacant;    /* first of a list of removed entries */
  uint32_t last_slot; /* of the last insertion, which is often what is removed next */
  uint32_t key_words, entry_words;
} Table;

/* Allocates nothing. `key_words` may be 0: such a table holds at most one entry. */
void table_init(Table *table, size_t key_words, size_t payload_bytes);
void table_free(Table *table);
void table_clear(Table *table);

/* 0 if absent. */
uint32_t table_find(const Table *table, const uint64_t *key);

/* Whether it has outgrown the cache, so that table_prefetch is worth its cost. */
static inline bool table_is_large(const Table *table) {
  return table->count > 8192;
}

/* Starts to fetch the memory where a search for the key begins. The table is not empty. */
void table_prefetch(const Table *table, const uint64_t *key);

/* Finds or adds the key, which must not lie in this table. A new payload is all zero. */
uint32_t table_insert(Table *table, const uint64_t *key, bool *created);
void table_remove(Table *table, uint32_t id);

/* The next entry in the order of ids, or 0. Start `*cursor` at 0; do not change the table. */
uint32_t table_next(const Table *table, uint32_t *cursor);

#define TABLE_EACH(id, table)                                                                      \
  for (uint32_t id##_cursor = 0, id = 0; ((id) = table_next(table, &id##_cursor)) != 0;)

static inline uint64_t *table_key(const Table *table, uint32_t id) {
  return table->entries + (size_t)(id - 1) * table->entry_words;
}

static inline void *table_payload(const Table *table, uint32_t id) {
  return table_key(table, id) + table->key_words;
}

static inline bool words_equal(const uint64_t *a, const uint64_t *b, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (a[i] != b[i])
      return false;
  return true;
}

/* For the few words of a row, where a call to memcpy would cost more than the copy. */
static inline void words_copy(uint64_t *to, const uint64_t *from, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t word = from[i];
    __asm__("" : "+r"(word));
    to[i] = word;
  }
}

#endif
