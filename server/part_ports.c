/* From a part's streams and reports to its outlets. These run inside the engine's sinks. */
#include <stdio.h>

#include "engine/embed.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "server/log.h"
#include "server/parts.h"

enum { OUTLET_BYTES_MAX = 256 << 20 };

struct StreamTap {
  WeirStream *stream;
  VEC(Port *) ports;
};

static WeirClock *live_clock(const State *state) {
  return state->clocks.items[0].clock;
}

/* NULL while none of its sources has had an event. */
static WeirClock *clock_of(const Part *part) {
  VEC_EACH (port, part->ports) {
    WeirStreamInfo info = {0};
    if (port->is_source)
      weir_stream_info(port->stream, &info);
    if (info.clock)
      return info.clock;
  }
  if (part->clock)
    return part->clock;
  return part->state->options->clock.live ? live_clock(part->state) : NULL;
}

static OrderKey live_key(const State *state, WeirTime wall) {
  WeirTime time = wall - state->options->clock.lateness - state->options->clock.grace;
  return key_of_time(time < TIME_MIN ? TIME_MIN : time);
}

Mark part_mark(const Part *part) {
  if (part->clock)
    return inlets_mark(part);
  const State *state = part->state;
  const WeirClock *clock = clock_of(part);
  /* The live clock is moved only when something is due. */
  WeirTime wall = wall_time(), due = state_next_due(state);
  OrderKey live = live_key(state, wall < due ? wall : due - 1);
  if (clock == live_clock(state))
    return (Mark){PACE_LIVE, live, live};
  OrderKey recorded =
      key_of_time(weir_clock_time(clock ? clock : state_find_clock(state, RECORDED_CLOCK)->clock));
  return (Mark){clock ? PACE_RECORDED : PACE_UNKNOWN, recorded, clock ? recorded : live};
}

void part_note_time(Part *part, WeirTime time) {
  if (time <= part->last_time)
    return;
  part->span += part->last_time == WEIR_NO_TIME ? 0 : time - part->last_time;
  part->last_time = time;
}

static void outlet_add(PartOutlet *outlet, ItemKind kind, OrderKey key, bool is_live,
                       const Buffer *record) {
  if (!is_live && key < outlet->last_key)
    key = outlet->last_key;
  outlet->last_key = kind == ITEM_END ? KEY_MIN : key;
  uint64_t number = outlet->next++;
  bool was_full = outlet->is_full;
  outlet->is_full = kind != ITEM_END && outlet->queue.bytes > OUTLET_BYTES_MAX;
  outlet->lost += outlet->is_full;
  if (!outlet->is_full)
    queue_append(&outlet->queue, item_new(kind, number, key, record->bytes, record->length));
  else if (!was_full)
    log_text(LOG_LEVEL_ERROR, "link_full", "part", outlet->part);
}

/* A late event has the key of the moment at which it came. What is emitted before any source has
 * had an event has the time of a clock that they may never be on, so it goes without. */
static void send_event(Port *port, Event event, bool is_from_close) {
  if (!port->outlets.count)
    return;
  const State *state = port->part->state;
  const WeirClock *clock = clock_of(port->part);
  bool is_live = clock == live_clock(state);
  event.time = clock ? event.time : WEIR_NO_TIME;
  event.stream = 0;
  is_from_close = is_from_close && event.time != WEIR_NO_TIME;
  OrderKey key = key_of_time(event.time) - is_from_close;
  if (clock && !is_from_close) {
    OrderKey floor = is_live ? live_key(state, state->wall) : key_of_time(weir_clock_time(clock));
    key = key < floor ? floor : key;
  }
  RecordWriter writer = record_writer();
  put_event(&writer, &event);
  VEC_EACH (outlet, port->outlets)
    outlet_add(*outlet, is_from_close ? ITEM_CLOSING_EVENT : ITEM_EVENT, key, is_live, &writer.out);
  record_writer_free(&writer);
}

static void on_event(void *data, const Event *event, bool is_from_close) {
  VEC_EACH (each, ((StreamTap *)data)->ports) {
    Port *port = *each;
    if (port->is_gated) {
      uint64_t tick = engine_ticks(port->part->state->engine);
      port->candidates.count = tick == port->candidates_tick ? port->candidates.count : 0;
      port->candidates_tick = tick;
      port->are_candidates_from_close = is_from_close;
      VEC_PUSH(port->candidates, *event);
      continue;
    }
    port->events++;
    if (port->is_source)
      part_note_time(port->part, event->time);
    else
      send_event(port, *event, is_from_close);
  }
}

/* A report becomes one event, in which each row is a subject with its number and its columns. */
static void send_rows(Port *port, const WeirReport *report) {
  Dict *dict = dict_new_private();
  VEC(Term) columns = {0};
  for (size_t i = 0; i < report->width; i++) {
    char iri[sizeof NS_WEIR "column" + 20];
    (void)snprintf(iri, sizeof iri, NS_WEIR "column%zu", i + 1);
    VEC_PUSH(columns, dict_iri_string(dict, iri));
  }
  Term number = dict_iri_string(dict, NS_WEIR "row");
  VEC(Triple) triples = {0};
  for (size_t row = 0; row < report->added_count; row++) {
    Term subject = dict_fresh_blank(dict, 1, row);
    VEC_PUSH(triples, (Triple){subject, number, term_inline_integer((int64_t)row + 1)});
    for (size_t i = 0; i < report->width; i++)
      if (report->added[row * report->width + i])
        VEC_PUSH(triples,
                 (Triple){subject, columns.items[i], report->added[row * report->width + i]});
  }
  port->events += report->added_count;
  send_event(port,
             (Event){.name = dict_fresh_blank(dict, 0, 0),
                     .time = report->time,
                     .triples = triples.items,
                     .count = triples.count},
             false);
  VEC_FREE(triples);
  VEC_FREE(columns);
  dict_free(dict);
}

/* The engine publishes a transaction's events before its reports. If it had several for a gate,
 * all pass: whoever reads them looks again. */
void part_hear_report(Part *part, const WeirReport *report) {
  if (!report->added_count)
    return;
  VEC_EACH (port, part->ports) {
    if (port->statement && strcmp(port->statement, report->name) == 0)
      send_rows(port, report);
    if (!port->is_gated || port->candidates_tick != engine_ticks(part->state->engine))
      continue;
    port->events += port->candidates.count;
    VEC_EACH (event, port->candidates)
      send_event(port, *event, port->are_candidates_from_close);
    port->candidates.count = 0;
  }
}

void parts_end_clock(State *state, const WeirClock *clock, WeirTime time) {
  RecordWriter writer = record_writer();
  put_signed(&writer, time);
  const WeirClock *usual = state_find_clock(state, RECORDED_CLOCK)->clock;
  VEC_EACH (each, state->parts->all) {
    Part *part = *each;
    if ((clock_of(part) ? clock_of(part) : usual) != clock)
      continue;
    part_note_time(part, time);
    part->last_time = WEIR_NO_TIME;
    VEC_EACH (port, part->ports)
      VEC_EACH (outlet, port->outlets)
        outlet_add(*outlet, ITEM_END, key_of_time(time), false, &writer.out);
  }
  record_writer_free(&writer);
}

static StreamTap *tap_of(const Parts *parts, const WeirStream *stream) {
  VEC_EACH (tap, parts->taps)
    if ((*tap)->stream == stream)
      return *tap;
  return NULL;
}

void ports_attach(Part *part) {
  Parts *parts = part->state->parts;
  VEC_EACH (port, part->ports) {
    if (!port->stream)
      continue;
    StreamTap *tap = tap_of(parts, port->stream);
    if (!tap) {
      tap = MEM_NEW(StreamTap);
      tap->stream = port->stream;
      VEC_PUSH(parts->taps, tap);
      engine_tap_stream(port->stream, on_event, tap);
    }
    VEC_PUSH(tap->ports, port);
  }
}

void ports_detach(Part *part) {
  Parts *parts = part->state->parts;
  VEC_EACH (port, part->ports) {
    StreamTap *tap = tap_of(parts, port->stream);
    if (!tap)
      continue;
    VEC_REMOVE(tap->ports, port);
    if (tap->ports.count)
      continue;
    engine_tap_stream(tap->stream, NULL, NULL);
    VEC_REMOVE(parts->taps, tap);
    VEC_FREE(tap->ports);
    mem_free(tap);
  }
}
