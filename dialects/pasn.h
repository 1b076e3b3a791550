/* PASN-QL, from section 5.2.5 of the thesis on provenance-aware sensor networks: what its
 * commands (pasn.c) share with its names (pasn_names.c), with show() (pasn_show.c), and with its
 * intervals, windows and triggers (pasn_values.c). */
#ifndef WEIR_DIALECTS_PASN_H
#define WEIR_DIALECTS_PASN_H

#include "dialects/flow.h"

/* `scope` names the text. */
void pasn_translate(Draft *draft, const char *scope);

typedef struct Definition Definition;
typedef VEC(Definition *) Definitions;

struct Definition {
  Step *step;
  const char *method;
  Definitions inputs;
  const char *source; /* of a data() */
  const char *home;   /* the other text that it comes from, or NULL */
  uint64_t digest;    /* of its words, and those of its inputs */
  size_t shows;
};

/* A show of a provenance graph. */
typedef struct {
  const char *name;
  const Definition *shown; /* NULL once it is removed */
  const char *format, *rows;
} Lineage;

/* One text. The texts whose definitions it names are read into the same flow. */
typedef struct Pasn {
  Scanner *scanner;
  Flow *flow;
  const struct Pasn *outer; /* the text that needs this one, whose shows then do not count */
  const KnownText *known;   /* this text, if there is an outer one */
  Definitions definitions;
  VEC(struct Pasn *) others; /* that it has read */
  VEC(Lineage) lineages;
  size_t shows;
} Pasn;

void pasn_parse_command(Pasn *pasn);

/* Among the definitions that the text has made or named so far; NULL if there is none. */
Definition *pasn_find(const Pasn *pasn, const char *name);

/* Reads a name, and looks for it in the other texts too. NULL after an error. */
Definition *pasn_parse_defined(Pasn *pasn);

/* Reads what follows "show(NAME". */
void pasn_parse_show(Pasn *pasn, Definition *shown);
void pasn_write_lineages(Pasn *pasn);

/* Steps through { key => value, ... }. `key` starts as all zero; the caller reads each value. */
bool pasn_next_entry(Scanner *scanner, Word *key);

/* Reads ", option =>" and returns the option, or else reads the closing bracket. */
const char *pasn_next_option(Scanner *scanner, const char *const *options, Names *given);
uint64_t pasn_positive(Scanner *scanner);

/* Reads an interval, a list or one value, as a test of the attribute. */
Formula *pasn_condition(Scanner *scanner, Word attribute);

Span pasn_window(Scanner *scanner);
void pasn_trigger(Scanner *scanner, Step *step);

#endif
