/* What the two halves of the C target share: target_c.c works out the code of the stages, and
 * c_file.c puts a file around it. */
#ifndef WEIR_PLACEMENT_C_GENERATOR_H
#define WEIR_PLACEMENT_C_GENERATOR_H

#include "placement/c_values.h"
#include "placement/targets.h"

#define TIME_END 253402300800000.0 /* of the year 9999, in milliseconds */

#define SAY(...) arena_printf(self->code.arena, __VA_ARGS__)
#define LINE(...) c_line(&self->code, __VA_ARGS__)

typedef struct {
  Term property;
  const char *name;
  CValue value;
} Field;
typedef VEC(Field) Fields;

typedef struct {
  const ForeignPart *part;
  CWriter code;
  TupleQueries stages;
  Fields reading, result;
  Buffer state, report, push;
  double memory;

  /* Of the stage that aggregates. */
  const Window *window;
  double groups, slots, slot_events;
  CValue key;
  VEC(CValue) arguments; /* by aggregate */
} Generator;

static inline bool has_time_window(const Generator *self) {
  return self->window && self->window->kind == WINDOW_RANGE;
}

void c_write_file(Generator *self, Buffer *out);

#endif
