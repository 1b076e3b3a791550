/* The insides of an answer, and how the dataset is read. */
#ifndef WEIR_ENGINE_PROVENANCE_WHY_GRAPH_H
#define WEIR_ENGINE_PROVENANCE_WHY_GRAPH_H

#include "base/table.h"
#include "base/vec.h"
#include "engine/provenance/scribe.h"
#include "engine/provenance/why.h"

typedef VEC(Quad) QuadList;
typedef VEC(Term) TermList;

/* One line of the answer. Steps are in the order of a walk from the root. */
typedef struct {
  Term node, parent; /* the root has no parent */
  const char *relation;
  Term account;  /* that states the relation */
  WeirTime time; /* as of which the node's annotations are shown */
  unsigned depth;
  bool is_repeat; /* it is explained further up */
  bool is_cut;    /* its causes are left out, for a limit */
  bool is_unsure; /* reached through a span */
} WhyStep;

struct Why {
  const Store *store;
  Dict *dict;
  WhyQuestion question;
  Term words[WORD_COUNT][SPELLING_COUNT];
  Term engine_account;
  VEC(WhyStep) steps;
  Table seen;
  bool is_cut;
};

/* Appends the quads with this subject, or else this object, and any spelling of the word. */
void why_find(const Why *why, Term subject, Word word, Term object, QuadList *out);

/* One of its values, or 0. */
Term why_value(const Why *why, Term subject, Word word);
bool why_is_a(const Why *why, Term node, Word type);

/* WEIR_NO_TIME if it has none. */
WeirTime why_time(const Why *why, Term node, Word word);

/* When the entity was generated, or the activity started. */
WeirTime why_start(const Why *why, Term node);
uint64_t why_number(const Why *why, Term node, Word word);

/* Appends what posted accounts say of the node, besides its place in the causal graph. */
void why_annotations(const Why *why, Term node, QuadList *out);

/* Appends the annotations that hold at the time, of the node's specialisations. For each property,
 * those of the latest one count. */
void why_settings(const Why *why, Term node, WeirTime time, QuadList *out);

/* Orders by the time of the subject or the object, and then by text, and drops those with an equal
 * one. */
void why_sort_ends(const Why *why, QuadList *quads, bool by_subject);

typedef struct {
  Term stream;
  WeirTime from, to;
  uint64_t first, last;
} SpanBounds;

SpanBounds why_span(const Why *why, Term span);
bool why_span_holds(const Why *why, const SpanBounds *span, Term event);

void why_walk_backward(Why *why, Term root);
void why_walk_forward(Why *why, Term root);

#endif
