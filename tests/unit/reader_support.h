/* Runs a reader over a text, and describes its items in a line each:
 *
 *   NAME@SECOND {TRIPLE, TRIPLE} METADATA, METADATA      an event; "x:" is left out of IRIs
 *   !LINE:COLUMN                                         an error */
#ifndef WEIR_TESTS_READER_SUPPORT_H
#define WEIR_TESTS_READER_SUPPORT_H

#include "base/buffer.h"
#include "weir/reader.h"

/* One line. Times are written as TIME(7): that many seconds, up to 9, into 1970. */
#define PREFIXES                                                                                   \
  "PREFIX : <x:> PREFIX prov: <http://www.w3.org/ns/prov#> "                                       \
  "PREFIX sosa: <http://www.w3.org/ns/sosa/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
#define TIME(second) "\"1970-01-01T00:00:0" #second "Z\"^^xsd:dateTime"
#define AT(name, second) name " prov:generatedAtTime " TIME(second) " .\n"

typedef struct {
  WeirReaderOptions options;
  size_t longest_chunk; /* 0 pushes the text whole */
  uint64_t seed;
  bool is_verbose; /* adds each error's message and excerpt */
} Reading;

/* Appends the items that are finished. */
void describe_items(WeirReader *reader, bool is_verbose, Buffer *out);

/* Replaces the buffer's text by that of all items, and returns it. */
const char *read_events(const char *text, size_t length, Reading reading, Buffer *out);

#endif
