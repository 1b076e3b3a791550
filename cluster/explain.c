/* A plan in words. */
#include "base/error.h"
#include "cluster/plan.h"
#include "engine/state.h"
#include "sparql/print.h"

static void add_copied(const Key *key, const PrintStyle *style, Buffer *out) {
  const char *before = "; every partition gets the events with ";
  VEC_EACH (route, key->routes) {
    if (route->kind != TO_ALL)
      continue;
    buffer_add_string(out, before);
    if (route->predicate)
      print_term(out, route->predicate, style);
    else
      buffer_add_string(out, "any triple");
    before = " or ";
  }
}

static void add_hops(const Key *key, const PrintStyle *style, Buffer *out) {
  VEC_EACH (route, key->routes) {
    for (size_t i = 0; i < route->hop_count; i++) {
      buffer_add_string(out, i ? "/" : ", reached through the static ");
      buffer_add_string(out, route->hops[i].is_forward ? "" : "^");
      print_term(out, route->hops[i].predicate, style);
    }
    if (route->hop_count)
      return;
  }
}

static void describe_key(const Member *member, Buffer *out) {
  const Statement *algebra = member->statement->algebra;
  PrintStyle style = print_style_of(algebra);
  buffer_add_string(out, "split by ");
  print_atom(out, atom_variable(member->key.var), &style);
  add_hops(&member->key, &style, out);
  if (member->key.is_partial)
    buffer_add_string(out, " into partial aggregates, as a group may span its values");
  else if (member->uses.writes.count || !member->key.routes.count)
    buffer_add_string(out, ", which is the subject of all its state");
  else
    buffer_add_string(out, query_top_group(algebra) ? ", as each group has one value of it"
                                                    : ", as each match has one value of it");
  add_copied(&member->key, &style, out);
}

void member_describe(const Member *member, Buffer *out) {
  if (member->split == SPLIT_BY_KEY) {
    describe_key(member, out);
  } else if (member->split == SPLIT_BY_EVENT) {
    buffer_add_string(out, "split by event, as it keeps nothing from one event to the next");
  } else {
    buffer_add_string(out,
                      member->split == SPLIT_KEPT ? "on no worker, as " : "on one worker, as ");
    if (member->culprit == member->statement)
      buffer_printf(out, "it %s", member->reason);
    else
      buffer_printf(out, "it runs with '%s', which %s", member->culprit->name, member->reason);
  }
}

void cluster_explain(const WeirProgram *program, Buffer *out) {
  ClusterPlan plan = cluster_plan(program, false);
  Buffer line = {0};
  if (plan.members.count)
    buffer_add_string(out, "\nWith --cluster:\n");
  VEC_EACH (member, plan.members) {
    line.length = 0;
    buffer_printf(&line, "  %s: ", member->statement->name);
    member_describe(member, &line);
    add_printable(out, buffer_string(&line));
    buffer_add_char(out, '\n');
  }
  buffer_free(&line);
  cluster_plan_free(&plan);
}
