/* COUNT and SAMPLE pass over errors. Every other aggregate is an error while it holds one. */
#include "sparql/aggregate.h"

#include <math.h>

#include "base/breach.h"
#include "base/buffer.h"
#include "base/multiset.h"
#include "base/table.h"
#include "rdf/arithmetic.h"
#include "rdf/order.h"
#include "sparql/extreme.h"
#include "sparql/sum.h"

/* For the aggregates that need the values themselves. Each distinct one is retained once. */
typedef struct {
  Multiset terms;
  int64_t error_count;
} Sorted;

/* A standing MIN, MAX or SAMPLE. Values wait in the queue, each copy retained, until one leaves
 * out of turn. Then they are sorted, until none is left. */
typedef struct {
  ExtremeQueue queue;
  Sorted sorted;
} Extreme;

/* A one-shot MIN, MAX or SAMPLE. */
typedef struct {
  Term term;
  bool has_error;
} Best;

typedef enum {
  STATE_COUNT,
  STATE_SUM,
  STATE_SPREAD,
  STATE_SORTED,
  STATE_EXTREME,
  STATE_BEST
} State;

static const struct {
  const char *name;
  State state;
} kinds[] = {[AGGREGATE_COUNT] = {"COUNT", STATE_COUNT},
             [AGGREGATE_SUM] = {"SUM", STATE_SUM},
             [AGGREGATE_AVG] = {"AVG", STATE_SUM},
             [AGGREGATE_MIN] = {"MIN", STATE_EXTREME},
             [AGGREGATE_MAX] = {"MAX", STATE_EXTREME},
             [AGGREGATE_SAMPLE] = {"SAMPLE", STATE_EXTREME},
             [AGGREGATE_GROUP_CONCAT] = {"GROUP_CONCAT", STATE_SORTED},
             [AGGREGATE_VARIANCE] = {"weir:variance", STATE_SPREAD},
             [AGGREGATE_STDDEV] = {"weir:stddev", STATE_SPREAD},
             [AGGREGATE_VARIANCE_POP] = {"weir:variancePop", STATE_SPREAD},
             [AGGREGATE_STDDEV_POP] = {"weir:stddevPop", STATE_SPREAD},
             [AGGREGATE_MEDIAN] = {"weir:median", STATE_SORTED},
             [AGGREGATE_PERCENTILE] = {"weir:percentile", STATE_SORTED}};

static const size_t state_sizes[] = {
    [STATE_COUNT] = sizeof(int64_t),   [STATE_SUM] = sizeof(Sum),
    [STATE_SPREAD] = sizeof(Spread),   [STATE_SORTED] = sizeof(Sorted),
    [STATE_EXTREME] = sizeof(Extreme), [STATE_BEST] = sizeof(Best)};

const char *aggregate_name(AggregateKind kind) {
  return kinds[kind].name;
}

static State state_of(const AccumulatorType *type) {
  State state = kinds[type->aggregate->kind].state;
  return state == STATE_EXTREME && !type->is_standing ? STATE_BEST : state;
}

/* With DISTINCT, a table from each value to its weight follows the state. */
static bool counts_values(const AccumulatorType *type) {
  return type->aggregate->distinct && state_of(type) < STATE_EXTREME;
}

static Table *value_counts(const AccumulatorType *type, void *state) {
  return (Table *)((char *)state + state_sizes[state_of(type)]);
}

size_t accumulator_size(const AccumulatorType *type) {
  return state_sizes[state_of(type)] + (counts_values(type) ? sizeof(Table) : 0);
}

static void hold(const AccumulatorType *type, Term term) {
  if (type->is_standing)
    term_retain(term);
}

static void let_go(const AccumulatorType *type, Term term) {
  if (type->is_standing)
    term_release(type->dict, term);
}

/* 1 if the value has entered, -1 if it has left, else 0. */
static int64_t count_value(const AccumulatorType *type, Table *counts, Term value, int64_t weight) {
  if (!counts->key_words)
    table_init(counts, 1, sizeof(int64_t));
  bool is_new = false;
  uint32_t id = table_insert(counts, &value, &is_new);
  int64_t *count = table_payload(counts, id);
  *count += weight;
  if (is_new)
    hold(type, value);
  if (*count)
    return is_new;
  table_remove(counts, id);
  let_go(type, value);
  return -1;
}

static int compare_items(const uint64_t *a, const uint64_t *b, void *context) {
  (void)context;
  return term_compare(*a, *b);
}

static const MultisetType sorted_terms = {1, compare_items, NULL};

static void sorted_add(const AccumulatorType *type, Sorted *sorted, Term value, int64_t weight) {
  if (!value) {
    sorted->error_count += weight;
    return;
  }
  int64_t now = multiset_add(&sorted->terms, &sorted_terms, &value, weight);
  if (now == weight)
    hold(type, value);
  else if (!now)
    let_go(type, value);
}

static int64_t sorted_count(const Sorted *sorted) {
  return multiset_total(&sorted->terms, &sorted_terms);
}

/* 0 if there is none. */
static Term sorted_at(const Sorted *sorted, int64_t rank) {
  const uint64_t *item = multiset_select(&sorted->terms, &sorted_terms, rank, NULL);
  return item ? *item : 0;
}

static void release_item(void *dict, const uint64_t *item, int64_t weight) {
  (void)weight;
  term_release(dict, *item);
}

static void sorted_free(const AccumulatorType *type, Sorted *sorted) {
  if (type->is_standing)
    multiset_each(&sorted->terms, &sorted_terms, release_item, type->dict);
  multiset_free(&sorted->terms);
}

static int sign_of(const AccumulatorType *type) {
  return type->aggregate->kind == AGGREGATE_MAX ? 1 : -1;
}

static void drop_oldest(const AccumulatorType *type, ExtremeQueue *queue) {
  let_go(type, extreme_oldest(queue));
  extreme_pop(queue);
}

static void extreme_add(const AccumulatorType *type, Extreme *extreme, Term value, int64_t weight) {
  enum { COPIES_QUEUED_MAX = 8 };
  ExtremeQueue *queue = &extreme->queue;
  if (value && !extreme->sorted.terms.root) {
    for (; weight > 0 && weight <= COPIES_QUEUED_MAX; weight--) {
      hold(type, value);
      extreme_push(queue, value, sign_of(type));
    }
    for (; weight < 0 && extreme_oldest(queue) == value; weight++)
      drop_oldest(type, queue);
    if (!weight)
      return;
    for (; queue->count; drop_oldest(type, queue))
      sorted_add(type, &extreme->sorted, extreme_oldest(queue), 1);
    extreme_free(queue);
  }
  sorted_add(type, &extreme->sorted, value, weight);
}

static void best_add(const AccumulatorType *type, Best *best, Term value) {
  if (!value)
    best->has_error = true;
  else if (!best->term || (term_compare(value, best->term) > 0) == (sign_of(type) > 0))
    best->term = value;
}

void accumulator_add(const AccumulatorType *type, void *state, Term value, int64_t weight) {
  if (weight && value && counts_values(type))
    weight = count_value(type, value_counts(type, state), value, weight);
  if (!weight)
    return;
  switch (state_of(type)) {
  case STATE_COUNT:
    *(int64_t *)state += value ? weight : 0;
    break;
  case STATE_SUM:
    sum_add(state, value, weight);
    break;
  case STATE_SPREAD:
    spread_add(state, value, weight);
    break;
  case STATE_SORTED:
    sorted_add(type, state, value, weight);
    break;
  case STATE_EXTREME:
    extreme_add(type, state, value, weight);
    break;
  case STATE_BEST:
    best_add(type, state, value);
    break;
  }
}

typedef struct {
  Buffer text;
  WeirTermText separator;
  bool has_failed;
} Concatenation;

/* Puts the separator before every item, the first too. */
static void concatenate(void *data, const uint64_t *item, int64_t weight) {
  Concatenation *joined = data;
  WeirTermText part;
  weir_term_text(*item, &part);
  size_t length = joined->separator.length + part.length;
  /* Past this weight, any item but an empty one is too long, and the product could overflow. */
  uint64_t copies = weight > TERM_LENGTH_MAX ? 2 * (uint64_t)TERM_LENGTH_MAX : (uint64_t)weight;
  uint64_t total = joined->text.length + length * copies - joined->separator.length;
  joined->has_failed |= part.kind == WEIR_BLANK || !fits_term(total < SIZE_MAX ? total : SIZE_MAX);
  for (; weight && length && !joined->has_failed; weight--) {
    buffer_add(&joined->text, joined->separator.text, joined->separator.length);
    buffer_add(&joined->text, part.text, part.length);
  }
}

static Term concatenation(const AccumulatorType *type, const Sorted *sorted) {
  Concatenation joined = {.separator = {.text = " ", .length = 1}};
  if (type->aggregate->parameter)
    weir_term_text(type->aggregate->parameter, &joined.separator);
  multiset_each(&sorted->terms, &sorted_terms, concatenate, &joined);
  size_t skipped = joined.text.length ? joined.separator.length : 0;
  Term result = joined.has_failed ? 0
                                  : dict_literal(type->dict, buffer_string(&joined.text) + skipped,
                                                 joined.text.length - skipped, TYPE_STRING);
  buffer_free(&joined.text);
  return result;
}

/* Where the percentile lies among `count` values: `fraction` of the way from `rank` to the next. */
static bool locate_percentile(const Aggregate *aggregate, int64_t count, int64_t *rank,
                              Number *fraction) {
  Number place = number_exact(50, 0, NUMBER_INTEGER);
  const Number step = number_exact(count - 1, 2, NUMBER_DECIMAL);
  Number whole;
  if ((aggregate->kind == AGGREGATE_PERCENTILE && !term_number(aggregate->parameter, &place)) ||
      !number_convert(&place, NUMBER_DECIMAL, &place) || !number_multiply(&place, &step, &place) ||
      !number_round(&place, ROUND_DOWN, &whole) || whole.digits < 0 || whole.digits >= count)
    return false;
  *rank = (int64_t)whole.digits;
  return number_subtract(&place, &whole, fraction);
}

static Term percentile(const AccumulatorType *type, const Sorted *sorted) {
  int64_t count = sorted_count(sorted);
  int64_t rank = 0;
  Number fraction;
  Number low;
  Number high;
  /* Numbers sort together, NaN first, so the two ends speak for all the values. */
  if (!term_number(sorted_at(sorted, 0), &low) ||
      !term_number(sorted_at(sorted, count - 1), &high) ||
      !locate_percentile(type->aggregate, count, &rank, &fraction))
    return 0;
  if (!number_is_exact(&low) && isnan(low.real))
    return sorted_at(sorted, 0);
  Term below = sorted_at(sorted, rank);
  Term above = fraction.digits ? sorted_at(sorted, rank + 1) : below;
  if (below == above)
    return below;
  bool succeeded = term_number(below, &low) && term_number(above, &high) &&
                   number_subtract(&high, &low, &high) &&
                   number_multiply(&high, &fraction, &high) && number_add(&low, &high, &low);
  return succeeded ? dict_number(type->dict, &low) : 0;
}

static Term sum_result(const AccumulatorType *type, const Sum *sum) {
  Number number;
  bool succeeded =
      type->aggregate->kind == AGGREGATE_SUM ? sum_total(sum, &number) : sum_mean(sum, &number);
  return succeeded ? dict_number(type->dict, &number) : 0;
}

static Term spread_result(const AccumulatorType *type, const Spread *spread) {
  AggregateKind kind = type->aggregate->kind;
  Number number = number_real(0, NUMBER_DOUBLE);
  if (!spread_variance(spread, kind == AGGREGATE_VARIANCE || kind == AGGREGATE_STDDEV,
                       &number.real))
    return 0;
  if (kind == AGGREGATE_STDDEV || kind == AGGREGATE_STDDEV_POP)
    number.real = sqrt(number.real);
  return dict_number(type->dict, &number);
}

static Term sorted_result(const AccumulatorType *type, const Sorted *sorted) {
  if (sorted->error_count)
    return 0;
  return type->aggregate->kind == AGGREGATE_GROUP_CONCAT ? concatenation(type, sorted)
                                                         : percentile(type, sorted);
}

static Term extreme_result(const AccumulatorType *type, const Extreme *extreme) {
  const Sorted *sorted = &extreme->sorted;
  if (sorted->error_count && type->aggregate->kind != AGGREGATE_SAMPLE)
    return 0;
  if (extreme->queue.count)
    return extreme_best(&extreme->queue);
  return sorted_at(sorted, sign_of(type) > 0 ? sorted_count(sorted) - 1 : 0);
}

static Term best_result(const AccumulatorType *type, const Best *best) {
  return best->has_error && type->aggregate->kind != AGGREGATE_SAMPLE ? 0 : best->term;
}

Term accumulator_result(const AccumulatorType *type, void *state) {
  switch (state_of(type)) {
  case STATE_COUNT:
    return dict_integer(type->dict, *(int64_t *)state);
  case STATE_SUM:
    return sum_result(type, state);
  case STATE_SPREAD:
    return spread_result(type, state);
  case STATE_SORTED:
    return sorted_result(type, state);
  case STATE_EXTREME:
    return extreme_result(type, state);
  default:
    return best_result(type, state);
  }
}

void accumulator_free(const AccumulatorType *type, void *state) {
  if (counts_values(type)) {
    Table *counts = value_counts(type, state);
    TABLE_EACH (id, counts)
      let_go(type, *table_key(counts, id));
    table_free(counts);
  }
  Extreme *extreme = state;
  switch (state_of(type)) {
  case STATE_SUM:
    sum_free(state);
    break;
  case STATE_SPREAD:
    spread_free(state);
    break;
  case STATE_SORTED:
    sorted_free(type, state);
    break;
  case STATE_EXTREME:
    while (extreme->queue.count)
      drop_oldest(type, &extreme->queue);
    extreme_free(&extreme->queue);
    sorted_free(type, &extreme->sorted);
    break;
  default:
    break;
  }
  memset(state, 0, accumulator_size(type));
}
