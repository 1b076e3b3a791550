/* A statement's part of a checkpoint, in the three steps by which it comes back. Blocks are known
 * by their order in the statement, and columns by their variables' names. */
#ifndef WEIR_ENGINE_CHECKPOINT_STATEMENT_H
#define WEIR_ENGINE_CHECKPOINT_STATEMENT_H

#include "engine/state.h"

/* Before it is compiled. */
void statement_put_births(const WeirStatement *statement, RecordWriter *writer);
void statement_get_births(WeirStatement *statement, RecordReader *reader);

/* In place of that: its windows start now, and are given the events of this past. */
void statement_start_births(WeirStatement *statement, uint64_t past);

/* Before its windows are refilled: the streams that its stepped ones have seen. */
void statement_put_lanes(const WeirStatement *statement, RecordWriter *writer);
void statement_get_lanes(WeirStatement *statement, RecordReader *reader);

/* Afterwards: stamps, unread changes, alarms, counters and the last report. Unless it is a view,
 * it is left with no news. */
void statement_put_memory(const WeirStatement *statement, RecordWriter *writer);
void statement_get_memory(WeirStatement *statement, RecordReader *reader);

#endif
