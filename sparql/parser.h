/* From text to algebra. */
#ifndef WEIR_SPARQL_PARSER_H
#define WEIR_SPARQL_PARSER_H

#include "sparql/algebra.h"
#include "sparql/builtin.h"
#include "sparql/departure.h"

enum {
  PATH_STEPS_MAX = 250,
  WINDOW_COUNT_MAX = 1000000000, /* events or triples */
  DECLARED_WINDOWS_MAX = 256,
  EVENT_CALLS_MAX = 200,
  STATEMENT_NAME_MAX = 200
};

typedef enum {
  GRAMMAR_SCRIPT, /* any statements, separated by ';' */
  GRAMMAR_QUERY,  /* exactly one SELECT, ASK, DESCRIBE or CONSTRUCT */
  GRAMMAR_UPDATE  /* a SPARQL Update request */
} Grammar;

typedef struct {
  Grammar grammar;
  Dict *dict;
  const WeirFunctions *functions;
  bool allow_unknown_functions; /* as the standard does; else one is refused with a suggestion */
  bool instans;
  bool stands;       /* the statements are to be registered, so a DESCRIBE becomes a CONSTRUCT */
  bool only_reports; /* a CONSTRUCT that is registered as a stream emits nothing */
  uint64_t scope;    /* of the blank nodes in INSERT DATA */
  Departures *departures; /* if not NULL, is told where the text is not in the native form */
} ParseOptions;

/* On success the caller owns *out. Dialects are recognised from the text, which is UTF-8. */
WeirStatus script_parse(const WeirSource *source, const ParseOptions *options, Script **out,
                        WeirError *error);

#endif
