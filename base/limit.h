/* The limits that can be set, for the whole process. */
#ifndef WEIR_BASE_LIMIT_H
#define WEIR_BASE_LIMIT_H

#include <stdbool.h>

#include "weir/limits.h"

/* A term shorter than this needs no look at its limit. */
enum { TERM_SIZE_LEAST = 128 << 10 };

typedef enum {
#define LIMIT(id, ...) LIMIT_##id,
#include "base/limits.def"
#undef LIMIT
  LIMITS
} Limit;

typedef struct {
  uint64_t of[LIMITS];
} LimitValues;

extern LimitValues limit_values;

static inline uint64_t limit_of(Limit limit) {
  return limit_values.of[limit];
}

/* LIMITS for an unknown name. */
Limit limit_named(const char *name);
uint64_t limit_most(Limit limit);

/* To the nearest value in its range. */
void limit_set(Limit limit, uint64_t value);

/* For messages: "limit term-size=64M". */
typedef struct {
  char text[56];
} LimitLabel;

LimitLabel limit_label(Limit limit);

#define LIMIT_LABEL(limit) (limit_label(limit).text)

#endif
