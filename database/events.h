/* Archived events: how they lie in a segment, and reading those of several streams in order. */
#ifndef WEIR_DATABASE_EVENTS_H
#define WEIR_DATABASE_EVENTS_H

#include "database/database.h"
#include "engine/record.h"

typedef struct {
  uint64_t number;
  bool is_from_close;
  Event event;
  WeirTime archived; /* its segment's; not in the record */
} ArchivedEvent;

void put_archived(RecordWriter *writer, const ArchivedEvent *archived);
ArchivedEvent get_archived(RecordReader *reader);

typedef VEC(Triple) EventRoom;

/* The same event with terms of `dict`. Its arrays last until the room is used again. */
Event event_import(Dict *dict, const Event *event, EventRoom *room);

/* Holds one segment of each stream at a time. */
typedef struct EventScan EventScan;
EventScan *event_scan_new(Database *reader, ArchiveRange range);
void event_scan_free(EventScan *scan);

/* Before the first event is read. A stream may be added twice. */
void event_scan_add(EventScan *scan, const char *stream);

/* NULL at the end, and then `error` has the status. The event and its terms are borrowed until the
 * next call. */
const ArchivedEvent *event_scan_next(EventScan *scan, WeirError *error);

#endif
