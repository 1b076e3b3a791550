#include "store/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "base/vec.h"
#include "store/hints.h"
#include "tests/unit/harness.h"

/* A store beside a plain set of the same quads. */
typedef struct {
  Dict *dict;
  Store *store;
  Table model;
  VEC(Term) iris;
  uint64_t seed;
} World;

static void world_init(World *world, size_t iris, uint64_t seed) {
  *world = (World){.dict = dict_new(), .seed = seed};
  world->store = store_new(world->dict);
  table_init(&world->model, 4, 0);
  for (size_t i = 0; i < iris; i++) {
    char iri[40];
    snprintf(iri, sizeof iri, "urn:example:%zu", i);
    VEC_PUSH(world->iris, dict_iri_string(world->dict, iri));
    term_retain(VEC_LAST(world->iris));
  }
}

static void world_free(World *world) {
  store_free(world->store);
  terms_release(world->dict, world->iris.items, world->iris.count);
  dict_sweep(world->dict);
  CU_ASSERT_EQUAL(dict_count(world->dict), 0);
  dict_free(world->dict);
  table_free(&world->model);
  VEC_FREE(world->iris);
}

static Term any_iri(World *world, size_t among) {
  return world->iris.items[harness_random(&world->seed, among)];
}

static Term any_object(World *world) {
  int64_t small = (int64_t)harness_random(&world->seed, 40) - 20;
  switch (harness_random(&world->seed, 400)) {
  case 0:
    return term_inline_integer(small < 0 ? -INLINE_INTEGER_MAX : INLINE_INTEGER_MAX);
  case 1:
    return term_boolean(small < 0);
  default:
    break;
  }
  switch (harness_random(&world->seed, 4)) {
  case 0:
    return term_inline_integer(small);
  case 1:
    return term_inline_decimal(small, 2);
  default:
    return any_iri(world, world->iris.count);
  }
}

static Quad any_quad(World *world) {
  Quad quad = {.s = any_iri(world, world->iris.count)};
  quad.p = any_iri(world, 5);
  quad.o = any_object(world);
  quad.g = harness_random(&world->seed, 2) ? TERM_DEFAULT_GRAPH : any_iri(world, 12);
  return quad;
}

static bool model_add(Table *model, const Quad *quad) {
  bool is_new;
  table_insert(model, (Term[]){quad->s, quad->p, quad->o, quad->g}, &is_new);
  return is_new;
}

static uint32_t model_find(const Table *model, const Quad *quad) {
  return table_find(model, (Term[]){quad->s, quad->p, quad->o, quad->g});
}

static Quad model_quad(const Table *model, uint32_t id) {
  const Term *terms = table_key(model, id);
  return (Quad){terms[0], terms[1], terms[2], terms[3]};
}

static bool fits(const Quad *pattern, const Quad *quad) {
  return (!pattern->s || pattern->s == quad->s) && (!pattern->p || pattern->p == quad->p) &&
         (!pattern->o || pattern->o == quad->o) &&
         (pattern->g ? pattern->g == quad->g : quad->g != TERM_DEFAULT_GRAPH);
}

typedef struct {
  const Table *model;
  Quad pattern;
  Table seen;
  size_t wrong;
} Check;

static bool check_visit(void *data, const Quad *quad) {
  Check *check = data;
  check->wrong += !fits(&check->pattern, quad) || !model_find(check->model, quad) ||
                  !model_add(&check->seen, quad);
  return true;
}

static void check_pattern(const Store *store, const Table *model, Quad pattern) {
  Check check = {.model = model, .pattern = pattern};
  table_init(&check.seen, 4, 0);
  store_scan(store, &pattern, check_visit, &check);
  size_t expected = 0;
  TABLE_EACH (id, model) {
    Quad quad = model_quad(model, id);
    expected += fits(&pattern, &quad);
  }
  CU_ASSERT_EQUAL(check.wrong, 0);
  CU_ASSERT_EQUAL(check.seen.count, expected);
  if (pattern.p || !pattern.g || pattern.g == TERM_DEFAULT_GRAPH)
    CU_ASSERT_EQUAL(store_estimate(store, &pattern, 0), expected);
  table_free(&check.seen);
}

/* Every shape of pattern, around a quad of each family. */
static void check_store(World *world, const Store *store, const Table *model) {
  CU_ASSERT_EQUAL(store_count(store), model->count);
  Quad quad = any_quad(world);
  uint32_t cursor = (uint32_t)harness_random(&world->seed, model->mask + 1);
  uint32_t id = table_next(model, &cursor);
  if (id)
    quad = model_quad(model, id);
  Term graphs[] = {0, TERM_DEFAULT_GRAPH,
                   quad.g == TERM_DEFAULT_GRAPH ? any_iri(world, 12) : quad.g};
  for (unsigned shape = 0; shape < 8 * COUNT_OF(graphs); shape++)
    check_pattern(store, model,
                  (Quad){shape & 1 ? quad.s : 0, shape & 2 ? quad.p : 0, shape & 4 ? quad.o : 0,
                         graphs[shape / 8]});
}

static void insert_some(World *world, size_t count) {
  size_t wrong = 0;
  for (size_t i = 0; i < count; i++) {
    Quad quad = any_quad(world);
    wrong += store_insert(world->store, &quad) != model_add(&world->model, &quad);
    wrong += !store_contains(world->store, &quad);
  }
  CU_ASSERT_EQUAL(wrong, 0);
}

static void insert_in_bulk(World *world, size_t count) {
  Quad *quads = mem_zalloc(count + 1, sizeof *quads);
  for (size_t i = 0; i < count; i++) {
    quads[i] = i % 7 == 6 ? quads[i / 2] : any_quad(world);
    model_add(&world->model, &quads[i]);
  }
  store_insert_all(world->store, quads, count);
  mem_free(quads);
}

static void remove_some(World *world, unsigned percent) {
  VEC(Quad) doomed = {0};
  TABLE_EACH (id, &world->model) {
    if (harness_random(&world->seed, 100) < percent)
      VEC_PUSH(doomed, model_quad(&world->model, id));
  }
  size_t wrong = 0;
  VEC_EACH (quad, doomed) {
    table_remove(&world->model, model_find(&world->model, quad));
    wrong += !store_remove(world->store, quad);
    wrong += store_remove(world->store, quad) || store_contains(world->store, quad);
  }
  CU_ASSERT_EQUAL(wrong, 0);
  VEC_FREE(doomed);
}

static void run_random_history(uint64_t seed, size_t iris, size_t batch, unsigned steps) {
  World world;
  world_init(&world, iris, seed);
  for (unsigned step = 0; step < steps; step++) {
    Store *snapshot = step % 3 == 1 ? store_snapshot(world.store) : NULL;
    Table frozen;
    table_init(&frozen, 4, 0);
    TABLE_EACH (id, &world.model) {
      Quad quad = model_quad(&world.model, id);
      if (snapshot)
        model_add(&frozen, &quad);
    }
    size_t count = batch / 2 + harness_random(&world.seed, batch);
    if ((step + seed) % 2)
      insert_some(&world, count);
    else
      insert_in_bulk(&world, step == 2 ? count / 20 : count);
    remove_some(&world, step % 4 == 3 ? 95 : 10);
    check_store(&world, world.store, &world.model);
    if (snapshot)
      check_store(&world, snapshot, &frozen);
    store_free(snapshot);
    table_free(&frozen);
  }
  remove_some(&world, 100);
  check_store(&world, world.store, &world.model);
  CU_ASSERT(store_bytes(world.store) < 40000 + HINTS_MAX * sizeof(Hint));
  world_free(&world);
}

TEST(store, small_stores_equal_a_plain_set) {
  for (uint64_t seed = 1; seed <= 8; seed++)
    run_random_history(seed, 12 + seed * 3, 30 * seed * seed, 8);
}

TEST(store, packed_stores_equal_a_plain_set) {
  run_random_history(1, 3000, 100000, 4);
}

static bool count_quad(void *count, const Quad *quad) {
  (void)quad;
  ++*(size_t *)count;
  return true;
}

TEST(store, a_repeated_probe_follows_every_change) {
  World world;
  world_init(&world, 40, 1);
  size_t expected[40] = {0}, wrong = 0;
  for (unsigned step = 0; step < 60000; step++) {
    Store *snapshot = step % 97 ? NULL : store_snapshot(world.store);
    size_t at = harness_random(&world.seed, 40);
    Quad quad = {world.iris.items[at], world.iris.items[0], any_iri(&world, 12),
                 TERM_DEFAULT_GRAPH};
    if (step / 2000 % 2)
      expected[at] -= store_remove(world.store, &quad);
    else
      expected[at] += store_insert(world.store, &quad);
    store_free(snapshot);
    size_t found = 0;
    at = harness_random(&world.seed, 40);
    store_scan(world.store, &(Quad){world.iris.items[at], quad.p, 0, quad.g}, count_quad, &found);
    wrong += found != expected[at];
  }
  CU_ASSERT_EQUAL(wrong, 0);
  world_free(&world);
}

TEST(store, lists_the_graphs_that_have_a_quad) {
  World world;
  world_init(&world, 20, 1);
  CU_ASSERT_EQUAL(store_next_graph(world.store, 0), 0);
  CU_ASSERT_FALSE(store_has_graph(world.store, TERM_DEFAULT_GRAPH));
  insert_some(&world, 2000);
  size_t graphs = 0;
  for (Term graph = 0; (graph = store_next_graph(world.store, graph)); graphs++)
    CU_ASSERT(store_has_graph(world.store, graph));
  CU_ASSERT_EQUAL(graphs, 12);
  CU_ASSERT(store_has_graph(world.store, TERM_DEFAULT_GRAPH));
  CU_ASSERT_FALSE(store_has_graph(world.store, world.iris.items[12]));
  world_free(&world);
}

static Quad state_quad(World *world, unsigned step) {
  char text[40];
  int length = snprintf(text, sizeof text, "state %u", step);
  return (Quad){world->iris.items[step % 10], world->iris.items[0],
                dict_literal(world->dict, text, (size_t)length, TYPE_STRING), TERM_DEFAULT_GRAPH};
}

static void churn(World *world, unsigned from, unsigned to, unsigned kept) {
  for (unsigned step = from; step < to; step++) {
    Quad quad = state_quad(world, step);
    store_insert(world->store, &quad);
    if (step >= kept) {
      quad = state_quad(world, step - kept);
      store_remove(world->store, &quad);
    }
    dict_sweep(world->dict);
  }
}

TEST(store, churn_leaves_memory_level) {
  World world;
  world_init(&world, 10, 1);
  churn(&world, 0, 5000, 1000);
  size_t bytes = store_bytes(world.store);
  churn(&world, 5000, 60000, 1000);
  CU_ASSERT(store_bytes(world.store) < bytes * 3 / 2);
  CU_ASSERT_EQUAL(dict_count(world.dict), 10 + 1000);
  world_free(&world);
}

static bool count_states(void *count, const Quad *quad) {
  *(size_t *)count += !strncmp(term_entry(quad->o)->text, "state ", 6);
  return true;
}

TEST(store, snapshots_keep_their_own_terms_and_no_others) {
  World world;
  world_init(&world, 10, 1);
  churn(&world, 0, 100, 100);
  Store *first = store_snapshot(world.store);
  churn(&world, 100, 150, 100);
  Store *second = store_snapshot(world.store);
  churn(&world, 150, 5000, 100);
  CU_ASSERT_EQUAL(dict_count(world.dict), 10 + 150 + 100);
  store_free(second);
  dict_sweep(world.dict);
  CU_ASSERT_EQUAL(dict_count(world.dict), 10 + 100 + 100);
  store_free(world.store);
  dict_sweep(world.dict);
  size_t count = 0;
  store_scan(first, &(Quad){.g = TERM_DEFAULT_GRAPH}, count_states, &count);
  CU_ASSERT_EQUAL(count, 100);
  world.store = first;
  world_free(&world);
}

TEST(store, estimates_the_matches_of_terms_not_yet_known) {
  World world;
  world_init(&world, 200, 1);
  const Term *iris = world.iris.items;
  for (size_t i = 0; i < 200; i++)
    store_insert(world.store, &(Quad){iris[i], iris[0], iris[i % 4], TERM_DEFAULT_GRAPH});
  Quad pattern = {.p = iris[0], .g = TERM_DEFAULT_GRAPH};
  CU_ASSERT_DOUBLE_EQUAL(store_estimate(world.store, &pattern, 0), 200, 0.01);
  CU_ASSERT_DOUBLE_EQUAL(store_estimate(world.store, &pattern, BOUND_S), 1, 0.01);
  CU_ASSERT_DOUBLE_EQUAL(store_estimate(world.store, &pattern, BOUND_O | BOUND_P), 50, 0.01);
  pattern.p = iris[1];
  CU_ASSERT_DOUBLE_EQUAL(store_estimate(world.store, &pattern, BOUND_S), 0, 0.01);
  world_free(&world);
}
