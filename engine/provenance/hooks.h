/* Where the engine tells provenance what it does. The lineage_ functions are called only while the
 * engine's `lineage` is set, and those that take a statement only if it has a `trace`. */
#ifndef WEIR_ENGINE_PROVENANCE_HOOKS_H
#define WEIR_ENGINE_PROVENANCE_HOOKS_H

#include "engine/state.h"
#include "rdf/operator_streams.h"

void provenance_start(WeirEngine *engine);

/* From now on nothing is recorded or traced. */
void provenance_stop(WeirEngine *engine);

/* After the engine's programs. */
void provenance_free(WeirEngine *engine);

/* The program is compiled and has not run; then, its registration is sure to stand. */
void provenance_prepare(WeirProgram *program, bool starts_in_the_past);
void provenance_registered(WeirProgram *program, const WeirProgram *replaced);
void provenance_statement_leaves(WeirStatement *statement);

/* Runs the ticks of the stream weir:provenance that are due. No transaction is open. */
void provenance_announce(WeirEngine *engine);

/* Sets the stream apart, if it is weir:provenance. */
void provenance_meet_stream(WeirStream *stream);

/* Only the engine feeds it. */
static inline bool stream_is_provenance(const WeirStream *stream) {
  return stream->channel->is_apart &&
         !is_agents_operator_stream(term_entry(stream->channel->stream)->text);
}

/* Before the network sees the event. */
void lineage_event(WeirEngine *engine, const WeirStream *stream, const Event *event);

void lineage_match(WeirEngine *engine, WeirStatement *rule, const Term *row, RoundMark before);

/* The view has gained the row, which is in its `solution`. */
void lineage_view_row(WeirEngine *engine, WeirStatement *view, const Term *row);

/* The event that `first` belongs to is queued with these triples. */
void lineage_queued(WeirEngine *engine, const EmittedTriple *first, const Triple *triples);

/* The report is made of these rows. Gives it its entities, even if it is then left out. */
void lineage_report(WeirEngine *engine, HeldReport *report, const Rows *rows, int64_t added_sign,
                    int64_t removed_sign);
void lineage_publish(WeirEngine *engine, const HeldReport *held, WeirReport *report);

/* Gives a current result the entities that its rows were reported as, where those are known. They
 * last until the next transaction. */
void lineage_recall(WeirEngine *engine, const WeirStatement *statement, WeirReport *report);

/* Before the outbox is published, and after the network is rolled back. */
void lineage_commit(WeirEngine *engine);
void lineage_roll_back(WeirEngine *engine);

/* Before a clock's input ends, and before it is reset. */
void lineage_clock_ends(WeirEngine *engine);
void lineage_clock_resets(WeirEngine *engine, const Timeline *timeline);

#endif
