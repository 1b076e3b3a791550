/* PASN-QL, from section 5.2.5 of the thesis on provenance-aware sensor networks: what its
 * commands (pasn.c) share with its intervals, windows and triggers (pasn_values.c). */
#ifndef WEIR_DIALECTS_PASN_H
#define WEIR_DIALECTS_PASN_H

#include "dialects/flow.h"

/* `scope` names the text. */
void pasn_translate(Draft *draft, const char *scope);

/* Reads an interval, a list or one value, as a test of the attribute. */
Formula *pasn_condition(Scanner *scanner, Word attribute);

Span pasn_window(Scanner *scanner);
void pasn_trigger(Scanner *scanner, Step *step);

#endif
