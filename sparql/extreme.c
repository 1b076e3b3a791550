#include "sparql/extreme.h"

#include "base/memory.h"
#include "rdf/order.h"

static Term *term_slot(const ExtremeQueue *queue, uint32_t index) {
  return &queue->slots[(queue->first + index) & (queue->capacity - 1)];
}

static Term *leader_slot(const ExtremeQueue *queue, uint32_t index) {
  return &queue->slots[queue->capacity + ((queue->first_leader + index) & (queue->capacity - 1))];
}

static void grow(ExtremeQueue *queue) {
  uint32_t capacity = queue->capacity ? queue->capacity * 2 : 2;
  Term *slots = mem_resize(NULL, capacity, 2 * sizeof(Term));
  for (uint32_t i = 0; i < queue->count; i++)
    slots[i] = *term_slot(queue, i);
  for (uint32_t i = 0; i < queue->leader_count; i++)
    slots[capacity + i] = *leader_slot(queue, i);
  mem_free(queue->slots);
  *queue = (ExtremeQueue){slots, capacity, 0, queue->count, 0, queue->leader_count};
}

static bool beats(Term a, Term b, int sign) {
  int order = 0;
  if (!term_compare_inline(a, b, &order) || !order)
    order = term_compare(a, b);
  return sign > 0 ? order > 0 : order < 0;
}

void extreme_push(ExtremeQueue *queue, Term term, int sign) {
  if (queue->count == queue->capacity)
    grow(queue);
  while (queue->leader_count && beats(term, *leader_slot(queue, queue->leader_count - 1), sign))
    queue->leader_count--;
  *leader_slot(queue, queue->leader_count++) = term;
  *term_slot(queue, queue->count++) = term;
}

void extreme_pop(ExtremeQueue *queue) {
  if (extreme_oldest(queue) == extreme_best(queue)) {
    queue->first_leader = (queue->first_leader + 1) & (queue->capacity - 1);
    queue->leader_count--;
  }
  queue->first = (queue->first + 1) & (queue->capacity - 1);
  queue->count--;
}

void extreme_free(ExtremeQueue *queue) {
  mem_free(queue->slots);
  *queue = (ExtremeQueue){0};
}
