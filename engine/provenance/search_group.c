/* Groups and subqueries. A group has the clues of all its solutions. */
#include "base/sort.h"
#include "engine/provenance/search.h"
#include "rdf/order.h"
#include "sparql/aggregate.h"
#include "sparql/predicates.h"

static Term *keep_only(Search *search, const Term *row, const Var *vars, size_t count,
                       const Term *rest) {
  Term *kept = search_row(search, rest);
  for (size_t i = 0; i < count; i++)
    kept[vars[i]] = row[vars[i]] ? row[vars[i]] : kept[vars[i]];
  return kept;
}

static uint32_t enter_key(Table *table, const Term *row, const Var *vars, bool *is_new) {
  ROW_BUFFER(key);
  for (size_t i = 0; i < table->key_words; i++)
    key[i] = row[vars[i]];
  return table_insert(table, key, is_new);
}

/* A term that two solutions share exactly if their named variables agree. */
static Term identify(const Search *search, Table *seen, const Term *row) {
  ROW_BUFFER(key);
  for (size_t var = 0; var < seen->key_words; var++)
    key[var] = search->statement->variables[var].kind == VAR_NAMED ? row[var] : 0;
  return term_inline_integer(table_insert(seen, key, &(bool){false}));
}

static Term aggregate(Search *search, const Aggregate *function, const Solution *members) {
  AccumulatorType type = {function, search->engine->dict, false};
  void *state = arena_zalloc(&search->arena, 1, accumulator_size(&type));
  Table seen;
  table_init(&seen, search->statement->variable_count, 0);
  for (const Solution *member = members; member; member = member->next)
    accumulator_add(&type, state,
                    function->argument != VAR_NONE ? member->row[function->argument]
                    : function->distinct           ? identify(search, &seen, member->row)
                                                   : TERM_TRUE,
                    1);
  Term result = accumulator_result(&type, state);
  accumulator_free(&type, state);
  table_free(&seen);
  return result;
}

static Solution *summarise(Search *search, const Op *op, const Site *site,
                           const Solution *members) {
  const Term *keys =
      members ? keep_only(search, members->row, op->vars, op->var_count, site->outer) : site->outer;
  Solution *group = search_solution(search, keys, NULL);
  for (const Solution *member = members; member; member = member->next)
    group->clue = clue_both(search, group->clue, member->clue);
  for (size_t i = 0; i < op->aggregate_count; i++)
    group->row[op->aggregates[i].result] = aggregate(search, &op->aggregates[i], members);
  return group;
}

Solution *solve_group(Search *search, const Op *op, const Site *site, const Term *hints) {
  Table groups;
  table_init(&groups, op->var_count, sizeof(Solutions));
  if (!op->var_count)
    enter_key(&groups, hints, op->vars, &(bool){false});
  const Term *key_hints = keep_only(search, hints, op->vars, op->var_count, site->outer);
  SOLUTIONS_EACH (member, search_solve(search, op->inputs[0], site, key_hints))
    solutions_add(table_payload(&groups, enter_key(&groups, member->row, op->vars, &(bool){false})),
                  member);
  Solutions out = {0};
  for (uint32_t id = 1; id <= groups.count && search->budget >= 0; id++) {
    Solution *group = summarise(search, op, site, ((Solutions *)table_payload(&groups, id))->first);
    if (search_agree(search, group->row, hints))
      solutions_add(&out, group);
  }
  table_free(&groups);
  return out.first;
}

/* The order of algebra.h; then the newest first, so that DISTINCT keeps the same one every time. */
static int compare_solutions(const void *first, const void *second, void *context) {
  const Op *op = context;
  const Solution *a = *(Solution *const *)first, *b = *(Solution *const *)second;
  int order = 0;
  for (size_t i = 0; !order && i < 2 * op->order_count; i++) {
    const SortKey *key = &op->order[i < op->order_count ? i : i - op->order_count];
    order = (i < op->order_count ? term_compare_value : term_compare)(a->row[key->var],
                                                                      b->row[key->var]);
    order = key->descending ? -order : order;
  }
  for (size_t i = 0; !order && i < op->var_count; i++)
    order = term_compare(a->row[op->vars[i]], b->row[op->vars[i]]);
  uint64_t a_newest = a->clue ? a->clue->newest : 0, b_newest = b->clue ? b->clue->newest : 0;
  return order ? order : (a_newest < b_newest) - (a_newest > b_newest);
}

Solution *solve_select(Search *search, const Op *op, const Site *site, const Term *hints) {
  bool is_sliced = select_is_sliced(op);
  Site inside = *site;
  inside.outer = site->outer && !is_sliced
                     ? keep_only(search, site->outer, op->vars, op->var_count, NULL)
                     : NULL;
  VEC(Solution *) all = {0};
  SOLUTIONS_EACH (solution, search_solve(search, op->inputs[0], &inside,
                                         keep_only(search, hints, op->vars,
                                                   is_sliced ? 0 : op->var_count, NULL)))
    VEC_PUSH(all, solution);
  if (is_sliced || op->distinct)
    sort_items((void *)all.items, all.count, sizeof(Solution *), compare_solutions, (void *)op);
  Table seen;
  table_init(&seen, op->var_count, 0);
  Solutions out = {0};
  uint64_t place = 0;
  VEC_EACH (each, all) {
    bool is_new = true;
    if (op->distinct)
      enter_key(&seen, (*each)->row, op->vars, &is_new);
    if (!is_new || place++ < op->skip || place - op->skip > op->limit)
      continue;
    const Term *row = keep_only(search, (*each)->row, op->vars, op->var_count, site->outer);
    if (search_agree(search, row, hints))
      solutions_add(&out, search_solution(search, row, (*each)->clue));
  }
  table_free(&seen);
  VEC_FREE(all);
  return out.first;
}
