/* The one total order of terms: SPARQL's ORDER BY, then the terms' text.
 *
 * Unbound, blank nodes, IRIs; then numbers, booleans, dateTimes, dates, times and durations, each
 * by value; then strings, with or without a language; then all other literals, ill-formed ones
 * among them. Terms may come from different dictionaries. */
#ifndef WEIR_RDF_ORDER_H
#define WEIR_RDF_ORDER_H

#include "rdf/number.h"
#include "rdf/term.h"

/* Negative, zero or positive; zero only for the same term. Unbound comes first. */
int term_compare(Term a, Term b);

/* As term_compare, but zero also for literals of one value, such as 1 and 1.0: those are a tie
 * that ORDER BY leaves to its next key. */
int term_compare_value(Term a, Term b);

/* Column by column, with term_compare. */
int terms_compare(const Term *a, const Term *b, size_t count);

/* Compares the values of two inline numbers or two inline dateTimes. False for any other pair. */
static inline bool term_compare_inline(Term a, Term b, int *order) {
  if (term_tag(a) == TAG_INTEGER && term_tag(b) == TAG_INTEGER) {
    *order = SIGN_OF_DIFFERENCE((int64_t)a, (int64_t)b);
  } else if (term_is_inline_number(a) && term_is_inline_number(b)) {
    Int128 left = (Int128)term_inline_digits(a) * (int64_t)powers_of_ten[term_inline_scale(b)];
    Int128 right = (Int128)term_inline_digits(b) * (int64_t)powers_of_ten[term_inline_scale(a)];
    *order = SIGN_OF_DIFFERENCE(left, right);
  } else if (term_tag(a) == TAG_DATE_TIME && term_tag(b) == TAG_DATE_TIME) {
    *order = SIGN_OF_DIFFERENCE(term_date_time_millis(a), term_date_time_millis(b));
  } else {
    return false;
  }
  return true;
}

/* Whether they are one RDF term, even if their dictionaries differ. */
static inline bool term_same(Term a, Term b) {
  return a == b || (term_has_entry(a) && term_has_entry(b) &&
                    term_entry(a)->hash == term_entry(b)->hash && term_compare(a, b) == 0);
}

/* By code point, for UTF-8. */
int text_compare(const char *a, size_t a_length, const char *b, size_t b_length);

/* False unless the text is true, false, 1 or 0. */
bool boolean_parse(const char *text, size_t length, bool *out);

#endif
