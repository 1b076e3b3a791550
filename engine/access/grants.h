/* What a policy means for one agent: the preferences whose access spaces hold it.
 *
 * The queries about the agent are answered once, when its grants are made. Classes are looked up
 * each time, in the store that they were made with. One thread at a time may use them, and they are
 * made and freed on their policy's. */
#ifndef WEIR_ENGINE_ACCESS_GRANTS_H
#define WEIR_ENGINE_ACCESS_GRANTS_H

#include "engine/access/policy.h"
#include "sparql/update.h"

typedef struct Grants Grants;

/* `store` is the whole of it, and is borrowed. `dict` is the policy's. */
Grants *grants_new(Policy *policy, const char *agent, const Store *store);
void grants_free(Grants *grants);

/* Whether they are the same preferences of the same policy. Either may be NULL. */
bool grants_equal(const Grants *a, const Grants *b);

/* Whether one of their conditions names the class. */
bool grants_depend_on(const Grants *grants, Term class);

/* A stored graph or a stream: the other is 0. */
typedef struct {
  Term graph, stream;
} Place;

typedef enum { EXTENT_NONE, EXTENT_SOME, EXTENT_ALL } Extent;

/* For how many of the triples that could be there the agent has the privilege. A `predicate` of 0
 * stands for any. EXTENT_SOME is also the answer when it cannot be told without the triples. */
Extent grants_extent(Grants *grants, Privilege privilege, Place place, Term predicate);

/* Whether it lies between the operators of one of the agent's texts, so that its rules may feed it.
 */
bool grants_own_stream(const Grants *grants, Term stream);

bool grants_show_quad(Grants *grants, const Quad *quad);

/* What the agent may read of their store; see store_restrict. */
Store *grants_restrict(Grants *grants);

/* What it may read of an event: the event itself, a part that lasts until the next call, or NULL if
 * that is none of its triples. */
const Event *grants_see(Grants *grants, const Event *event);

/* The same, where a callback is wanted. */
const Event *grants_see_event(void *grants, const Event *event);

/* Whether it may publish all of the event. */
WeirStatus grants_check_event(Grants *grants, const Event *event, WeirError *error);

/* Whether it may make all of these changes together, to the store as it is. */
WeirStatus grants_check_changes(Grants *grants, const Quad *removed, size_t removed_count,
                                const Quad *added, size_t added_count, WeirError *error);

/* Runs `change` against a target that only takes notes, and passes them on to `target` if all are
 * allowed. `visible` is what the agent may read of the store. */
typedef WeirStatus (*GuardedChange)(void *data, const Store *visible, const UpdateTarget *target,
                                    WeirError *error);
WeirStatus grants_change(Grants *grants, GuardedChange change, void *data,
                         const UpdateTarget *target, WeirError *error);

/* As update_run, for the agent. With no grants, it is update_run. */
WeirStatus grants_run_update(Grants *grants, const Statement *statement, const EvalOptions *options,
                             const UpdateTarget *target, WeirError *error);

#endif
