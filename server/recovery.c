#include "server/recovery.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/breach.h"
#include "base/error.h"
#include "engine/embed.h"
#include "engine/provenance/provenance.h"
#include "server/archiver.h"
#include "server/entry.h"
#include "server/log.h"
#include "server/programs.h"
#include "server/sections.h"
#include "server/sent_streams.h"
#include "server/stored_limits.h"
#include "server/stored_settings.h"
#include "server/workers.h"

enum { HASHED_BYTES = 64 << 10 };

/* What the commands had to tell, they told the first time. */
static WeirStatus replay(State *state, const Buffer *log, WeirError *error) {
  RecordReader reader = record_reader(log->bytes, log->length, NULL);
  LogLevel level = log_set_level(LOG_LEVEL_ERROR);
  WeirStatus status = WEIR_OK;
  state->is_replaying = true;
  while (status == WEIR_OK && record_has_more(&reader))
    status = entry_replay(state, &reader, error);
  state->is_replaying = false;
  log_set_level(level);
  return status;
}

static State *recover(Database *database, const ServerOptions *options, Holds holds, Stored *stored,
                      WeirError *error) {
  State *state = state_new_empty(options);
  state->database = database;
  LimitValues limits = limit_values;
  bool overlooked = breach_overlook_memory(true);
  state->holds = holds;
  WeirStatus status = database_read(database, stored, error);
  limits_recall(stored);
  limits_lift();
  if (status == WEIR_OK && stored->sections.count)
    status = sections_restore(state, stored, error);
  else if (status == WEIR_OK)
    state_make_engine(state);
  limits_recall(stored);
  if (status == WEIR_OK)
    status = replay(state, &stored->log, error);
  limit_values = limits;
  breach_overlook_memory(overlooked);
  if (status == WEIR_OK)
    return state;
  state_free(state);
  return NULL;
}

State *state_read(Database *reader, const ServerOptions *options, WeirError *error) {
  Stored stored = {0};
  State *state = recover(reader, options, (Holds){0}, &stored, error);
  stored_free(&stored);
  return state;
}

/* Their clients have gone with the process that they were connected to. */
static void end_subscriptions(State *state) {
  while (!link_is_alone(&state->unnamed)) {
    const Program *program = CONTAINER_OF(state->unnamed.next, Program, link);
    state_apply_own(state,
                    &(Command){.kind = COMMAND_UNSUBSCRIBE, .target = mem_string(program->name)});
  }
}

static void offer_topics(State *state, bool renews_ids) {
  if (renews_ids)
    state->named_serial = random_word() >> 1;
  LINK_EACH (link, &state->sets)
    VEC_EACH (topic, CONTAINER_OF(link, Program, link)->topics)
      (renews_ids ? topic_renew : topic_announce)(*topic);
  VEC_EACH (topic, state->sent_streams)
    (renews_ids ? topic_renew : topic_announce)(*topic);
}

/* Whatever changes here without a command is in the checkpoint that ends it. */
static WeirStatus start_writing(State *state, const ServerOptions *options, const Stored *stored,
                                JournalOutput output, WeirError *error) {
  const DatabaseOptions *choices = &options->database;
  if (!choices->keeps_settings && settings_check(state, options, error) != WEIR_OK)
    return error->status;
  state->journal = journal_start(state, stored, output);
  if (!state->journal)
    return error_set(error, WEIR_IO, "cannot start a thread");
  bool sends_others = !options->is_offline && sent_streams_adopt(state, options);
  offer_topics(state, choices->renews_ids);
  size_t streams = weir_engine_stream_count(state->engine);
  if (archiver_start(state, error) != WEIR_OK)
    return error->status;
  bool has_changed = !stored->sections.count || choices->renews_ids || sends_others ||
                     limits_have_changed(stored) ||
                     streams != weir_engine_stream_count(state->engine);
  has_changed |= !choices->keeps_settings && settings_adopt(state, options);
  WeirClock *recorded = state_find_clock(state, RECORDED_CLOCK)->clock;
  if (state->options->is_offline && !state->options->clock.live)
    has_changed |= engine_follow_clock(recorded);
  if (has_changed && journal_checkpoint(state->journal, error) != WEIR_OK)
    return error->status;
  end_subscriptions(state);
  return WEIR_OK;
}

/* Sets `is_stale` if its engine was made with options that have changed since. */
static State *open_once(const ServerOptions *options, JournalOutput output, bool *is_stale,
                        WeirError *error) {
  Database *database = database_open_writer(options->database.folder, error);
  Stored stored = {0};
  State *state = database ? recover(database, options, output.holds, &stored, error) : NULL;
  *is_stale =
      state && (limits_need_new_engine(&stored) ||
                (!options->database.keeps_settings && settings_need_new_engine(state, options)));
  if (state && start_writing(state, options, &stored, *is_stale ? (JournalOutput){0} : output,
                             error) != WEIR_OK) {
    state_close(state, NULL);
    state_free(state);
    state = NULL;
  }
  stored_free(&stored);
  return state;
}

State *state_open(const ServerOptions *options, JournalOutput output, WeirError *error) {
  bool is_stale = false;
  State *state = open_once(options, output, &is_stale, error);
  if (!state || !is_stale)
    return state;
  WeirStatus status = state_close(state, error);
  state_free(state);
  return status == WEIR_OK ? open_once(options, output, &is_stale, error) : NULL;
}

WeirStatus state_close(State *state, WeirError *error) {
  WeirStatus status = state->journal ? journal_stop(state->journal, error) : WEIR_OK;
  state->journal = NULL;
  archiver_free(state->archiver);
  state->archiver = NULL;
  return status;
}

/* False for what cannot be read twice, as a pipe, or at all. */
static bool digest_file(const char *path, const char *graph, Sha256 *out) {
  struct stat status;
  bool is_plain = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
  FILE *file = is_plain ? fopen(path, "rb") : NULL;
  if (!file)
    return false;
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  char *bytes = mem_alloc(HASHED_BYTES);
  bool is_read = context && EVP_DigestInit(context, EVP_sha256()) &&
                 EVP_DigestUpdate(context, graph ? graph : "", graph ? strlen(graph) + 1 : 1);
  while (is_read && !feof(file))
    is_read =
        EVP_DigestUpdate(context, bytes, fread(bytes, 1, HASHED_BYTES, file)) && !ferror(file);
  is_read = is_read && EVP_DigestFinal(context, (unsigned char *)out->words, NULL);
  mem_free(bytes);
  EVP_MD_CTX_free(context);
  (void)fclose(file);
  return is_read;
}

WeirStatus state_load_data(State *state, const char *path, const char *graph, WeirError *error) {
  Sha256 digest;
  bool has_digest = state->journal && digest_file(path, graph, &digest);
  VEC_EACH (known, state->loaded)
    if (has_digest && words_equal(known->words, digest.words, SHA256_WORDS))
      return WEIR_OK;
  WeirStatus status = weir_engine_load(state->engine, path, graph, error);
  if (status == WEIR_OK)
    provenance_note_load(state->engine, path, graph);
  workers_catch_up(state);
  tasks_run(&state->afterwards, state);
  state->has_unsaved_data |= status == WEIR_OK;
  if (status == WEIR_OK && has_digest)
    VEC_PUSH(state->loaded, digest);
  return status;
}

WeirStatus state_save_data(State *state, WeirError *error) {
  bool is_needed = state->journal && state->has_unsaved_data;
  state->has_unsaved_data = false;
  return is_needed ? journal_checkpoint(state->journal, error) : WEIR_OK;
}
