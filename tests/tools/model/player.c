#include "tests/tools/model/player.h"

#include "engine/change.h"
#include "engine/checkpoint.h"
#include "engine/inspect.h"
#include "rdf/calendar.h"
#include "weir/reader.h"

enum { BYTES_PER_ROW = 96 };

typedef struct {
  Player *player;
  WeirProgram *program;
  Buffer text;    /* of its last `register` */
  Buffer running; /* with what `again` added */
} Slot;

struct Player {
  Stage stage;
  bool is_wordy;
  Buffer *transcript;
  WeirEngine *engine;
  WeirClock *clocks[SLOTS], *clock;
  Slot slots[SLOTS];
};

static void on_report(void *data, const WeirReport *report) {
  const Statement *algebra = statement_algebra(report->statement);
  bool is_whole = report->mode == WEIR_RSTREAM || report->mode == WEIR_PER_EVENT;
  transcribe_report(((Player *)data)->transcript, report,
                    ((Player *)data)->is_wordy || (is_whole && algebra->where->order_count));
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  Player *player = data;
  if (kind == WEIR_NOTICE_WARNING && !player->is_wordy)
    return;
  buffer_printf(player->transcript, "! %s",
                kind == WEIR_NOTICE_LATE             ? "late"
                : kind == WEIR_NOTICE_WARNING        ? "warning"
                : notice->status == WEIR_ROLLED_BACK ? "rolled back"
                                                     : "refused");
  if (player->is_wordy || (notice->status != WEIR_OK && notice->status != WEIR_ROLLED_BACK))
    buffer_printf(player->transcript, ": %s", notice->message);
  buffer_add_char(player->transcript, '\n');
}

static void on_removed(void *data, const WeirError *why) {
  Slot *slot = data;
  slot->program = NULL;
  on_notice(slot->player, WEIR_NOTICE_FAILURE, why);
}

static void use_clock(Player *player, unsigned number) {
  if (!player->clocks[number])
    player->clocks[number] = weir_clock_new(player->engine, &player->stage.clock);
  player->clock = player->clocks[number];
}

static void start_engine(Player *player) {
  player->engine =
      weir_engine_new(&(WeirEngineOptions){.retain_events = player->stage.retains_events,
                                           .on_report = on_report,
                                           .on_notice = on_notice,
                                           .data = player});
  memset((void *)player->clocks, 0, sizeof player->clocks);
  use_clock(player, 0);
  if (player->stage.is_durable)
    engine_keep_events(player->engine);
  if (player->stage.prepare)
    player->stage.prepare(player->stage.data, player->engine);
}

Player *player_new(const Stage *stage, bool is_wordy, Buffer *transcript) {
  Player *player = MEM_NEW(Player);
  *player = (Player){.stage = *stage, .is_wordy = is_wordy, .transcript = transcript};
  for (size_t i = 0; i < SLOTS; i++)
    player->slots[i].player = player;
  start_engine(player);
  return player;
}

void player_free(Player *player) {
  weir_engine_free(player->engine);
  for (size_t i = 0; i < SLOTS; i++) {
    buffer_free(&player->slots[i].text);
    buffer_free(&player->slots[i].running);
  }
  mem_free(player);
}

static void ignore_report(void *data, const WeirReport *report) {
  (void)data;
  (void)report;
}

static RegisterOptions options_of(Slot *slot) {
  const Stage *stage = &slot->player->stage;
  size_t number = (size_t)(slot - slot->player->slots);
  bool is_unheard = stage->first_unheard && number >= stage->first_unheard;
  return (RegisterOptions){.agent = stage->agents[number],
                           .on_report = is_unheard ? ignore_report : NULL,
                           .on_removed = on_removed,
                           .data = slot,
                           .memory_limit = slot->player->stage.rows * BYTES_PER_ROW,
                           .work_limit = slot->player->stage.work};
}

/* For a play with one clock. */
static WeirStatus restart(Player *player, WeirError *error) {
  WeirProgram *programs[SLOTS];
  unsigned slots[SLOTS];
  size_t count = 0;
  for (unsigned i = 0; i < SLOTS; i++) {
    programs[count] = player->slots[i].program;
    slots[count] = i;
    count += player->slots[i].program != NULL;
  }
  Checkpoint *checkpoint = checkpoint_take(player->engine, programs, count);
  RecordWriter writer = record_writer();
  checkpoint_write(checkpoint, &writer);
  checkpoint_free(checkpoint);
  weir_engine_free(player->engine);

  start_engine(player);
  Script *scripts[SLOTS];
  RestoredProgram restored[SLOTS];
  for (size_t i = 0; i < count; i++) {
    Slot *slot = &player->slots[slots[i]];
    WeirSource source = source_of(&(Cue){.slot = slots[i], .text = ""}, &slot->running);
    engine_parse(player->engine, &source, GRAMMAR_SCRIPT, &scripts[i], error);
    restored[i] = (RestoredProgram){&scripts[i], 1, options_of(slot), &slot->program};
  }
  RecordReader reader =
      record_reader(writer.out.bytes, writer.out.length, engine_dict(player->engine));
  WeirStatus status = checkpoint_restore(player->engine, &reader, restored, count, error);
  record_reader_free(&reader);
  record_writer_free(&writer);
  return status;
}

static WeirStatus install(Player *player, const Cue *cue, WeirError *error) {
  Slot *slot = &player->slots[cue->slot];
  if (cue->kind == CUE_AGAIN && !slot->program)
    return WEIR_OK;
  Buffer text = {0};
  if (cue->kind == CUE_AGAIN)
    buffer_add(&text, slot->text.bytes, slot->text.length);
  WeirSource source = source_of(cue, &text);
  RegisterOptions options = options_of(slot);
  Script *script = NULL;
  WeirProgram *program = NULL;
  WeirStatus status = engine_parse(player->engine, &source, GRAMMAR_SCRIPT, &script, error);
  if (status == WEIR_OK)
    status = engine_register_scripts(player->engine, &script, 1, &options, slot->program, &program,
                                     error);
  if (status == WEIR_OK) {
    slot->program = program;
    slot->running.length = 0;
    buffer_add(&slot->running, text.bytes, text.length);
  }
  if (status == WEIR_OK && cue->kind == CUE_REGISTER) {
    slot->text.length = 0;
    buffer_add(&slot->text, text.bytes, text.length);
  }
  buffer_free(&text);
  return status;
}

WeirBatch *player_read_event(const Cue *cue) {
  Buffer text = {0};
  buffer_printf(&text, PLAY_PREFIX "<%s> :origin <%s> . ", cue->name, cue->stream);
  if (cue->time != WEIR_NO_TIME) {
    char time[TIME_TEXT_SIZE];
    time_format(cue->time, time);
    buffer_printf(&text,
                  "<%s> <http://www.w3.org/ns/prov#generatedAtTime> "
                  "\"%s\"^^<http://www.w3.org/2001/XMLSchema#dateTime> . ",
                  cue->name, time);
  }
  buffer_printf(&text, "<%s> { %s }", cue->name, cue->text);
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.syntax = WEIR_TRIG, .name = "play"});
  weir_reader_push(reader, text.bytes, text.length);
  weir_reader_end(reader);
  WeirBatch *batch = weir_reader_take(reader);
  weir_reader_free(reader);
  buffer_free(&text);
  return batch;
}

static void feed(Player *player, const Cue *cue) {
  WeirBatch *batch = player_read_event(cue);
  weir_stream_feed(weir_engine_stream(player->engine, cue->stream), player->clock, batch, 0,
                   weir_batch_count(batch));
  weir_batch_free(batch);
}

static WeirStatus update(Player *player, const Cue *cue, WeirError *error) {
  Buffer text = {0};
  WeirSource source = source_of(cue, &text);
  WeirStatus status = weir_engine_update(player->engine, &source, error);
  buffer_free(&text);
  return status;
}

void player_step(Player *player, const Cue *cue) {
  Slot *slot = &player->slots[cue->slot];
  WeirError error;
  WeirStatus status = WEIR_OK;
  switch (cue->kind) {
  case CUE_REGISTER:
  case CUE_AGAIN:
    status = install(player, cue, &error);
    break;
  case CUE_UNREGISTER:
    weir_engine_unregister(player->engine, slot->program);
    slot->program = NULL;
    break;
  case CUE_RESULT:
    if (slot->program)
      weir_statement_result(weir_program_statement(slot->program, 0), on_report, player);
    break;
  case CUE_UPDATE:
    status = update(player, cue, &error);
    break;
  case CUE_EVENT:
    feed(player, cue);
    break;
  case CUE_ADVANCE:
    weir_clock_advance(player->clock, cue->time);
    break;
  case CUE_FINISH:
    weir_clock_finish(player->clock);
    break;
  case CUE_RESET:
    weir_clock_reset(player->clock);
    break;
  case CUE_RESTART:
    status = restart(player, &error);
    break;
  case CUE_CLOCK:
    use_clock(player, cue->slot);
    break;
  default:
    break;
  }
  if (status != WEIR_OK)
    on_notice(player, WEIR_NOTICE_FAILURE, &error);
  dict_sweep(engine_dict(player->engine));
}

WeirEngine *player_engine(const Player *player) {
  return player->engine;
}

WeirClock *player_clock(const Player *player) {
  return player->clock;
}

void player_transcribe_rows(const Player *player, unsigned slot, Buffer *out) {
  if (!player->slots[slot].program)
    return;
  const Compiled *compiled = &weir_program_statement(player->slots[slot].program, 0)->compiled;
  Rows rows = {.width = compiled->order.width};
  if (!compiled->streaming.is_per_event)
    node_contents(&compiled->outlet->node, &rows);
  rows_consolidate(&rows);
  VEC(Term) terms = {0};
  WeirReport report = {
      .name = "", .width = rows.width, .time = WEIR_NO_TIME, .close = WEIR_NO_TIME};
  ROWS_EACH (row, &rows)
    for (int64_t copy = 0; copy < row_weight(&rows, row); copy++, report.added_count++)
      for (size_t i = 0; i < rows.width; i++)
        VEC_PUSH(terms, row[i]);
  report.added = terms.items;
  transcribe_report(out, &report, false);
  VEC_FREE(terms);
  rows_free(&rows);
}
