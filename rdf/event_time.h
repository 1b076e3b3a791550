/* Which of an event's triples gives its time. */
#ifndef WEIR_RDF_EVENT_TIME_H
#define WEIR_RDF_EVENT_TIME_H

#include "base/vec.h"
#include "rdf/dict.h"
#include "weir/reader.h"

/* In order of precedence. */
typedef enum { BY_OPTION, BY_GENERATION, BY_RESULT, BY_SAMPLING, TIME_SOURCES } TimeSource;

enum { TIME_FAULTS_KEPT = 16 };

typedef struct {
  Term value;
  WeirError error;
} TimeFault;

typedef struct {
  char *time_property; /* may be NULL */
  int zone_minutes;
  Term predicates[TIME_SOURCES]; /* the first is 0 without a time property */
  VEC(TimeFault) faults;         /* where the latest malformed times stand */
  size_t fault_count;
} EventClock;

/* The best so far. Start it with TIME_CHOICE_NONE. */
typedef struct {
  TimeSource source;
  WeirTime time;
  Term malformed; /* a value of that source that is no time, or 0 */
} TimeChoice;

#define TIME_CHOICE_NONE ((TimeChoice){TIME_SOURCES, WEIR_NO_TIME, 0})

void event_clock_init(EventClock *clock, const WeirReaderOptions *options, Dict *dict);
void event_clock_free(EventClock *clock);
void event_clock_move_terms(EventClock *clock, Dict *dict);

/* TIME_SOURCES if it is none of them. */
static inline TimeSource event_clock_source(const EventClock *clock, Term predicate) {
  const Term *known = clock->predicates;
  return predicate == known[BY_OPTION]       ? BY_OPTION
         : predicate == known[BY_GENERATION] ? BY_GENERATION
         : predicate == known[BY_RESULT]     ? BY_RESULT
         : predicate == known[BY_SAMPLING]   ? BY_SAMPLING
                                             : TIME_SOURCES;
}

void event_clock_choose(const EventClock *clock, Term name, const Triple *triples, size_t count,
                        TimeChoice *choice);

/* If the value is no time, returns an error about it for the caller to add its place to. */
WeirError *event_clock_check(EventClock *clock, Term value);

/* Why the value is no time, with its place if that is still known. */
void event_clock_explain(const EventClock *clock, Term value, WeirError *error);

#endif
