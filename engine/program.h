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

/* What a view derives cannot be taken back once its network is broken, so it has limits only while
 * its first registration can still be rolled back. */
void program_lift_view_limits(const WeirProgram *program);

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

/* Unregisters the programs that have passed a limit, and says so. */
void programs_evict_broken(WeirEngine *engine);

#endif
