/* The past is run in a guest engine, whose clocks are free to start early. The statements then move
 * to the host as they would come back from a checkpoint. */
#include "engine/past.h"

#include "engine/checkpoint_statement.h"
#include "engine/clock.h"
#include "engine/program.h"
#include "engine/stream.h"
#include "engine/view.h"
#include "rete/kept.h"

typedef struct {
  QuadWatch watch;
  Table *changes;
} Recorder;

typedef struct {
  WeirEngine *host, *guest;
  WeirProgram *program; /* the guest's; NULL if it has passed a limit */
  WeirError failure;
  uint64_t number; /* that marks its events and windows */
  Table changes;   /* from a quad, retained, to its net weight */
  Recorder recorders[2];
  RegisterOptions options;
  KeptEvents events;
  RecordWriter lanes, memory;
} Past;

static void record_change(QuadWatch *watch, const Quad *quad, int64_t weight) {
  Table *changes = ((Recorder *)watch)->changes;
  const Term key[] = {quad->s, quad->p, quad->o, quad->g};
  bool is_new = false;
  *(int64_t *)table_payload(changes, table_insert(changes, key, &is_new)) += weight;
  if (is_new)
    terms_retain(key, COUNT_OF(key));
}

static void on_report(void *data, const WeirReport *report) {
  const Past *past = data;
  if (past->options.on_report)
    past->options.on_report(past->options.data, report);
}

static void on_removed(void *data, const WeirError *why) {
  Past *past = data;
  past->program = NULL;
  past->failure = *why;
}

static WeirClock *counterpart(const WeirEngine *from, const WeirClock *clock,
                              const WeirEngine *to) {
  size_t index = 0;
  while (from->clocks.items[index] != clock)
    index++;
  return to->clocks.items[index];
}

static void share_clocks(const WeirEngine *from, WeirEngine *to) {
  VEC_EACH (stream, from->streams) {
    WeirStream *other = stream_of(to, (*stream)->channel->stream);
    if ((*stream)->clock && !other->clock)
      stream_set_clock(other, counterpart(from, (*stream)->clock, to));
  }
}

static void start_guest(Past *past) {
  WeirEngine *host = past->host, *guest = past->guest = engine_new_guest(host);
  engine_set_fetch(guest, host->fetch, host->fetch_data);
  guest->network->keeps_events = true;
  guest->network->event_serial = host->network->event_serial;
  VEC_EACH (clock, host->clocks)
    weir_clock_new(guest, NULL)->options.grace = (*clock)->options.grace;
  share_clocks(host, guest);
  table_init(&past->changes, 4, sizeof(int64_t));
  for (size_t i = 0; i < COUNT_OF(past->recorders); i++) {
    past->recorders[i] =
        (Recorder){{{.g = i ? TERM_DEFAULT_GRAPH : 0}, record_change}, &past->changes};
    network_watch(guest->network, &past->recorders[i].watch);
  }
}

static void take_event(Past *past, const Event *event, bool is_from_close) {
  WeirStream *stream = stream_of(past->guest, event->stream);
  WeirClock *clock = stream->clock;
  /* What the statements emit themselves, they emit again. */
  if (!clock || stream->emitters)
    return;
  /* An event that is ahead of a live clock does not move it. */
  const WeirClock *present = counterpart(past->guest, clock, past->host);
  bool is_ahead = present->options.live && event->time > present->timeline.now;
  event_retain(event);
  if (is_ahead)
    weir_clock_advance(clock, present->timeline.now);
  clock->options.live = is_ahead;
  clock->latest = WEIR_NO_TIME;
  clock_take(clock, &(Input){stream, *event, "archive", 0, is_from_close});
  clock->options.live = false;
  event_release(past->host->dict, event);
}

static void reach_the_present(Past *past) {
  for (size_t i = 0; i < past->host->clocks.count; i++) {
    WeirClock *clock = past->guest->clocks.items[i];
    WeirTime now = past->host->clocks.items[i]->timeline.now;
    /* The recording has been ended since. */
    if (clock->timeline.now > now) {
      weir_clock_finish(clock);
      weir_clock_reset(clock);
    }
    weir_clock_advance(clock, now);
  }
}

static void take_memory(Past *past) {
  network_kept_events(past->guest->network, &past->events);
  VEC_EACH (kept, past->events)
    (*kept)->arrival.past = past->number;
  VEC_EACH (statement, past->program->statements) {
    statement_put_lanes(*statement, &past->lanes);
    statement_put_memory(*statement, &past->memory);
  }
  share_clocks(past->guest, past->host);
  past->host->network->event_serial = past->guest->network->event_serial;
}

static Quad changed_quad(const Past *past, uint32_t id, int64_t *weight) {
  const Term *key = table_key(&past->changes, id);
  *weight = *(int64_t *)table_payload(&past->changes, id);
  return (Quad){key[0], key[1], key[2], key[3]};
}

/* Leaves the store as the host's network knows it. What views derived is not among the changes. */
static void dismiss_guest(Past *past) {
  weir_engine_unregister(past->guest, past->program);
  for (size_t i = 0; i < COUNT_OF(past->recorders); i++)
    network_unwatch(past->guest->network, &past->recorders[i].watch);
  weir_engine_free(past->guest);
  TABLE_EACH (id, &past->changes) {
    int64_t weight = 0;
    Quad quad = changed_quad(past, id, &weight);
    if (weight)
      (weight > 0 ? store_remove : store_insert)(past->host->store, &quad);
  }
}

static void prepare(WeirProgram *program, void *data) {
  Past *past = data;
  TABLE_EACH (id, &past->changes) {
    int64_t weight = 0;
    Quad quad = changed_quad(past, id, &weight);
    if (weight)
      (weight > 0 ? views_assert : views_retract)(past->host, &quad);
  }
  VEC_EACH (statement, program->statements)
    statement_start_births(*statement, past->number);
}

static void read_each(WeirProgram *program, const RecordWriter *written,
                      void (*get)(WeirStatement *statement, RecordReader *reader)) {
  RecordReader reader =
      record_reader(written->out.bytes, written->out.length, program->engine->dict);
  VEC_EACH (statement, program->statements)
    get(*statement, &reader);
  record_reader_free(&reader);
}

static void resume(WeirProgram *program, void *data) {
  Past *past = data;
  streams_rank(past->host);
  read_each(program, &past->lanes, statement_get_lanes);
  network_refill(past->host->network, &past->events, past->number);
  /* What its views derive is old news to its rules. */
  views_update(past->host);
  read_each(program, &past->memory, statement_get_memory);
  VEC_EACH (statement, program->statements)
    outlet_arm((*statement)->compiled.outlet);
}

static WeirStatus run_past(Past *past, Script *script, PastSource source, void *data,
                           WeirError *error) {
  RegisterOptions options = past->options;
  options.on_report = on_report;
  options.on_removed = on_removed;
  options.data = past;
  WeirStatus status =
      engine_register_scripts(past->guest, &script, 1, &options, NULL, &past->program, error);
  if (status != WEIR_OK)
    return status;
  Event event;
  bool is_from_close = false;
  while (past->program && source(data, &event, &is_from_close))
    take_event(past, &event, is_from_close);
  reach_the_present(past);
  if (past->program)
    take_memory(past);
  else if (error)
    *error = past->failure;
  return past->failure.status;
}

WeirStatus engine_register_from_past(WeirEngine *engine, Script *scripts[2],
                                     const RegisterOptions *options, WeirProgram *replaced,
                                     PastSource source, void *data, WeirProgram **out,
                                     WeirError *error) {
  Past past = {.host = engine,
               .number = engine->statement_number + 1,
               .options = *options,
               .lanes = record_writer(),
               .memory = record_writer()};
  terms_retain(scripts[1]->constants.items, scripts[1]->constants.count);
  start_guest(&past);
  WeirStatus status = run_past(&past, scripts[0], source, data, error);
  dismiss_guest(&past);
  terms_release(engine->dict, scripts[1]->constants.items, scripts[1]->constants.count);
  if (status == WEIR_OK) {
    WeirProgram *program = program_new(engine, &scripts[1], 1, options);
    status = program_register(program, replaced, &(Resumption){prepare, resume, &past}, error);
    *out = status == WEIR_OK ? program : NULL;
  } else {
    script_free(scripts[1]);
  }
  TABLE_EACH (id, &past.changes)
    terms_release(engine->dict, table_key(&past.changes, id), 4);
  table_free(&past.changes);
  kept_events_free(engine->dict, &past.events);
  record_writer_free(&past.lanes);
  record_writer_free(&past.memory);
  return status;
}
