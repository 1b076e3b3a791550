/* The least or greatest of terms that leave in the order in which they came, in amortised O(1).
 *
 * Beside the queue of terms runs a queue of leaders: the terms that no later one beats. The first
 * leader is the extreme. All zero is an empty queue. It retains nothing. */
#ifndef WEIR_SPARQL_EXTREME_H
#define WEIR_SPARQL_EXTREME_H

#include "rdf/term.h"

typedef struct {
  Term *slots; /* two rings of `capacity`, a power of two: the terms, then the leaders */
  uint32_t capacity;
  uint32_t first, count;
  uint32_t first_leader, leader_count;
} ExtremeQueue;

/* `sign` is 1 for the greatest and -1 for the least, the same in every call. */
void extreme_push(ExtremeQueue *queue, Term term, int sign);
void extreme_pop(ExtremeQueue *queue);
void extreme_free(ExtremeQueue *queue);

/* These give 0 if the queue is empty. */

static inline Term extreme_oldest(const ExtremeQueue *queue) {
  return queue->count ? queue->slots[queue->first] : 0;
}

static inline Term extreme_best(const ExtremeQueue *queue) {
  return queue->count ? queue->slots[queue->capacity + queue->first_leader] : 0;
}

#endif
