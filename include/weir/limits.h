/* Limits on what an input may be or cause. docs/limits.md lists their names and defaults.
 *
 * They hold for the whole process. Set them before any engine or reader is made. */
#ifndef WEIR_LIMITS_H
#define WEIR_LIMITS_H

#include <stddef.h>

#include "weir/status.h"

#define WEIR_NO_LIMIT (UINT64_C(1) << 60)

/* `value` is a whole number, "none" for the most that the limit allows, or for a size a number with
 * K, M or G after it. An unknown name, or a value out of the limit's range, changes nothing. */
WeirStatus weir_limit_set(const char *name, const char *value, WeirError *error);

/* 0 for an unknown name. */
uint64_t weir_limit_get(const char *name);

/* NULL past the last. */
const char *weir_limit_name(size_t index);

#endif
