/* A graph of operators over streams of tuples: what PASN-QL and AQL both describe.
 *
 * A source has the attributes that the steps after it ask for, and all that are known of it if it
 * is shown whole. So the graph is written out only when it is complete. A step's inputs are older
 * than the step. */
#ifndef WEIR_DIALECTS_FLOW_H
#define WEIR_DIALECTS_FLOW_H

#include "dialects/draft.h"
#include "dialects/formula.h"

/* Every source has this attribute: the time of the tuple's event. */
#define FLOW_TIME "timed"

/* A source that is chosen by its annotations has this one too: the stream. */
#define FLOW_SOURCE "source"

enum { FLOW_ATTRIBUTES_MAX = 100 };

typedef enum {
  STEP_SOURCE,
  STEP_SELECT,
  STEP_PROJECT,
  STEP_MAP,
  STEP_UNION,
  STEP_JOIN,
  STEP_AGGREGATE,
  STEP_SORT
} StepKind;

typedef enum { SPAN_NONE, SPAN_RANGE, SPAN_COUNT, SPAN_FROM, SPAN_ALL } SpanKind;

/* The window on one input. `kind` is that of its start. It may end early in any of three ways:
 * `delay` before the clock, `skip` events before the newest, or at the time `to`. */
typedef struct {
  SpanKind kind;
  WeirDuration range, delay; /* a range reaches back by both */
  bool holds_start;          /* a range takes in its first instant */
  bool leaves_end;           /* a delayed one does not take in its last */
  uint64_t count, skip;      /* a count reaches back by both */
  WeirTime from, to;         /* `to` is outside; of SPAN_FROM it may be WEIR_NEVER */
  bool has_fixed_end;        /* `to` counts, though the start slides */
  const char *partition;     /* of a count: an attribute, or NULL */
} Span;

typedef struct Step Step;

typedef struct {
  Step *step;
  Span span;
} StepInput;

typedef struct {
  const char *name;
  const char *origin; /* its name in the input `side`; NULL if it is computed */
  size_t side;
  Formula *formula; /* what computes it */
  size_t offset;    /* where a source is first asked for it */
} Attribute;

struct Step {
  StepKind kind;
  Word name; /* a source's is its stream, unless it has annotations */
  VEC(StepInput) inputs;
  VEC(Attribute) attributes;
  Formulas filters; /* a source's are over the annotations of its stream */
  Names keys;       /* to join, group or sort by */
  Names asked;      /* of it so far */
  bool is_near;     /* a join's keys are not equal, and its filters compare them */
  bool descends;
  uint64_t limit;          /* of a sort; 0 for none */
  WeirDuration period;     /* it runs this often, */
  uint64_t every;          /* or on each so many tuples, or else on every one */
  bool is_once;            /* `period` is a time, since the epoch, and there is no second run */
  const char *streams[2];  /* of its tuples and its arrivals, if they are shared with other texts */
  size_t number;           /* tells steps of one name apart, from 0 */
  bool is_open;            /* it has whatever is asked of its sources */
  bool is_shown_whole;     /* and all of that reaches a showing */
  bool has_unnamed;        /* a source has attributes that the text does not name */
  bool has_only_tuples;    /* a source's events are known not to be a logger's observations */
  bool compares_values;    /* its keys 2 and 2.0 are the same */
  const char *visited_for; /* the mark of a search */
  bool is_needed;          /* a showing depends on it */
  bool is_read;            /* and does so through its stream */
};

typedef struct {
  const char *attribute, *label, *prefix, *postfix; /* the last three may be NULL */
} Column;

/* A query that reports a step's tuples. */
typedef struct {
  const char *name;
  Step *step;
  VEC(Column) columns;      /* those that are dressed */
  uint64_t page, page_size; /* with a size alone, it has all pages */
  const char *display;      /* comments for display.h, or NULL */
  const char *sink;         /* a stream that takes the tuples too, or NULL */
} Showing;

typedef struct {
  Draft *draft;
  const char *scope; /* keeps its private streams apart from those of other texts */
  bool reads_loggers;
  VEC(Step *) steps;
  VEC(Showing) showings;
} Flow;

Step *flow_step(Flow *flow, StepKind kind, Word name);

/* Adds the input, and the attributes that the step passes on. */
void flow_connect(Flow *flow, Step *step, Step *input);
void flow_inherit(Flow *flow, Step *step);

Attribute *flow_find(const Step *step, const char *name);

/* Fails unless the step has the attribute or can get it from its sources. */
void flow_need(Flow *flow, Step *step, Word attribute);

void flow_add(Flow *flow, Step *step, Attribute attribute);

/* Passes on an attribute of the only input. */
void flow_pass(Flow *flow, Step *step, Word attribute);

/* Reads a call such as avg(value), as the attribute `name` of an aggregate. */
void flow_parse_aggregate(Flow *flow, Step *step, Word name);

/* Gives an aggregate the time of its latest tuple, if its input has times. */
void flow_stamp_aggregate(Flow *flow, Step *step);

/* Its readers can do its work in their own patterns, so it needs no stream. */
bool flow_is_inline(const Step *step);

/* Gives a source the attributes that the catalogue declares for it. */
void flow_declare(Flow *flow, Step *source);

/* Gives the sources that are shown whole all their known attributes, or warns that it cannot. */
void flow_complete_sources(Flow *flow);

/* Writes the showings, and the rules that they need. */
void flow_write(Flow *flow);

#endif
