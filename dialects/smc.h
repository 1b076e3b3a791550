/* State components, from section 3.3 of the paper on state-based publish/subscribe. */
#ifndef WEIR_DIALECTS_SMC_H
#define WEIR_DIALECTS_SMC_H

#include "dialects/draft.h"
#include "dialects/formula.h"
#include "dialects/languages.h"

typedef enum {
  ELEMENT_LATEST,    /* of each location, unless that is an egress */
  ELEMENT_LOCAL,     /* the latest event of all */
  ELEMENT_MOMENT,    /* the event at hand, if it is of a class */
  ELEMENT_AGGREGATE, /* of each location */
  ELEMENT_STATE      /* the component's own ingress, while it is active */
} ElementKind;

/* A data element. */
typedef struct {
  Word name;
  ElementKind kind;
  const char *topic, *minor, *class; /* the last two may be NULL */
  const char *function;
  WeirDuration range;
} Element;

typedef struct {
  Word name;
  Formula *formula;
} Computation;

typedef struct {
  Formula *predicate;
  VEC(Computation) computations;
} Transition;

/* In its formulas, a name's `side` is the index of its element, and a name with no owner stands for
 * the element itself. */
typedef struct {
  Word topic;
  const char *minor; /* may be NULL */
  const char *name;  /* both together */
  VEC(Element) elements;
  Transition entrance, exit;
} Component;

/* `known` holds the components that other texts of the same registration have. */
void smc_translate(Draft *draft, KnownComponents *known);

/* The rules, and the query that reports their events. */
void smc_write_rules(Draft *draft, const Component *component);
void smc_write_report(Draft *draft, const Component *component);

/* Adds the attributes that the component's events have, beside their class and location. */
void smc_list_attributes(Scanner *scanner, const Component *component, Names *names);

/* A query for the events of a topic, or those of one minor name, that pass the tests. */
typedef struct {
  const char *name, *topic, *minor;
  Names attributes;
  Formulas tests;
} TopicReport;

void smc_write_topic(Draft *draft, const TopicReport *report);

#endif
