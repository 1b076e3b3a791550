/* Views: quads that are in the store for as long as something derives them.
 *
 * Every change of the store goes through here, because a quad may be both asserted and derived,
 * and stays while it is either. */
#ifndef WEIR_ENGINE_VIEW_H
#define WEIR_ENGINE_VIEW_H

#include "engine/state.h"

void views_init(Views *views);
void views_free(Views *views);
/* After the undo log has run: drops what was pending, and gives back what a runaway took. */
void views_roll_back(Views *views);
/* Gives back room that is not in use. */
void views_shrink(Views *views);

void views_assert(WeirEngine *engine, const Quad *quad);
void views_retract(WeirEngine *engine, const Quad *quad);

/* Brings every view up to date, and the network to rest. What a view that has passed a
 * limit derived is withdrawn. */
void views_update(WeirEngine *engine);

/* Adds (+1) or takes away (-1) all that the view now derives. The views are up to date. */
void view_count_all(WeirEngine *engine, WeirStatement *view, int64_t sign);

/* Appends the derived quads that are asserted too. */
void views_list_asserted(const WeirEngine *engine, Quads *out);

/* Counts every derivation afresh, for a store that holds the derived quads already. Of those,
 * exactly these are asserted too. It discards the news of all outlets first. */
void views_recount(WeirEngine *engine, const Quads *asserted);

/* Marks the views that are recursive, among those that are not muted. Refuses recursion through
 * negation or an aggregate, blaming a view of `added`. */
WeirStatus views_find_cycles(WeirEngine *engine, const WeirProgram *added, WeirError *error);

#endif
