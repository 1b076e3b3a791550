/* A breach is a limit that is passed where no error can be returned: in an allocation, or deep in
 * an expression. It is noted for its thread, and the work goes on to a place where it can stop.
 *
 * So whoever can give up takes a mark at its start, and looks at such places for a breach since.
 * While there has been none in any thread, a look is one comparison. */
#ifndef WEIR_BASE_BREACH_H
#define WEIR_BASE_BREACH_H

#include <stdatomic.h>

#include "base/limit.h"
#include "base/memory.h"

typedef size_t BreachMark;

extern _Atomic BreachMark breach_count;

static inline BreachMark breach_mark(void) {
  return atomic_load_explicit(&breach_count, memory_order_relaxed);
}

static inline bool breach_is_possible(BreachMark since) {
  return UNLIKELY(breach_mark() != since);
}

void breach_note(Limit limit);
void breach_note_refusal(void); /* the system refused memory */

/* Each returns WEIR_LIMIT, and says which it was, if this thread has had such a breach. */
WeirStatus breach_of_memory(BreachMark since, WeirError *error);
WeirStatus breach_of_expression(BreachMark since, WeirError *error);

/* While it is set, this thread's work does not give up for lack of memory. That is for work that
 * must come out the same when it is done again. Returns the setting as it was. */
bool breach_overlook_memory(bool overlooks);
bool breach_memory_is_overlooked(void);

/* Whether a string of this length may be a term; if not, that is a breach. */
static inline bool fits_term(size_t length) {
  if (LIKELY(length <= TERM_SIZE_LEAST) || length <= limit_of(LIMIT_TERM_SIZE))
    return true;
  breach_note(LIMIT_TERM_SIZE);
  return false;
}

/* The rest is memory.c's. */

/* Set while the reserve is spent, or the memory in use is near its limit. */
extern _Atomic bool memory_is_tight;

/* Tries to end that. Returns WEIR_LIMIT if it cannot. */
WeirStatus memory_make_room(WeirError *error);

/* For an input that is about to be kept. The last part of the memory is left for queries and
 * updates, so that a full store can be read and emptied. */
static inline WeirStatus memory_admit(WeirError *error) {
  return UNLIKELY(atomic_load_explicit(&memory_is_tight, memory_order_relaxed))
             ? memory_make_room(error)
             : WEIR_OK;
}

/* Whether to stop taking memory at once. */
bool memory_is_out(void);
/* The same, for work that does harm by stopping. It leaves some room for other work to stop first.
 */
bool memory_is_far_out(void);

#endif
