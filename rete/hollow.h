/* A hollow outlet: what is left in the network of a statement whose rows are made elsewhere.
 *
 * It has no rows. It may keep the statement's windows and the schedule of their closes. They then
 * go on taking events, and are shared by a statement that is planned over them, so all the rest can
 * be built again at any time. */
#ifndef WEIR_RETE_HOLLOW_H
#define WEIR_RETE_HOLLOW_H

#include "rete/outlet.h"

/* Of the same kind and width as `full`, which is left as it is. */
Outlet *hollow_outlet_new(Outlet *full, bool keeps_windows);

#endif
