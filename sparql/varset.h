/* Sets of variables, small enough to pass by value. All zero is the empty set. */
#ifndef WEIR_SPARQL_VARSET_H
#define WEIR_SPARQL_VARSET_H

#include "sparql/algebra.h"

enum { VARSET_WORDS = VARIABLES_MAX / 64 };

typedef struct {
  uint64_t words[VARSET_WORDS];
} VarSet;

static inline bool varset_has(const VarSet *set, Var var) {
  return set->words[var / 64] >> (var % 64) & 1;
}

static inline void varset_add(VarSet *set, Var var) {
  set->words[var / 64] |= UINT64_C(1) << (var % 64);
}

static inline void varset_remove(VarSet *set, Var var) {
  set->words[var / 64] &= ~(UINT64_C(1) << (var % 64));
}

static inline void varset_add_atom(VarSet *set, Atom atom) {
  if (atom_is_variable(atom))
    varset_add(set, atom.var);
}

VarSet varset_of(const Var *vars, size_t count);
VarSet varset_union(VarSet a, VarSet b);
VarSet varset_intersection(VarSet a, VarSet b);
VarSet varset_difference(VarSet a, VarSet b);
bool varset_is_empty(VarSet set);
bool varset_is_subset(VarSet part, VarSet whole);
size_t varset_count(VarSet set);

static inline bool varsets_overlap(const VarSet *a, const VarSet *b) {
  return !varset_is_empty(varset_intersection(*a, *b));
}

/* The least member that is at least `from`, or VAR_NONE. */
Var varset_next(const VarSet *set, Var from);

/* `set` is an lvalue. */
#define VARSET_EACH(var, set)                                                                      \
  for (Var var = varset_next(&(set), 0); (var) != VAR_NONE; (var) = varset_next(&(set), (var) + 1))

#endif
