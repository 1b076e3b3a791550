/* What a database holds, behind its checksums: a checkpoint's sections, and then a log.
 *
 * An input is a count, the name and the bytes of each section, and the log. A state that has been
 * recovered must give a checkpoint that can be restored. */
#include "database/connection.h"
#include "server/entry.h"
#include "server/sections.h"
#include "tests/fuzz/target.h"

/* It is never opened: a state only takes its name from it, for errors. */
static State *state_for(const ServerOptions *options) {
  static Database named = {.file = "fuzz"};
  State *state = state_new_empty(options);
  state->database = &named;
  return state;
}

static void discard(State *state) {
  state->database = NULL;
  state_free(state);
}

static bool keep_piece(void *data, const char *name, const Buffer *piece) {
  Stored *stored = data;
  if (!stored->sections.count || strcmp(VEC_LAST(stored->sections).name, name) != 0)
    VEC_PUSH(stored->sections, (StoredSection){.name = mem_string(name)});
  buffer_add(&VEC_LAST(stored->sections).data, piece->bytes, piece->length);
  return true;
}

static Stored checkpoint_of(State *state) {
  Stored stored = {0};
  Capture *capture = capture_take(state);
  REQUIRE(capture_write(capture, keep_piece, &stored));
  capture_free(capture, state);
  return stored;
}

static WeirStatus recover(State *state, const Stored *stored, RecordReader *log) {
  WeirError error;
  WeirStatus status = WEIR_OK;
  if (stored->sections.count)
    status = sections_restore(state, stored, &error);
  else
    state_make_engine(state);
  state->is_replaying = true;
  while (status == WEIR_OK && record_has_more(log))
    status = entry_replay(state, log, &error);
  return status;
}

void fuzz_stored(Slice input) {
  RecordReader reader = record_reader(input.text, input.length, NULL);
  Stored stored = {0};
  for (size_t left = get_length(&reader); left; left--) {
    RecordBytes name = get_bytes(&reader), bytes = get_bytes(&reader);
    VEC_PUSH(stored.sections, (StoredSection){.name = mem_text(name.bytes, name.length)});
    buffer_add(&VEC_LAST(stored.sections).data, bytes.bytes, bytes.length);
  }
  ServerOptions options = small_server_options();
  State *state = state_for(&options);
  if (!reader.is_damaged && recover(state, &stored, &reader) == WEIR_OK) {
    Stored again = checkpoint_of(state);
    State *restored = state_for(&options);
    REQUIRE(recover(restored, &again, &(RecordReader){0}) == WEIR_OK);
    discard(restored);
    stored_free(&again);
  }
  discard(state);
  stored_free(&stored);
}

static void apply(State *state, Command command, Slice text, Buffer *log) {
  static const WeirTime wall = 1700000000 * WEIR_SECOND;
  command.wall = wall;
  command.agent = mem_string("");
  command.source = mem_string("text");
  command.base = mem_string("http://e/");
  command.target = mem_string(command.target);
  command.clock = mem_string(command.clock);
  command.id = mem_string(command.id);
  buffer_add(&command.text, text.text, text.length);
  Prepared prepared = {0};
  Outcome outcome = {0};
  if (command_prepare(&command, state->options, &prepared, &outcome.problem)) {
    state_apply(state, &command, &prepared, &outcome);
    entry_append(log, &command, 1, &state->findings);
  }
  prepared_free(&prepared);
  buffer_free(&outcome.json);
  command_free(&command);
}

static void feed_each_stream(State *state, Slice events, char *id, Buffer *log) {
  for (size_t i = weir_engine_stream_count(state->engine); i--;) {
    WeirStreamInfo info;
    weir_stream_info(weir_engine_stream_at(state->engine, i), &info);
    if (info.is_read && !info.is_emitted)
      apply(state, (Command){.kind = COMMAND_EVENTS, .target = (char *)info.iri, .id = id}, events,
            log);
  }
}

void stored_record(Slice rules, Slice events, Buffer *out) {
  static const char update[] = "INSERT DATA { <a> <p> 1, 'x'@en, [] . GRAPH <g> { <a> <p> 2.5 } }";
  ServerOptions options = small_server_options();
  options.engine.lineage = rules.length % 3 == 0;
  options.clock.lateness = rules.length % 4 == 0 ? WEIR_SECOND : 0;
  State *state = state_for(&options);
  state_make_engine(state);
  Buffer log = {0};
  apply(state, (Command){.kind = COMMAND_UPDATE}, (Slice){update, strlen(update)}, &log);
  apply(state, (Command){.kind = COMMAND_REGISTER, .target = "set"}, rules, &log);
  feed_each_stream(state, events, "first", &log);
  Stored stored = {0};
  if (rules.length % 5) {
    stored = checkpoint_of(state);
    log.length = 0;
    feed_each_stream(state, events, NULL, &log);
  }
  Slice none = {"", 0};
  apply(state, (Command){.kind = COMMAND_CLOCK_END, .clock = RECORDED_CLOCK, .time = WEIR_NO_TIME},
        none, &log);
  RecordWriter writer = {.out = *out};
  put_count(&writer, stored.sections.count);
  VEC_EACH (section, stored.sections) {
    put_bytes(&writer, section->name, strlen(section->name));
    put_bytes(&writer, section->data.bytes, section->data.length);
  }
  *out = writer.out;
  buffer_add(out, log.bytes, log.length);
  buffer_free(&log);
  stored_free(&stored);
  discard(state);
}
