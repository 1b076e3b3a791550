#include "base/table.h"

#include <string.h>

#include "base/keyed_hash.h"
#include "base/memory.h"

enum { FIRST_SLOTS = 8, SLOTS_KEPT_BY_CLEAR = 256, SPARSE_SLOTS_MAX = 1 << 14 };

/* The top half of a removed entry's first word. Few keys have it, and only those are looked up. */
#define VACANT_MARK UINT32_C(0x9e3779b9)

void table_init(Table *table, size_t key_words, size_t payload_bytes) {
  size_t entry_words = key_words + (payload_bytes + 7) / 8;
  *table = (Table){.key_words = (uint32_t)key_words,
                   .entry_words = (uint32_t)(entry_words ? entry_words : 1)};
}

void table_free(Table *table) {
  mem_free(table->slots);
  mem_free(table->entries);
  *table = (Table){.key_words = table->key_words, .entry_words = table->entry_words};
}

void table_clear(Table *table) {
  /* One large use must not make every later clearing slow. */
  if (table->mask >= SLOTS_KEPT_BY_CLEAR && table->count < table->mask / 16) {
    table_free(table);
    return;
  }
  if (table->count)
    memset(table->slots, 0, ((size_t)table->mask + 1) * sizeof *table->slots);
  table->count = table->highest = table->vacant = 0;
}

/* The slot that holds the key, or the empty one where it belongs. */
ALWAYS_INLINE TableSlot *probe(const Table *table, const uint64_t *key, size_t key_words,
                               uint32_t hash) {
  for (uint32_t at = hash & table->mask;; at = (at + 1) & table->mask) {
    TableSlot *slot = &table->slots[at];
    if (!slot->id ||
        (slot->hash == hash && words_equal(table_key(table, slot->id), key, key_words)))
      return slot;
  }
}

/* Short keys get code of their own, with no loop over their words to mispredict. */
#define BY_KEY_WORDS(table, function, ...)                                                         \
  ((table)->key_words == 1   ? function(table, 1, __VA_ARGS__)                                     \
   : (table)->key_words == 2 ? function(table, 2, __VA_ARGS__)                                     \
   : (table)->key_words == 3 ? function(table, 3, __VA_ARGS__)                                     \
                             : function(table, (table)->key_words, __VA_ARGS__))

ALWAYS_INLINE uint32_t find(const Table *table, size_t key_words, const uint64_t *key) {
  return probe(table, key, key_words, hash_words(key, key_words))->id;
}

uint32_t table_find(const Table *table, const uint64_t *key) {
  return table->count ? BY_KEY_WORDS(table, find, key) : 0;
}

void table_prefetch(const Table *table, const uint64_t *key) {
  __builtin_prefetch(&table->slots[hash_words(key, table->key_words) & table->mask]);
}

static void grow_slots(Table *table) {
  size_t old_size = table->slots ? (size_t)table->mask + 1 : 0;
  size_t size = old_size ? old_size * 2 : FIRST_SLOTS;
  TableSlot *slots = mem_zalloc(size, sizeof *slots);
  table->mask = (uint32_t)(size - 1);
  for (size_t i = 0; i < old_size; i++) {
    if (!table->slots[i].id)
      continue;
    uint32_t at = table->slots[i].hash & table->mask;
    while (slots[at].id)
      at = (at + 1) & table->mask;
    slots[at] = table->slots[i];
  }
  mem_free(table->slots);
  table->slots = slots;
}

static uint32_t take_entry(Table *table) {
  uint32_t id = table->vacant;
  if (id) {
    table->vacant = (uint32_t)*table_key(table, id);
    return id;
  }
  if (table->highest == table->capacity) {
    size_t least = (size_t)table->capacity + 1, capacity = least + table->capacity / 2 + 1;
    table->entries =
        mem_grow(table->entries, &capacity, least, table->entry_words * sizeof(uint64_t));
    table->capacity = (uint32_t)capacity;
  }
  return ++table->highest;
}

ALWAYS_INLINE uint32_t insert(Table *table, size_t key_words, const uint64_t *key, bool *created) {
  uint32_t hash = hash_words(key, key_words);
  TableSlot *slot = probe(table, key, key_words, hash);
  table->last_slot = (uint32_t)(slot - table->slots);
  *created = !slot->id;
  if (slot->id)
    return slot->id;
  *slot = (TableSlot){hash, take_entry(table)};
  table->count++;
  uint64_t *entry = table_key(table, slot->id);
  words_copy(entry, key, key_words);
  memset(entry + key_words, 0, (table->entry_words - key_words) * sizeof *entry);
  return slot->id;
}

uint32_t table_insert(Table *table, const uint64_t *key, bool *created) {
  /* A small table is kept emptier: it costs little, and most probes then end at once. */
  if (UNLIKELY(table->count >= table->mask / (table->mask < SPARSE_SLOTS_MAX ? 4 : 2)))
    grow_slots(table);
  return BY_KEY_WORDS(table, insert, key, created);
}

void table_remove(Table *table, uint32_t id) {
  uint32_t mask = table->mask, hole = table->last_slot & mask;
  if (table->slots[hole].id != id)
    hole = hash_words(table_key(table, id), table->key_words) & mask;
  while (table->slots[hole].id != id)
    hole = (hole + 1) & mask;
  for (uint32_t at = (hole + 1) & mask; table->slots[at].id; at = (at + 1) & mask) {
    if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
      table->slots[hole] = table->slots[at];
      hole = at;
    }
  }
  table->slots[hole].id = 0;
  *table_key(table, id) = (uint64_t)VACANT_MARK << 32 | table->vacant;
  table->vacant = id;
  table->count--;
}

/* By id, since the order of slots would give the process's secret a say in the output. A removed
 * entry is known by not being found under what is left of its key. */
uint32_t table_next(const Table *table, uint32_t *cursor) {
  while (table->count && *cursor < table->highest) {
    uint32_t id = ++*cursor;
    const uint64_t *key = table_key(table, id);
    if (table->count == table->highest || (uint32_t)(*key >> 32) != VACANT_MARK ||
        table_find(table, key) == id)
      return id;
  }
  return 0;
}
