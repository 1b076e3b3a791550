#include "engine/stream.h"

#include <string.h>

#include "engine/provenance/hooks.h"
#include "rdf/operator_streams.h"
#include "rdf/vocab.h"

WeirStream *stream_of(WeirEngine *engine, Term iri) {
  Channel *channel = network_channel(engine->network, iri);
  if (!channel->owner) {
    WeirStream *stream = channel->owner = MEM_NEW(WeirStream);
    stream->engine = engine;
    stream->channel = channel;
    VEC_PUSH(engine->streams, stream);
    provenance_meet_stream(stream);
    /* An agent needs no grant to feed these, so they must reach no one else, nor the store. */
    channel->is_apart |= is_agents_operator_stream(term_entry(iri)->text);
  }
  return channel->owner;
}

void stream_free(WeirStream *stream) {
  VEC_FREE(stream->fed);
  mem_free(stream);
}

void stream_set_clock(WeirStream *stream, WeirClock *clock) {
  stream->clock = clock;
  stream->channel->timeline = &clock->timeline;
}

bool stream_needs_whole_events(const WeirStream *stream) {
  const WeirEngineOptions *options = &stream->engine->options;
  return options->retain_events || options->trace || stream->watch || stream->archive ||
         stream->tap || stream->engine->lineage || stream->engine->tap;
}

bool stream_needs_names(const WeirStream *stream) {
  return stream->channel->name_readers || stream->engine->network->every_stream.name_readers ||
         stream_needs_whole_events(stream);
}

WeirStream *weir_engine_stream(WeirEngine *engine, const char *iri) {
  return stream_of(engine, dict_iri_string(engine->dict, iri));
}

size_t weir_engine_stream_count(const WeirEngine *engine) {
  return engine->streams.count;
}

WeirStream *weir_engine_stream_at(const WeirEngine *engine, size_t index) {
  return engine->streams.items[index];
}

void weir_stream_info(const WeirStream *stream, WeirStreamInfo *out) {
  const char *iri = term_entry(stream->channel->stream)->text;
  *out = (WeirStreamInfo){.iri = iri,
                          .clock = stream->clock,
                          .is_read = stream->readers != 0,
                          .is_emitted = stream->emitters || strcmp(iri, NS_WEIR "late") == 0 ||
                                        stream_is_provenance(stream),
                          .events = stream->channel->events,
                          .late = stream->late,
                          .timeless = stream->timeless};
}

void engine_watch_stream(WeirStream *stream, void (*sink)(void *data, const Event *event),
                         void *data) {
  stream->watch = sink;
  stream->watch_data = data;
}

void engine_tap_stream(WeirStream *stream, ArchiveSink sink, void *data) {
  stream->tap = sink;
  stream->tap_data = data;
}

uint64_t engine_ticks(const WeirEngine *engine) {
  return engine->stats.ticks;
}

void engine_archive_stream(WeirStream *stream, ArchiveSink sink, void *data) {
  stream->archive = sink;
  stream->archive_data = data;
}

typedef struct {
  WeirEngine *engine;
  size_t change;
} Counter;

static void count_reader(void *data, const StreamSource *source, const Op *pattern) {
  (void)pattern;
  const Counter *counter = data;
  bool is_timed = source->window.kind == WINDOW_RANGE || source->window.kind == WINDOW_FIXED;
  if (!source->stream.term) {
    counter->engine->time_windows_on_every_stream += is_timed ? counter->change : 0;
    return;
  }
  WeirStream *stream = stream_of(counter->engine, source->stream.term);
  stream->readers += counter->change;
  stream->time_windows += is_timed ? counter->change : 0;
}

void streams_count_uses(WeirEngine *engine, const Statement *statement, int change) {
  statement_each_source(statement, count_reader, &(Counter){engine, (size_t)change});
  for (size_t i = 0; i < statement->inserts.count; i++)
    if (statement->inserts.quads[i].stream.term)
      stream_of(engine, statement->inserts.quads[i].stream.term)->emitters += (size_t)change;
}
