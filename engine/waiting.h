/* Events that wait for a SERVICE.
 *
 * A statement that is read at each event cannot be read while it lacks an answer, and no other may
 * wait with it. So it keeps a copy, and later events queue behind that. When the answers have come
 * the event is shown again, to this statement alone, in a tick of its own. Its window-less blocks
 * are not shared, for that reason. */
#ifndef WEIR_ENGINE_WAITING_H
#define WEIR_ENGINE_WAITING_H

#include "engine/service.h"
#include "engine/state.h"
#include "rete/service.h"

static inline size_t waiting_count(const StatementServices *services) {
  return services->waiting.count - services->first_waiting;
}

bool services_lack_answers(const StatementServices *services);

/* In place of a reading of the statement: true if the present event has to wait. */
bool waiting_holds_event(StatementServices *services);

/* Between transactions: runs the ticks of those at the front that have their answers. */
void waiting_retry(StatementServices *services);

void waiting_put(const StatementServices *services, RecordWriter *writer);
void waiting_get(StatementServices *services, RecordReader *reader);
void waiting_free(StatementServices *services);

#endif
