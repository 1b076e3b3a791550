/* What the two halves of a catalogue's reader share. */
#ifndef WEIR_PLACEMENT_LEDGER_H
#define WEIR_PLACEMENT_LEDGER_H

#include "placement/catalogue.h"
#include "placement/facts.h"

/* NULL if the fact is, and after an error. */
const Site *object_site(const Catalogue *catalogue, Facts *facts, const Fact *fact);

/* Once the nodes are known. */
void ledger_read(Catalogue *catalogue, Facts *facts);

#endif
