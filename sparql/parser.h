/* From text to algebra. */
#ifndef WEIR_SPARQL_PARSER_H
#define WEIR_SPARQL_PARSER_H

#include "sparql/algebra.h"
#include "sparql/builtin.h"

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
  uint64_t scope; /* of the blank nodes in INSERT DATA */
} ParseOptions;

/* On success the caller owns *out. Dialects are recognised from the text. */
WeirStatus script_parse(const WeirSource *source, const ParseOptions *options, Script **out,
                        WeirError *error);

#endif
