/* The productions of the random grammar. */
#ifndef WEIR_TESTS_RANDOM_RULES_H
#define WEIR_TESTS_RANDOM_RULES_H

/* Where a text is being written. */
typedef enum {
  ANYWHERE = 1,
  IN_EXISTS = 2,
  IN_GRAPH_VARIABLE = 4,
  UNREPEATED = 8,
  AT_CONSTANT = 16,
  IN_GRAPH = 32,
  IN_OPTIONAL = 64
} Place;

typedef struct {
  char symbol; /* written %symbol in other productions */
  unsigned weight;
  unsigned unportable; /* the places where a portable text does without it */
  const char *text;
} Rule;

/* Those of one symbol stand together, the simplest first; that one never leads back to its own
 * symbol. The list ends with an empty rule. */
extern const Rule rules[];

#endif
