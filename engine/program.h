/* Programs and their statements. */
#ifndef WEIR_ENGINE_PROGRAM_H
#define WEIR_ENGINE_PROGRAM_H

#include "engine/state.h"

/* Takes the scripts. Its statements are not compiled yet. */
WeirProgram *program_new(WeirEngine *engine, Script **scripts, size_t count,
                         const RegisterOptions *options);

/* Takes it out of the engine and the network, which is at rest. What its views derived stays. */
void program_free(WeirProgram *program);

/* `inherited` may be NULL. */
WeirStatus program_compile(WeirProgram *program, const Births *inherited, bool limits_views,
                           WeirError *error);

NodeLimits statement_limits(const WeirStatement *statement);

/* Once it stands, a view is bound only by memory: it grows with the store, and others rely on it.
 */
void program_lift_view_limits(const WeirProgram *program);

/* Gives each node the limits of the statements that use it. Priming a node looks at more rows than
 * any one change did, so what is rebuilt has none until this is called. */
void engine_apply_limits(WeirEngine *engine);

/* Gives every program these limits in place of those of its RegisterOptions. */
void engine_set_limits(WeirEngine *engine, size_t memory_limit, uint64_t work_limit);

/* Frees its part of the network, which is at rest. `label` is what its plan shows instead. */
void statement_give_up_nodes(WeirStatement *statement, const char *label, bool keeps_windows);

/* Its outlet takes the place of `old`, which is freed with the nodes that nothing else uses. */
void statement_hand_over(WeirStatement *statement, Outlet *old);

bool statement_writes(const WeirStatement *statement);
bool program_has_view(const WeirProgram *program);

/* The error for its first statement that has passed a limit, or WEIR_OK. */
WeirStatus program_check_limits(const WeirProgram *program, WeirError *error);

/* Gives a notice for each statement that has passed a limit since the last call. */
void program_tell_broken(WeirProgram *program);

/* What a registration does in place of the set-up, and of letting all that matches be new. */
typedef struct {
  void (*prepare)(WeirProgram *program, void *data);
  void (*resume)(WeirProgram *program, void *data);
  void *data;
} Resumption;

/* Runs the tick that registers it, and frees it if that fails. `resumption` may be NULL. */
WeirStatus program_register(WeirProgram *program, WeirProgram *replaced,
                            const Resumption *resumption, WeirError *error);

/* Says why, and unregisters it. */
void program_evict(WeirProgram *program, const WeirError *why);

/* Unregisters the programs that have passed a limit, and says so. */
void programs_evict_broken(WeirEngine *engine);

#endif
