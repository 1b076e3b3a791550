/* Guesses of rates, for want of measurements. Values are taken to be spread evenly over their
 * ranges, and tests to be independent. */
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

static double comparison_share(const Guess *guess, const Expr *call) {
  CallKind kind = call->builtin->kind;
  bool is_flipped = call->args[0]->kind == EXPR_CONSTANT;
  const Expr *variable = call->args[is_flipped], *constant = call->args[!is_flipped];
  bool is_plain = variable->kind == EXPR_VARIABLE && constant->kind == EXPR_CONSTANT;
  Term property = is_plain ? property_of(guess, variable->var) : 0;
  double equal = property ? 1 / distinct_values(guess, property) : SHARE_EQUAL, limit = 0;
  if (kind == CALL_EQUAL || kind == CALL_SAME_TERM || kind == CALL_NOT_EQUAL)
    return kind == CALL_NOT_EQUAL ? 1 - equal : equal;
  const AttributeFacts *range = catalogue_attribute(guess->query->catalogue, property);
  if (!range || range->maximum <= range->minimum || !term_finite(constant->term, &limit))
    return SHARE_OTHER;
  double below = (limit - range->minimum) / (range->maximum - range->minimum);
  below = fmin(1 - SHARE_LEAST, fmax(SHARE_LEAST, below));
  return (kind == CALL_LESS || kind == CALL_LESS_EQUAL) != is_flipped ? below : 1 - below;
}

static double share_of(const Guess *guess, const Expr *expr) {
  if (expr->kind != EXPR_CALL)
    return expr->term == TERM_TRUE ? 1 : 0.5;
  CallKind kind = expr->builtin->kind;
  if (kind == CALL_AND || kind == CALL_OR) {
    double product = 1;
    for (size_t i = 0; i < expr->arg_count; i++)
      product *=
          kind == CALL_AND ? share_of(guess, expr->args[i]) : 1 - share_of(guess, expr->args[i]);
    return kind == CALL_AND ? product : 1 - product;
  }
  if (kind == CALL_NOT)
    return fmax(SHARE_LEAST, 1 - share_of(guess, expr->args[0]));
  if (kind >= CALL_EQUAL && kind <= CALL_SAME_TERM)
    return comparison_share(guess, expr);
  return kind == CALL_BOUND || strcmp(expr->builtin->name, "ISNUMERIC") == 0 ? 1 : SHARE_OTHER;
}

/* Of the events of a stream, those that a pattern matches. */
static double matching_share(const Guess *guess, const Op *op) {
  double share = op->kind == OP_FILTER ? share_of(guess, op->expr) : 1;
  for (size_t i = 0; i < op->pattern_count; i++) {
    const TriplePattern *triple = &op->patterns[i];
    bool is_class = triple->p.term && strcmp(term_entry(triple->p.term)->text, NS_RDF "type") == 0;
    share *= triple->s.term || (triple->o.term && !is_class) ? SHARE_OTHER : 1;
  }
  for (size_t i = 0; i < op->input_count && op->kind != OP_UNION && (!i || op->kind == OP_JOIN);
       i++)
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

/* Tests of BOUND only make up for what a tuple may lack. */
static bool selects(const Expr *expr) {
  if (expr->kind != EXPR_CALL || expr->builtin->kind != CALL_AND)
    return expr->kind != EXPR_CALL || expr->builtin->kind != CALL_BOUND;
  for (size_t i = 0; i < expr->arg_count; i++)
    if (selects(expr->args[i]))
      return true;
  return false;
}

static unsigned operators_of(const Op *op, bool is_in_stream) {
  unsigned operators = 0;
  if (op->kind == OP_FILTER && op->inputs[0]->kind != OP_GROUP && selects(op->expr))
    operators = CAN_FILTER;
  else if (op->kind == OP_EXTEND && op->expr->kind != EXPR_VARIABLE)
    operators = CAN_MAP;
  else if (op->kind == OP_GROUP)
    operators = CAN_AGGREGATE;
  else if (op->input_count > 1 && !is_in_stream)
    operators = op->kind == OP_UNION ? CAN_UNION : CAN_JOIN;
  if (op->expr && !is_in_stream && expr_has_exists(op->expr))
    operators |= CAN_JOIN;
  for (size_t i = 0; i < op->input_count; i++)
    operators |= operators_of(op->inputs[i], is_in_stream || op->kind == OP_STREAM);
  return operators;
}

unsigned job_operators(const Job *job) {
  bool has_store = job->graphs_read.count || job->graphs_written.count;
  return operators_of(job->statement->where, false) | (has_store ? CAN_STORE : 0) |
         (job->statement->dataset.stream_count > 1 ? CAN_JOIN : 0);
}
