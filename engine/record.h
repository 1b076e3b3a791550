/* The bytes that state is stored as.
 *
 * A record is a run of values with no framing: its reader must ask for what its writer gave, in
 * that order. Numbers are varints. A term is spelled out as RDF the first time, and numbered from
 * then on, so a record depends on no id and no enum of the program that wrote it.
 *
 * Stored data keeps opening: never change what these functions write. */
#ifndef WEIR_ENGINE_RECORD_H
#define WEIR_ENGINE_RECORD_H

#include "base/buffer.h"
#include "base/table.h"
#include "base/vec.h"
#include "rdf/event.h"
#include "store/store.h"

/* Each term that is written must stay valid until the writer is freed. */
typedef struct {
  Buffer out;
  /* If not NULL, it takes and empties `out` whenever there is a good deal. False: it gives up. */
  bool (*spill)(void *data, Buffer *out);
  void *data;
  bool has_given_up;

  Table terms;
  uint8_t datatypes[TYPE_COUNT], datatype_count;
} RecordWriter;

RecordWriter record_writer(void);
void record_writer_free(RecordWriter *writer);
Buffer record_take(RecordWriter *writer); /* frees all but the bytes */

/* For long loops. Returns false once there is no use in going on. */
bool record_spill(RecordWriter *writer);

void put_count(RecordWriter *writer, uint64_t count);
void put_signed(RecordWriter *writer, int64_t number);
void put_bytes(RecordWriter *writer, const void *bytes, size_t length);
void put_string(RecordWriter *writer, const char *string); /* may be NULL */
void put_term(RecordWriter *writer, Term term);            /* may be unbound, or a mark */
void put_terms(RecordWriter *writer, const Term *terms, size_t count);
void put_event(RecordWriter *writer, const Event *event);
void put_quads(RecordWriter *writer, const Quad *quads, size_t count);
void put_store(RecordWriter *writer, const Store *store); /* read with get_quads */

/* After the first value that is cut short or malformed, `is_damaged` is set and every value is
 * zero. Terms are made in `dict`, which must not be swept while the reader is in use. */
typedef struct {
  const char *at, *end;
  Dict *dict;
  bool is_damaged;

  VEC(Term) terms;
  VEC(Datatype) datatypes;
  VEC(Triple) triples;
} RecordReader;

RecordReader record_reader(const void *bytes, size_t length, Dict *dict);
void record_reader_free(RecordReader *reader);

static inline bool record_has_more(const RecordReader *reader) {
  return reader->at < reader->end;
}

/* For a value that was read well and makes no sense. Returns false. */
bool record_damaged(RecordReader *reader);

typedef struct {
  const char *bytes; /* borrowed from the record */
  size_t length;
} RecordBytes;

typedef VEC(Quad) Quads;

uint64_t get_count(RecordReader *reader);
size_t get_length(RecordReader *reader); /* of a list whose items take a byte or more */
int64_t get_signed(RecordReader *reader);
uint64_t get_choice(RecordReader *reader, uint64_t last); /* of an enum */
WeirTime get_time(RecordReader *reader); /* WEIR_NO_TIME, or one that a duration can be added to */
RecordBytes get_bytes(RecordReader *reader);
char *get_string(RecordReader *reader);                      /* the caller owns it; may be NULL */
char *get_name(RecordReader *reader);                        /* likewise, but never NULL */
void get_text(RecordReader *reader, char *out, size_t size); /* what put_bytes wrote, cut to fit */
Term get_term(RecordReader *reader);
void get_terms(RecordReader *reader, Term *terms, size_t count);
Event get_event(RecordReader *reader); /* its arrays last until the next one is read */
void get_quads(RecordReader *reader, Quads *out);

/* For a record that was written into this one with put_bytes. */
RecordReader get_record(RecordReader *reader);

#endif
