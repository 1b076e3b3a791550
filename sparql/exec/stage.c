#include "sparql/exec/stage.h"

static bool is_call(Costs *costs, const Operand *operand) {
  return operand->op && op_facts(costs, operand->op)->has_service;
}

static bool note_endpoint(const Op *op, void *endpoints) {
  if (op->kind == OP_SERVICE)
    varset_add_atom(endpoints, op->name);
  return false;
}

typedef struct {
  VarSet mentions, endpoints; /* of the call */
  VarSet reached;             /* may be bound by the time it runs */
} Lead;

/* Only one unconnected operand starts the way to a call, since a second would send it a cross
 * product. A table of VALUES may start it from anywhere. */
static bool leads_to_call(const Lead *lead, const Operand *operand, VarSet binds, bool is_earlier) {
  VarSet awaited = varset_difference(lead->endpoints, lead->reached);
  if (varsets_overlap(&binds, &awaited))
    return true;
  if (!is_earlier && !(operand->op && operand->op->kind == OP_VALUES))
    return false;
  return varsets_overlap(&binds, &lead->reached) ||
         (varsets_overlap(&binds, &lead->mentions) &&
          !varsets_overlap(&lead->reached, &lead->mentions));
}

const Op *take_stage(Costs *costs, Operands *rest, const Bindings *bound, Operands *stage) {
  size_t at = 0;
  while (at < rest->count && !is_call(costs, &rest->items[at]))
    at++;
  if (at == rest->count) {
    *stage = *rest;
    *rest = (Operands){0};
    return NULL;
  }
  const Op *call = rest->items[at].op;
  Lead lead = {.mentions = op_facts(costs, call)->mentions,
               .reached = varset_union(bound->certain, bound->possible)};
  op_any_local(call, note_endpoint, &lead.endpoints);
  bool *is_taken = mem_zalloc(rest->count, sizeof *is_taken);
  is_taken[at] = true;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (size_t i = 0; i < rest->count; i++) {
      const Operand *operand = &rest->items[i];
      if (is_taken[i] || is_call(costs, operand))
        continue;
      VarSet binds = operand->op ? op_facts(costs, operand->op)->bindings.possible : operand->binds;
      if (leads_to_call(&lead, operand, binds, i < at)) {
        has_grown = is_taken[i] = true;
        lead.reached = varset_union(lead.reached, binds);
        VEC_PUSH(*stage, *operand);
      }
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < rest->count; i++)
    if (!is_taken[i])
      rest->items[kept++] = rest->items[i];
  rest->count = kept;
  mem_free(is_taken);
  return call;
}
