/* Statements that run somewhere else.
 *
 * Such a statement is registered here like any other, and then gives up its part of the network. It
 * keeps its name, its columns and its sinks. The engine still holds the clocks, so it decides the
 * order, time and lateness of events, and tells them to a tap. Whoever runs the statement hands its
 * rows back, to be published here.
 *
 * It may keep its windows. A checkpoint then holds it like any other, a replacement inherits them,
 * and it can be recalled, provided that its rows follow from them and the store alone. */
#ifndef WEIR_ENGINE_REMOTE_H
#define WEIR_ENGINE_REMOTE_H

#include "engine/clock.h"

/* Only `contents` is called with the engine at rest. */
struct EngineTap {
  /* An event's tick starts. Its arrays last until the transaction ends. */
  void (*event)(EngineTap *tap, const Input *input);
  void (*end)(EngineTap *tap, bool is_committed); /* of any transaction */
  /* These two are for remote statements. The rows are the present ones, with their sort keys. */
  void (*contents)(EngineTap *tap, WeirStatement *statement, Rows *out);
  void (*forget)(EngineTap *tap, WeirStatement *statement); /* it is about to be freed */
};

/* Writes a checkpoint from which another engine can run just these statements, as one program. It
 * has none of the events that wait for their time. */
void remote_write_checkpoint(WeirEngine *engine, WeirStatement **statements, size_t count,
                             bool with_store, RecordWriter *writer);

/* `handle` becomes its `remote`, and `label` is what its plan shows. */
void remote_detach(WeirStatement *statement, void *handle, const char *label, bool keeps_windows);

/* NULL if a query's rows and reports follow from its windows and the store. Else what more it
 * remembers, as the end of a sentence about it. `flags` are the BuiltinFlags of its calls. */
const char *statement_remembers(const WeirStatement *statement, unsigned flags);

/* Has the program's remote statements, which kept their windows, run here again. The engine is at
 * rest, and all their reports so far have been published. */
void remote_recall(WeirProgram *program);

typedef struct {
  WeirTime time, open, close;
} ReportTimes;

/* Publishes a report as it is: the rows with a positive weight are the added ones. */
void remote_publish(WeirStatement *statement, const Rows *rows, ReportTimes times);

/* Publishes what a query makes of this news: it is sorted and, if it is a whole result, made
 * distinct and sliced. The rows have their sort keys, and are used up. */
void remote_publish_news(WeirStatement *statement, Rows *news, ReportTimes times);

/* Removes the program, as if it had passed a limit. */
void remote_evict(WeirProgram *program, const WeirError *why);

#endif
