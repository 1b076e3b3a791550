#include "rete/selector.h"

#include <math.h>
#include <stdlib.h>

#include "rdf/number.h"

enum { FLOAT_EXACT_MAX = 1 << 24 };

/* The targets of one term. Most have one, which is then found with the term. */
typedef struct {
  void *first;
  Targets others;
} Crowd;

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
    VEC_FREE(((Crowd *)table_payload(&selector->by_term, id))->others);
  table_free(&selector->by_term);
  VEC_FREE(selector->always);
  VEC_FREE(selector->intervals);
  VEC_FREE(selector->band_starts);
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
      table_init(&selector->by_term, 1, sizeof(Crowd));
    bool created = false;
    uint32_t id = table_insert(&selector->by_term, &criterion->term, &created);
    Crowd *crowd = table_payload(&selector->by_term, id);
    if (created)
      crowd->first = target;
    else
      VEC_PUSH(crowd->others, target);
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
    Crowd *crowd = table_payload(&selector->by_term, id);
    if (crowd->first != target) {
      remove_one(&crowd->others, target);
    } else if (crowd->others.count) {
      crowd->first = VEC_POP(crowd->others);
    } else {
      VEC_FREE(crowd->others);
      table_remove(&selector->by_term, id);
    }
  }
}

static const Crowd *crowd_of(const Selector *selector, Term term) {
  uint32_t id = selector->by_term.count ? table_find(&selector->by_term, &term) : 0;
  return id ? table_payload(&selector->by_term, id) : NULL;
}

size_t selector_crowd(const Selector *selector, Term term) {
  const Crowd *crowd = crowd_of(selector, term);
  return crowd ? 1 + crowd->others.count : 0;
}

static int compare_intervals(const void *first, const void *second) {
  const Interval *a = first, *b = second;
  if (a->low != b->low)
    return a->low < b->low ? -1 : 1;
  return (a->high > b->high) - (a->high < b->high);
}

/* Never less for a greater value, which is all that a search relies on. There are as many bands as
 * intervals. */
static size_t band_of(const Selector *selector, double value) {
  double band = (value - selector->least_low) * selector->bands_per_unit;
  size_t last = selector->intervals.count - 1;
  return !(band > 0) ? 0 : band < (double)last ? (size_t)(int64_t)band : last;
}

static void cut_bands(Selector *selector) {
  const Interval *intervals = selector->intervals.items;
  size_t count = selector->intervals.count, first = 0;
  while (first < count - 1 && isinf(intervals[first].low))
    first++;
  double span = intervals[count - 1].low - intervals[first].low;
  selector->least_low = intervals[first].low;
  selector->bands_per_unit = span > 0 ? (double)(count - 1) / span : 0;
  selector->band_starts.count = 0;
  for (size_t i = 0; i <= count; i++)
    while (selector->band_starts.count <= (i < count ? band_of(selector, intervals[i].low) : count))
      VEC_PUSH(selector->band_starts, (uint32_t)i);
}

/* Links each interval to the nearest one before it that reaches higher. */
static void sort_intervals(Selector *selector) {
  Interval *intervals = selector->intervals.items;
  qsort(intervals, selector->intervals.count, sizeof(Interval), compare_intervals);
  cut_bands(selector);
  for (size_t i = 0; i < selector->intervals.count; i++) {
    size_t higher = i;
    while (higher && intervals[higher - 1].high <= intervals[i].high)
      higher = intervals[higher - 1].higher;
    intervals[i].higher = higher;
  }
  selector->is_sorted = true;
}

static void find_intervals(const Selector *selector, double low, double high, Targets *out) {
  const Interval *intervals = selector->intervals.items;
  const uint32_t *band = selector->band_starts.items + band_of(selector, high);
  size_t end = band[0]; /* of those that start low enough */
  for (size_t count = band[1] - end; count;) {
    size_t half = count / 2;
    bool is_low = intervals[end + half].low <= high;
    end += is_low ? count - half : 0;
    count = half;
  }
  while (end) {
    const Interval *interval = &intervals[end - 1];
    if (interval->high >= low)
      VEC_PUSH(*out, interval->target);
    end = interval->high >= low ? end - 1 : interval->higher;
  }
}

void selector_find_choosy(Selector *selector, Term term, Targets *out) {
  const Crowd *exact = crowd_of(selector, term);
  for (size_t i = 0; exact && i <= exact->others.count; i++)
    VEC_PUSH(*out, i ? exact->others.items[i - 1] : exact->first);
  double low = 0, high = 0;
  if (!selector->intervals.count || !term_to_span(term, &low, &high))
    return;
  if (!selector->is_sorted)
    sort_intervals(selector);
  find_intervals(selector, low, high, out);
}
