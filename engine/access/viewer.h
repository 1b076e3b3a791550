/* The engine's side of access control: each agent that has statements has a lens, which shows what
 * its grants allow.
 *
 * Changes of the store are only noted as they come. access_update brings the lenses up to date
 * before any rule or query is read, so none ever sees a quad ahead of the class that hides it. */
#ifndef WEIR_ENGINE_ACCESS_VIEWER_H
#define WEIR_ENGINE_ACCESS_VIEWER_H

#include "engine/access/access.h"
#include "engine/state.h"
#include "rete/kept.h"
#include "rete/lens.h"

struct Viewer {
  Lens lens; /* named by the agent's IRI */
  WeirEngine *engine;
  size_t users;
  Grants *grants;
  /* The predicates whose quads its store holds, retained; 0 stands for all. */
  Table predicates;
  bool is_regranted; /* its windows were filled under other grants */
  Quads retyped;     /* the rdf:type quads that have come or gone since they were filled */
};

typedef struct {
  QuadWatch watch;
  WeirEngine *engine;
} AccessWatch;

struct Access {
  Policy *policy;
  bool is_fixed;
  VEC(Viewer *) viewers;
  AccessWatch watches[2]; /* while there are viewers: of the default graph, and of the others */
  Quads changed;          /* retained */
  bool must_ask;          /* the policy has changed, or something that its queries read */
  uint64_t tick, updates; /* how many that tick has had */
  KeptEvents held;        /* for the undo log */
};

/* With the network at rest and the views up to date, when `access_is_due`. Returns whether the
 * network may have work to do. Windows wait until no event is present. */
bool access_update(WeirEngine *engine);

/* After the network has been rolled back. */
void access_roll_back(WeirEngine *engine);

/* Between transactions. */
void access_sweep(WeirEngine *engine);

/* After the engine's programs. */
void access_free(WeirEngine *engine);

/* Takes back all that the match would write, unless the rule's agent may write all of it. */
void access_check_match(WeirEngine *engine, WeirStatement *rule, RoundMark before);

/* A view must retract just what it derived, whatever has changed since. So its agent needs the
 * whole of its graph, and while it lacks that the view derives nothing. */
bool view_is_allowed(const WeirStatement *view);
WeirStatus program_check_views(const WeirProgram *program, WeirError *error);

/* The viewer has new grants. */
void access_review_statements(Viewer *viewer);

#endif
