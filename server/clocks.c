/* A state's named clocks: the live one, and any number for recordings. */
#include "server/state.h"

enum { CLOCKS_MAX = 1000 };

WeirClock *clocks_add(State *state, const char *name, bool is_live) {
  WeirClockOptions options = state->options->clock;
  options.live = is_live;
  options.grace = is_live ? options.grace : 0;
  WeirClock *clock = weir_clock_new(state->engine, &options);
  VEC_PUSH(state->clocks, (NamedClock){mem_string(name), clock});
  return clock;
}

void clocks_start(State *state) {
  clocks_add(state, LIVE_CLOCK, true);
  clocks_add(state, RECORDED_CLOCK, false);
}

bool clock_is_live(const State *state, const WeirClock *clock) {
  return clock == state->clocks.items[0].clock;
}

void clocks_move_live(State *state) {
  weir_clock_advance(state->clocks.items[0].clock, state->wall);
  state->failed = 0; /* what time alone has caused is not the command's doing */
}

bool clocks_follow_wall(const State *state) {
  if (state->options->is_offline && !state->options->clock.live)
    return false;
  for (size_t i = 1; !state->has_live_stream && i < state->clocks.count; i++)
    if (weir_clock_time(state->clocks.items[i].clock) != WEIR_NO_TIME)
      return false;
  return true;
}

const NamedClock *state_find_clock(const State *state, const char *name) {
  VEC_EACH (clock, state->clocks)
    if (strcmp(clock->name, name) == 0)
      return clock;
  return NULL;
}

const char *state_clock_name(const State *state, const WeirClock *clock) {
  VEC_EACH (named, state->clocks)
    if (named->clock == clock)
      return named->name;
  return NULL;
}

void state_add_clock_json(Buffer *out, const State *state, const NamedClock *clock) {
  bool live = clock_is_live(state, clock->clock);
  json_add_text(out, "clock", clock->name);
  json_add_flag(out, "live", live);
  /* The live clock is moved only when something depends on it. */
  json_add_time(out, "time",
                live ? wall_time() - state->options->clock.lateness
                     : weir_clock_time(clock->clock));
}

WeirClock *state_clock_named(State *state, const char *name, Problem *problem) {
  const NamedClock *known = state_find_clock(state, name);
  if (known)
    return known->clock;
  if (state->clocks.count < CLOCKS_MAX)
    return clocks_add(state, name, false);
  problem_set(problem, HTTP_UNPROCESSABLE, "the server is at its limit of %d clocks", CLOCKS_MAX);
  return NULL;
}
