/* DISTINCT, ORDER BY and slices.
 *
 * With a LIMIT, only the best rows so far are kept: whenever twice the slice's end have gathered,
 * they are sorted and cut, and the last one left turns away every row that is no better. */
#include "base/sort.h"
#include "rdf/order.h"
#include "sparql/exec/steps.h"

enum { ROWS_BETWEEN_CUTS = 256 };

typedef struct {
  Step step;
  Step *inner;
  Vars vars;
  Table seen;
  Term *key;
} Distinct;

static void distinct_open(Step *step, Run *run) {
  Distinct *distinct = (Distinct *)step;
  table_clear(&distinct->seen);
  step_open(distinct->inner, run);
}

static bool distinct_next(Step *step, Run *run) {
  Distinct *distinct = (Distinct *)step;
  while (step_next(distinct->inner, run)) {
    bool is_new;
    run_gather(run, distinct->vars, distinct->key);
    table_insert(&distinct->seen, distinct->key, &is_new);
    if (is_new)
      return run_hold(run, step, table_bytes(&distinct->seen));
  }
  return false;
}

static void distinct_free(Step *step) {
  table_free(&((Distinct *)step)->seen);
}

Step *step_distinct(Run *run, Vars vars, Step *inner) {
  static const StepType type = {distinct_open, distinct_next, distinct_free};
  Distinct *distinct = NEW_STEP(run, Distinct, &type);
  distinct->inner = inner;
  distinct->vars = vars;
  table_init(&distinct->seen, vars.count, 0);
  distinct->key = ARENA_ARRAY(&run->arena, Term, vars.count + 1);
  return &distinct->step;
}

typedef struct {
  Step step;
  const Op *op;
  Step *inner;
  Vars projected;
  size_t width;   /* of a row: the sort keys, then the projected variables; at least 1 */
  uint64_t end;   /* of the slice */
  VEC(Term) rows; /* `count` of them */
  size_t count, next;
} Sorted;

static Term *row_at(const Sorted *sorted, size_t index) {
  return sorted->rows.items + index * sorted->width;
}

static int compare_keys(const Op *op, const Term *a, const Term *b, int (*compare)(Term, Term)) {
  for (size_t i = 0; i < op->order_count; i++) {
    int order = a[i] == b[i] ? 0 : compare(a[i], b[i]);
    if (order)
      return (order < 0) == op->order[i].descending ? 1 : -1;
  }
  return 0;
}

static int compare_rows(const void *left, const void *right, void *context) {
  const Op *op = ((const Sorted *)context)->op;
  const Term *a = left, *b = right;
  int order = compare_keys(op, a, b, term_compare_value);
  if (!order)
    order = compare_keys(op, a, b, term_compare);
  return order ? order : terms_compare(a + op->order_count, b + op->order_count, op->var_count);
}

static void drop_repeats(Sorted *sorted) {
  Table seen;
  table_init(&seen, sorted->projected.count, 0);
  size_t kept = 0;
  for (size_t i = 0; i < sorted->count && kept < sorted->end; i++) {
    bool is_new;
    table_insert(&seen, row_at(sorted, i) + sorted->op->order_count, &is_new);
    if (is_new)
      words_copy(row_at(sorted, kept++), row_at(sorted, i), sorted->width);
  }
  sorted->count = kept;
  table_free(&seen);
}

typedef struct {
  Sorted *sorted;
  Run *run;
} Sorting;

/* Once the run must end, all rows are equal, which finishes the sort quickly. */
static int compare_while_running(const void *left, const void *right, void *context) {
  const Sorting *sorting = context;
  return run_tick(sorting->run) ? compare_rows(left, right, sorting->sorted) : 0;
}

static void sort_and_cut(Sorted *sorted, Run *run) {
  sort_items(sorted->rows.items, sorted->count, sorted->width * sizeof(Term), compare_while_running,
             &(Sorting){sorted, run});
  if (sorted->op->distinct)
    drop_repeats(sorted);
  if (sorted->count > sorted->end)
    sorted->count = sorted->end;
  sorted->rows.count = sorted->count * sorted->width;
}

static void sorted_open(Step *step, Run *run) {
  Sorted *sorted = (Sorted *)step;
  const Op *op = sorted->op;
  sorted->count = sorted->rows.count = 0;
  sorted->next = op->skip;
  if (!op->limit)
    return;
  bool is_full = false;
  step_open(sorted->inner, run);
  while (step_next(sorted->inner, run)) {
    VEC_RESERVE(sorted->rows, sorted->width);
    Term *row = row_at(sorted, sorted->count);
    row[0] = 0;
    for (size_t i = 0; i < op->order_count; i++)
      row[i] = run->row[op->order[i].var];
    run_gather(run, sorted->projected, row + op->order_count);
    if (is_full && compare_rows(row, row_at(sorted, sorted->end - 1), sorted) >= 0)
      continue;
    sorted->rows.count += sorted->width;
    if (++sorted->count >= ROWS_BETWEEN_CUTS && sorted->count / 2 >= sorted->end) {
      sort_and_cut(sorted, run);
      is_full = sorted->count == sorted->end;
    }
    if (!run_hold(run, step, sorted->rows.count * sizeof(Term)))
      return;
  }
  sort_and_cut(sorted, run);
}

static bool sorted_next(Step *step, Run *run) {
  Sorted *sorted = (Sorted *)step;
  while (sorted->next < sorted->count && run_tick(run)) {
    run_undo(run, step->mark);
    if (run_bind_all(run, sorted->projected,
                     row_at(sorted, sorted->next++) + sorted->op->order_count))
      return true;
  }
  return false;
}

static void sorted_free(Step *step) {
  VEC_FREE(((Sorted *)step)->rows);
}

Step *step_sorted(Run *run, const Op *select, Step *inner) {
  static const StepType type = {sorted_open, sorted_next, sorted_free};
  Sorted *sorted = NEW_STEP(run, Sorted, &type);
  sorted->op = select;
  sorted->inner = inner;
  sorted->projected = (Vars){select->vars, select->var_count};
  sorted->width = select->order_count + select->var_count;
  sorted->width += !sorted->width;
  sorted->end = select->limit > NO_LIMIT - select->skip ? NO_LIMIT : select->skip + select->limit;
  return &sorted->step;
}
