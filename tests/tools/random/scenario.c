#include "tests/tools/random/scenario.h"

#include "base/hash.h"

static uint64_t next_random(uint64_t *state) {
  return hash_mix(*state += UINT64_C(0x9e3779b97f4a7c15));
}

static Step *add_step(Scenario *scenario, uint64_t *state, int kind, unsigned query) {
  Step *step = &scenario->steps[scenario->count++];
  *step = (Step){
      .kind = kind, .query = query, .choices.count = kind == STEP_UNREGISTER ? 0 : CHOICES_MAX};
  for (size_t i = 0; i < step->choices.count; i++)
    step->choices.items[i] = (uint8_t)next_random(state);
  return step;
}

void step_write(Buffer *out, Step *step, bool portable) {
  out->length = 0;
  buffer_add_string(out, GRAMMAR_PREFIXES);
  if (step->kind != STEP_UNREGISTER)
    grammar_write(out,
                  step->kind == STEP_DATA      ? TEXT_DATA
                  : step->kind < STEP_REGISTER ? TEXT_UPDATE
                                               : TEXT_QUERY,
                  &step->choices, portable);
}

/* Makes the query begin as an earlier one does, under other names, so that they share nodes. */
static void imitate(Step *step, Step *model, uint64_t *state, bool portable) {
  Buffer text = {0};
  step_write(&text, model, portable);
  buffer_free(&text);
  size_t count = model->choices.count;
  size_t kept = count - next_random(state) % (count / 2 + 1);
  memcpy(step->choices.items + 1, model->choices.items + 1, kept - 1);
}

void scenario_make(Scenario *scenario, uint64_t seed, bool portable) {
  enum { LAST_REGISTRATION = 14, LENGTH = 24 };
  uint64_t state = hash_mix(seed);
  Step *queries[SCENARIO_QUERIES];
  unsigned registered = 0;
  scenario->count = 0;
  scenario->portable = portable;
  bool has_data = false;
  while (scenario->count < LENGTH) {
    uint64_t roll = next_random(&state) % 24;
    if (!has_data && roll >= 6) {
      has_data = true;
      add_step(scenario, &state, STEP_DATA, 0);
    } else if (registered < SCENARIO_QUERIES &&
               (roll < 10 || scenario->count > LAST_REGISTRATION)) {
      Step *step = add_step(scenario, &state, STEP_REGISTER, registered);
      if (registered && !portable && next_random(&state) % 3 == 0)
        imitate(step, queries[next_random(&state) % registered], &state, portable);
      queries[registered++] = step;
    } else if (registered > 1 && roll == 23) {
      add_step(scenario, &state, STEP_UNREGISTER, (unsigned)(next_random(&state) % registered));
    } else {
      add_step(scenario, &state, roll == 22 && !portable ? STEP_FAILING_UPDATE : STEP_UPDATE, 0);
    }
  }
}

void scenario_print(FILE *out, Scenario *scenario) {
  Buffer text = {0};
  (void)fprintf(out, "  %s\n", GRAMMAR_PREFIXES);
  for (Step *step = scenario->steps; step < scenario->steps + scenario->count; step++) {
    step_write(&text, step, scenario->portable);
    const char *body = buffer_string(&text) + strlen(GRAMMAR_PREFIXES);
    if (step->kind >= STEP_REGISTER)
      (void)fprintf(out, "  %s q%u %s\n", step->kind == STEP_REGISTER ? "register" : "unregister",
                    step->query, body);
    else
      (void)fprintf(out, "  %s%s\n", step->kind == STEP_FAILING_UPDATE ? "fail after " : "", body);
  }
  buffer_free(&text);
}

typedef struct {
  Scenario *best;
  Scenario trial;
  bool (*fails)(Scenario *scenario, void *data);
  void *data;
  unsigned trials_left;
} Reducer;

/* Keeps the trial if it still fails, and starts the next one from the best so far. */
static bool attempt(Reducer *reducer) {
  bool fails = reducer->trials_left && reducer->trials_left-- &&
               reducer->fails(&reducer->trial, reducer->data);
  if (fails)
    *reducer->best = reducer->trial;
  else
    reducer->trial = *reducer->best;
  return fails;
}

static bool drop_steps(Reducer *reducer) {
  bool has_progressed = false;
  Scenario *trial = &reducer->trial;
  for (size_t at = trial->count; at--;) {
    memmove(&trial->steps[at], &trial->steps[at + 1], (--trial->count - at) * sizeof(Step));
    has_progressed |= attempt(reducer);
  }
  return has_progressed;
}

static size_t text_length(const Scenario *scenario, Step *step) {
  Buffer text = {0};
  step_write(&text, step, scenario->portable);
  size_t length = text.length;
  buffer_free(&text);
  return length;
}

/* Removes `span` choices, after zeroing the one before them if `zeroes`. */
static bool try_cut(Reducer *reducer, size_t index, size_t at, size_t span, bool zeroes) {
  Step *step = &reducer->trial.steps[index];
  Choices *choices = &step->choices;
  size_t length = text_length(&reducer->trial, step);
  if (at + zeroes + span > choices->count)
    return false;
  if (zeroes)
    choices->items[at++] = 0;
  choices->count -= span;
  memmove(choices->items + at, choices->items + at + span, choices->count - at);
  if (text_length(&reducer->trial, step) < length)
    return attempt(reducer);
  *step = reducer->best->steps[index];
  return false;
}

static bool simplify_step(Reducer *reducer, size_t index) {
  bool has_progressed = false;
  for (size_t at = 0; at < reducer->trial.steps[index].choices.count; at++)
    for (size_t span = 24; span--;)
      has_progressed |=
          try_cut(reducer, index, at, span, false) || try_cut(reducer, index, at, span, true);
  return has_progressed;
}

void scenario_reduce(Scenario *scenario, bool (*fails)(Scenario *scenario, void *data),
                     void *data) {
  Reducer reducer = {scenario, *scenario, fails, data, 10000};
  for (bool has_progressed = true; has_progressed;) {
    has_progressed = drop_steps(&reducer);
    for (size_t index = scenario->count; index--;)
      has_progressed |= simplify_step(&reducer, index);
  }
}
