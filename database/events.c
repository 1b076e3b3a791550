#include "database/events.h"

void put_archived(RecordWriter *writer, const ArchivedEvent *archived) {
  put_count(writer, archived->number);
  put_count(writer, archived->is_from_close);
  put_event(writer, &archived->event);
}

ArchivedEvent get_archived(RecordReader *reader) {
  ArchivedEvent archived = {.number = get_count(reader)};
  archived.is_from_close = get_count(reader);
  archived.event = get_event(reader);
  return archived;
}

Event event_import(Dict *dict, const Event *event, EventRoom *room) {
  VEC_RESERVE(*room, event->count + event->meta_count + 1);
  Event copy = event_copy(event, room->items);
  dict_import_triples(dict, room->items, event->count + event->meta_count);
  copy.name = dict_import(dict, event->name);
  copy.stream = dict_import(dict, event->stream);
  return copy;
}

typedef struct {
  char *stream;
  SegmentScan *segments;
  Segment segment;
  RecordReader reader; /* owns its dictionary */
  ArchivedEvent head;
  bool is_taken, has_ended;
} Source;

struct EventScan {
  Database *database;
  ArchiveRange range;
  VEC(Source) sources;
};

EventScan *event_scan_new(Database *reader, ArchiveRange range) {
  EventScan *scan = MEM_NEW(EventScan);
  *scan = (EventScan){.database = reader, .range = range};
  return scan;
}

void event_scan_add(EventScan *scan, const char *stream) {
  VEC_EACH (source, scan->sources)
    if (strcmp(source->stream, stream) == 0)
      return;
  VEC_PUSH(scan->sources,
           (Source){mem_string(stream), segment_scan_new(scan->database, stream, scan->range),
                    .is_taken = true});
}

static void close_segment(Source *source) {
  record_reader_free(&source->reader);
  if (source->reader.dict)
    dict_free(source->reader.dict);
  source->reader = (RecordReader){0};
}

void event_scan_free(EventScan *scan) {
  VEC_EACH (source, scan->sources) {
    close_segment(source);
    segment_free(&source->segment);
    segment_scan_free(source->segments);
    mem_free(source->stream);
  }
  VEC_FREE(scan->sources);
  mem_free(scan);
}

static WeirStatus advance(const EventScan *scan, Source *source, WeirError *error) {
  const ArchiveRange *range = &scan->range;
  while (source->is_taken && !source->has_ended) {
    if (!source->reader.dict || !record_has_more(&source->reader)) {
      close_segment(source);
      if (segment_scan_next(source->segments, &source->segment, error) != WEIR_OK)
        return error->status;
      source->has_ended = !source->segment.last;
      const Buffer *data = &source->segment.data;
      source->reader = record_reader(data->bytes, data->length, dict_new_private());
      continue;
    }
    source->head = get_archived(&source->reader);
    source->head.archived = source->segment.archived;
    if (source->reader.is_damaged)
      return database_damaged(scan->database, error, "an archived event is malformed");
    WeirTime time = source->head.event.time;
    source->is_taken =
        source->head.number <= range->after || time < range->from || time >= range->to;
  }
  return WEIR_OK;
}

const ArchivedEvent *event_scan_next(EventScan *scan, WeirError *error) {
  Source *first = NULL;
  error->status = WEIR_OK;
  VEC_EACH (source, scan->sources) {
    if (advance(scan, source, error) != WEIR_OK)
      return NULL;
    if (!source->has_ended && (!first || source->head.number < first->head.number))
      first = source;
  }
  if (!first)
    return NULL;
  first->is_taken = true;
  return &first->head;
}
