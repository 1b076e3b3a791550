#include "server/stored_settings.h"

#include "base/error.h"
#include "engine/checkpoint.h"
#include "engine/program.h"
#include "server/sections.h"

static void put_strings(RecordWriter *writer, const char *const *strings, size_t count) {
  put_count(writer, count);
  for (size_t i = 0; i < count; i++)
    put_string(writer, strings[i]);
}

static void put_tables(RecordWriter *writer, const TableOptions *tables) {
  put_count(writer, tables->spelling.dates);
  put_count(writer, (uint64_t)tables->spelling.decimal);
  put_count(writer, tables->keeps_marks);
  put_string(writer, tables->sensor);
  put_string(writer, tables->time_column);
  put_string(writer, tables->vocabulary);
  put_strings(writer, tables->missing.items, tables->missing.count);
  put_strings(writer, tables->text_columns.items, tables->text_columns.count);
  put_string(writer, tables->mapping.file);
  put_string(writer, tables->mapping.base);
  put_string(writer, tables->mapping.text);
}

static const char *get_kept(State *state, RecordReader *reader) {
  char *text = get_string(reader);
  VEC_PUSH(state->stored_texts, text);
  return text;
}

static const char *get_kept_name(State *state, RecordReader *reader) {
  char *name = get_name(reader);
  VEC_PUSH(state->stored_texts, name);
  return name;
}

static void get_tables(State *state, RecordReader *reader, TableOptions *tables) {
  tables->spelling.dates = (DateOrder)get_choice(reader, DATES_YMD);
  tables->spelling.decimal = (char)get_count(reader);
  tables->keeps_marks = get_count(reader);
  tables->sensor = get_kept(state, reader);
  tables->time_column = get_kept(state, reader);
  tables->vocabulary = get_kept(state, reader);
  for (size_t left = get_length(reader); left; left--)
    VEC_PUSH(tables->missing, get_kept_name(state, reader));
  for (size_t left = get_length(reader); left; left--)
    VEC_PUSH(tables->text_columns, get_kept_name(state, reader));
  tables->mapping.file = get_kept(state, reader);
  tables->mapping.base = get_kept(state, reader);
  tables->mapping.text = get_kept(state, reader);
  tables->mapping.length = tables->mapping.text ? strlen(tables->mapping.text) : 0;
  VEC_PUSH(state->stored_texts, (void *)tables->missing.items);
  VEC_PUSH(state->stored_texts, (void *)tables->text_columns.items);
}

static void put_settings(RecordWriter *writer, const ServerOptions *options) {
  put_count(writer, options->engine.seed);
  put_count(writer, options->engine.retain_events);
  put_count(writer, options->engine.instans);
  put_count(writer, options->clock.live);
  put_signed(writer, options->clock.lateness);
  put_signed(writer, options->clock.grace);
  put_string(writer, options->reader.time_property);
  put_signed(writer, options->reader.zone_minutes);
  put_count(writer, options->limits.query_bytes);
  put_count(writer, options->limits.query_work);
  put_count(writer, options->is_offline);
  put_count(writer, options->engine.lineage);
  put_count(writer, options->engine.lineage_kept);
  put_count(writer, options->engine.vocabulary);
  put_tables(writer, &options->tables);
}

static void *take(State *state, RecordWriter *writer) {
  put_settings(writer, state->options);
  return NULL;
}

/* It is the first section, and makes the engine. */
static WeirStatus restore(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  ServerOptions *options = &state->settings;
  options->engine.seed = get_count(reader);
  options->engine.retain_events = get_count(reader);
  options->engine.instans = get_count(reader);
  options->clock.live = get_count(reader);
  options->clock.lateness = get_signed(reader);
  options->clock.grace = get_signed(reader);
  options->reader.time_property = get_kept(state, reader);
  options->reader.zone_minutes = (int)get_signed(reader);
  options->limits.query_bytes = get_count(reader);
  options->limits.query_work = get_count(reader);
  options->is_offline = get_count(reader);
  options->engine.lineage = get_count(reader);
  options->engine.lineage_kept = get_count(reader);
  options->engine.vocabulary = (WeirVocabulary)get_choice(reader, WEIR_OPM);
  /* New settings go at the end, and a database that lacks them has their defaults. */
  options->tables = (TableOptions){0};
  if (record_has_more(reader))
    get_tables(state, reader, &options->tables);
  state_make_engine(state);
  return WEIR_OK;
}

const Section settings_section = {"settings", take, NULL, NULL, restore};

WeirStatus settings_check(const State *state, const ServerOptions *options, WeirError *error) {
  const WeirEngineOptions *stored = &state->options->engine;
  bool differs_in_retention = stored->retain_events != options->engine.retain_events;
  if (!differs_in_retention && stored->instans == options->engine.instans)
    return WEIR_OK;
  bool was_given = differs_in_retention ? stored->retain_events : stored->instans;
  return error_set(error, WEIR_BAD_INPUT, "the database %s was made %s %s, and must be used so",
                   options->database.folder, was_given ? "with" : "without",
                   differs_in_retention ? "--retain keep" : "--dialect instans");
}

bool settings_need_new_engine(const State *state, const ServerOptions *options) {
  const WeirEngineOptions *stored = &state->options->engine;
  return stored->lineage != options->engine.lineage ||
         stored->lineage_kept != options->engine.lineage_kept ||
         stored->vocabulary != options->engine.vocabulary;
}

static Sha256 digest_of_settings(const ServerOptions *options) {
  RecordWriter writer = record_writer();
  put_settings(&writer, options);
  Sha256 digest = digest_of(writer.out.bytes, writer.out.length);
  record_writer_free(&writer);
  return digest;
}

bool settings_adopt(State *state, const ServerOptions *options) {
  Sha256 before = digest_of_settings(state->options);
  uint64_t seed = state->settings.engine.seed;
  state->settings = *options;
  state->settings.engine.seed = seed;
  if (words_equal(before.words, digest_of_settings(state->options).words, SHA256_WORDS))
    return false;
  engine_set_limits(state->engine, options->limits.query_bytes, options->limits.query_work);
  VEC_EACH (named, state->clocks)
    engine_set_clock_delays(named->clock, options->clock.lateness, options->clock.grace);
  tasks_run(&state->afterwards, state);
  return true;
}
