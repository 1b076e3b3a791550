/* The events of each group of a star, kept side by side so that a group's sources are one copy.
 *
 * It holds only while no two events of the shadow share a subject, for then each event shows by
 * itself whether it counts. */
#ifndef WEIR_ENGINE_PROVENANCE_ROSTER_H
#define WEIR_ENGINE_PROVENANCE_ROSTER_H

#include "base/table.h"
#include "rdf/term.h"
#include "rete/ring.h"

enum { STAR_GROUP_ARMS_MAX = 8 };

typedef struct {
  Ring events;  /* their Origins, under their members' stamps */
  int64_t cost; /* the triples that a search of the group would look at */
} Roster;

/* All zero while there are none. */
typedef struct {
  Term key_predicate;
  Term others[STAR_GROUP_ARMS_MAX]; /* the predicates of the other arms */
  size_t other_count;
  Table by_key;
} Rosters;

typedef struct Member Member;

/* The weight is 1 as the member comes into view, and -1 as it goes. */
void rosters_change(Rosters *rosters, const Member *member, int64_t weight);
void rosters_free(Rosters *rosters);

#endif
