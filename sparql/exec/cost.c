#include "sparql/exec/cost.h"

#include <math.h>

#include "base/hash.h"
#include "sparql/builtin.h"
#include "sparql/exec/steps.h"
#include "sparql/predicates.h"

enum {
  EFFORT_MAX = 100000,
  SAMPLED_GRAPHS = 8,   /* of those merged into the default graph */
  EVERY_START_MAX = 10, /* operands; a longer join is ordered from one start */
  LOOKAHEAD = 64        /* operands that compete for each place in a join */
};

#define SEEK_COST 4.0
#define HASH_COST 2.0
#define ROWS_MAX 1e30
#define REPETITION_FANOUT 20.0
#define CROSS_PRODUCT_PENALTY 100.0

void costs_init(Costs *costs, Run *run) {
  *costs = (Costs){.run = run};
  table_init(&costs->facts, 1, sizeof(OpFacts *));
  table_init(&costs->scans, 5, sizeof(double));
  table_init(&costs->estimates, 2, sizeof(Estimate));
}

void costs_free(Costs *costs) {
  table_free(&costs->facts);
  table_free(&costs->scans);
  table_free(&costs->estimates);
}

static VarSet sensitive_variables(const Op *op, const VarSet *mentions) {
  VarSet read = op->expr ? expr_mentions(op->expr) : (VarSet){0};
  switch (op->kind) {
  case OP_LEFT_JOIN:
  case OP_MINUS:
    read = varset_union(read, op_bindings(op->inputs[1]).possible);
    break;
  case OP_FILTER:
  case OP_EXTEND:
    break;
  case OP_GROUP:
    return varset_difference(*mentions, varset_intersection(varset_of(op->vars, op->var_count),
                                                            op_bindings(op->inputs[0]).certain));
  case OP_SELECT:
    if (select_is_sliced(op))
      return *mentions;
    if (op->distinct)
      read = varset_of(op->vars, op->var_count);
    break;
  default:
    return read;
  }
  return varset_difference(read, op_bindings(op->inputs[0]).certain);
}

const OpFacts *op_facts(Costs *costs, const Op *op) {
  bool is_new;
  uint32_t id = table_insert(&costs->facts, &(uint64_t){(uintptr_t)op}, &is_new);
  OpFacts **slot = table_payload(&costs->facts, id);
  if (is_new) {
    OpFacts *facts = *slot = ARENA_NEW(&costs->run->arena, OpFacts);
    facts->bindings = op_bindings(op);
    facts->mentions = op_mentions(op);
    facts->sensitive = sensitive_variables(op, &facts->mentions);
    facts->is_random = op_flags(op) & BUILTIN_RANDOM;
    facts->has_service = costs->run->options.services && op_any(op, op_is_service, NULL);
  }
  return *slot;
}

static bool is_known(Atom atom, const VarSet *bound) {
  return atom.term || (atom.var != VAR_NONE && varset_has(bound, atom.var));
}

static double stored_matches(Costs *costs, Quad quad, unsigned known) {
  bool is_new;
  uint32_t id =
      table_insert(&costs->scans, (uint64_t[]){quad.s, quad.p, quad.o, quad.g, known}, &is_new);
  double *rows = table_payload(&costs->scans, id);
  if (is_new)
    *rows = store_estimate(costs->run->options.store, &quad, known);
  return *rows;
}

/* Events have no statistics. */
static double event_matches(unsigned known) {
  return (known & BOUND_S ? 1 : known & BOUND_O ? 5 : 25) * (known & BOUND_P ? 1 : 4);
}

static double matches(Costs *costs, Quad quad, unsigned known, const Place *place,
                      const VarSet *bound) {
  const Dataset *dataset = &costs->run->statement->dataset;
  if (place->is_in_stream)
    return event_matches(known);
  if (atom_is_present(place->graph)) {
    quad.g = place->graph.term;
    bool is_one_graph = place->is_settled || is_known(place->graph, bound);
    return stored_matches(costs, quad, known | (is_one_graph ? BOUND_G : 0));
  }
  size_t graphs = dataset->has_default ? dataset->default_count : 1;
  size_t sampled = graphs < SAMPLED_GRAPHS ? graphs : SAMPLED_GRAPHS;
  double rows = dataset->stream_count ? event_matches(known) : 0;
  for (size_t i = 0; i < sampled; i++) {
    quad.g = dataset->has_default ? dataset->defaults[i * graphs / sampled] : TERM_DEFAULT_GRAPH;
    rows += stored_matches(costs, quad, known) * (double)graphs / (double)sampled;
  }
  return rows;
}

double estimate_pattern(Costs *costs, const TriplePattern *pattern, const Place *place,
                        const VarSet *bound) {
  unsigned known = (is_known(pattern->s, bound) ? BOUND_S : 0) |
                   (is_known(pattern->p, bound) ? BOUND_P : 0) |
                   (is_known(pattern->o, bound) ? BOUND_O : 0);
  double rows = matches(costs, (Quad){pattern->s.term, pattern->p.term, pattern->o.term, 0}, known,
                        place, bound);
  /* A pattern that binds nothing is a test, which some rows fail. */
  return known == (BOUND_S | BOUND_P | BOUND_O) ? rows / 2 : rows;
}

/* The routes from one start if `is_anchored`, else from all. */
static double path_routes(Costs *costs, const Path *path, const Place *place, bool is_anchored,
                          bool backwards) {
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    return matches(costs, (Quad){.p = path->kind == PATH_LINK ? path->iris[0] : 0},
                   BOUND_P * (path->kind == PATH_LINK) | (!is_anchored ? 0
                                                          : backwards  ? BOUND_O
                                                                       : BOUND_S),
                   place, &(VarSet){0});
  case PATH_INVERSE:
    return path_routes(costs, path->left, place, is_anchored, !backwards);
  case PATH_SEQUENCE:
    return fmin(ROWS_MAX, path_routes(costs, path->left, place, is_anchored, backwards) *
                              path_routes(costs, path->right, place, true, backwards));
  case PATH_ALTERNATIVE:
    return path_routes(costs, path->left, place, is_anchored, backwards) +
           path_routes(costs, path->right, place, is_anchored, backwards);
  default: {
    double steps = path_routes(costs, path->left, place, is_anchored, backwards);
    double empty = is_anchored ? 1 : matches(costs, (Quad){0}, 0, place, &(VarSet){0});
    return fmin(ROWS_MAX, (path->kind == PATH_ZERO_OR_ONE ? 1 : REPETITION_FANOUT) * steps +
                              (path->kind == PATH_ONE_OR_MORE ? 0 : empty));
  }
  }
}

static Estimate estimate_path(Costs *costs, const Op *op, const Place *place, const VarSet *bound) {
  bool has_subject = is_known(op->subject, bound), has_object = is_known(op->object, bound);
  double routes =
      path_routes(costs, op->path, place, has_subject || has_object, has_object && !has_subject);
  return (Estimate){has_subject && has_object ? 0.5 : routes, (1 + routes) * SEEK_COST};
}

/* A graph's name identifies it among stored graphs alone, not among events. */
static bool can_lift(const Costs *costs, const Op *graph, const Place *place) {
  const Dataset *dataset = &costs->run->statement->dataset;
  const Op *inner = graph->inputs[0];
  if (place->is_in_stream || inner->kind != OP_BGP || !inner->pattern_count)
    return false;
  return graph->name.term ? dataset_has_named(dataset, graph->name.term)
                          : !dataset->has_named && !costs->run->options.tick_event;
}

static void add_patterns(const Op *bgp, const Place *place, bool names_graph, Operands *out) {
  for (size_t i = 0; i < bgp->pattern_count; i++) {
    VEC_PUSH(*out, (Operand){&bgp->patterns[i], NULL, *place, names_graph,
                             pattern_variables(&bgp->patterns[i])});
    if (!place->is_settled)
      varset_add_atom(&VEC_LAST(*out).binds, place->graph);
  }
}

void join_operands(Costs *costs, const Op *op, const Place *place, Operands *out) {
  if (op->kind == OP_JOIN) {
    for (size_t i = 0; i < op->input_count; i++)
      join_operands(costs, op->inputs[i], place, out);
  } else if (op->kind == OP_BGP) {
    add_patterns(op, place, false, out);
  } else if (op->kind == OP_GRAPH && can_lift(costs, op, place)) {
    add_patterns(op->inputs[0], &(Place){.graph = op->name}, true, out);
  } else {
    VEC_PUSH(*out, (Operand){NULL, op, *place, false, op_facts(costs, op)->bindings.certain});
  }
}

static Estimate estimate_operand(Costs *costs, const Operand *operand, const VarSet *bound) {
  costs->effort++;
  if (!operand->pattern)
    return estimate_op(costs, operand->op, &operand->place, bound);
  double rows = estimate_pattern(costs, operand->pattern, &operand->place, bound);
  return (Estimate){rows, SEEK_COST + rows};
}

/* The share of rows that pass the conditions which become ready once `binds` is bound too. */
static double selectivity(const Conditions *conditions, const VarSet *bound, const VarSet *binds) {
  double share = 1;
  for (size_t i = 0; conditions && i < conditions->count && i < LOOKAHEAD; i++) {
    const Condition *condition = &conditions->items[i];
    if (!condition->is_placed && condition->is_movable &&
        !varset_is_subset(condition->needs, *bound) &&
        varset_is_subset(condition->needs, varset_union(*bound, *binds)))
      share *= CONDITION_SELECTIVITY;
  }
  return share;
}

typedef struct {
  Costs *costs;
  const Operands *operands;
  const VarSet *outer;
  const Conditions *conditions;
  VarSet bound;
} Ordering;

/* The place in `order`, from `first` on, of the operand that multiplies the rows least. */
static size_t narrowest(const Ordering *ordering, const size_t *order, size_t first) {
  size_t best = first;
  double least = INFINITY;
  for (size_t at = first; at < ordering->operands->count && at < first + LOOKAHEAD; at++) {
    const Operand *operand = &ordering->operands->items[order[at]];
    double rows = estimate_operand(ordering->costs, operand, &ordering->bound).rows *
                  selectivity(ordering->conditions, &ordering->bound, &operand->binds);
    if (rows > 1 && !varsets_overlap(&operand->binds, &ordering->bound))
      rows *= CROSS_PRODUCT_PENALTY;
    if (rows < least) {
      least = rows;
      best = at;
    }
  }
  return best;
}

/* Fills in `order`. A `start` past the operands leaves the first choice free too. */
static Estimate order_greedily(Ordering *ordering, size_t start, size_t *order) {
  size_t count = ordering->operands->count;
  for (size_t i = 0; i < count; i++)
    order[i] = i;
  ordering->bound = *ordering->outer;
  Estimate total = {1, 0};
  for (size_t at = 0; at < count; at++) {
    size_t chosen = !at && start < count ? start : narrowest(ordering, order, at);
    size_t index = order[chosen];
    memmove(order + at + 1, order + at, (chosen - at) * sizeof *order);
    order[at] = index;
    const Operand *operand = &ordering->operands->items[index];
    Estimate step = estimate_operand(ordering->costs, operand, &ordering->bound);
    double cost = total.rows * step.cost;
    if (operand->op && at)
      cost = fmin(cost, hash_join_cost(ordering->costs, operand->op, &operand->place,
                                       &ordering->bound, total.rows));
    step.rows *= selectivity(ordering->conditions, &ordering->bound, &operand->binds);
    total = (Estimate){fmin(ROWS_MAX, total.rows * step.rows), fmin(ROWS_MAX, total.cost + cost)};
    ordering->bound = varset_union(ordering->bound, operand->binds);
  }
  return total;
}

Estimate order_join(Costs *costs, Operands *operands, const VarSet *bound,
                    const Conditions *conditions) {
  size_t count = operands->count;
  if (!count)
    return (Estimate){1, 1};
  Ordering ordering = {costs, operands, bound, conditions, {{0}}};
  size_t *best = mem_zalloc(2 * count, sizeof *best), *tried = best + count;
  Estimate least = order_greedily(&ordering, count, best);
  size_t free_start = best[0];
  for (size_t start = 0; count <= EVERY_START_MAX && start < count; start++) {
    if (start == free_start || costs->effort > EFFORT_MAX)
      continue;
    Estimate estimate = order_greedily(&ordering, start, tried);
    if (estimate.cost < least.cost) {
      least = estimate;
      memcpy(best, tried, count * sizeof *best);
    }
  }
  Operand *sorted = mem_zalloc(count, sizeof *sorted);
  for (size_t i = 0; i < count; i++)
    sorted[i] = operands->items[best[i]];
  memcpy(operands->items, sorted, count * sizeof *sorted);
  mem_free(sorted);
  mem_free(best);
  return least;
}

static Estimate estimate_join(Costs *costs, const Op *op, const Place *place, const VarSet *bound) {
  Operands operands = {0};
  join_operands(costs, op, place, &operands);
  Estimate estimate = order_join(costs, &operands, bound, NULL);
  VEC_FREE(operands);
  return estimate;
}

/* OPTIONAL and MINUS. */
static Estimate estimate_dependent(Costs *costs, const Op *op, const Place *place,
                                   const VarSet *bound) {
  Estimate left = estimate_op(costs, op->inputs[0], place, bound);
  VarSet after = varset_union(*bound, op_facts(costs, op->inputs[0])->bindings.certain);
  Estimate right = estimate_op(costs, op->inputs[1], place, &after);
  return (Estimate){left.rows * (op->kind == OP_MINUS ? 0.5 : fmax(1, right.rows)),
                    left.cost + left.rows * right.cost};
}

static Estimate estimate_unary(Costs *costs, const Op *op, const Place *place,
                               const VarSet *bound) {
  Place inside = *place;
  if (op->kind == OP_GRAPH)
    inside = (Place){.graph = op->name, .is_in_stream = place->is_in_stream};
  inside.is_in_stream |= op->kind == OP_STREAM;
  Estimate estimate = estimate_op(costs, op->inputs[0], &inside, bound);
  estimate.cost += estimate.rows;
  if (op->kind == OP_FILTER)
    estimate.rows *= CONDITION_SELECTIVITY;
  else if (op->kind == OP_GROUP)
    estimate.rows = varset_is_subset(varset_of(op->vars, op->var_count), *bound)
                        ? 1
                        : fmin(estimate.rows, 1 + estimate.rows / 10);
  else if (op->kind == OP_SELECT)
    estimate.rows = fmin(estimate.rows, (double)op->limit);
  return estimate;
}

static Estimate estimate_afresh(Costs *costs, const Op *op, const Place *place,
                                const VarSet *bound) {
  Estimate total = {0, 1};
  switch (op->kind) {
  case OP_BGP:
  case OP_JOIN:
    return estimate_join(costs, op, place, bound);
  case OP_PATH:
    return estimate_path(costs, op, place, bound);
  case OP_LEFT_JOIN:
  case OP_MINUS:
    return estimate_dependent(costs, op, place, bound);
  case OP_VALUES:
    total = (Estimate){(double)op->row_count, 1 + (double)op->row_count};
    total.rows = varset_is_empty(*bound) ? total.rows : fmin(total.rows, 1);
    return total;
  case OP_SERVICE:
    return (Estimate){1, 1};
  case OP_UNION:
    for (size_t i = 0; i < op->input_count; i++) {
      Estimate branch = estimate_op(costs, op->inputs[i], place, bound);
      total = (Estimate){total.rows + branch.rows, total.cost + branch.cost};
    }
    return total;
  default:
    return estimate_unary(costs, op, place, bound);
  }
}

Estimate estimate_op(Costs *costs, const Op *op, const Place *place, const VarSet *bound) {
  const OpFacts *facts = op_facts(costs, op);
  VarSet seen = varset_difference(varset_intersection(*bound, facts->mentions), facts->sensitive);
  if (atom_is_variable(place->graph) && varset_has(bound, place->graph.var))
    varset_add(&seen, place->graph.var);
  uint64_t key[] = {(uintptr_t)op, hash_bytes(&seen, sizeof seen, place->is_settled)};
  uint32_t id = table_find(&costs->estimates, key);
  Estimate estimate;
  if (id) {
    estimate = *(const Estimate *)table_payload(&costs->estimates, id);
  } else if (costs->effort++ > EFFORT_MAX) {
    estimate = varset_is_empty(seen) ? (Estimate){1000, 1000} : (Estimate){1, SEEK_COST};
  } else {
    estimate = estimate_afresh(costs, op, place, &seen);
    estimate = (Estimate){fmin(ROWS_MAX, estimate.rows), fmin(ROWS_MAX, estimate.cost)};
    bool is_new;
    id = table_insert(&costs->estimates, key, &is_new);
    *(Estimate *)table_payload(&costs->estimates, id) = estimate;
  }
  if (select_is_sliced(op) && varsets_overlap(bound, &facts->bindings.certain))
    estimate.rows = fmin(estimate.rows, 1);
  return estimate;
}

double hash_join_cost(Costs *costs, const Op *op, const Place *place, const VarSet *bound,
                      double openings) {
  Estimate alone = estimate_op(costs, op, place, &(VarSet){0});
  bool has_key = varsets_overlap(bound, &op_facts(costs, op)->bindings.certain);
  double tried = has_key ? estimate_op(costs, op, place, bound).rows : alone.rows;
  return alone.cost + alone.rows * HASH_COST + openings * (HASH_COST + tried);
}
