/* Output that waits for its transaction to end. */
#ifndef WEIR_ENGINE_OUTBOX_H
#define WEIR_ENGINE_OUTBOX_H

#include "engine/state.h"

/* Which of the weighted rows of a reading a report shows. */
typedef struct {
  bool gains, losses;
  bool gains_as_losses; /* the rows of an event, when it leaves */
} Showing;

/* What the statement's mode shows of a reading. */
Showing showing_of(const WeirStatement *statement);

/* Holds a report of the first `width` columns, with each row as often as its weight says. It is
 * left out if it has no row, unless `even_if_empty`. */
void outbox_add_report(WeirEngine *engine, WeirStatement *statement, const Rows *rows, size_t width,
                       Showing showing, bool even_if_empty);

/* The event is copied. */
void outbox_add_event(WeirEngine *engine, WeirStream *stream, const Event *event);

void outbox_publish(WeirEngine *engine);
void outbox_clear(Outbox *outbox);

/* A report of the statement with no rows and no time. */
WeirReport report_start(const WeirStatement *statement);

#endif
