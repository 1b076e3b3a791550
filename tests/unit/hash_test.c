/* Keys that were chosen to collide spread like any others, and the secret shows in no order. */
#include "base/keyed_hash.h"
#include "base/table.h"
#include "tests/unit/harness.h"

enum { KEYS = 4096, WORDS = 13 };

/* How far from its first choice of slot a key lies, on average. */
static double displacement(const Table *table) {
  size_t sum = 0;
  for (uint32_t at = 0; at <= table->mask; at++)
    sum += table->slots[at].id ? (at - table->slots[at].hash) & table->mask : 0;
  return (double)sum / table->count;
}

static void assert_spread(size_t words, void (*choose)(uint64_t number, uint64_t *key)) {
  Table table;
  table_init(&table, words, 0);
  for (uint64_t number = 0; number < KEYS; number++) {
    uint64_t key[WORDS] = {0};
    choose(number, key);
    table_insert(&table, key, &(bool){false});
  }
  CU_ASSERT_EQUAL(table.count, KEYS);
  CU_ASSERT(displacement(&table) < 10);
  table_free(&table);
}

/* Under a multiplication and a shift, each pair of flips cancels, whatever the seed. */
static void flip_top_bits(uint64_t number, uint64_t *key) {
  for (size_t i = 0; i + 1 < WORDS; i++) {
    uint64_t flip = (number >> i & 1) << 63;
    key[i] ^= flip;
    key[i + 1] ^= flip | flip >> 29;
  }
}

static void vary_high_bits(uint64_t number, uint64_t *key) {
  key[0] = number << 52 | 1;
}

static void repeat_word(uint64_t number, uint64_t *key) {
  key[0] = key[1] = number << 3 | 1;
}

TEST(hash, spreads_chosen_keys) {
  assert_spread(WORDS, flip_top_bits);
  assert_spread(1, vary_high_bits);
  assert_spread(2, repeat_word);
}

static uint64_t order_after_churn(void) {
  Table table;
  table_init(&table, 1, 0);
  uint64_t random = 1, order = 0;
  for (int step = 0; step < KEYS; step++) {
    /* Some keys look like removed entries. */
    uint64_t key = harness_random(&random, 300) | (step % 2 ? UINT64_C(0x9e3779b9) << 32 : 0);
    bool is_new = false;
    uint32_t id = table_insert(&table, &key, &is_new);
    if (!is_new)
      table_remove(&table, id);
  }
  size_t count = 0;
  TABLE_EACH (id, &table) {
    CU_ASSERT_EQUAL(table_find(&table, table_key(&table, id)), id);
    order = order * 31 + *table_key(&table, id);
    count++;
  }
  CU_ASSERT_EQUAL(count, table.count);
  table_free(&table);
  return order;
}

TEST(hash, follows_the_secret_and_no_order_does) {
  const uint64_t word = 9;
  uint64_t order = order_after_churn(), of_text = keyed_hash_bytes("a", 1);
  uint32_t of_word = hash_words(&word, 1);
  CU_ASSERT(hash_secret[0] && hash_secret[23]);
  hash_secret[0] ^= 0x1234;
  CU_ASSERT(keyed_hash_bytes("a", 1) != of_text && hash_words(&word, 1) != of_word);
  CU_ASSERT_EQUAL(order_after_churn(), order);
  hash_secret[0] ^= 0x1234;
}
