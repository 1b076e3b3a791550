/* Finds, among many targets, those that may want a term, without asking each.
 *
 * A criterion is a necessary condition only: the target still makes its own exact test. */
#ifndef WEIR_RETE_SELECTOR_H
#define WEIR_RETE_SELECTOR_H

#include "base/table.h"
#include "base/vec.h"
#include "rdf/term.h"

typedef struct {
  enum { WANTS_ANY, WANTS_TERM, WANTS_RANGE } kind;
  Term term;        /* retained by the target */
  double low, high; /* a number between these, or at one of them */
} Criterion;

enum { CRITERIA_MAX = 256 };

/* Alternatives that exclude each other: one range, or distinct terms. None stands for anything. */
typedef struct {
  const Criterion *items;
  size_t count;
} Criteria;

/* The doubles between which a comparison may place the term; false if it is not a number. They are
 * equal only for a term that no promotion changes. */
bool term_to_span(Term term, double *low, double *high);

/* Whether `=` holds of it and no other term. */
static inline bool term_equals_only_itself(Term term) {
  return term_kind(term) != WEIR_LITERAL || term_datatype(term) == TYPE_STRING;
}

bool criterion_accepts(const Criterion *criterion, Term term);

typedef VEC(void *) Targets;

typedef struct {
  double low, high;
  size_t higher; /* 1 + the index of the nearest earlier one with a greater `high`, or 0 */
  void *target;
} Interval;

/* All zero is an empty selector. */
typedef struct {
  Targets always;
  Table by_term; /* to their targets */
  VEC(Interval) intervals;
  /* The span of the sorted intervals' lows is cut into equal bands, to start a search nearby. */
  VEC(uint32_t) band_starts; /* the first interval of each, and then their number */
  double least_low, bands_per_unit;
  bool is_sorted;
  size_t count;
} Selector;

void selector_free(Selector *selector);
void selector_add(Selector *selector, const Criterion *criterion, void *target);
void selector_remove(Selector *selector, const Criterion *criterion, void *target);

/* How many targets have exactly this term as their criterion. */
size_t selector_crowd(const Selector *selector, Term term);

/* The part of selector_find that is about targets with a term or a range. */
void selector_find_choosy(Selector *selector, Term term, Targets *out);

static inline bool selector_is_choosy(const Selector *selector) {
  return selector->count != selector->always.count;
}

/* Appends the targets that accept the term. Costs their number, and the logarithm of the rest. */
static inline void selector_find(Selector *selector, Term term, Targets *out) {
  for (size_t i = 0; i < selector->always.count; i++)
    VEC_PUSH(*out, selector->always.items[i]);
  if (selector_is_choosy(selector))
    selector_find_choosy(selector, term, out);
}

#endif
