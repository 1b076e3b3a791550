/* A scenario is a run of updates, registrations and removals on one engine. */
#ifndef WEIR_TESTS_RANDOM_SCENARIO_H
#define WEIR_TESTS_RANDOM_SCENARIO_H

#include <stdio.h>

#include "tests/tools/random/grammar.h"

enum { SCENARIO_QUERIES = 4, SCENARIO_STEPS = 32 };

typedef struct {
  enum { STEP_DATA, STEP_UPDATE, STEP_FAILING_UPDATE, STEP_REGISTER, STEP_UNREGISTER } kind;
  unsigned query; /* of a registration or a removal; less than SCENARIO_QUERIES */
  Choices choices;
} Step;

typedef struct {
  Step steps[SCENARIO_STEPS];
  size_t count;
  bool portable;
} Scenario;

void scenario_make(Scenario *scenario, uint64_t seed, bool portable);

/* The step's update or query, with its prefixes, in place of what `out` held. */
void step_write(Buffer *out, Step *step, bool portable);
void scenario_print(FILE *out, Scenario *scenario);

/* Drops steps and simplifies their texts for as long as `fails` stays true. */
void scenario_reduce(Scenario *scenario, bool (*fails)(Scenario *scenario, void *data), void *data);

#endif
