/* A chain: nested loops over an event, the store and stored rows, with tests between them.
 *
 * Its values live in numbered slots. Constants have slots too, and each other slot is written by
 * one step, so nothing is restored on the way back. A chain keeps no state between runs. */
#ifndef WEIR_RETE_CHAIN_H
#define WEIR_RETE_CHAIN_H

#include "rete/bag.h"
#include "rete/network.h"

enum {
  SLOT_UNBOUND, /* always 0, so as a position of a pattern it matches anything */
  SLOT_IGNORED, /* written, and never read */
  SLOT_FIRST    /* where the row that starts a run is put */
};

/* The slots of a stamp: what RAND(), BNODE(), UUID() and NOW() follow from, for one row. */
enum { STAMP_HIGH, STAMP_LOW, STAMP_TIME, STAMP_WIDTH };

/* `in` and `out` are the step's slots; `list` is a longer run of them. */
typedef enum {
  STEP_TRIPLE,    /* each triple of the event that agrees with in[0..2], to out[0..2] */
  STEP_QUAD,      /* each quad of the store that agrees with in[0..3], to out[0..3] */
  STEP_BAG,       /* each row of `bag` whose key is `list`, to the slots from out[0] on */
  STEP_LOOSE_BAG, /* each row of `bag` whose one key is compatible with in[0], likewise */
  STEP_VALUES,    /* each of `rows`, likewise */
  STEP_EVALUATE,  /* each solution of `pattern` in the event; its variables `list`, likewise */
  STEP_EVENT,     /* the event's name, stream and serial number, to out[0..2] */
  STEP_FACT,      /* the event's `fact`, to out[0]; in[0] is a property */
  STEP_MERGE,     /* passes if in[0] and in[1] are compatible; the bound one, to out[0] */
  STEP_OVERLAP,   /* passes if, of some three in `list`, two are bound and the third is not */
  STEP_FILTER,    /* passes if `expr` is true */
  STEP_BIND,      /* `expr`, to out[0] */
  STEP_KEY,       /* in[0], to out[0], with a mark in place of unbound */
  STEP_EXACT,     /* in[0], to out[0], if it is equal to no other term; else unbound */
  STEP_STAMP,     /* a new stamp for the values of `list`, to the slots from out[0] on */
  STEP_USE_STAMP, /* later expressions read the stamp in in[0..2] */
  STEP_UNION,     /* runs each of `branches` */
  STEP_OPTIONAL,  /* runs its branch; if that finds nothing, copies `list` to out[0] on */
  STEP_REJOIN,    /* ends a branch: copies `list` to out[0] on, and goes on after `owner` */
  STEP_EXISTS,    /* whether its branch reaches a STEP_FOUND, to out[0] */
  STEP_FOUND,
  STEP_EMIT /* `list`, as a row */
} StepKind;

typedef struct Step Step;

typedef struct {
  Network *network;
  Node *node;
  Term *slots;
  Rows *out;
  int64_t weight;
  int64_t budget;     /* rows that it may still look at */
  const Quad *change; /* the quad that started this run, if one did */
} Run;

/* Returns false to end the run, or the branch of an EXISTS. */
typedef bool (*StepFunction)(Step *step, Run *run);

struct Step {
  StepFunction function;
  Step *next;
  uint32_t in[4], out[4];
  Columns list;
  union {
    const Expr *expr; /* its variables are slots */
    struct {
      /* Of the patterns that one changed quad matches, all but the first must not meet it again. */
      bool skips_change;
      const Store *store;
    };
    EventFactKind fact;
    uint64_t salt; /* of a stamp; 0 if only its time is read */
    Step *owner;
    struct {
      const Bag *bag;
      size_t index;
      size_t whole_index; /* on no key; of a STEP_LOOSE_BAG */
    };
    struct {
      const Term *rows;
      size_t row_count, row_width;
    };
    struct {
      const Statement *statement;
      const Op *pattern;
    };
    struct {
      Step **branches;
      size_t branch_count;
      bool has_rejoined;
    };
  };
};

typedef struct {
  Step *first; /* NULL if there is no chain */
  Term *slots;
} Chain;

StepFunction step_function(StepKind kind);

static inline Run run_start(Node *node, Rows *out) {
  return (Run){.network = node->network, .node = node, .out = out, .budget = node_budget(node)};
}

static inline bool chain_run(const Chain *chain, Run *run, int64_t weight) {
  run->slots = chain->slots;
  run->weight = weight;
  return chain->first->function(chain->first, run);
}

/* If its first step looks up a bag, starts to fetch the memory for that. */
void chain_prefetch(const Chain *chain);

static inline void run_finish(Node *node, const Run *run) {
  if (UNLIKELY(run->budget < 0))
    node_break(node);
}

void stamp_make(Network *network, uint64_t salt, uint64_t content, Term out[STAMP_WIDTH]);

#endif
