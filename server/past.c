#include "server/past.h"

#include "base/error.h"
#include "database/history.h"
#include "engine/past.h"
#include "rdf/calendar.h"
#include "server/journal.h"

/* The events lie in pieces, each with terms of its own, so that only one piece's are in memory. */
enum { PAST_BYTES_MAX = 512 << 20, PIECE_BYTES = 256 << 10 };

bool past_read_time(Command *command, const char *from, const ServerOptions *options,
                    Problem *problem) {
  if (!from || !*from)
    return true;
  if (!options->database.folder)
    return problem_set(problem, HTTP_BAD_REQUEST,
                       "'from' needs an archive: start the server with --db and --archive");
  const char *refusal =
      time_parse(from, strlen(from), options->reader.zone_minutes, &command->time);
  command->is_from_past = true;
  return !refusal || problem_set(problem, HTTP_BAD_REQUEST, "from '%s': %s", from, refusal);
}

/* Returns false after the last. */
static bool copy_piece(EventScan *scan, RecordWriter *out, WeirError *error) {
  Dict *dict = dict_new_private();
  RecordWriter piece = record_writer();
  EventRoom room = {0};
  const ArchivedEvent *next = NULL;
  while (piece.out.length < PIECE_BYTES && (next = event_scan_next(scan, error))) {
    ArchivedEvent copy = *next;
    copy.event = event_import(dict, &next->event, &room);
    put_archived(&piece, &copy);
  }
  put_bytes(out, piece.out.bytes, piece.out.length);
  VEC_FREE(room);
  record_writer_free(&piece);
  dict_free(dict);
  return next;
}

static WeirStatus copy_events(Database *reader, const Script *script, WeirTime from, Buffer *out,
                              WeirError *error) {
  EventScan *scan = event_scan_new(reader, (ArchiveRange){from, WEIR_NEVER, 0});
  RecordWriter writer = record_writer();
  error->status = WEIR_OK;
  VEC_EACH (statement, script->statements)
    if (error->status == WEIR_OK)
      history_add_streams(scan, reader, *statement, script, error);
  while (error->status == WEIR_OK && copy_piece(scan, &writer, error))
    if (writer.out.length > PAST_BYTES_MAX)
      error_set(error, WEIR_LIMIT, "more than %d bytes are archived since then: give a later time",
                PAST_BYTES_MAX);
  *out = record_take(&writer);
  event_scan_free(scan);
  return error->status;
}

/* Events that are still on their way to the disk would fall in the gap. The outbox stays, as it may
 * hold the answer to this very command. */
static WeirStatus sync_earlier_commands(State *state, WeirError *error) {
  TaskList outbox = state->outbox;
  state->outbox = (TaskList){0};
  WeirStatus status = journal_sync(state->journal, error);
  state->outbox = outbox;
  return status;
}

static bool find_events(State *state, const Script *script, WeirTime from, Problem *problem) {
  Database *reader = sync_earlier_commands(state, &problem->error) == WEIR_OK
                         ? database_open_beside(state->database, &problem->error)
                         : NULL;
  if (reader)
    copy_events(reader, script, from, &state->findings.past, &problem->error);
  database_close(reader);
  state->findings.was_refused = problem->error.status != WEIR_OK;
  if (state->findings.was_refused)
    buffer_free(&state->findings.past);
  return problem_check(problem, problem->error.status);
}

typedef struct {
  RecordReader pieces, piece;
  Dict *dict;
  EventRoom room;
} Playback;

static void close_piece(Playback *playback) {
  record_reader_free(&playback->piece);
  dict_free(playback->piece.dict);
}

static bool next_event(void *data, Event *event, bool *is_from_close) {
  Playback *playback = data;
  while (!record_has_more(&playback->piece)) {
    if (!record_has_more(&playback->pieces))
      return false;
    close_piece(playback);
    playback->piece = get_record(&playback->pieces);
    playback->piece.dict = dict_new_private();
  }
  ArchivedEvent archived = get_archived(&playback->piece);
  *event = event_import(playback->dict, &archived.event, &playback->room);
  *is_from_close = archived.is_from_close;
  return !playback->piece.is_damaged;
}

bool past_start_program(Program *program, Script *script, const Command *command,
                        const RegisterOptions *options, WeirProgram *replaced, Problem *problem) {
  State *state = program->state;
  Script *scripts[] = {script, NULL};
  bool has_events = state->is_replaying ? !state->findings.was_refused
                                        : find_events(state, script, command->time, problem);
  if (!has_events || !program_parse(program, command, &scripts[1], problem)) {
    script_free(scripts[0]);
    script_free(scripts[1]);
    return false;
  }
  const Buffer *past = &state->findings.past;
  Playback playback = {.pieces = record_reader(past->bytes, past->length, NULL),
                       .piece = record_reader(NULL, 0, dict_new_private()),
                       .dict = engine_dict(state->engine)};
  WeirStatus status =
      engine_register_from_past(state->engine, scripts, options, replaced, next_event, &playback,
                                &program->running, &problem->error);
  close_piece(&playback);
  VEC_FREE(playback.room);
  return problem_check(problem, status);
}
