#include "engine/outbox.h"
#include "base/limit.h"
#include "engine/provenance/hooks.h"

enum { TERMS_KEPT = 1 << 20 };

Showing showing_of(const WeirStatement *statement) {
  WeirMode mode = statement->compiled.mode;
  bool losses = mode == WEIR_DSTREAM || mode == WEIR_CHANGES;
  return (Showing){.gains = mode != WEIR_DSTREAM,
                   .losses = losses,
                   .gains_as_losses = losses && statement->compiled.streaming.is_per_event};
}

/* A join keeps equal rows as one weight, so this is where their number first takes memory. */
static bool fits_report(int64_t count, int64_t copies, size_t width) {
  return (uint64_t)count + (uint64_t)copies <=
         limit_of(LIMIT_QUERY_MEMORY) / sizeof(Term) / (width + 1);
}

/* Returns how many rows it added. */
static size_t add_rows(Outbox *outbox, WeirStatement *statement, const Rows *rows, size_t width,
                       int64_t sign) {
  Node *node = &statement->compiled.outlet->node;
  int64_t count = 0;
  ROWS_EACH (row, rows) {
    int64_t copies = row_weight(rows, row) * sign;
    if (copies > node->limits.held - count ||
        (UNLIKELY(copies > 1) && !fits_report(count, copies, width))) {
      node_break(node);
      break;
    }
    for (; copies > 0 && node_may_go_on(node, (size_t)count); copies--, count++) {
      VEC_RESERVE(outbox->terms, width + 1);
      words_copy(outbox->terms.items + outbox->terms.count, row, width);
      outbox->terms.count += width;
    }
  }
  return (size_t)count;
}

static void add_report(WeirEngine *engine, WeirStatement *statement, const Rows *rows, size_t width,
                       int64_t added_sign, int64_t removed_sign, bool even_if_empty) {
  Outbox *outbox = &engine->transaction.outbox;
  const Outlet *outlet = statement->compiled.outlet;
  HeldReport report = {statement,
                       engine->transaction.time,
                       outlet->open,
                       outlet->close,
                       .first = outbox->terms.count,
                       .round = engine->stats.rounds + 1 - engine->transaction.first_round,
                       .is_of_emitted = engine->transaction.generation != 0,
                       .has_event = engine->network->event != NULL};
  report.added = added_sign ? add_rows(outbox, statement, rows, width, added_sign) : 0;
  report.removed = removed_sign ? add_rows(outbox, statement, rows, width, removed_sign) : 0;
  /* This is where the relative results of IRI() are written out. */
  for (size_t i = report.first; UNLIKELY(statement->base) && i < outbox->terms.count; i++)
    outbox->terms.items[i] = dict_resolve(engine->dict, outbox->terms.items[i], statement->base);
  if (UNLIKELY(statement->trace != NULL))
    lineage_report(engine, &report, rows, added_sign, removed_sign);
  if (report.added || report.removed || even_if_empty)
    VEC_PUSH(outbox->reports, report);
}

void outbox_add_report(WeirEngine *engine, WeirStatement *statement, const Rows *rows, size_t width,
                       Showing showing, bool even_if_empty) {
  add_report(engine, statement, rows, width, showing.gains, -showing.losses, even_if_empty);
  if (showing.gains_as_losses)
    add_report(engine, statement, rows, width, 0, 1, false);
}

void outbox_add_event(WeirEngine *engine, WeirStream *stream, const Event *event) {
  Arena *arena = &engine->transaction.arena;
  WatchedEvent watched = {stream, *event};
  watched.event.triples = arena_copy(arena, event->triples, event->count * sizeof(Triple));
  watched.event.meta = arena_copy(arena, event->meta, event->meta_count * sizeof(Triple));
  VEC_PUSH(engine->transaction.outbox.events, watched);
}

WeirReport report_start(const WeirStatement *statement) {
  bool is_graph = statement->is_graph;
  return (WeirReport){.statement = statement,
                      .name = statement->name,
                      .mode = statement->compiled.mode,
                      .is_graph = is_graph,
                      .width = is_graph ? 4 : statement->compiled.visible,
                      .columns = statement->columns,
                      .time = WEIR_NO_TIME,
                      .open = WEIR_NO_TIME,
                      .close = WEIR_NO_TIME};
}

static void remember(WeirEngine *engine, WeirStatement *statement, const WeirReport *report) {
  size_t count = report->added_count * report->width;
  terms_retain(report->added, count);
  terms_release(engine->dict, statement->last_rows.items, statement->last_rows.count);
  statement->last_rows.count = 0;
  VEC_RESERVE(statement->last_rows, count);
  words_copy(statement->last_rows.items, report->added, count);
  statement->last_rows.count = count;
  statement->last_count = report->added_count;
  statement->last_open = report->open;
  statement->last_close = report->close;
}

static void publish(WeirEngine *engine, const HeldReport *held) {
  WeirStatement *statement = held->statement;
  if (UNLIKELY(statement->compiled.outlet->node.is_broken))
    return;
  if (statement->last_time < held->time)
    statement->last_time = held->time;
  WeirReport report = report_start(statement);
  report.added = engine->transaction.outbox.terms.items + held->first;
  report.removed = report.added + held->added * report.width;
  report.added_count = held->added;
  report.removed_count = held->removed;
  report.time = statement->last_time;
  report.open = held->open;
  report.close = held->close;
  if (UNLIKELY(statement->trace != NULL))
    lineage_publish(engine, held, &report);
  engine->stats.reports++;
  statement->reports++;
  statement->added += held->added;
  statement->removed += held->removed;
  if (report.mode == WEIR_RSTREAM && !report.is_graph)
    remember(engine, statement, &report);
  engine->transaction.outbox.publishing = held;
  const RegisterOptions *own = &statement->program->options;
  if (own->on_report)
    own->on_report(own->data, &report);
  else if (engine->options.on_report)
    engine->options.on_report(engine->options.data, &report);
}

void outbox_publish(WeirEngine *engine) {
  Outbox *outbox = &engine->transaction.outbox;
  VEC_RESERVE(outbox->terms, 1);
  VEC_EACH (watched, outbox->events) {
    const WeirStream *stream = watched->stream;
    if (stream->archive)
      stream->archive(stream->archive_data, &watched->event, engine->transaction.is_from_close);
    if (stream->tap)
      stream->tap(stream->tap_data, &watched->event, engine->transaction.is_from_close);
    if (stream->watch)
      stream->watch(stream->watch_data, &watched->event);
  }
  VEC_EACH (held, outbox->reports)
    publish(engine, held);
  outbox_clear(outbox);
}

void outbox_clear(Outbox *outbox) {
  outbox->reports.count = outbox->terms.count = outbox->events.count = 0;
  if (UNLIKELY(outbox->terms.capacity > TERMS_KEPT)) {
    VEC_FREE(outbox->terms);
    VEC_FREE(outbox->reports);
  }
}
