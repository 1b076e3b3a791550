#include "sparql/exec/automaton.h"

static void connect(Arena *arena, State *from, const State *to, const Path *link, bool backwards) {
  Transition *transition = ARENA_NEW(arena, Transition);
  *transition = (Transition){link, backwards, to, from->transitions};
  from->transitions = transition;
}

/* Adds nothing that enters `from` or leaves `to`, so several paths may share them. */
static void compile(Arena *arena, const Path *path, bool backwards, State *from, State *to) {
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    connect(arena, from, to, path, backwards);
    break;
  case PATH_INVERSE:
    compile(arena, path->left, !backwards, from, to);
    break;
  case PATH_SEQUENCE: {
    State *middle = ARENA_NEW(arena, State);
    compile(arena, backwards ? path->right : path->left, backwards, from, middle);
    compile(arena, backwards ? path->left : path->right, backwards, middle, to);
    break;
  }
  case PATH_ALTERNATIVE:
    compile(arena, path->left, backwards, from, to);
    compile(arena, path->right, backwards, from, to);
    break;
  case PATH_ZERO_OR_ONE:
    connect(arena, from, to, NULL, false);
    compile(arena, path->left, backwards, from, to);
    break;
  case PATH_ZERO_OR_MORE:
  case PATH_ONE_OR_MORE: {
    State *before = ARENA_NEW(arena, State);
    State *after = path->kind == PATH_ONE_OR_MORE ? ARENA_NEW(arena, State) : before;
    connect(arena, from, before, NULL, false);
    compile(arena, path->left, backwards, before, after);
    if (after != before)
      connect(arena, after, before, NULL, false);
    connect(arena, after, to, NULL, false);
    break;
  }
  }
}

Automaton automaton_build(Arena *arena, const Path *path, bool backwards) {
  /* The outermost repetition loops on the accepting state, so that p* and p+ visit a node once. */
  State *accepting = ARENA_NEW(arena, State);
  State *start = path->kind == PATH_ZERO_OR_MORE ? accepting : ARENA_NEW(arena, State);
  bool loops = path->kind == PATH_ZERO_OR_MORE || path->kind == PATH_ONE_OR_MORE;
  compile(arena, loops ? path->left : path, backwards, start, accepting);
  if (path->kind == PATH_ONE_OR_MORE)
    compile(arena, path->left, backwards, accepting, accepting);
  return (Automaton){start, accepting};
}
