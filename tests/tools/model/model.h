/* The meaning of a play, worked out the slow way. The model keeps every event, walks through every
 * second, and asks the one-shot evaluator for each statement's whole result at each round. It has
 * one clock, and one standing statement in a slot. */
#ifndef WEIR_TESTS_MODEL_MODEL_H
#define WEIR_TESTS_MODEL_MODEL_H

#include "tests/tools/model/play.h"

typedef struct Model Model;

Model *model_new(const Stage *stage, Buffer *transcript);
void model_free(Model *model);

/* False if the step is beyond the model, for its size or its kind. The play then ends before it. */
bool model_step(Model *model, const Cue *cue);

#endif
