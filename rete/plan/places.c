/* Scopes: which variable is in which column or slot. */
#include <string.h>

#include "base/sort.h"
#include "rete/plan/planner.h"

const Binding *scope_find(Scope scope, Var var) {
  for (size_t i = 0; i < scope.count; i++)
    if (scope.items[i].var == var)
      return &scope.items[i];
  return NULL;
}

uint32_t scope_place(Scope scope, Var var) {
  const Binding *binding = scope_find(scope, var);
  return binding ? binding->place : COLUMN_NONE;
}

VarSet scope_vars(Scope scope) {
  VarSet vars = {0};
  for (size_t i = 0; i < scope.count; i++)
    varset_add(&vars, scope.items[i].var);
  return vars;
}

VarSet scope_certain(Scope scope) {
  VarSet vars = {0};
  for (size_t i = 0; i < scope.count; i++)
    if (scope.items[i].is_certain)
      varset_add(&vars, scope.items[i].var);
  return vars;
}

static Binding *copy_bindings(Planner *planner, Scope scope, size_t extra) {
  Binding *items = ARENA_ARRAY(&planner->arena, Binding, scope.count + extra);
  if (scope.count)
    memcpy(items, scope.items, scope.count * sizeof *items);
  return items;
}

Scope scope_with(Planner *planner, Scope scope, Binding binding) {
  const Binding *known = scope_find(scope, binding.var);
  Binding *items = copy_bindings(planner, scope, !known);
  items[known ? (size_t)(known - scope.items) : scope.count] = binding;
  return (Scope){items, scope.count + !known};
}

Scope scope_restrict(Planner *planner, Scope scope, VarSet kept) {
  Binding *items = copy_bindings(planner, scope, 0);
  size_t count = 0;
  for (size_t i = 0; i < scope.count; i++)
    if (varset_has(&kept, scope.items[i].var))
      items[count++] = scope.items[i];
  return (Scope){items, count};
}

static int compare_vars(const void *a, const void *b, void *context) {
  (void)context;
  return (int)((const Binding *)a)->var - (int)((const Binding *)b)->var;
}

Scope scope_sorted(Planner *planner, Scope scope) {
  Binding *items = copy_bindings(planner, scope, 0);
  sort_items(items, scope.count, sizeof *items, compare_vars, NULL);
  return (Scope){items, scope.count};
}

Columns scope_places(Planner *planner, Scope scope) {
  uint32_t *at = ARENA_ARRAY(&planner->arena, uint32_t, scope.count);
  for (size_t i = 0; i < scope.count; i++)
    at[i] = scope.items[i].place;
  return (Columns){at, scope.count};
}

Scope scope_packed(Planner *planner, Scope scope, uint32_t first) {
  Binding *items = copy_bindings(planner, scope, 0);
  for (uint32_t i = 0; i < scope.count; i++)
    items[i].place = first + i;
  return (Scope){items, scope.count};
}

Scope scope_pick(Planner *planner, Scope start, Scope scope, const Var *vars, size_t count) {
  Binding *items = copy_bindings(planner, start, count);
  Scope picked = {items, start.count};
  for (size_t i = 0; i < count; i++) {
    const Binding *known = scope_find(scope, vars[i]);
    if (!scope_find(picked, vars[i]))
      items[picked.count++] = known ? *known : (Binding){vars[i], COLUMN_NONE, false};
  }
  return picked;
}
