#include "server/sections.h"

#include "base/error.h"
#include "engine/embed.h"
#include "server/parts.h"
#include "server/sent_streams.h"
#include "server/stored_limits.h"

static void *take_counters(State *state, RecordWriter *writer) {
  put_signed(writer, state->wall);
  put_count(writer, state->commands);
  put_count(writer, state->has_live_stream);
  put_count(writer, state->fed_streams);
  put_count(writer, state->clocks.count - FIRST_CLOCKS);
  for (size_t i = FIRST_CLOCKS; i < state->clocks.count; i++)
    put_string(writer, state->clocks.items[i].name);
  put_count(writer, state->loaded.count);
  VEC_EACH (digest, state->loaded)
    put_bytes(writer, digest->words, sizeof digest->words);
  return NULL;
}

static WeirStatus restore_counters(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  state->wall = get_time(reader);
  state->commands = get_count(reader);
  state->has_live_stream = get_count(reader);
  state->fed_streams = get_count(reader);
  for (size_t left = get_length(reader); left; left--) {
    char *name = get_name(reader);
    clocks_add(state, name, false);
    mem_free(name);
  }
  for (size_t left = get_length(reader); left; left--) {
    RecordBytes bytes = get_bytes(reader);
    Sha256 digest = {0};
    memcpy(digest.words, bytes.bytes, bytes.length == sizeof digest.words ? bytes.length : 0);
    VEC_PUSH(state->loaded, digest);
  }
  return WEIR_OK;
}

static void *take_ids(State *state, RecordWriter *writer) {
  (void)writer;
  Buffer *ids = MEM_NEW(Buffer);
  message_ids_copy(&state->message_ids, ids);
  return ids;
}

static void write_ids(void *taken, RecordWriter *writer) {
  const Buffer *ids = taken;
  for (size_t at = 0; at < ids->length && record_spill(writer); at += MESSAGE_ID_BYTES)
    put_bytes(writer, ids->bytes + at, MESSAGE_ID_BYTES);
}

static void release_ids(void *ids, State *state) {
  (void)state;
  buffer_free(ids);
  mem_free(ids);
}

static WeirStatus restore_ids(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  while (record_has_more(reader)) {
    RecordBytes id = get_bytes(reader);
    if (id.length == MESSAGE_ID_BYTES)
      message_ids_add_copy(&state->message_ids, id.bytes);
    else
      record_damaged(reader);
  }
  return WEIR_OK;
}

static const Section counters_section = {"counters", take_counters, NULL, NULL, restore_counters};
static const Section ids_section = {"message ids", take_ids, write_ids, release_ids, restore_ids};

static const Section *const sections[] = {
    &settings_section, &limits_section,       &counters_section, &ids_section,   &policy_section,
    &programs_section, &sent_streams_section, &topics_section,   &parts_section,
};

enum { SECTIONS = sizeof sections / sizeof(const Section *) };

struct Capture {
  Buffer starts[SECTIONS];
  void *taken[SECTIONS];
};

Capture *capture_take(State *state) {
  Capture *capture = MEM_NEW(Capture);
  for (size_t i = 0; i < SECTIONS; i++) {
    RecordWriter writer = record_writer();
    capture->taken[i] = sections[i]->take(state, &writer);
    capture->starts[i] = record_take(&writer);
  }
  return capture;
}

void capture_free(Capture *capture, State *state) {
  for (size_t i = 0; i < SECTIONS; i++) {
    buffer_free(&capture->starts[i]);
    if (capture->taken[i] && sections[i]->release)
      sections[i]->release(capture->taken[i], state);
  }
  mem_free(capture);
}

typedef struct {
  bool (*sink)(void *data, const char *section, const Buffer *piece);
  void *data;
  const char *section;
} Destination;

static bool spill(void *data, Buffer *piece) {
  const Destination *to = data;
  bool is_taken = !piece->length || to->sink(to->data, to->section, piece);
  piece->length = 0;
  return is_taken;
}

bool capture_write(Capture *capture,
                   bool (*sink)(void *data, const char *section, const Buffer *piece), void *data) {
  bool is_written = true;
  for (size_t i = 0; is_written && i < SECTIONS; i++) {
    Destination to = {sink, data, sections[i]->name};
    RecordWriter writer = record_writer();
    writer.out = capture->starts[i];
    capture->starts[i] = (Buffer){0};
    writer.spill = spill;
    writer.data = &to;
    if (capture->taken[i] && sections[i]->write)
      sections[i]->write(capture->taken[i], &writer);
    is_written = !writer.has_given_up && spill(&to, &writer.out);
    record_writer_free(&writer);
  }
  return is_written;
}

static WeirStatus restore(State *state, const Section *section, const Buffer *data,
                          WeirError *error) {
  RecordReader reader =
      record_reader(data->bytes, data->length, state->engine ? engine_dict(state->engine) : NULL);
  WeirStatus status = section->restore(state, &reader, error);
  if (reader.is_damaged || (status == WEIR_OK && record_has_more(&reader)))
    status =
        database_damaged(state->database, error, "its section '%s' is malformed", section->name);
  record_reader_free(&reader);
  return status;
}

WeirStatus sections_restore(State *state, const Stored *stored, WeirError *error) {
  const Buffer *found[SECTIONS] = {0};
  VEC_EACH (each, stored->sections) {
    size_t known = 0;
    while (known < SECTIONS && strcmp(sections[known]->name, each->name) != 0)
      known++;
    if (known == SECTIONS)
      return error_set(error, WEIR_UNSUPPORTED,
                       "the database holds '%s', from a newer weir, and this one would lose it",
                       each->name);
    if (found[known])
      return database_damaged(state->database, error, "it has the section '%s' twice", each->name);
    found[known] = &each->data;
  }
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < SECTIONS; i++) {
    if (found[i])
      status = restore(state, sections[i], found[i], error);
    if (status == WEIR_OK && !state->engine)
      status = database_damaged(state->database, error, "its settings are missing");
  }
  return status;
}
