#include "rete/selector.h"

#include <math.h>
#include <stdlib.h>

#include "rdf/number.h"

enum { FLOAT_EXACT_MAX = 1 << 24 };

/* A comparison with an xsd:float rounds the other side, by up to a part in 2^24. */
bool term_to_span(Term term, double *low, double *high) {
  if (term_tag(term) == TAG_INTEGER && llabs(term_integer_value(term)) < FLOAT_EXACT_MAX) {
    *low = *high = (double)term_integer_value(term);
    return true;
  }
  double value = 0;
  if (!term_to_double(term, &value) || isnan(value))
    return false;
  bool may_overflow = fabs(value) > 1e38;
  double margin = fabs(value) * 1e-6 + 1e-37;
  *low = !may_overflow ? value - margin : value < 0 ? -INFINITY : 1e38;
  *high = !may_overflow ? value + margin : value > 0 ? INFINITY : -1e38;
  return true;
}

bool criterion_accepts(const Criterion *criterion, Term term) {
  double low = 0, high = 0;
  if (criterion->kind == WANTS_RANGE)
    return term_to_span(term, &low, &high) && high >= criterion->low && low <= criterion->high;
  return criterion->kind == WANTS_ANY || term == criterion->term;
}

void selector_free(Selector *selector) {
  TABLE_EACH (id, &selector->by_term)
    VEC_FREE(*(Targets *)table_payload(&selector->by_term, id));
  table_free(&selector->by_term);
  VEC_FREE(selector->always);
  VEC_FREE(selector->intervals);
  VEC_FREE(selector->lows);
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

static int compare_intervals(const void *first, const void *second) {
  const Interval *a = first, *b = second;
  if (a->low != b->low)
    return a->low < b->low ? -1 : 1;
  return (a->high > b->high) - (a->high < b->high);
}

/* Links each interval to the nearest one before it that reaches higher. */
static void sort_intervals(Selector *selector) {
  Interval *intervals = selector->intervals.items;
  qsort(intervals, selector->intervals.count, sizeof(Interval), compare_intervals);
  selector->lows.count = 0;
  for (size_t i = 0; i < selector->intervals.count; i++) {
    VEC_PUSH(selector->lows, intervals[i].low);
    size_t higher = i;
    while (higher && intervals[higher - 1].high <= intervals[i].high)
      higher = intervals[higher - 1].higher;
    intervals[i].higher = higher;
  }
  selector->is_sorted = true;
}

static void find_intervals(const Selector *selector, double low, double high, Targets *out) {
  const Interval *intervals = selector->intervals.items;
  const double *last = selector->lows.items;
  for (size_t count = selector->lows.count; count > 1; count -= count / 2)
    last = last[count / 2] <= high ? last + count / 2 : last;
  size_t end = (size_t)(last - selector->lows.items) + (*last <= high); /* of those low enough */
  while (end) {
    const Interval *interval = &intervals[end - 1];
    if (interval->high >= low)
      VEC_PUSH(*out, interval->target);
    end = interval->high >= low ? end - 1 : interval->higher;
  }
}

void selector_find_choosy(Selector *selector, Term term, Targets *out) {
  const Targets *exact = targets_of(selector, term);
  for (size_t i = 0; exact && i < exact->count; i++)
    VEC_PUSH(*out, exact->items[i]);
  double low = 0, high = 0;
  if (!selector->intervals.count || !term_to_span(term, &low, &high))
    return;
  if (!selector->is_sorted)
    sort_intervals(selector);
  find_intervals(selector, low, high, out);
}
