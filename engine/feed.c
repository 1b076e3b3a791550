/* From a batch to the engine. Only the parts of an event that some statement reads have their
 * terms looked up in the dictionary. */
#include "base/error.h"
#include "engine/clock.h"
#include "engine/look_ahead.h"
#include "engine/provenance/hooks.h"
#include "engine/stream.h"
#include "rdf/batch.h"

typedef struct {
  Channel *own, *every; /* `every` is NULL if nothing listens to every stream */
  bool all_triples, name, meta;
} Wanted;

static Wanted wanted_of(const WeirStream *stream) {
  Channel *own = stream->channel, *every = &stream->engine->network->every_stream;
  /* Statements may come while an event is held. */
  bool whole = stream_needs_whole_events(stream) || stream->clock->options.lateness;
  return (Wanted){.own = own,
                  .every = every->listeners ? every : NULL,
                  .all_triples = whole || own->all_readers || every->all_readers,
                  .name = whole || stream_needs_names(stream),
                  .meta = whole || own->meta_readers || every->meta_readers};
}

static size_t import_triples(WeirBatch *batch, const Triple *from, size_t count,
                             const Wanted *wanted, Triple *to) {
  Channel *own = wanted ? wanted->own : NULL, *every = wanted ? wanted->every : NULL;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    Term predicate = batch_import(batch, from[i].p);
    if (!own || channel_route(own, predicate) || (every && channel_route(every, predicate)))
      to[kept++] =
          (Triple){batch_import(batch, from[i].s), predicate, batch_import(batch, from[i].o)};
  }
  return kept;
}

static Event import_event(WeirStream *stream, WeirBatch *batch, const BatchItem *item,
                          const Wanted *wanted) {
  WeirEngine *engine = stream->engine;
  VEC_RESERVE(engine->imported, (size_t)item->count + item->meta_count + 1);
  Triple *triples = engine->imported.items;
  Event event = {.stream = stream->channel->stream, .time = item->time, .triples = triples};
  if (item->count)
    event.count = import_triples(batch, batch->triples.items + item->first, item->count,
                                 wanted->all_triples ? NULL : wanted, triples);
  event.meta = triples + event.count;
  if (wanted->meta && item->meta_count)
    event.meta_count = import_triples(batch, batch->triples.items + item->meta_first,
                                      item->meta_count, NULL, triples + event.count);
  /* The announcement of a late event names it. */
  if (wanted->name || item->time < stream->clock->timeline.closed_time)
    event.name = batch_import(batch, item->name);
  return event;
}

static void count_timeless(WeirStream *stream, const Input *input) {
  WeirEngine *engine = stream->engine;
  stream->timeless++;
  if (stream->has_warned_of_time || stream->clock->options.live ||
      (!stream->time_windows && !engine->time_windows_on_every_stream))
    return;
  stream->has_warned_of_time = true;
  WeirError warning;
  error_set(&warning, WEIR_OK,
            "this event has no time, but <%.200s> is read through a time window. If a property "
            "gives the time, name it with --time-property",
            term_entry(stream->channel->stream)->text);
  error_place(&warning, input->file, input->line, 1);
  engine_tell(engine, WEIR_NOTICE_WARNING, &warning);
}

static bool refuse_for_memory(WeirEngine *engine, const WeirBatch *batch, const BatchItem *item) {
  WeirError error;
  if (engine_make_room(engine, &error) == WEIR_OK)
    return false;
  error_place(&error, batch->source, item->line, 1);
  engine_tell(engine, WEIR_NOTICE_FAILURE, &error);
  return true;
}

WeirStatus weir_stream_feed(WeirStream *stream, WeirClock *clock, WeirBatch *batch, size_t first,
                            size_t count) {
  WeirEngine *engine = stream->engine;
  WeirStatus first_failure = WEIR_OK;
  if (UNLIKELY(stream_is_provenance(stream))) {
    WeirError error;
    error_set(&error, WEIR_FORBIDDEN, "only the engine feeds the stream weir:provenance");
    engine_tell(engine, WEIR_NOTICE_FAILURE, &error);
    return error.status;
  }
  if (!stream->clock)
    stream_set_clock(stream, clock);
  batch->importer = engine->dict;
  Wanted wanted = wanted_of(stream);
  Foresight foresight = foresight_for(wanted.own, engine->dict);
  for (size_t i = first; i < first + count; i++) {
    const BatchItem *item = &batch->items.items[i];
    if (UNLIKELY(foresight.terms || foresight.listeners))
      look_ahead(foresight, wanted.own, batch, i);
    WeirStatus status = WEIR_OK;
    if (UNLIKELY(item->error)) {
      engine_tell(engine, WEIR_NOTICE_FAILURE, weir_batch_error(batch, i));
      status = weir_batch_error(batch, i)->status;
    } else if (UNLIKELY(memory_admit(NULL) != WEIR_OK) && refuse_for_memory(engine, batch, item)) {
      status = WEIR_LIMIT;
    } else {
      Input input = {stream, import_event(stream, batch, item, &wanted), batch->source, item->line,
                     false};
      engine->stats.triples += item->count;
      if (item->time == WEIR_NO_TIME)
        count_timeless(stream, &input);
      engine->network->counted_event = &input.event;
      status = clock_take(stream->clock, &input);
      engine->network->counted_event = NULL;
    }
    first_failure = first_failure ? first_failure : status;
  }
  return first_failure;
}
