/* Commands as records, and the entries of the log.
 *
 * An entry is written after its commands were applied, with what they found out that is not in the
 * state. So applying it again gives the same result, and a command that crashes the process is
 * never met a second time. */
#ifndef WEIR_SERVER_ENTRY_H
#define WEIR_SERVER_ENTRY_H

#include "engine/record.h"
#include "server/state.h"

/* Without its documents. */
void put_command(RecordWriter *writer, const Command *command);
void get_command(RecordReader *reader, Command *command);

void put_problem(RecordWriter *writer, const Problem *problem);
void get_problem(RecordReader *reader, Problem *problem);

void entry_append(Buffer *log, const Command *commands, size_t count, const Findings *findings);

/* Applies the log's next entry. */
WeirStatus entry_replay(State *state, RecordReader *log, WeirError *error);

/* The text of a COMMAND_FEED: the events among some items of a batch. */
void feed_write(Buffer *text, const WeirBatch *batch, size_t first, size_t count);
WeirBatch *feed_read(const Command *command); /* NULL if it is malformed */

#endif
