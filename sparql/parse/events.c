/* Calls that read an event: weir:time, weir:millis, weir:meta and C-SPARQL's f:timestamp.
 *
 * They are parsed as calls of stand-in functions, so that scope and grouping treat their arguments
 * like any others. Once the statement is whole, each becomes a hidden variable. The GRAPH block
 * that binds the event binds that too, and every projection and grouping on the way passes it up.
 */
#include "rdf/vocab.h"
#include "sparql/parse/state.h"
#include "sparql/scope.h"

enum { CALL_TIMESTAMP = EVENT_META + 1 };

static const Builtin functions[] = {
    [EVENT_TIME] = {.name = NS_WEIR "time", .min_args = 1, .max_args = 1},
    [EVENT_MILLIS] = {.name = NS_WEIR "millis", .min_args = 1, .max_args = 1},
    [EVENT_META] = {.name = NS_WEIR "meta", .min_args = 2, .max_args = 2},
    [CALL_TIMESTAMP] = {.name = CSPARQL_FUNCTIONS "timestamp", .min_args = 3, .max_args = 3},
};

const Builtin *event_function_at(size_t index) {
  return index < COUNT_OF(functions) ? &functions[index] : NULL;
}

static bool is_timestamp(const Expr *expr) {
  return expr->builtin == &functions[CALL_TIMESTAMP];
}

static bool is_fact(const Expr *expr) {
  return expr->builtin == &functions[EVENT_TIME] || expr->builtin == &functions[EVENT_MILLIS] ||
         expr->builtin == &functions[EVENT_META];
}

static const char *fact_name(const Expr *call) {
  return call->builtin->name + strlen(NS_WEIR);
}

static TriplePattern timestamp_triple(const Expr *call) {
  Expr *const *args = call->args;
  return (TriplePattern){
      {args[0]->term, args[0]->var}, {args[1]->term, args[1]->var}, {args[2]->term, args[2]->var}};
}

void parser_check_event_call(Parser *parser, const Expr *call) {
  if (++parser->now.event_calls > EVENT_CALLS_MAX)
    parser_refuse(parser, call->offset, WEIR_LIMIT,
                  "a statement reads the time or metadata of events in more than %d places (fixed "
                  "limit event-calls)",
                  EVENT_CALLS_MAX);
  if (is_fact(call)) {
    if (call->args[0]->kind != EXPR_VARIABLE)
      PARSER_FAIL(parser, call->args[0]->offset, "weir:%s takes the variable of a GRAPH block",
                  fact_name(call));
    if (call->arg_count > 1 &&
        (call->args[1]->kind != EXPR_CONSTANT || term_kind(call->args[1]->term) != WEIR_IRI))
      PARSER_FAIL(parser, call->args[1]->offset, "weir:meta takes a property's IRI, as a constant");
    return;
  }
  for (size_t i = 0; i < call->arg_count; i++)
    if (call->args[i]->kind != EXPR_VARIABLE && call->args[i]->kind != EXPR_CONSTANT)
      PARSER_FAIL(parser, call->args[i]->offset, "f:timestamp takes variables and constants");
  parser_remark(parser, call->offset,
                "f:timestamp is the time, in milliseconds, of the latest event in the windows that "
                "holds the triple");
  parser_depart(parser, (Departure){DEPARTURE_TIMESTAMP, .start = call->offset,
                                    .end = parser->previous_end, .triple = timestamp_triple(call)});
}

void parser_anchor_timestamps(Parser *parser, size_t since, size_t offset) {
  for (size_t i = since; parser->now.event_calls && i < parser_departure_count(parser); i++) {
    Departure *departure = &parser->options->departures->items[i];
    if (departure->kind == DEPARTURE_TIMESTAMP && !departure->anchor)
      departure->anchor = offset;
  }
}

static bool tree_reads_event(const Op *op, Var event) {
  for (size_t i = 0; i < op->input_count; i++)
    if (tree_reads_event(op->inputs[i], event))
      return true;
  return op->expr && expr_reads_event(op->expr, event);
}

bool expr_reads_event(const Expr *expr, Var event) {
  if (is_fact(expr))
    return expr->args[0]->var == event;
  for (size_t i = 0; i < expr->arg_count; i++)
    if (expr_reads_event(expr->args[i], event))
      return true;
  return expr->pattern && tree_reads_event(expr->pattern, event);
}

/* One call's need. `fact.var` is VAR_NONE until a block is found. */
typedef struct {
  Parser *parser;
  Var event;
  EventFact fact;
} Need;

static bool lists(const Op *op, Var var) {
  for (size_t i = 0; i < op->var_count; i++)
    if (op->vars[i] == var)
      return true;
  return false;
}

static void *extended(Parser *parser, const void *items, size_t count, size_t item_size) {
  void *copy = arena_alloc(&parser->script->arena, (count + 1) * item_size);
  return count ? memcpy(copy, items, count * item_size) : copy;
}

static void add_fact(Need *need, Op *graph) {
  for (size_t i = 0; i < graph->fact_count; i++) {
    EventFact known = graph->facts[i];
    if (known.kind == need->fact.kind && known.property == need->fact.property &&
        (known.var == need->fact.var || need->fact.var == VAR_NONE)) {
      need->fact.var = known.var;
      return;
    }
  }
  if (need->fact.var == VAR_NONE)
    need->fact.var = parser_hidden(need->parser, need->fact.kind == EVENT_META ? "meta" : "time");
  graph->facts = extended(need->parser, graph->facts, graph->fact_count, sizeof *graph->facts);
  graph->facts[graph->fact_count++] = need->fact;
}

typedef enum { SUPPLY_NONE, SUPPLY_SOME_ROWS, SUPPLY_ALL_ROWS } Supply;

static Supply supply(Need *need, Op *op);

static Supply supply_branches(Need *need, Op *op) {
  Supply result = supply(need, op->inputs[0]);
  for (size_t i = 1; i < op->input_count; i++)
    if (supply(need, op->inputs[i]) != result)
      result = SUPPLY_SOME_ROWS;
  return result;
}

/* Of joined blocks one is enough, and a second would wrongly join on the fact. */
static Supply supply_inputs(Need *need, Op *op) {
  Supply result = SUPPLY_NONE;
  size_t count = op->kind == OP_MINUS ? 1 : op->input_count;
  for (size_t i = 0; i < count && result != SUPPLY_ALL_ROWS; i++) {
    Supply input = supply(need, op->inputs[i]);
    if (input != SUPPLY_NONE)
      result = op->kind == OP_LEFT_JOIN && i ? SUPPLY_SOME_ROWS : input;
  }
  return result;
}

/* Makes `op` bind the fact wherever a GRAPH block in it binds the event. */
static Supply supply(Need *need, Op *op) {
  if (op->kind == OP_GRAPH && op->name.var == need->event) {
    add_fact(need, op);
    return SUPPLY_ALL_ROWS;
  }
  bool is_projection = op->kind == OP_SELECT || op->kind == OP_GROUP;
  if (op->kind == OP_SERVICE || (is_projection && !lists(op, need->event)))
    return SUPPLY_NONE;
  Supply result = op->kind == OP_UNION ? supply_branches(need, op) : supply_inputs(need, op);
  if (result != SUPPLY_NONE && is_projection && !lists(op, need->fact.var)) {
    op->vars = extended(need->parser, op->vars, op->var_count, sizeof *op->vars);
    op->vars[op->var_count++] = need->fact.var;
  }
  return result;
}

/* An operator whose expression is being rewritten, and those around it if that is in an EXISTS. */
typedef struct Site {
  Op *op;
  const struct Site *outer;
} Site;

static void bind_fact(Parser *parser, Expr *call, const Site *site) {
  Need need = {parser,
               call->args[0]->var,
               {(EventFactKind)(call->builtin - functions),
                call->arg_count > 1 ? call->args[1]->term : 0, VAR_NONE}};
  while (site && supply(&need, site->op) == SUPPLY_NONE)
    site = site->outer;
  const char *name = parser_name(parser, need.event);
  if (!site)
    parser_refuse(parser, call->offset, WEIR_BAD_INPUT,
                  "weir:%s(?%s) needs an event, but no GRAPH ?%s { ... } block binds ?%s here",
                  fact_name(call), name, name, name);
  *call = (Expr){EXPR_VARIABLE, need.fact.var, .offset = call->offset};
}

static Op *timed_triple(Parser *parser, const Expr *call, Var event, Var millis) {
  Join join = {.offset = call->offset};
  join_add_triple(parser, &join, timestamp_triple(call));
  Op *graph = make_graph(parser, call->offset, atom_variable(event), join_finish(parser, &join));
  graph->facts = ARENA_NEW(&parser->script->arena, EventFact);
  graph->facts[graph->fact_count++] = (EventFact){EVENT_MILLIS, 0, millis};
  return graph;
}

/* The input gains OPTIONAL { the latest time of each such triple in the windows }. */
static void bind_timestamp(Parser *parser, Expr *call, Op *site) {
  if (!parser->now.windows.count)
    parser_refuse(parser, call->offset, WEIR_BAD_INPUT,
                  "f:timestamp needs a FROM STREAM clause; in a STREAM block, match within "
                  "GRAPH ?e { ... } and use weir:time(?e)");
  Var event = parser_hidden(parser, "event");
  Aggregate *latest = ARENA_NEW(&parser->script->arena, Aggregate);
  *latest = (Aggregate){AGGREGATE_MAX, .argument = parser_hidden(parser, "time")};
  latest->result = parser_hidden(parser, "timestamp");
  OpList branches = {0};
  VEC_EACH (window, parser->now.windows) {
    Op *branch =
        make_stream(parser, window->source, timed_triple(parser, call, event, latest->argument));
    LIST_PUSH(parser, branches, branch);
  }
  VarList keys = {0};
  VarSet variables = expr_mentions(call);
  VARSET_EACH (var, variables)
    LIST_PUSH(parser, keys, var);
  Op *times =
      make_unary(parser, OP_GROUP, call->offset, make_union(parser, call->offset, branches));
  times->vars = keys.items;
  times->var_count = keys.count;
  times->aggregates = latest;
  times->aggregate_count = 1;
  Op **input = &site->inputs[site->input_count - 1];
  *input = make_binary(parser, OP_LEFT_JOIN, call->offset, *input, times);
  Expr *choices[] = {make_variable(parser, latest->result, call->offset),
                     make_constant(parser, TERM_FALSE, call->offset)};
  *call = *make_operator(parser, "COALESCE", call->offset, choices, COUNT_OF(choices));
}

static void bind_in_op(Parser *parser, Op *op, const Site *outer);

static void bind_in_expr(Parser *parser, Expr *expr, const Site *site) {
  if (is_fact(expr))
    bind_fact(parser, expr, site);
  else if (is_timestamp(expr))
    bind_timestamp(parser, expr, site->op);
  for (size_t i = 0; i < expr->arg_count; i++)
    bind_in_expr(parser, expr->args[i], site);
  if (expr->pattern)
    bind_in_op(parser, expr->pattern, site);
}

static void bind_in_op(Parser *parser, Op *op, const Site *outer) {
  for (size_t i = 0; i < op->input_count; i++)
    bind_in_op(parser, op->inputs[i], outer);
  if (op->expr)
    bind_in_expr(parser, op->expr, &(Site){op, outer});
}

void parser_bind_event_calls(Parser *parser) {
  const StatementState *now = &parser->now;
  if (!now->event_calls)
    return;
  bind_in_op(parser, now->statement->where, NULL);
  parser_remeasure(parser, now->statement->where);
  for (size_t i = parser_departure_count(parser); i-- > 0;) {
    Departure *departure = &parser->options->departures->items[i];
    if (departure->statement != now->statement)
      break;
    if (departure->kind == DEPARTURE_TIMESTAMP)
      departure->windows = (DeclaredWindows){now->windows.items, now->windows.count};
  }
}
