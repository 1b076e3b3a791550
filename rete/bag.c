#include "rete/bag.h"

#include <assert.h>
#include <string.h>

void bag_init(Bag *bag, Dict *dict, size_t width) {
  *bag = (Bag){.dict = dict};
  table_init(&bag->rows, width, sizeof(BagEntry));
}

void bag_clear(Bag *bag) {
  TABLE_EACH (id, &bag->rows)
    terms_release(bag->dict, bag_row(bag, id), bag->rows.key_words);
  table_clear(&bag->rows);
  VEC_EACH (index, bag->indexes)
    table_clear(&index->buckets);
}

void bag_free(Bag *bag) {
  bag_clear(bag);
  table_free(&bag->rows);
  VEC_EACH (index, bag->indexes)
    table_free(&index->buckets);
  VEC_FREE(bag->indexes);
}

size_t bag_index(Bag *bag, Columns key) {
  for (size_t i = 0; i < bag->indexes.count; i++) {
    Columns known = bag->indexes.items[i].key;
    if (known.count == key.count &&
        (!key.count || memcmp(known.at, key.at, key.count * sizeof *key.at) == 0))
      return i;
  }
  assert(!bag->rows.highest);
  VEC_PUSH(bag->indexes, (BagIndex){.key = key});
  table_init(&VEC_LAST(bag->indexes).buckets, key.count, sizeof(uint32_t));
  table_init(&bag->rows, bag->rows.key_words,
             sizeof(BagEntry) + bag->indexes.count * sizeof(BagLink));
  return bag->indexes.count - 1;
}

static void link_row(Bag *bag, size_t number, uint32_t id) {
  BagIndex *index = &bag->indexes.items[number];
  ROW_BUFFER(key);
  row_gather(key, bag_row(bag, id), index->key);
  bool created = false;
  uint32_t bucket = table_insert(&index->buckets, key, &created);
  uint32_t *first = table_payload(&index->buckets, bucket);
  bag_entry(bag, id)->links[number] = (BagLink){.next = *first, .bucket = bucket};
  if (*first)
    bag_entry(bag, *first)->links[number].previous = id;
  *first = id;
}

static void unlink_row(Bag *bag, size_t number, uint32_t id) {
  Table *buckets = &bag->indexes.items[number].buckets;
  BagLink link = bag_entry(bag, id)->links[number];
  if (link.next)
    bag_entry(bag, link.next)->links[number].previous = link.previous;
  if (link.previous)
    bag_entry(bag, link.previous)->links[number].next = link.next;
  else if (link.next)
    *(uint32_t *)table_payload(buckets, link.bucket) = link.next;
  else
    table_remove(buckets, link.bucket);
}

uint32_t bag_add(Bag *bag, const Term *row, int64_t weight) {
  bool created = false;
  uint32_t id = table_insert(&bag->rows, row, &created);
  BagEntry *entry = bag_entry(bag, id);
  entry->weight = (int64_t)((uint64_t)entry->weight + (uint64_t)weight);
  if (created) {
    terms_retain(row, bag->rows.key_words);
    for (size_t i = 0; i < bag->indexes.count; i++)
      link_row(bag, i, id);
  }
  if (entry->weight)
    return id;
  for (size_t i = 0; i < bag->indexes.count; i++)
    unlink_row(bag, i, id);
  terms_release(bag->dict, row, bag->rows.key_words);
  table_remove(&bag->rows, id);
  return 0;
}

void bag_prefetch(const Bag *bag, const Term *row) {
  table_prefetch(&bag->rows, row);
  ROW_BUFFER(key);
  VEC_EACH (index, bag->indexes) {
    row_gather(key, row, index->key);
    table_prefetch(&index->buckets, key);
  }
}

void bag_contents(const Bag *bag, Rows *out) {
  TABLE_EACH (id, &bag->rows)
    rows_add_copy(out, bag_row(bag, id), bag_entry(bag, id)->weight);
}
