#include "base/breach.h"

#include "base/error.h"

_Atomic BreachMark breach_count;

static _Thread_local struct {
  BreachMark memory, expression; /* the count just after the last of each */
  Limit expression_limit;
  bool was_refused, overlooks_memory;
} own;

static void note_memory(bool was_refused) {
  if (own.overlooks_memory)
    return;
  own.memory = ++breach_count;
  own.was_refused = was_refused;
}

void breach_note(Limit limit) {
  if (limit == LIMIT_MEMORY) {
    note_memory(false);
    return;
  }
  own.expression = ++breach_count;
  own.expression_limit = limit;
}

void breach_note_refusal(void) {
  note_memory(true);
}

/* The count may wrap. */
static bool is_since(BreachMark breach, BreachMark since) {
  return breach - since - 1 < breach_mark() - since;
}

WeirStatus breach_of_memory(BreachMark since, WeirError *error) {
  if (!is_since(own.memory, since))
    return WEIR_OK;
  return own.was_refused
             ? error_set(error, WEIR_LIMIT, "out of memory: the system's limit was reached")
             : error_set(error, WEIR_LIMIT, "out of memory (%s)", LIMIT_LABEL(LIMIT_MEMORY));
}

WeirStatus breach_of_expression(BreachMark since, WeirError *error) {
  if (!is_since(own.expression, since))
    return WEIR_OK;
  Limit limit = own.expression_limit;
  return error_set(error, WEIR_LIMIT, "%s (%s)",
                   limit == LIMIT_REGEX_WORK   ? "a regular expression takes too many steps"
                   : limit == LIMIT_REGEX_SIZE ? "a regular expression is too long"
                                               : "an expression builds too long a string",
                   LIMIT_LABEL(limit));
}

bool breach_overlook_memory(bool overlooks) {
  bool before = own.overlooks_memory;
  own.overlooks_memory = overlooks;
  return before;
}

bool breach_memory_is_overlooked(void) {
  return own.overlooks_memory;
}
