#include <float.h>
#include <math.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/multiset.h"
#include "base/sort.h"
#include "base/table.h"
#include "base/vec.h"
#include "base/wide.h"
#include "tests/unit/harness.h"

TEST(arena, blocks_are_aligned_and_never_move) {
  Arena arena = {0};
  unsigned char *blocks[200];
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
      blocks[i] = memset(arena_alloc(&arena, i * i + 1), (int)i, i * i + 1);
      CU_ASSERT((uintptr_t)blocks[i] % 16 == 0);
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
      CU_ASSERT(blocks[i][0] == i && blocks[i][i * i] == i);
    arena_reset(&arena);
  }
  CU_ASSERT(*ARENA_NEW(&arena, uint64_t) == 0);
  ASSERT_TEXT(arena_text(&arena, "weirs", 4), "weir");
  arena_free(&arena);
}

TEST(buffer, grows_under_printf) {
  Buffer buffer = {0};
  ASSERT_TEXT(buffer_string(&buffer), "");
  buffer_add_char(&buffer, '[');
  buffer_printf(&buffer, "%5000d", 7);
  buffer_add_string(&buffer, "]");
  CU_ASSERT_FATAL(buffer.length == 5002);
  ASSERT_TEXT(buffer_string(&buffer) + 4999, " 7]");
  buffer_free(&buffer);
}

TEST(vec, removal_keeps_the_order) {
  VEC(int) numbers = {0};
  for (int i = 0; i < 99; i++)
    VEC_PUSH(numbers, i % 3);
  VEC_REMOVE(numbers, 1);
  CU_ASSERT(numbers.count == 66);
  VEC_EACH (number, numbers)
    CU_ASSERT(*number == (number - numbers.items) % 2 * 2);
  VEC_FREE(numbers);
}

TEST(error, points_at_the_character_and_hides_controls) {
  const char text[] = "one\r\n\xc3\xa9\x1b two";
  WeirError error;
  Buffer out = {0};
  CU_ASSERT(error_set(&error, WEIR_BAD_SYNTAX, "not %d", 2) == WEIR_BAD_SYNTAX);
  error_locate(&error, "a.rq", text, sizeof text - 1, 9);
  error_format(&out, &error, NULL);
  ASSERT_TEXT(buffer_string(&out), "a.rq:2:4: not 2\n  \xc3\xa9? two\n     ^\n");
  buffer_free(&out);
}

TEST(error, cuts_a_long_path_between_characters) {
  WeirError error = {0};
  Buffer path = {0};
  while (path.length < 2 * sizeof error.file)
    buffer_add_string(&path, "\xc3\xa9");
  for (int i = 0; i < 2; i++) {
    buffer_add_char(&path, 'x');
    error_place(&error, buffer_string(&path), 0, 0);
    CU_ASSERT(error.file[0] == '\xc3');
  }
  buffer_free(&path);
}

static int compare_high_halves(const void *a, const void *b, void *context) {
  (void)context;
  return (int)(*(const uint64_t *)a >> 32) - (int)(*(const uint64_t *)b >> 32);
}

TEST(sort, is_stable) {
  uint64_t seed = 1;
  uint64_t items[1000];
  for (size_t count = 0; count <= COUNT_OF(items); count = count * 3 + 1) {
    for (size_t i = 0; i < count; i++)
      items[i] = harness_random(&seed, 9) << 32 | i;
    sort_items(items, count, sizeof *items, compare_high_halves, NULL);
    for (size_t i = 1; i < count; i++)
      CU_ASSERT(items[i - 1] < items[i]);
  }
}

TEST(table, agrees_with_an_array_under_churn) {
  uint64_t seed = 2;
  uint32_t ids[300] = {0};
  Table table;
  table_init(&table, 2, sizeof(uint64_t));
  for (int step = 0; step < 20000; step++) {
    uint64_t at = harness_random(&seed, COUNT_OF(ids));
    const uint64_t key[] = {at % 7, at / 7};
    CU_ASSERT_FATAL(table_find(&table, key) == ids[at]);
    if (ids[at]) {
      CU_ASSERT(*(uint64_t *)table_payload(&table, ids[at]) == at);
      table_remove(&table, ids[at]);
      ids[at] = 0;
    } else {
      bool is_new = false;
      ids[at] = table_insert(&table, key, &is_new);
      uint64_t *payload = table_payload(&table, ids[at]);
      CU_ASSERT(is_new && *payload == 0);
      *payload = at;
    }
  }
  uint32_t seen = 0;
  TABLE_EACH (id, &table)
    seen += ids[*(uint64_t *)table_payload(&table, id)] == id;
  CU_ASSERT(seen == table.count && table.highest <= COUNT_OF(ids));
  table_free(&table);
}

static int compare_counting(const uint64_t *a, const uint64_t *b, void *comparisons) {
  ++*(int *)comparisons;
  return (*a > *b) - (*a < *b);
}

TEST(multiset, ranks_agree_with_an_array) {
  uint64_t seed = 3;
  int comparisons = 0;
  const MultisetType type = {2, compare_counting, &comparisons};
  Multiset set = {0};
  int64_t weights[100] = {0};
  for (int step = 0; step < 20000; step++) {
    uint64_t at = harness_random(&seed, COUNT_OF(weights));
    int64_t weight = (int64_t)harness_random(&seed, 3) - weights[at];
    weights[at] += weight;
    if (weight)
      CU_ASSERT_FATAL(multiset_add(&set, &type, (uint64_t[]){at, ~at}, weight) == weights[at]);
    at = harness_random(&seed, COUNT_OF(weights));
    int64_t rank = 0;
    for (size_t i = 0; i < at; i++)
      rank += weights[i];
    CU_ASSERT(multiset_rank(&set, &type, &at, &weight) == rank && weight == weights[at]);
    const uint64_t *item = multiset_select(&set, &type, rank, &weight);
    CU_ASSERT(!weights[at] || (item && item[0] == at && item[1] == ~at && weight == weights[at]));
  }
  CU_ASSERT(!multiset_select(&set, &type, multiset_total(&set, &type), NULL));
  CU_ASSERT(!multiset_select(&set, &type, -1, NULL));
  multiset_free(&set);
}

TEST(multiset, stays_shallow_under_a_sliding_window) {
  int comparisons = 0;
  const MultisetType type = {1, compare_counting, &comparisons};
  Multiset set = {0};
  for (uint64_t i = 0; i < 10000; i++) {
    comparisons = 0;
    multiset_add(&set, &type, &i, 1);
    CU_ASSERT_FATAL(comparisons <= 15);
    if (i >= 1000)
      multiset_add(&set, &type, &(uint64_t){i - 1000}, -1);
  }
  CU_ASSERT(set.highest == 1001);
  multiset_free(&set);
}

static double wide_sum(const double *values, size_t count) {
  KeptWide *kept = NULL;
  Wide wide;
  for (size_t i = 0; i < count; i++) {
    wide_from_double(&wide, values[i]);
    wide_accumulate(&kept, &wide);
  }
  wide_load(&wide, kept);
  mem_free(kept);
  return wide_to_double(&wide, false);
}

TEST(wide, rounds_once) {
  CU_ASSERT(wide_sum((double[]){DBL_MAX, DBL_TRUE_MIN, DBL_MAX, -DBL_MAX, -DBL_MAX}, 5) ==
            DBL_TRUE_MIN);
  CU_ASSERT(wide_sum((double[]){1, 0x1p-53}, 2) == 1);
  CU_ASSERT(wide_sum((double[]){1, 0x1p-53, 0x1p-900}, 3) == 1 + 0x1p-52);
  uint64_t seed = 4;
  for (int i = 0; i < 20000; i++) {
    double pair[2];
    for (size_t j = 0; j < 2; j++)
      pair[j] = ldexp((double)harness_random(&seed, UINT64_C(1) << 53) - 0x1p52,
                      (int)harness_random(&seed, 200) - 100);
    CU_ASSERT_FATAL(wide_sum(pair, 2) == pair[0] + pair[1]);
    Wide factors[2];
    Wide product;
    wide_from_double(&factors[0], pair[0]);
    wide_from_double(&factors[1], pair[1]);
    wide_multiply(&product, &factors[0], &factors[1]);
    CU_ASSERT_FATAL(wide_to_double(&product, false) == pair[0] * pair[1]);
  }
}
