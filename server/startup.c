#include "server/startup.h"

#include "server/loads.h"
#include "server/past.h"
#include "server/programs.h"
#include "server/small_sets.h"

static size_t count_named(const Command *commands, size_t count, const char *name) {
  size_t named = 0;
  for (size_t i = 0; i < count; i++)
    named += strcmp(commands[i].target, name) == 0;
  return named;
}

WeirStatus state_register(State *state, const WeirSource *sources, size_t count,
                          const _Atomic bool *is_cancelled, WeirError *error) {
  Command *commands = mem_zalloc(count + 1, sizeof *commands);
  for (size_t i = 0; i < count; i++)
    command_from_source(&commands[i], &sources[i]);
  VEC(Command) fresh = {0}; /* borrowed */
  VEC(Command *) small = {0};
  Problem problem = {0};
  for (Command *command = commands; command < commands + count && !problem.status; command++) {
    /* Two of one name go on together, to be refused. */
    bool is_known =
        programs_find(state, command->target) && count_named(commands, count, command->target) == 1;
    if (small_concerns(state, command) && count_named(commands, count, command->target) == 1) {
      VEC_PUSH(small, command);
      continue;
    }
    if (is_known && programs_have(state, command))
      continue;
    command_fetch(command, state->options, is_cancelled);
    bool reads_past = state->archiver && past_infer(state, command, NULL);
    if (is_known || reads_past)
      state_start(state, command, 1, &problem);
    else
      VEC_PUSH(fresh, *command);
  }
  if (fresh.count && !problem.status)
    state_start(state, fresh.items, fresh.count, &problem);
  for (size_t i = 0; i < small.count && !problem.status; i++) {
    Outcome outcome = {0};
    state_apply(state, small.items[i], &(Prepared){0}, &outcome);
    buffer_free(&outcome.json);
    problem = outcome.problem;
  }
  VEC_FREE(small);
  VEC_FREE(fresh);
  for (size_t i = 0; i < count; i++)
    command_free(&commands[i]);
  mem_free(commands);
  *error = problem.error;
  return problem.status ? problem.error.status : WEIR_OK;
}
