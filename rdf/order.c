#include "rdf/order.h"

#include <math.h>
#include <string.h>

#include "rdf/temporal.h"

/* The first three equal their WeirTermKind. */
typedef enum {
  CLASS_UNBOUND,
  CLASS_BLANK,
  CLASS_IRI,
  CLASS_NUMBER,
  CLASS_BOOLEAN,
  CLASS_DATE_TIME,
  CLASS_DATE,
  CLASS_TIME,
  CLASS_DURATION,
  CLASS_STRING,
  CLASS_OTHER
} Class;

typedef union {
  Number number;
  bool boolean;
  Moment moment;
  Duration duration;
} SortValue;

int text_compare(const char *a, size_t a_length, const char *b, size_t b_length) {
  int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
  return order ? SIGN_OF_DIFFERENCE(order, 0) : SIGN_OF_DIFFERENCE(a_length, b_length);
}

bool boolean_parse(const char *text, size_t length, bool *out) {
  if (length == 1) {
    *out = *text == '1';
    return *out || *text == '0';
  }
  Term term = term_try_inline(text, length, TYPE_BOOLEAN);
  *out = term == TERM_TRUE;
  return term != 0;
}

static Class classify(Term term, SortValue *value) {
  if (term_kind(term) != WEIR_LITERAL)
    return (Class)term_kind(term);
  if (term_number(term, &value->number))
    return CLASS_NUMBER;
  if (term_tag(term) == TAG_BOOLEAN) {
    value->boolean = term == TERM_TRUE;
    return CLASS_BOOLEAN;
  }
  Datatype datatype = term_datatype(term);
  if (datatype == TYPE_STRING || datatype == TYPE_LANG_STRING)
    return CLASS_STRING;
  if (datatype == TYPE_BOOLEAN &&
      boolean_parse(term_entry(term)->text, term_entry(term)->length, &value->boolean))
    return CLASS_BOOLEAN;
  if (term_moment(term, &value->moment))
    return datatype == TYPE_DATE   ? CLASS_DATE
           : datatype == TYPE_TIME ? CLASS_TIME
                                   : CLASS_DATE_TIME;
  return term_duration(term, &value->duration) ? CLASS_DURATION : CLASS_OTHER;
}

/* The text, the language, then the datatype. Both terms are of one kind. */
static int compare_spelling(Term a, Term b) {
  if (term_has_entry(a) && term_has_entry(b)) {
    const TermEntry *left = term_entry(a);
    const TermEntry *right = term_entry(b);
    int order = text_compare(left->text, left->length, right->text, right->length);
    if (order || left->kind != WEIR_LITERAL)
      return order;
    if (left->datatype == right->datatype)
      return text_compare(entry_suffix(left), left->suffix_length, entry_suffix(right),
                          right->suffix_length);
  }
  WeirTermText left;
  WeirTermText right;
  weir_term_text(a, &left);
  weir_term_text(b, &right);
  int order = text_compare(left.text, left.length, right.text, right.length);
  if (!order)
    order = (left.language != NULL) - (right.language != NULL);
  return order ? order : strcmp(left.datatype, right.datatype);
}

static int compare_decoded(Term a, Term b) {
  SortValue left = {0};
  SortValue right = {0};
  Class class = classify(a, &left);
  Class other = classify(b, &right);
  if (class != other)
    return SIGN_OF_DIFFERENCE(class, other);
  switch (class) {
  case CLASS_UNBOUND: /* or TERM_DEFAULT_GRAPH */
    return SIGN_OF_DIFFERENCE(a, b);
  case CLASS_NUMBER:
    return number_compare_exactly(&left.number, &right.number);
  case CLASS_BOOLEAN:
    return left.boolean - right.boolean;
  case CLASS_DATE_TIME:
  case CLASS_DATE:
  case CLASS_TIME:
    return SIGN_OF_DIFFERENCE(left.moment.instant, right.moment.instant);
  case CLASS_DURATION:
    return xsd_duration_compare(&left.duration, &right.duration);
  default:
    return compare_spelling(a, b);
  }
}

int term_compare_value(Term a, Term b) {
  int order = 0;
  if (a == b || term_compare_inline(a, b, &order))
    return order;
  if (term_kind(a) == WEIR_IRI && term_kind(b) == WEIR_IRI)
    return compare_spelling(a, b);
  double left = 0;
  double right = 0;
  if (terms_as_doubles(a, b, &left, &right) && islessgreater(left, right))
    return left < right ? -1 : 1;
  return compare_decoded(a, b);
}

int term_compare(Term a, Term b) {
  int order = term_compare_value(a, b);
  return order || a == b ? order : compare_spelling(a, b);
}

int terms_compare(const Term *a, const Term *b, size_t count) {
  int order = 0;
  for (size_t i = 0; i < count && !order; i++)
    if (a[i] != b[i])
      order = term_compare(a[i], b[i]);
  return order;
}
