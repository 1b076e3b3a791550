/* What a rule set declares about itself, in comments:
 *
 *   # @summary Reports readings above a limit.
 *   # @param limit number = 20  The highest quiet value
 *   # @input $readings  Observations
 *   # @output $alerts = <urn:example:alerts>  One event for each high reading
 *
 * @input and @output also declare a parameter of type stream, unless @param declares that name. */
#ifndef WEIR_SPARQL_PARAMETERS_H
#define WEIR_SPARQL_PARAMETERS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/vec.h"
#include "weir/engine.h"

enum { PARAMETERS_MAX = 200 };

typedef enum {
  PARAMETER_IRI,
  PARAMETER_STREAM,
  PARAMETER_GRAPH,
  PARAMETER_NUMBER,
  PARAMETER_INTEGER,
  PARAMETER_BOOLEAN,
  PARAMETER_DURATION,
  PARAMETER_TIME,
  PARAMETER_STRING,
  PARAMETER_TERM,
  PARAMETER_TYPE_COUNT
} ParameterType;

const char *parameter_type_name(ParameterType type);

typedef struct {
  const char *name; /* without the '$' */
  ParameterType type;
  const char *default_value; /* as written; NULL if a value is required */
  const char *description;   /* may be empty */
  size_t offset;
} ParameterDeclaration;

/* An input or output. */
typedef struct {
  const char *name; /* as written, such as "$alerts" or "<urn:example:state>" */
  const char *description;
} PortDeclaration;

typedef struct {
  Arena arena;         /* holds the strings */
  const char *summary; /* the @summary lines, joined by spaces; NULL if there is none */
  VEC(ParameterDeclaration) parameters;
  VEC(PortDeclaration) inputs, outputs;
  VEC(size_t) ignored; /* offsets of @param comments that name no type, and so declare nothing */
} Declarations;

/* Reads the comments alone, so no parameter needs a value. *out is to be freed either way. */
WeirStatus declarations_read(const WeirSource *source, Declarations *out, WeirError *error);
void declarations_free(Declarations *declarations);

/* NULL if there is none. */
const ParameterDeclaration *declarations_find(const Declarations *declarations, const char *name,
                                              size_t length);

#endif
