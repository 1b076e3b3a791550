#include "rete/selector.h"

#include <math.h>
#include <stdlib.h>

#include "rdf/number.h"

bool criterion_accepts(const Criterion *criterion, Term term) {
  double value = 0;
  if (criterion->kind == WANTS_RANGE)
    return term_to_double(term, &value) && value >= criterion->low && value <= criterion->high;
  return criterion->kind == WANTS_ANY || term == criterion->term;
}

void selector_free(Selector *selector) {
  TABLE_EACH (id, &selector->by_term)
    VEC_FREE(*(Targets *)table_payload(&selector->by_term, id));
  table_free(&selector->by_term);
  VEC_FREE(selector->always);
  VEC_FREE(selector->intervals);
}

void selector_add(Selector *selector, const Criterion *criterion, void *target) {
  selector->count++;
  if (criterion->kind == WANTS_ANY) {
    VEC_PUSH(selector->always, target);
  } else if (criterion->kind == WANTS_RANGE) {
    VEC_PUSH(selector->intervals, (Interval){criterion->low, criterion->high, 0, target});
    selector->is_sorted = false;
  } else {
    if (!selector->by_term.entry_words)
      table_init(&selector->by_term, 1, sizeof(Targets));
    bool created = false;
    uint32_t id = table_insert(&selector->by_term, &criterion->term, &created);
    Targets *targets = table_payload(&selector->by_term, id);
    VEC_PUSH(*targets, target);
  }
}

/* A target may stand in a list more than once, and each removal takes one. */
static void remove_one(Targets *targets, const void *target) {
  size_t at = targets->count - 1;
  while (targets->items[at] != target)
    at--;
  targets->items[at] = targets->items[targets->count - 1];
  targets->count--;
}

void selector_remove(Selector *selector, const Criterion *criterion, void *target) {
  selector->count--;
  if (criterion->kind == WANTS_ANY) {
    remove_one(&selector->always, target);
  } else if (criterion->kind == WANTS_RANGE) {
    Interval *interval = selector->intervals.items;
    while (interval->target != target || interval->low != criterion->low ||
           interval->high != criterion->high)
      interval++;
    *interval = VEC_POP(selector->intervals);
    selector->is_sorted = false;
  } else {
    uint32_t id = table_find(&selector->by_term, &criterion->term);
    Targets *targets = table_payload(&selector->by_term, id);
    remove_one(targets, target);
    if (!targets->count) {
      VEC_FREE(*targets);
      table_remove(&selector->by_term, id);
    }
  }
}

static const Targets *targets_of(const Selector *selector, Term term) {
  uint32_t id = selector->by_term.count ? table_find(&selector->by_term, &term) : 0;
  return id ? table_payload(&selector->by_term, id) : NULL;
}

size_t selector_crowd(const Selector *selector, Term term) {
  const Targets *targets = targets_of(selector, term);
  return targets ? targets->count : 0;
}

static int compare_lows(const void *a, const void *b) {
  double first = ((const Interval *)a)->low, second = ((const Interval *)b)->low;
  return (first > second) - (first < second);
}

static double set_reach(Interval *intervals, size_t count) {
  if (!count)
    return -INFINITY;
  Interval *middle = &intervals[count / 2];
  double below = set_reach(intervals, count / 2), above = set_reach(middle + 1, (count - 1) / 2);
  middle->reach = fmax(middle->high, fmax(below, above));
  return middle->reach;
}

static void find_intervals(const Interval *intervals, size_t count, double value, Targets *out) {
  while (count && intervals[count / 2].reach >= value) {
    const Interval *middle = &intervals[count / 2];
    if (middle->low > value) {
      count /= 2;
      continue;
    }
    if (count > 1 && intervals[count / 4].reach >= value)
      find_intervals(intervals, count / 2, value, out);
    if (middle->high >= value)
      VEC_PUSH(*out, middle->target);
    intervals = middle + 1;
    count = (count - 1) / 2;
  }
}

void selector_find(Selector *selector, Term term, Targets *out) {
  VEC_EACH (target, selector->always)
    VEC_PUSH(*out, *target);
  const Targets *exact = targets_of(selector, term);
  for (size_t i = 0; exact && i < exact->count; i++)
    VEC_PUSH(*out, exact->items[i]);
  double value = 0;
  if (!selector->intervals.count || !term_to_double(term, &value))
    return;
  if (!selector->is_sorted) {
    qsort(selector->intervals.items, selector->intervals.count, sizeof(Interval), compare_lows);
    set_reach(selector->intervals.items, selector->intervals.count);
    selector->is_sorted = true;
  }
  find_intervals(selector->intervals.items, selector->intervals.count, value, out);
}
