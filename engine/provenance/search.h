/* Finds how a row came about, by evaluating its statement backwards from the row's values.
 *
 * Solving an operator gives its solutions, by SPARQL's bottom-up semantics, that agree with some
 * hints. Hints only narrow the search: no expression sees them. Each solution carries clues, which
 * are the triples and events that it was made from. What a pattern forbids leaves no clue.
 *
 * All that a search makes lies in its arena. Past its budget it gives up, and finds nothing. */
#ifndef WEIR_ENGINE_PROVENANCE_SEARCH_H
#define WEIR_ENGINE_PROVENANCE_SEARCH_H

#include "engine/provenance/shadow.h"

typedef struct Clue {
  enum { CLUE_BOTH, CLUE_EVENT, CLUE_FACT, CLUE_QUAD } kind;
  uint64_t newest; /* the greatest number of an event in it */
  union {
    const struct Clue *parts[2];
    const Member *event;
    const Fact *fact; /* any of its twins will do */
    Quad quad;
  };
} Clue;

typedef struct Solution {
  struct Solution *next;
  const Clue *clue; /* may be NULL */
  Term row[];       /* by variable */
} Solution;

/* Where triple patterns look. All zero is the statement's default graph. */
typedef struct {
  const Member *event; /* in this event alone; or else */
  Term graph;          /* in this stored graph; or else in the shadow */
  bool is_in_stream;   /* GRAPH ranges over the shadow's events or, with none, over `event` */
  Shadow *shadow;
  Term stream;       /* of the shadow's events; 0 for any */
  const Term *outer; /* the bindings that an EXISTS hands down, or NULL */
} Site;

typedef struct {
  Triple triple;
  const Clue *clue;
} Found;

/* The shadow of one of a statement's blocks that has a window. */
typedef struct {
  const StreamSource *source;
  Shadow *shadow;
  /* If the block is a star whose subject each row shows, one of its patterns; else NULL. */
  const TriplePattern *shown_arm;
} TracedBlock;

typedef struct {
  WeirEngine *engine;
  Arena arena;
  ExprContext expr;
  VEC(Found) found; /* a stack of the scans that are open */
  uint64_t visit;

  const Statement *statement;
  const TracedBlock *blocks;
  size_t block_count;
  const Member *present; /* the event of the tick, or NULL */
  int64_t budget;        /* triples that it may still look at */
} Search;

void search_free(Search *search);

Solution *search_solve(Search *search, const Op *op, const Site *site, const Term *hints);

/* The solutions of a block's pattern within one event. Starts a search of its own. */
Solution *solve_block(Search *search, Block block, const Member *event);

/* Whether the triple matches the pattern, taken on its own. */
bool pattern_admits(const TriplePattern *pattern, const Triple *triple);

/* What follows is for the parts of the search. */

typedef struct {
  Solution *first, *last;
} Solutions;

static inline void solutions_add(Solutions *list, Solution *solution) {
  solution->next = NULL;
  *(list->last ? &list->last->next : &list->first) = solution;
  list->last = solution;
}

/* The body may move `each` to another list. */
#define SOLUTIONS_EACH(each, first)                                                                \
  for (Solution *each = (first), *each##_next = NULL; (each) && ((each##_next = (each)->next), 1); \
       (each) = each##_next)

static inline Term atom_value(Atom atom, const Term *row) {
  return atom.term || atom.var == VAR_NONE ? atom.term : row[atom.var];
}

/* False if the atom has another value. */
static inline bool atom_bind(Atom atom, Term *row, Term value) {
  Term known = atom_value(atom, row);
  if (!known)
    row[atom.var] = value;
  return !known || known == value;
}

/* Both copy `row`; NULL has no binding. */
Term *search_row(Search *search, const Term *row);
Solution *search_solution(Search *search, const Term *row, const Clue *clue);

bool search_agree(const Search *search, const Term *a, const Term *b);
const Clue *clue_both(Search *search, const Clue *a, const Clue *b);
const Clue *clue_of_event(Search *search, const Member *event);
Shadow *search_shadow(const Search *search, const StreamSource *source);

/* Pushes the triples that match on `found`. In the pattern, 0 matches any term. */
void search_scan(Search *search, const Site *site, Triple pattern);

/* The same in a graph of the store, or with 0 in all that are named. */
void search_scan_store(Search *search, Term graph, Triple pattern);

Solution *solve_triples(Search *search, const Op *op, const Site *site, const Term *hints);
Solution *solve_path(Search *search, const Op *op, const Site *site, const Term *hints);
Solution *solve_graph(Search *search, const Op *op, const Site *site, const Term *hints);
Solution *solve_stream(Search *search, const Op *op, const Site *site, const Term *hints);
Solution *solve_group(Search *search, const Op *op, const Site *site, const Term *hints);
Solution *solve_select(Search *search, const Op *op, const Site *site, const Term *hints);

/* The first triple pattern that every solution of the operator matches, and has the fewest. */
const TriplePattern *search_guide(Search *search, const Op *op, const Site *site, const Term *hints,
                                  size_t *estimate);

static inline Triple pattern_under(const TriplePattern *pattern, const Term *row) {
  return (Triple){atom_value(pattern->s, row), atom_value(pattern->p, row),
                  atom_value(pattern->o, row)};
}

#endif
