#include "rete/plan/plan_window.h"

#include "rete/plan/borrow.h"
#include "rete/plan/builder.h"
#include "rete/plan/plan_service.h"
#include "rete/plan/triggers.h"

/* Paths, aggregates and slices within one event go to the one-shot evaluator. An event never
 * changes, so it too is matched once. */
static Scope evaluate_in_event(Builder *builder, const Op *pattern) {
  Planner *planner = builder->planner;
  Bindings bindings = op_bindings(pattern);
  uint32_t *vars = ARENA_ARRAY(&builder->node->arena, uint32_t, varset_count(bindings.possible));
  uint32_t first = builder_new_slots(builder, varset_count(bindings.possible));
  Scope scope = {0};
  Vars used = node_borrow_pattern(builder->node, planner, pattern);
  VEC_EACH (each, used) {
    Var var = *each;
    if (!varset_has(&bindings.possible, var))
      continue;
    vars[scope.count] = var;
    scope = scope_with(
        planner, scope,
        (Binding){var, first + (uint32_t)scope.count, varset_has(&bindings.certain, var)});
  }
  VEC_PUSH(builder->needs->predicates, 0);
  builder->needs->name = builder->needs->meta = true;
  VEC_FREE(used);
  /* The numbers of the variables stay out of the digest. */
  Step *step =
      builder_add(builder, STEP_EVALUATE,
                  (Step){.out = {first}, .statement = planner->statement, .pattern = pattern});
  step->list = (Columns){vars, scope.count};
  return scope;
}

static Scope search_in_event(Builder *builder, WindowNode *window, const Op *pattern) {
  Planner *planner = builder->planner;
  builder->needs = &window->listener.needs;
  if (planner->compiled->has_services && op_has_service(pattern))
    planner_fail(planner, pattern->offset, WEIR_UNSUPPORTED,
                 "this window matches within single events, so its block cannot hold a SERVICE: "
                 "put that after the block");
  if (!op_is_searchable_in_event(pattern, true))
    return evaluate_in_event(builder, pattern);
  const Site *site =
      planner_site(planner, (Site){SITE_WINDOW, ATOM_NONE, VAR_NONE, &planner->tick_block});
  return search_op(builder, pattern, site, (Known){0});
}

static bool has_gate(const Block *block) {
  WindowKind kind = block->source->window.kind;
  return block->pattern && (kind == WINDOW_NOW || kind == WINDOW_EVENTS);
}

WindowNode *plan_bare_window(Planner *planner, const Block *block) {
  WindowNode *window = window_new(planner->network, block->channel, &block->source->window,
                                  block->birth, planner->streaming.is_stepped);
  /* An event that has waited for a SERVICE is shown again, to this statement alone. */
  if (planner->compiled->has_services && block->source->window.kind == WINDOW_NONE)
    node_make_private(&window->node);
  if (has_gate(block)) {
    Builder builder = builder_start(planner, &window->node, &window->gate, 0);
    search_in_event(&builder, window, block->pattern);
    builder_found(&builder);
  }
  return window;
}

Node *plan_add_window(Planner *planner, WindowNode *window, const Block *block, const Op *pattern) {
  WindowKind kind = block->source->window.kind;
  bool counts_events = kind == WINDOW_NOW || kind == WINDOW_EVENTS;
  choose_triggers(planner, &window->node, &window->listener, block->channel,
                  counts_events ? block->pattern : pattern, true);
  label_node(&window->node, "%s %s", text_of_source(planner, block->source),
             pattern ? text_of_op(planner, pattern) : "closes");
  Node *added = node_add(&window->node);
  if (block->source->window.step)
    VEC_PUSH(planner->compiled->stepped, (SteppedWindow){block->number, added->digest});
  return added;
}

Plan plan_window(Planner *planner, const Block *block, const Op *pattern, Var stream, Var serial) {
  WindowNode *window = plan_bare_window(planner, block);
  Builder builder = builder_start(planner, &window->node, &window->match, 0);
  Scope scope = search_in_event(&builder, window, pattern);
  scope = builder_emit(&builder, search_event(&builder, scope, ATOM_NONE, stream, serial));
  const Window *spec = &block->source->window;
  if (spec->kind == WINDOW_PARTITION) {
    Scope keys = scope_pick(planner, (Scope){0}, scope, spec->keys, spec->key_count);
    window->partition = node_keep_columns(&window->node, scope_places(planner, keys));
  }
  return (Plan){plan_add_window(planner, window, block, pattern), scope};
}
