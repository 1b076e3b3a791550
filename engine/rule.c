#include "engine/rule.h"

#include <string.h>

#include "base/hash.h"
#include "engine/access/viewer.h"
#include "engine/emit.h"
#include "engine/outbox.h"
#include "engine/program.h"
#include "engine/provenance/hooks.h"
#include "engine/query.h"
#include "engine/tick.h"
#include "engine/trace.h"
#include "engine/transaction.h"
#include "engine/view.h"
#include "sparql/scope.h"
#include "sparql/template.h"

static bool add_graph_name(const Op *op, void *names) {
  if (op->kind == OP_GRAPH)
    varset_add_atom(names, op->name);
  return false;
}

void rule_prepare(WeirStatement *statement) {
  const Statement *algebra = statement->algebra;
  const Compiled *compiled = &statement->compiled;
  statement->solution = ARENA_ARRAY(&statement->arena, Term, algebra->variable_count);
  statement->salt = hash_bytes(algebra->name, strlen(algebra->name), 1);
  for (size_t i = 0; i < algebra->variable_count; i++)
    statement->makes_blanks |= algebra->variables[i].kind == VAR_TEMPLATE_BLANK;
  for (size_t i = 0; i < algebra->inserts.count; i++)
    statement->emits |= atom_is_present(algebra->inserts.quads[i].stream);
  VarSet names = {0};
  op_any_local(algebra->where, add_graph_name, &names);
  uint32_t *columns = ARENA_ARRAY(&statement->arena, uint32_t, compiled->visible);
  statement->graph_names.at = columns;
  for (uint32_t i = 0; i < compiled->visible; i++)
    if (varset_has(&names, compiled->vars[i]))
      columns[statement->graph_names.count++] = i;
}

/* Whether the match is of the kind that a rule may fire on in only one round of a tick. */
static bool is_limited(const WeirEngine *engine, const WeirStatement *rule, const Term *row) {
  if (!rule->algebra->deletes.is_present || rule->compiled.outlet->kind.is_gated)
    return false;
  const Event *event = engine->network->event;
  for (size_t i = 0; event && event->name && i < rule->graph_names.count; i++)
    if (row[rule->graph_names.at[i]] == event->name)
      return true;
  return rule->compiled.streaming.has_window;
}

static void fill(const Template *template, const Term *solution, Quads *out) {
  Quad quad;
  for (size_t i = 0; i < template->count; i++)
    if (!atom_is_present(template->quads[i].stream) &&
        template_quad(&template->quads[i], solution, &quad))
      VEC_PUSH(*out, quad);
}

static void construct(Round *round, const WeirStatement *rule, int64_t sign) {
  const Template *template = &rule->algebra->construct;
  Quad quad;
  for (size_t i = 0; i < template->count; i++)
    if (template_quad(&template->quads[i], rule->solution, &quad))
      rows_add_copy(
          &round->constructed,
          (const Term[]){quad.s, quad.p, quad.o, quad.g == TERM_DEFAULT_GRAPH ? 0 : quad.g}, sign);
}

static void bind_blanks(WeirEngine *engine, WeirStatement *rule, const Term *row) {
  uint64_t content = row_content_hash(row, rule->compiled.visible);
  template_bind_blanks(rule->algebra, engine->dict,
                       network_draw(engine->network, rule->salt, content), rule->solution);
}

/* A rule that writes must fire on all its matches or on none, so it is its transaction that ends.
 */
static bool may_construct(WeirEngine *engine, WeirStatement *rule) {
  size_t count = engine->round.constructed.count;
  if (LIKELY(count < NODE_MANY_ROWS))
    return true;
  if (!statement_writes(rule))
    return node_finds_memory(&rule->compiled.outlet->node);
  transaction_check_growth(engine);
  return engine->transaction.status == WEIR_OK;
}

static void fire_match(WeirEngine *engine, WeirStatement *rule, const Term *row, int64_t copies,
                       uint64_t named_group) {
  Round *round = &engine->round;
  rule->firings += (uint64_t)copies;
  engine->stats.firings += (uint64_t)copies;
  rule->fired_round = engine->stats.rounds;
  if (UNLIKELY(engine->options.trace))
    trace_match(engine, rule, "fires on", row);
  rule_load(rule, row);
  /* Further copies of a match do nothing new, unless each makes a node or an event. */
  for (int64_t copy = rule->makes_blanks || rule->emits ? copies : 1; copy; copy--) {
    RoundMark mark = {round->constructed.count, round->deletes.count, round->inserts.count,
                      round->emitted.count};
    size_t changes = mark.deletes + mark.inserts;
    if (rule->makes_blanks)
      bind_blanks(engine, rule, row);
    construct(round, rule, 1);
    fill(&rule->algebra->deletes, rule->solution, &round->deletes);
    fill(&rule->algebra->inserts, rule->solution, &round->inserts);
    if (rule->emits)
      emit_match(engine, rule, named_group);
    if (UNLIKELY(rule->program->viewer != NULL))
      access_check_match(engine, rule, mark);
    if (UNLIKELY(rule->trace != NULL))
      lineage_match(engine, rule, row, mark);
    if (round->deletes.count + round->inserts.count != changes)
      tick_count_changes(engine, round->deletes.count + round->inserts.count - changes);
    if (UNLIKELY(engine->transaction.status != WEIR_OK) || !may_construct(engine, rule))
      return;
  }
}

static void pass_over(WeirEngine *engine, WeirStatement *rule, const Term *row, int64_t copies) {
  rule->passed_over += (uint64_t)copies;
  engine->stats.passed_over += (uint64_t)copies;
  if (UNLIKELY(engine->options.trace))
    trace_match(engine, rule, "has fired in this tick, and passes over", row);
}

static void report_constructed(WeirEngine *engine, WeirStatement *rule) {
  Rows *quads = &engine->round.constructed;
  if (UNLIKELY(engine->transaction.status != WEIR_OK || rule->compiled.outlet->node.is_broken))
    quads->count = 0;
  rows_consolidate(quads);
  ROWS_EACH (quad, quads)
    quad[quads->width] = (uint64_t)(row_weight(quads, quad) > 0 ? 1 : -1);
  rows_sort(quads, &(RowOrder){.width = quads->width});
  outbox_add_report(engine, rule, quads, quads->width, showing_of(rule), false);
  rows_clear(quads);
}

void rule_fire(WeirEngine *engine, WeirStatement *rule) {
  Rows *matches = &rule->compiled.outlet->news;
  if (UNLIKELY(engine->transaction.mutes_rules))
    return;
  if (UNLIKELY(engine->options.trace))
    rows_sort(matches, &rule->compiled.order);
  bool has_used_its_round = rule->limited_tick == engine->stats.ticks;
  bool shows_losses = showing_of(rule).losses;
  /* A rule that emits on its losses is a DSTREAM that feeds a stream. */
  int64_t sign =
      rule->compiled.mode == WEIR_DSTREAM && !rule->algebra->construct.is_present ? -1 : 1;
  uint64_t named_group = ++engine->round.groups;
  ROWS_EACH (row, matches) {
    int64_t weight = row_weight(matches, row) * sign;
    if (UNLIKELY(engine->transaction.status != WEIR_OK) || !may_construct(engine, rule))
      break;
    if (weight < 0 && shows_losses) {
      rule_load(rule, row);
      if (rule->makes_blanks)
        bind_blanks(engine, rule, row);
      construct(&engine->round, rule, -1);
    }
    if (weight <= 0)
      continue;
    bool is_of_limited_kind = is_limited(engine, rule, row);
    if (is_of_limited_kind && has_used_its_round) {
      pass_over(engine, rule, row, weight);
      continue;
    }
    if (is_of_limited_kind)
      rule->limited_tick = engine->stats.ticks;
    fire_match(engine, rule, row, weight, named_group);
  }
  if (engine->round.constructed.count)
    report_constructed(engine, rule);
}

void round_apply(WeirEngine *engine) {
  Round *round = &engine->round;
  if (engine->transaction.status != WEIR_OK)
    return;
  VEC_EACH (quad, round->deletes)
    views_retract(engine, quad);
  VEC_EACH (quad, round->inserts)
    views_assert(engine, quad);
  round->deletes.count = round->inserts.count = 0;
  if (round->emitted.count)
    emit_queue_round(engine);
}
