#include "server/stored_limits.h"

#include "base/limit.h"

enum { STORED_LIMITS = LIMIT_MEMORY };

static void *take(State *state, RecordWriter *writer) {
  (void)state;
  for (size_t limit = 0; limit < STORED_LIMITS; limit++) {
    put_string(writer, weir_limit_name(limit));
    put_count(writer, limit_of((Limit)limit));
  }
  return NULL;
}

static void read_limits(RecordReader *reader, LimitValues *values) {
  while (record_has_more(reader)) {
    char *name = get_string(reader);
    uint64_t value = get_count(reader);
    if (name && limit_named(name) < LIMIT_MEMORY)
      values->of[limit_named(name)] = value;
    mem_free(name);
  }
}

/* Only checks the section: its limits are in force before any is restored. */
static WeirStatus restore(State *state, RecordReader *reader, WeirError *error) {
  (void)state, (void)error;
  read_limits(reader, &(LimitValues){0});
  return WEIR_OK;
}

const Section limits_section = {"limits", take, NULL, NULL, restore};

/* A database without the section was written when limits were fixed, at these values. Those that
 * are left out refused an input before it was logged, or did not exist. */
static LimitValues stored_values(const Stored *stored) {
  LimitValues values = {{[LIMIT_QUERY_PARTS] = 1000000,
                         [LIMIT_QUERY_TRIPLES] = 5000000,
                         [LIMIT_QUERY_NESTING] = 200,
                         [LIMIT_EXPRESSION_LENGTH] = 1000,
                         [LIMIT_REGEX_SIZE] = 32768,
                         [LIMIT_REGEX_WORK] = 10000000,
                         [LIMIT_ROUNDS] = 10000,
                         [LIMIT_VIEW_PASSES] = 100000,
                         [LIMIT_GENERATIONS] = 1000,
                         [LIMIT_EMITTED_EVENTS] = 10000000,
                         [LIMIT_STORE_CHANGES] = 10000000}};
  VEC_EACH (section, stored->sections) {
    RecordReader reader = record_reader(section->data.bytes, section->data.length, NULL);
    if (strcmp(section->name, limits_section.name) == 0)
      read_limits(&reader, &values);
  }
  return values;
}

void limits_recall(const Stored *stored) {
  LimitValues values = stored_values(stored);
  for (Limit limit = 0; limit < LIMIT_MEMORY; limit++)
    limit_set(limit, values.of[limit] ? values.of[limit] : limit_most(limit));
}

/* Those on expressions stay, since they decide what an expression gives. */
void limits_lift(void) {
  static const Limit lifted[] = {LIMIT_QUERY_SIZE,     LIMIT_QUERY_PARTS,   LIMIT_QUERY_TRIPLES,
                                 LIMIT_QUERY_PATTERNS, LIMIT_QUERY_NESTING, LIMIT_EXPRESSION_LENGTH,
                                 LIMIT_QUERY_MEMORY,   LIMIT_QUERY_WORK,    LIMIT_VIEW_PASSES,
                                 LIMIT_STORE_CHANGES};
  for (size_t i = 0; i < COUNT_OF(lifted); i++)
    limit_set(lifted[i], limit_most(lifted[i]));
}

bool limits_need_new_engine(const Stored *stored) {
  static const Limit on_expressions[] = {LIMIT_TERM_SIZE, LIMIT_REGEX_SIZE, LIMIT_REGEX_WORK};
  LimitValues values = stored_values(stored);
  bool differ = false;
  for (size_t i = 0; i < COUNT_OF(on_expressions); i++)
    differ |= values.of[on_expressions[i]] != limit_of(on_expressions[i]);
  return differ && stored->sections.count;
}

bool limits_have_changed(const Stored *stored) {
  return !words_equal(stored_values(stored).of, limit_values.of, STORED_LIMITS);
}
