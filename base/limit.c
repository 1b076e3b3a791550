#include "base/limit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/suggest.h"

#define MEBI (UINT64_C(1) << 20)

static const char multiples[] = "KMG";

static const struct {
  const char *name;
  enum { BYTES, COUNT } unit;
  uint64_t least, most;
} known[] = {
#define LIMIT(id, name, unit, usual, least, most) {name, unit, least, most},
#include "base/limits.def"
#undef LIMIT
};

LimitValues limit_values = {{
#define LIMIT(id, name, unit, usual, least, most) usual,
#include "base/limits.def"
#undef LIMIT
}};

Limit limit_named(const char *name) {
  Limit limit = 0;
  while (limit < LIMITS && strcmp(known[limit].name, name) != 0)
    limit++;
  return limit;
}

uint64_t limit_most(Limit limit) {
  return known[limit].most;
}

void limit_set(Limit limit, uint64_t value) {
  value = value < known[limit].most ? value : known[limit].most;
  limit_values.of[limit] = value > known[limit].least ? value : known[limit].least;
}

typedef struct {
  char text[24];
} Amount;

static Amount amount(Limit limit, uint64_t value) {
  Amount amount = {"none"};
  int steps = 0;
  if (value == WEIR_NO_LIMIT)
    return amount;
  for (; known[limit].unit == BYTES && multiples[steps] && value % 1024 == 0; steps++)
    value /= 1024;
  (void)snprintf(amount.text, sizeof amount.text, "%" PRIu64 "%.*s", value, steps != 0,
                 multiples + (steps ? steps - 1 : 0));
  return amount;
}

LimitLabel limit_label(Limit limit) {
  LimitLabel label;
  (void)snprintf(label.text, sizeof label.text, "limit %s=%s", known[limit].name,
                 amount(limit, limit_of(limit)).text);
  return label;
}

/* 0 if it is no value. */
static uint64_t read_value(Limit limit, const char *text) {
  if (strcmp(text, "none") == 0)
    return known[limit].most;
  const char *end = text + strspn(text, "0123456789");
  const char *multiple = *end && known[limit].unit == BYTES ? strchr(multiples, *end) : NULL;
  int shift = multiple ? 10 * (int)(multiple - multiples + 1) : 0;
  uint64_t number = strtoull(text, NULL, 10);
  return end[multiple != NULL] || number > WEIR_NO_LIMIT >> shift ? 0 : number << shift;
}

static WeirStatus refuse_name(const char *name, WeirError *error) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  for (Limit limit = 0; limit < LIMITS; limit++)
    suggestion_consider(&suggestion, known[limit].name);
  if (suggestion.best)
    return error_set(error, WEIR_BAD_INPUT, "there is no limit '%s'; did you mean '%s'?", name,
                     suggestion.best);
  return error_set(error, WEIR_BAD_INPUT, "there is no limit '%s'", name);
}

WeirStatus weir_limit_set(const char *name, const char *value, WeirError *error) {
  Limit limit = limit_named(name);
  if (limit == LIMITS)
    return refuse_name(name, error);
  uint64_t number = read_value(limit, value), most = known[limit].most;
  if (number < known[limit].least || number > most)
    return error_set(error, WEIR_BAD_INPUT, "expected %s from %s %s%s%s",
                     known[limit].unit == BYTES ? "a number of bytes" : "a number",
                     amount(limit, known[limit].least).text,
                     most == WEIR_NO_LIMIT ? "up, or " : "to ", amount(limit, most).text,
                     known[limit].unit == BYTES ? "; K, M or G may follow the number" : "");
  limit_set(limit, number);
  return WEIR_OK;
}

uint64_t weir_limit_get(const char *name) {
  Limit limit = limit_named(name);
  return limit == LIMITS ? 0 : limit_of(limit);
}

const char *weir_limit_name(size_t index) {
  return index < LIMITS ? known[index].name : NULL;
}
