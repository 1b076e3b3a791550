#include "server/archiver.h"

#include "database/events.h"
#include "engine/embed.h"
#include "server/journal.h"

enum { SEGMENT_EVENTS_MAX = 1000, SEGMENT_BYTES_MAX = 64 << 10, SEGMENTS_IN_SIZE_MIN = 16 };

typedef struct {
  Archiver *archiver;
  WeirStream *stream;
  size_t bytes_max; /* of a segment */
  Segment segment;  /* `first` is 0 while it is empty */
  size_t events;
  RecordWriter writer; /* its terms are retained */
  bool is_listed;
} ArchivedStream;

struct Archiver {
  State *state;
  uint64_t last; /* event's number */
  VEC(ArchivedStream *) streams, listed;
};

/* The live clock is moved only when something depends on it. */
static WeirTime time_of(const State *state, const WeirStream *stream, WeirTime wall) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  if (!info.clock)
    return WEIR_NO_TIME;
  return info.clock == state_find_clock(state, LIVE_CLOCK)->clock ? wall
                                                                  : weir_clock_time(info.clock);
}

static void close_segment(ArchivedStream *own) {
  State *state = own->archiver->state;
  if (!own->events)
    return;
  const Table *terms = &own->writer.terms;
  for (uint32_t id = 1; id <= terms->count; id++)
    term_release(engine_dict(state->engine), *table_key(terms, id));
  own->segment.data = record_take(&own->writer);
  own->segment.now = time_of(state, own->stream, state->wall);
  VEC_PUSH(journal_pending(state->journal)->segments, own->segment);
  own->writer = record_writer();
  own->events = 0;
}

bool archiver_keeps(const Archiver *archiver, const char *iri) {
  for (size_t i = 0; archiver && i < archiver->streams.count; i++) {
    WeirStreamInfo info;
    weir_stream_info(archiver->streams.items[i]->stream, &info);
    if (!iri || strcmp(info.iri, iri) == 0)
      return true;
  }
  return false;
}

void archiver_close_segments(Archiver *archiver) {
  while (archiver && archiver->listed.count) {
    ArchivedStream *own = VEC_POP(archiver->listed);
    own->is_listed = false;
    close_segment(own);
  }
}

static void on_event(void *data, const Event *event, bool is_from_close) {
  ArchivedStream *own = data;
  Archiver *archiver = own->archiver;
  Segment *segment = &own->segment;
  uint64_t number = ++archiver->last;
  if (!own->events++)
    *segment = (Segment){.stream = mem_string(term_entry(event->stream)->text),
                         .first = number,
                         .earliest = event->time,
                         .latest = event->time,
                         .archived = archiver->state->wall};
  if (!own->is_listed)
    VEC_PUSH(archiver->listed, own);
  own->is_listed = true;
  segment->last = number;
  segment->earliest = event->time < segment->earliest ? event->time : segment->earliest;
  segment->latest = event->time > segment->latest ? event->time : segment->latest;

  const Table *terms = &own->writer.terms;
  uint32_t known = terms->count;
  put_archived(&own->writer, &(ArchivedEvent){number, is_from_close, *event, 0});
  while (known < terms->count)
    term_retain(*table_key(terms, ++known));
  if (own->events == SEGMENT_EVENTS_MAX || own->writer.out.length >= own->bytes_max)
    close_segment(own);
}

static WeirStatus watch(Archiver *archiver, const Retention *retention, WeirError *error) {
  State *state = archiver->state;
  uint64_t share = retention->size / SEGMENTS_IN_SIZE_MIN;
  ArchivedStream *own = MEM_NEW(ArchivedStream);
  *own = (ArchivedStream){
      .archiver = archiver,
      .stream = weir_engine_stream(state->engine, retention->stream),
      .bytes_max = retention->size && share < SEGMENT_BYTES_MAX ? share : SEGMENT_BYTES_MAX,
      .writer = record_writer()};
  VEC_PUSH(archiver->streams, own);
  engine_archive_stream(own->stream, on_event, own);
  return database_expire(state->database, retention->stream,
                         time_of(state, own->stream, wall_time()), error);
}

WeirStatus archiver_start(State *state, WeirError *error) {
  const DatabaseOptions *options = &state->options->database;
  Archiver *archiver = state->archiver = MEM_NEW(Archiver);
  archiver->state = state;
  WeirStatus status = WEIR_OK;
  VEC_EACH (dropped, options->dropped)
    if (status == WEIR_OK)
      status = database_drop_archive(state->database, dropped->stream, error);
  VEC_EACH (retention, options->archives)
    if (status == WEIR_OK)
      status = database_archive_stream(state->database, retention, error);
  Retentions all = {0};
  if (status == WEIR_OK)
    status = database_list_archives(state->database, &all, &archiver->last, error);
  VEC_EACH (retention, all)
    if (status == WEIR_OK)
      status = watch(archiver, retention, error);
  retentions_free(&all);
  return status;
}

void archiver_free(Archiver *archiver) {
  if (!archiver)
    return;
  VEC_EACH (own, archiver->streams) {
    engine_archive_stream((*own)->stream, NULL, NULL);
    record_writer_free(&(*own)->writer);
    mem_free(*own);
  }
  VEC_FREE(archiver->streams);
  VEC_FREE(archiver->listed);
  mem_free(archiver);
}
