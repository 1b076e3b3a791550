/* What a coordinator and a worker say to each other, as records (engine/record.h).
 *
 * Nothing here is stored beyond a job, and both sides have the same WIRE_VERSION. They trust each
 * other: a record is checked against damage, and not against malice. */
#ifndef WEIR_CLUSTER_WIRE_H
#define WEIR_CLUSTER_WIRE_H

#include "engine/record.h"

/* Raise it with any change to these records, to the algebra or to the checkpoint. */
enum { WIRE_VERSION = 1 };

/* Each begins with its kind and the number of an assignment: one partition's stay on one worker. */
typedef enum {
  MESSAGE_START, /* a label, the shelf, the receipt of a checkpoint, the partition's description */
  MESSAGE_ROUND, /* the label of a checkpoint to be made after it or NULL, and the round */
  MESSAGE_DROP,
  MESSAGE_DONE,  /* of one round: a checkpoint's receipt, why there is none, and the answer */
  MESSAGE_AGAIN, /* the broker did not give the checkpoint, but may do so later; why */
  MESSAGE_FAILED /* why */
} MessageKind;

/* A round is the number and options of a clock, and then steps. Each begins with its kind, its
 * serial number and the clock's time, both as differences from the step before. */
typedef enum {
  WIRE_TICK, /* flags, changes of the store if any, an event if any */
  WIRE_ADVANCE,
  WIRE_FINISH,
  WIRE_RESET,
  WIRE_CONTENTS, /* of the statement with this number */
  WIRE_STATE     /* counters and, if asked for, the store */
} WireStep;

enum { TICK_HAS_EVENT = 1, TICK_HAS_CHANGES = 2, TICK_MOVES_CLOCK = 4, TICK_IS_FROM_CLOSE = 8 };

/* An answer is the clock's time and when it is next due, the moments from which statements have
 * passed a limit, and then the output of the steps. That of ticks and clocks is entries, each of
 * which begins with its kind and its moment. */
typedef enum {
  ENTRY_REPORT,  /* its times, and rows that are added and removed */
  ENTRY_FAILURE, /* an error */
  ENTRY_BROKEN,  /* an error: the statement passed a limit, and is silent */
  ENTRY_REMOVED  /* an error: the statements passed a limit */
} EntryKind;

/* Where an entry stands in the output of one engine that runs everything. Compared word by word. */
enum { AT_TIME, AT_PHASE, AT_SERIAL, AT_RANK, AT_ROUND, AT_STATEMENT, MOMENT_WORDS };

typedef struct {
  int64_t words[MOMENT_WORDS];
} TickMoment;

/* At one time of a clock. Expiries share the tick of the event that brought the clock there. */
enum { PHASE_CLOSE, PHASE_ARRIVAL, PHASE_LATER };

int moment_compare(const TickMoment *a, const TickMoment *b);

/* `last` is the one before in the same record, and becomes this one. */
void put_moment(RecordWriter *writer, const TickMoment *moment, TickMoment *last);
void get_moment(RecordReader *reader, TickMoment *last);

/* Of any two times, WEIR_NO_TIME and WEIR_NEVER too. */
void put_difference(RecordWriter *writer, int64_t value, int64_t base);
int64_t get_difference(RecordReader *reader, int64_t base);

/* As put_event, but shorter and quicker, and with its time as a difference from `now`. */
void put_wire_event(RecordWriter *writer, const Event *event, WeirTime now);
Event get_wire_event(RecordReader *reader, WeirTime now);

void put_error(RecordWriter *writer, const WeirError *error);
void get_error(RecordReader *reader, WeirError *error);

/* A writer whose terms may be swept from under it, were they not retained. */
typedef struct {
  RecordWriter record;
  uint32_t retained;
} HoldingWriter;

/* Retains what was written since the last call. */
static inline void writer_hold(HoldingWriter *writer) {
  while (writer->retained < writer->record.terms.count)
    term_retain(*table_key(&writer->record.terms, ++writer->retained));
}

/* Gives the bytes, and starts a new record. */
Buffer writer_take(HoldingWriter *writer, Dict *dict);

#endif
