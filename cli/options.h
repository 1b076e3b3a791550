/* Command lines, read from tables.
 *
 * Options and operands may come in any order. A value follows its option, or an '='. "--" ends
 * the options, and "-" is an operand. Options are never abbreviated, so a new one breaks no script.
 *
 *   typedef struct { const char *text; Strings files; } Settings;
 *   static const Option options[] = {
 *       {"--expression", "TEXT", "the query", option_text, offsetof(Settings, text), 'e'}, {0}};
 */
#ifndef WEIR_CLI_OPTIONS_H
#define WEIR_CLI_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/vec.h"

/* Borrowed from argv; VEC_FREE frees the list. */
typedef VEC(const char *) Strings;

/* Stores the value in the field. Returns NULL, or why the value is refused. */
typedef const char *(*OptionTaker)(void *field, const char *value);

typedef struct {
  const char *name;  /* with its dashes; NULL ends a table */
  const char *value; /* as --help shows it; NULL if the option takes none */
  const char *help;  /* NULL for an earlier spelling, which --help leaves out */
  OptionTaker take;
  size_t offset; /* of the field, in the group's settings */
  char letter;   /* the short form, or 0 */
} Option;

typedef struct {
  const Option *options;
  void *settings;
} OptionGroup;

/* Any number of groups, each as {options, settings}. The list lives as long as its block. */
#define OPTION_GROUPS(...) ((const OptionGroup[]){__VA_ARGS__, {0}})

typedef struct {
  const char *usage;         /* what follows "weir NAME " */
  const char *about;         /* whole lines */
  const char *examples;      /* whole lines, indented */
  const OptionGroup *groups; /* from OPTION_GROUPS */
  OptionTaker take_operand;  /* NULL if there are none */
  void *operands;            /* its field */
} CommandLine;

/* argv[0] is the subcommand's name. Returns true to go on. Otherwise it has printed the help or a
 * complaint, and *status is the exit status. */
bool options_parse(const CommandLine *line, int argc, char **argv, int *status);

/* Takers, by the type of their field. */
const char *option_flag(void *boolean, const char *value);
const char *option_text(void *string, const char *value); /* const char *: the last one given */
const char *option_list(void *strings, const char *value);
const char *option_uint64(void *number, const char *value);
const char *option_size(void *bytes, const char *value);    /* uint64_t, with K, M or G */
const char *option_positive(void *real, const char *value); /* double */
const char *option_iri(void *field, const char *value);     /* char *, which it owns */
const char *option_duration(void *duration, const char *value);
const char *option_time_limit(void *duration, const char *value); /* a duration above 0 */

/* The index of the value among the names, which end with NULL; -1 if it is none of them. */
int option_choice(const char *value, const char *const *names);

/* An argument of the form [IRI=]FILE. Either part may hold '=': the split is the first that leaves
 * the name of a file, else the last. The IRI may be written in <>, and `weir:` is expanded. */
typedef struct {
  char *iri;        /* owned; NULL if there is none */
  const char *path; /* borrowed from the argument */
} NamedFile;

NamedFile named_file_split(const char *argument);

/* An IRI as typed, without its <> and with `weir:` expanded. The caller owns it. */
char *iri_argument(const char *text, size_t length);

/* NULL for an absolute IRI, else why it is refused. */
const char *iri_argument_refusal(const char *iri);

/* True for "-" and for a path that exists. */
bool argument_names_file(const char *path);

#endif
