/* Lineage as compact records, which become triples only when someone asks.
 *
 * A record is one entity and the firing that made it. Records are numbered in the order in which
 * they are made, and each derives only from earlier ones, so lineage has no cycle. A record stands
 * on its own: it still names its sources when their records have been dropped. */
#ifndef WEIR_ENGINE_PROVENANCE_RECORD_H
#define WEIR_ENGINE_PROVENANCE_RECORD_H

#include "base/table.h"
#include "base/vec.h"
#include "engine/provenance/scribe.h"

typedef enum {
  RECORD_EVENT, /* its values are its sensors */
  RECORD_ROW,   /* its values are the row */
  RECORD_STATE  /* its values are the quads that a firing put in the store */
} RecordKind;

/* The events of a stream within all four bounds. A `stream` of 0 is any; times may be absent. */
typedef struct {
  Term stream;
  WeirTime from, to;
  uint64_t first, last;
} Span;

/* An entity is named by a term: the IRI of an event's graph, or else its number. */
typedef struct {
  uint64_t number;
  uint64_t firing, statement; /* 0 for an input event */
  WeirTime time;
  Term stream; /* of an event */
  uint32_t value_count, source_count, graph_count, span_count;
  uint8_t kind;
  bool is_named;       /* the entity's IRI is `name` */
  bool is_approximate; /* the search gave up, and the spans stand for what it would have found */
  bool is_quiet;       /* not for weir:provenance */
  Term name;           /* of an event's graph; of a row, its columns, separated by spaces */
  Term terms[];        /* values, sources and graphs; then the spans */
} Record;

static inline size_t record_term_count(const Record *record) {
  return (size_t)record->value_count + record->source_count + record->graph_count;
}

static inline size_t record_words(const Record *record) {
  return (sizeof *record + record->span_count * sizeof(Span)) / sizeof(uint64_t) +
         record_term_count(record);
}

#define RECORDS_EACH(each, words, used)                                                            \
  for (const Record *each = (const Record *)(words);                                               \
       (each) && (const uint64_t *)(each) < (words) + (used);                                      \
       (each) = (const Record *)((const uint64_t *)(each) + record_words(each)))

void record_describe(const Record *record, Scribe *scribe);

/* Records lie one after another, and retain their terms. What is written never moves or changes. */
typedef struct {
  size_t references;
  size_t used, capacity; /* in words */
  size_t weight;         /* what it counts for against the limit */
  uint64_t words[];
} Page;

typedef VEC(Page *) Pages;

void page_release(Dict *dict, Page *page);

typedef struct {
  Dict *dict;
  Pages pages; /* oldest first */
  size_t weight, limit;
  /* The name of each recorded event is marked. This counts any further records that have it. */
  Table repeats;
} Archive;

void archive_init(Archive *archive, Dict *dict, size_t limit);
void archive_free(Archive *archive);

/* Counts a record with this name, ahead of archive_add. Returns whether it is the only one. */
bool archive_claim_name(Archive *archive, Term name);
void archive_drop_name(Archive *archive, const Record *record);

/* Copies the record, and drops the oldest page if the rest make up the limit. */
void archive_add(Archive *archive, const Record *record);

#endif
