/* The top of a statement's plan: how and when it is read. */
#include "rete/compile.h"

#include <string.h>

#include "base/hash.h"
#include "rete/plan/blocks.h"
#include "rete/plan/builder.h"
#include "rete/plan/plan_service.h"
#include "rete/plan/plan_window.h"
#include "rete/plan/triggers.h"

static const Site default_site = {SITE_DEFAULT, {0, VAR_NONE}, VAR_NONE, NULL};

static bool is_query(const Statement *statement) {
  return statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_ASK;
}

static WeirMode mode_of(const Statement *statement, Streaming streaming) {
  if (statement->mode != WEIR_MODE_DEFAULT)
    return statement->mode;
  if (streaming.is_per_event)
    return WEIR_PER_EVENT;
  if (streaming.is_stepped)
    return WEIR_RSTREAM;
  return streaming.has_window || !is_query(statement) ? WEIR_ISTREAM : WEIR_CHANGES;
}

static OutletKind outlet_kind(const Statement *statement, const Compiled *compiled) {
  Streaming streaming = compiled->streaming;
  if (statement->kind == STATEMENT_VIEW)
    return (OutletKind){.reader = READER_VIEW};
  return (OutletKind){.reader = is_query(statement) ? READER_QUERY : READER_RULE,
                      .is_gated = streaming.is_per_event || streaming.is_stepped,
                      .is_whole = streaming.is_per_event || compiled->mode == WEIR_RSTREAM};
}

/* The one channel of its blocks with no window, or NULL if there are several. */
static Channel *only_tick_channel(const Planner *planner) {
  Channel *only = NULL;
  VEC_EACH (block, planner->blocks) {
    if ((*block)->source->window.kind != WINDOW_NONE)
      continue;
    if (only && only != (*block)->channel)
      return NULL;
    only = (*block)->channel;
  }
  return only;
}

static Scope in_outlet_order(Planner *planner, Scope scope, const Compiled *compiled) {
  Binding *items = ARENA_ARRAY(&planner->arena, Binding, compiled->order.width);
  for (size_t i = 0; i < compiled->order.width; i++)
    items[i] = (Binding){compiled->vars[i], scope_place(scope, compiled->vars[i]), false};
  return (Scope){items, compiled->order.width};
}

/* A statement that is read only at an event can be searched from that event, and then needs no
 * node for what the event matches. Returns a plan with no node if it cannot. */
static Plan plan_pulse(Planner *planner, const Op *op, const Compiled *compiled,
                       EventNeeds *needs) {
  Var first_new_var = planner->next_var;
  Join *pulse = join_new(planner->network, true);
  Builder builder = builder_start(planner, &pulse->node, &pulse->whole, 0);
  builder.pulse = pulse;
  builder.needs = needs;
  Scope found = search_op(&builder, op, &default_site, (Known){0});
  Scope scope = builder_emit(&builder, in_outlet_order(planner, found, compiled));
  if (builder.has_failed) {
    node_remove(&pulse->node);
    planner->next_var = first_new_var;
    VEC_FREE(needs->predicates);
    *needs = (EventNeeds){0};
    return (Plan){0};
  }
  label_node(&pulse->node, "%s", text_of_op(planner, op));
  return (Plan){node_add(&pulse->node), scope};
}

/* Sets the outlet's variables, and how its rows are sorted. */
static void choose_columns(Planner *planner, const Op *select, Compiled *out) {
  const Statement *statement = planner->statement;
  Arena *arena = planner->options->arena;
  Var *vars = ARENA_ARRAY(arena, Var, statement->variable_count + (select ? select->var_count : 0));
  size_t count = 0;
  out->vars = vars;
  if (!select) {
    VarSet possible = op_bindings(statement->where).possible;
    VARSET_EACH (var, possible)
      vars[count++] = var;
    out->visible = out->order.width = count;
    return;
  }
  for (; count < select->var_count; count++)
    vars[count] = select->vars[count];
  out->visible = count;
  SortKey *keys = arena_copy(arena, select->order, select->order_count * sizeof *keys);
  for (size_t i = 0; i < select->order_count; i++) {
    Var column = 0;
    while (column < count && vars[column] != keys[i].var)
      column++;
    if (column == count)
      vars[count++] = keys[i].var;
    keys[i].var = column;
  }
  out->order = (RowOrder){keys, select->order_count, count};
}

static Plan plan_top(Planner *planner, Compiled *out, OutletKind *kind, EventNeeds *needs) {
  const Statement *statement = planner->statement;
  const Op *select = statement->kind == STATEMENT_SELECT ? statement->where : NULL;
  if (statement->kind == STATEMENT_ASK) {
    Op *any = planner_op(planner, OP_SELECT, statement->where, NULL);
    any->distinct = true;
    select = any;
  }
  choose_columns(planner, select, out);
  VarSet vars = varset_of(out->vars, out->order.width);
  Plan plan = {0};
  if (kind->is_gated && !out->has_services && only_tick_channel(planner))
    plan = plan_pulse(planner, select ? select->inputs[0] : statement->where, out, needs);
  kind->is_pulse = plan.node != NULL;
  if (kind->is_pulse && select) {
    out->distinct = select->distinct;
    out->skip = select->skip;
    out->limit = select->limit;
  }
  if (kind->is_pulse)
    return plan;
  Context context = {&default_site, NULL};
  return select ? plan_select(planner, select, context, vars, true)
                : plan_pattern(planner, statement->where, context, vars);
}

static void listen_for_events(Planner *planner, Outlet *outlet, EventNeeds needs) {
  Listener *listener = &outlet->listener;
  listener->needs = needs;
  if (outlet->kind.is_pulse) {
    listen_for_pulse(planner, outlet, only_tick_channel(planner));
    return;
  }
  VEC_EACH (block, planner->blocks) {
    if ((*block)->source->window.kind != WINDOW_NONE)
      continue;
    if (!listener->triggers.count)
      choose_triggers(planner, &outlet->node, listener, (*block)->channel,
                      planner->statement->where, false);
    bool is_attached = false;
    VEC_EACH (channel, listener->channels)
      is_attached |= *channel == (*block)->channel;
    if (!is_attached)
      listener_attach(listener, (*block)->channel);
  }
}

static Outlet *plan_outlet(Planner *planner, Compiled *out) {
  OutletKind kind = outlet_kind(planner->statement, out);
  EventNeeds needs = {0};
  Plan plan = plan_when_answered(planner, plan_top(planner, out, &kind, &needs));
  if (planner->status != WEIR_OK) {
    VEC_FREE(needs.predicates);
    return NULL;
  }
  NodeList closers = {0};
  VEC_EACH (block, planner->blocks)
    if (kind.is_gated && !planner->streaming.is_per_event && (*block)->source->window.step)
      VEC_PUSH(closers, plan_add_window(planner, plan_bare_window(planner, *block), *block, NULL));
  Source source = {plan.node, scope_places(planner, in_outlet_order(planner, plan.scope, out))};
  Outlet *outlet = outlet_new(source, kind, &closers);
  VEC_FREE(closers);
  if (kind.is_gated)
    listen_for_events(planner, outlet, needs);
  label_node(&outlet->node, "%s", planner->statement->name);
  return outlet;
}

WeirStatus rete_compile(Network *network, const Statement *statement, const CompileOptions *options,
                        Compiled *out, WeirError *error) {
  Planner planner = {.network = network,
                     .statement = statement,
                     .options = options,
                     .compiled = out,
                     .echoes = statement->kind == STATEMENT_VIEW,
                     .salt = hash_bytes(statement->name, strlen(statement->name), 0) | 1,
                     .next_var = (Var)statement->variable_count,
                     .error = error};
  *out = (Compiled){.limit = NO_LIMIT};
  if (statement->kind == STATEMENT_DESCRIBE)
    planner_fail(&planner, statement->offset, WEIR_UNSUPPORTED,
                 "this DESCRIBE was parsed to run once, so it cannot stand");
  else
    out->has_services = op_has_service(statement->where);
  if (planner.status == WEIR_OK) {
    planner_find_blocks(&planner);
    out->streaming = planner.streaming;
    out->mode = mode_of(statement, planner.streaming);
    out->outlet = plan_outlet(&planner, out);
  }
  network_drop_unused(network, out->outlet ? &out->outlet->node : NULL);
  VEC_FREE(planner.blocks);
  VEC_FREE(planner.waits);
  arena_free(&planner.arena);
  return planner.status;
}

void compiled_free(Compiled *compiled) {
  VEC_FREE(compiled->births);
  VEC_FREE(compiled->stepped);
}
