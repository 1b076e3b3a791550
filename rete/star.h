/* Triple patterns with one subject, over the set union of a window's events.
 *
 * The window holds parts: a subject, and for each pattern one value that an event gave it, or 0.
 * A part's key is its subject, and then its stream if the block has a stream variable. */
#ifndef WEIR_RETE_STAR_H
#define WEIR_RETE_STAR_H

#include "rete/network.h"

enum { STAR_ARMS_MAX = 32 };

typedef struct {
  Term predicate;
  Term object; /* 0 for any */
} Arm;

typedef struct {
  const Arm *arms;
  size_t arm_count, key_width;
} StarShape;

/* Appends the event's parts. */
void star_split(const StarShape *shape, const Event *event, Rows *out);

/* False if two may have one subject. */
bool star_parts_differ(const Rows *parts);

/* Emits a key and a value for each arm. The planner sets `tests`, and then adds the node. */
typedef struct {
  Node node;
  size_t arm_count, key_width;
  const Expr **tests; /* for each arm, NULL or what its value must pass; over a part's columns */
  bool is_indexed;    /* `subjects` and `spill` are in use */
  Table subjects;
  struct Spill *spill;
} Star;

Star *star_new(Node *parts, const StarShape *shape);

#endif
