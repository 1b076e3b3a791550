/* A reader of events in any format: RDF, a table or a trace, as the first lines show.
 *
 * It is used as a WeirReader is, for one document. A syntax in the options means RDF. */
#ifndef WEIR_CONNECT_EVENT_READER_H
#define WEIR_CONNECT_EVENT_READER_H

#include "base/buffer.h"
#include "connect/tables/options.h"

typedef struct EventReader EventReader;

/* Both structs are copied, and so are the name, the base and the path. The rest is borrowed. */
EventReader *event_reader_new(const WeirReaderOptions *reading, const TableOptions *tables);
void event_reader_free(EventReader *reader);

void event_reader_push(EventReader *reader, const char *bytes, size_t length);
bool event_reader_is_waiting(const EventReader *reader);
void event_reader_pause(EventReader *reader);
void event_reader_end(EventReader *reader);
WeirBatch *event_reader_take(EventReader *reader);

/* If an input that starts so is RDF, a new reader for it that has been given no text; else NULL. */
WeirReader *event_reader_for_rdf(const EventReader *reader, const char *start, size_t length);

/* Whether the input has turned out to be a table or a trace. */
bool event_reader_has_rows(const EventReader *reader);

/* What the start of a file shows of its rows, for reading it in pieces. */
typedef struct {
  unsigned first_line; /* 0 unless it has rows that each take a line */
  Spelling spelling;
  WeirError refusal; /* why none of it can be read, unless its status is WEIR_OK */
} RowShape;

RowShape rows_shape(const char *path, const Buffer *start, const TableOptions *tables);

/* Whether the extension, less ".gz", or the media type is that of a table or a trace. */
bool path_names_table(const char *path);
bool type_names_table(const char *type);

#endif
