#include "sparql/varset.h"

VarSet varset_of(const Var *vars, size_t count) {
  VarSet set = {0};
  for (size_t i = 0; i < count; i++)
    varset_add(&set, vars[i]);
  return set;
}

VarSet varset_union(VarSet a, VarSet b) {
  for (size_t i = 0; i < VARSET_WORDS; i++)
    a.words[i] |= b.words[i];
  return a;
}

VarSet varset_intersection(VarSet a, VarSet b) {
  for (size_t i = 0; i < VARSET_WORDS; i++)
    a.words[i] &= b.words[i];
  return a;
}

VarSet varset_difference(VarSet a, VarSet b) {
  for (size_t i = 0; i < VARSET_WORDS; i++)
    a.words[i] &= ~b.words[i];
  return a;
}

bool varset_is_empty(VarSet set) {
  return varset_next(&set, 0) == VAR_NONE;
}

bool varset_is_subset(VarSet part, VarSet whole) {
  return varset_is_empty(varset_difference(part, whole));
}

size_t varset_count(VarSet set) {
  size_t count = 0;
  for (size_t i = 0; i < VARSET_WORDS; i++)
    if (set.words[i])
      count += (size_t)__builtin_popcountll(set.words[i]);
  return count;
}

Var varset_next(const VarSet *set, Var from) {
  for (; from < VARIABLES_MAX; from = (from / 64 + 1) * 64) {
    uint64_t rest = set->words[from / 64] >> (from % 64);
    if (rest)
      return from + (Var)__builtin_ctzll(rest);
  }
  return VAR_NONE;
}
