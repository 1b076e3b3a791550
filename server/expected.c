#include "server/expected.h"

#include <stdio.h>

#include "base/suggest.h"
#include "server/small_text.h"

enum { SUGGESTED_STREAMS_MAX = 1000 };

void expected_start(Program *program, const Command *command) {
  if (program->expected)
    return;
  WeirSource source = small_source(command);
  LanguageContext context = small_context(command);
  context.expected = program->expected = MEM_NEW(Expectations);
  Buffer text = {0};
  WeirError ignored;
  language_translate(&source, &context, &text, &ignored);
  buffer_free(&text);
  language_context_free(&context);
  VEC_PUSH(program->state->expecting, program);
}

void expected_stop(Program *program) {
  if (!program->expected)
    return;
  VEC_REMOVE(program->state->expecting, program);
  expectations_free(program->expected);
  mem_free(program->expected);
}

static bool is_emitted(const State *state, const char *iri) {
  WeirStreamInfo info = {0};
  const WeirStream *stream = state_find_stream(state, iri);
  if (stream)
    weir_stream_info(stream, &info);
  return info.is_emitted;
}

void expected_note_events(State *state, const char *stream, const WeirBatch *batch) {
  size_t kept = 0;
  VEC_EACH (program, state->expecting)
    if (expectations_note((*program)->expected, stream, batch))
      state->expecting.items[kept++] = *program;
  state->expecting.count = kept;
}

/* Returns false if the source has had events. */
static bool describe_silence(const State *state, const Expectation *expectation, WeirError *warning,
                             bool *has_suggestion) {
  const char *name = iri_last_name(expectation->stream);
  Suggestion suggestion = suggestion_start(name, strlen(name));
  const WeirStream *own = state_find_stream(state, expectation->stream);
  WeirStreamInfo info = {0};
  if (own)
    weir_stream_info(own, &info);
  if (info.events || info.is_emitted)
    return false;
  for (size_t i = 0; i < weir_engine_stream_count(state->engine) && i < SUGGESTED_STREAMS_MAX;
       i++) {
    weir_stream_info(weir_engine_stream_at(state->engine, i), &info);
    size_t base = (size_t)(name - expectation->stream);
    if (info.events && strncmp(info.iri, expectation->stream, base) == 0)
      suggestion_consider(&suggestion, info.iri + base);
  }
  *warning = expectation->warning;
  *has_suggestion = suggestion.best;
  (void)snprintf(warning->message, sizeof warning->message,
                 "no event has come from '%.60s' (<%.150s>)%s%.60s%s", name, expectation->stream,
                 suggestion.best ? "; did you mean '" : "", suggestion.best ? suggestion.best : "",
                 suggestion.best ? "'?" : "");
  return true;
}

static void add_warnings(const State *state, const Expectations *expected, bool tells_all,
                         Buffer *out) {
  const char *last_silent = "";
  VEC_EACH (each, expected->attributes) {
    WeirError warning = each->warning;
    bool has_suggestion = false;
    bool is_due = each->is_fed && !each->is_seen && !is_emitted(state, each->stream);
    if (!each->is_fed && strcmp(last_silent, each->stream) != 0) {
      last_silent = each->stream;
      is_due = describe_silence(state, each, &warning, &has_suggestion);
    }
    if (is_due && (tells_all || has_suggestion)) {
      json_add_separator(out);
      json_add_error(out, &warning);
    }
  }
}

void expected_add_unmet(const Program *program, Buffer *out) {
  if (program->expected)
    add_warnings(program->state, program->expected, true, out);
}

void expected_add_misspelt(const State *state, const Expectations *expected, Buffer *out) {
  add_warnings(state, expected, false, out);
}
