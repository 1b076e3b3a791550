/* Random policies, each as PPO text and as a plain model that shares no code with the engine's.
 * Everything is named in <urn:x:>, and the model compares the names' text. */
#ifndef WEIR_TESTS_POLICY_REFERENCE_H
#define WEIR_TESTS_POLICY_REFERENCE_H

#include "base/buffer.h"
#include "engine/access/access.h"

enum { NODES = 4, PREDICATES = 4, CLASSES = 2, AGENTS = 2, ITEMS_MAX = 3 };

typedef struct {
  const char *nodes[NODES]; /* the first AGENTS of them are the agents */
  const char *predicates[PREDICATES];
  const char *graph, *streams[2];
} Vocabulary;

/* Each member is a set of numbers in the vocabulary; an empty one is not stated. */
typedef struct {
  unsigned subjects, predicates, objects, subject_classes, object_classes;
  bool is_negated;
} Clause;

typedef struct {
  bool is_denial;
  int priority;
  unsigned graphs; /* 1: the default graph; 2: the vocabulary's */
  unsigned streams, resources;
  unsigned agents; /* with none, everyone */
  bool needs_link; /* the agent must be the subject of the first predicate, in the default graph */
  Clause clauses[ITEMS_MAX];
  size_t clause_count;
} Wish;

typedef struct {
  const Vocabulary *words;
  Wish wishes[2 * ITEMS_MAX];
  size_t count;
} Reference;

/* What is stored about the nodes. */
typedef struct {
  unsigned classes[NODES];
  bool is_linked[NODES];
} World;

unsigned random_below(uint64_t *state, unsigned bound);

Reference reference_make(const Vocabulary *words, uint64_t *state, bool has_queries);
void reference_write(const Reference *reference, Buffer *out);

/* Reads its text as the engine's policy. */
void reference_install(const Reference *reference, WeirEngine *engine);

/* Takes in one triple. */
void world_learn(World *world, const Vocabulary *words, const Quad *quad);

/* `stream` is 0 for a stored quad. */
bool reference_shows(const Reference *reference, const World *world, unsigned agent, Term stream,
                     const Quad *quad);

#endif
