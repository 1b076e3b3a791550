/* Guesses of rates, for want of measurements. Values are taken to be spread evenly over their
 * ranges, and tests to be independent, but for the two ends of an interval. */
#include <math.h>

#include "placement/query.h"
#include "sparql/scope.h"

#define SHARE_EQUAL 0.1
#define SHARE_OTHER (1.0 / 3)
#define SHARE_LEAST 0.001
#define SHARE_OF_STATE_CHANGES 0.01 /* of the matches of a rule that keeps a condition's state */
#define DISTINCT_UNKNOWN 10.0
#define ROWS_UNBOUNDED 1000.0

typedef struct {
  const GlobalQuery *query;
  const Statement *statement;
  const Rates *rates;
} Guess;

typedef struct {
  double rate;   /* of new rows */
  double size;   /* rows at one time */
  double closes; /* a second, of a stepped window; then `rate` is not used */
  bool is_per_event;
} Volume;

double rates_of(const Rates *rates, Term stream) {
  double sum = 0;
  VEC_EACH (each, rates->streams)
    sum += each->stream == stream ? each->rate : 0;
  return sum;
}

typedef struct {
  Var var;
  Term property;
} PropertySearch;

static bool find_property(const Op *op, void *data) {
  PropertySearch *search = data;
  for (size_t i = 0; i < op->pattern_count; i++)
    if (!op->patterns[i].o.term && op->patterns[i].o.var == search->var)
      search->property = op->patterns[i].p.term;
  if (op->kind == OP_EXTEND && op->var == search->var && expr_is_value_key(op->expr)) {
    search->var = op->expr->args[0]->var;
    return op_any(op->inputs[0], find_property, search);
  }
  return search->property;
}

static Term property_of(const Guess *guess, Var var) {
  PropertySearch search = {var, 0};
  op_any(guess->statement->where, find_property, &search);
  return search.property;
}

static double distinct_values(const Guess *guess, Term property) {
  const Catalogue *catalogue = guess->query->catalogue;
  VEC_EACH (stream, catalogue->streams) {
    double regions = 0;
    VEC_EACH (origin, (*stream)->origins)
      regions += (double)origin->regions.count;
    if (regions > 0 && (*stream)->region_key == property)
      return fmax(1, regions * guess->rates->share);
  }
  const AttributeFacts *attribute = catalogue_attribute(catalogue, property);
  if (attribute && attribute->distinct > 0)
    return attribute->distinct;
  return attribute && attribute->has_range
             ? (attribute->maximum - attribute->minimum) * pow(10, attribute->decimals) + 1
             : DISTINCT_UNKNOWN;
}

static double equal_share(const Guess *guess, const Expr *one, const Expr *other) {
  const Expr *variable = one->kind == EXPR_CONSTANT ? other : one;
  bool is_plain =
      variable->kind == EXPR_VARIABLE && (variable == one ? other : one)->kind == EXPR_CONSTANT;
  Term property = is_plain ? property_of(guess, variable->var) : 0;
  return property ? 1 / distinct_values(guess, property) : SHARE_EQUAL;
}

/* The part of an attribute's range that a test leaves, from 0 to 1. */
typedef struct {
  Var var;
  double from, to;
} Interval;

static bool find_interval(const Guess *guess, const Expr *test, Interval *out) {
  CallKind kind = test->kind == EXPR_CALL ? test->builtin->kind : CALL_OTHER;
  bool is_less = kind == CALL_LESS || kind == CALL_LESS_EQUAL;
  if (!is_less && kind != CALL_GREATER && kind != CALL_GREATER_EQUAL)
    return false;
  bool is_flipped = test->args[0]->kind == EXPR_CONSTANT;
  const Expr *variable = test->args[is_flipped], *constant = test->args[!is_flipped];
  if (variable->kind != EXPR_VARIABLE || constant->kind != EXPR_CONSTANT)
    return false;
  const AttributeFacts *range =
      catalogue_attribute(guess->query->catalogue, property_of(guess, variable->var));
  double limit = 0;
  if (!range || range->maximum <= range->minimum || !term_finite(constant->term, &limit))
    return false;
  double below = (limit - range->minimum) / (range->maximum - range->minimum);
  below = fmin(1 - SHARE_LEAST, fmax(SHARE_LEAST, below));
  *out = is_less != is_flipped ? (Interval){variable->var, 0, below}
                               : (Interval){variable->var, below, 1};
  return true;
}

static double share_of(const Guess *guess, const Expr *expr);

/* Tests that must all hold. */
typedef struct {
  VEC(Interval) intervals; /* one for each variable */
  double others;           /* the share that the rest leave */
} Conjunction;

static void add_conjunct(const Guess *guess, const Expr *test, Conjunction *all) {
  Interval interval;
  if (test->kind == EXPR_CALL && test->builtin->kind == CALL_AND) {
    for (size_t i = 0; i < test->arg_count; i++)
      add_conjunct(guess, test->args[i], all);
    return;
  }
  if (!find_interval(guess, test, &interval)) {
    all->others *= share_of(guess, test);
    return;
  }
  VEC_EACH (known, all->intervals) {
    if (known->var == interval.var) {
      known->from = fmax(known->from, interval.from);
      known->to = fmin(known->to, interval.to);
      if (known->from == known->to) /* as in [1..1] */
        known->to += 1 / distinct_values(guess, property_of(guess, known->var));
      return;
    }
  }
  ARENA_PUSH(guess->query->arena, all->intervals, interval);
}

static double conjunction_share(const Conjunction *all) {
  double share = all->others;
  VEC_EACH (each, all->intervals)
    share *= fmax(SHARE_LEAST, each->to - each->from);
  return share;
}

static double share_of(const Guess *guess, const Expr *expr) {
  if (expr->kind != EXPR_CALL)
    return expr->term == TERM_TRUE ? 1 : 0.5;
  CallKind kind = expr->builtin->kind;
  if (kind == CALL_AND || find_interval(guess, expr, &(Interval){0})) {
    Conjunction all = {.others = 1};
    add_conjunct(guess, expr, &all);
    return conjunction_share(&all);
  }
  if (kind == CALL_OR || strcmp(expr->builtin->name, "IN") == 0) {
    double failing = 1;
    for (size_t i = kind != CALL_OR; i < expr->arg_count; i++)
      failing *= 1 - (kind == CALL_OR ? share_of(guess, expr->args[i])
                                      : equal_share(guess, expr->args[0], expr->args[i]));
    return 1 - failing;
  }
  if (kind == CALL_NOT)
    return fmax(SHARE_LEAST, 1 - share_of(guess, expr->args[0]));
  if (kind == CALL_EQUAL || kind == CALL_SAME_TERM || kind == CALL_NOT_EQUAL) {
    double equal = equal_share(guess, expr->args[0], expr->args[1]);
    return kind == CALL_NOT_EQUAL ? 1 - equal : equal;
  }
  return kind == CALL_BOUND || strcmp(expr->builtin->name, "ISNUMERIC") == 0 ? 1 : SHARE_OTHER;
}

/* Of the events of a stream, those that a pattern matches. */
static double matching_share(const Guess *guess, const Op *op) {
  Conjunction tests = {.others = 1};
  for (; op->kind == OP_FILTER; op = op->inputs[0])
    add_conjunct(guess, op->expr, &tests);
  double share = conjunction_share(&tests);
  if (op->kind == OP_UNION) {
    double failing = 1;
    for (size_t i = 0; i < op->input_count; i++)
      failing *= 1 - matching_share(guess, op->inputs[i]);
    return share * (1 - failing);
  }
  for (size_t i = 0; i < op->pattern_count; i++) {
    const TriplePattern *triple = &op->patterns[i];
    bool is_class = triple->p.term && strcmp(term_entry(triple->p.term)->text, NS_RDF "type") == 0;
    share *= triple->s.term || (triple->o.term && !is_class) ? SHARE_OTHER : 1;
  }
  for (size_t i = 0; i < op->input_count && (!i || op->kind == OP_JOIN); i++)
    share *= matching_share(guess, op->inputs[i]);
  return share;
}

static double key_combinations(const Guess *guess, const Var *keys, size_t count) {
  double product = 1;
  for (size_t i = 0; i < count; i++)
    product *= distinct_values(guess, property_of(guess, keys[i]));
  return product;
}

static Volume window_volume(const Guess *guess, const StreamSource *source, double share) {
  const Window *window = &source->window;
  double rate = rates_of(guess->rates, source->stream.term) * share;
  double size = (double)window->size, step = (double)window->step;
  switch (window->kind) {
  case WINDOW_NONE:
  case WINDOW_NOW:
    return (Volume){rate, 1, 0, window->kind == WINDOW_NONE};
  case WINDOW_RANGE:
    return (Volume){rate, rate * size / WEIR_SECOND, step > 0 ? WEIR_SECOND / step : 0, false};
  case WINDOW_EVENTS:
  case WINDOW_TRIPLES:
    return (Volume){rate, size, step > 0 ? rate / step : 0, false};
  case WINDOW_PARTITION:
    return (Volume){rate, size * key_combinations(guess, window->keys, window->key_count), 0,
                    false};
  default:
    return (Volume){rate, ROWS_UNBOUNDED, 0, false};
  }
}

/* A row of a stream finds one partner in the store, and in a window those of its key: none, in
 * the empty window of a silent stream. */
static Volume joined(Volume a, Volume b, double keys) {
  double in_a = a.rate > 0 ? a.size / keys : fmin(1, a.size);
  double in_b = b.rate > 0 ? b.size / keys : fmin(1, b.size);
  double from_a = b.is_per_event && !a.is_per_event ? 0 : a.rate * in_b;
  double from_b = a.is_per_event ? 0 : b.rate * in_a;
  return (Volume){from_a + from_b, a.rate > 0 ? a.size * in_b : b.size, fmax(a.closes, b.closes),
                  a.is_per_event || b.is_per_event};
}

static double shared_keys(const Guess *guess, VarSet shared) {
  Var first = varset_next(&shared, 0);
  return first == VAR_NONE ? 1 : key_combinations(guess, &first, 1);
}

static Volume volume_of(const Guess *guess, const Op *op) {
  if (op->kind == OP_STREAM)
    return window_volume(guess, &op->source, matching_share(guess, op->inputs[0]));
  if (!op->input_count)
    return (Volume){0, 1, 0, false};
  Volume volume = volume_of(guess, op->inputs[0]);
  VarSet bound = op->input_count > 1 ? op_bindings(op->inputs[0]).possible : (VarSet){0};
  for (size_t i = 1; i < op->input_count && op->kind != OP_MINUS; i++) {
    Volume other = volume_of(guess, op->inputs[i]);
    VarSet others = op_bindings(op->inputs[i]).possible;
    double least = op->kind == OP_LEFT_JOIN ? volume.rate : 0;
    volume = op->kind == OP_UNION
                 ? (Volume){volume.rate + other.rate, volume.size + other.size,
                            fmax(volume.closes, other.closes), volume.is_per_event}
                 : joined(volume, other, shared_keys(guess, varset_intersection(bound, others)));
    volume.rate = fmax(volume.rate, least);
    bound = varset_union(bound, others);
  }
  if (op->kind == OP_FILTER && !group_is_guarded(op, op->inputs[0])) {
    volume.rate *= share_of(guess, op->expr);
    volume.size *= share_of(guess, op->expr);
  }
  if (op->kind == OP_GROUP)
    volume.size = fmin(volume.size, key_combinations(guess, op->vars, op->var_count));
  if (op->kind == OP_SELECT && op->limit != NO_LIMIT)
    volume.size = fmin(volume.size, (double)op->limit);
  return volume;
}

double job_rate(const GlobalQuery *query, const Job *job, const Rates *rates) {
  Guess guess = {query, job->statement, rates};
  Volume volume = volume_of(&guess, job->statement->where);
  const Dataset *dataset = &job->statement->dataset;
  for (size_t i = 0; i < dataset->stream_count; i++) {
    Volume merged = window_volume(&guess, &dataset->streams[i], 1);
    volume = (Volume){volume.rate + merged.rate, volume.size * merged.size, merged.closes, false};
  }
  double rate = fmin(1e15, volume.closes > 0 ? volume.size * volume.closes : volume.rate);
  return terms_meet(&job->graphs_read, &job->graphs_written) ? rate * SHARE_OF_STATE_CHANGES : rate;
}

double gate_selectivity(const GlobalQuery *query, const Gate *gate) {
  double failing = 1;
  VEC_EACH (test, gate->tests) {
    Guess guess = {query, (*test)->statement, &(Rates){.share = 1}};
    failing *= 1 - matching_share(&guess, (*test)->statement->where);
  }
  return 1 - failing;
}
