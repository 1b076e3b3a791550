/* What the grammar (turtle.c), its directives and its recovery from errors share. A step reads at
 * most one token, and changes nothing unless that is whole. */
#ifndef WEIR_RDF_TURTLE_STEPS_H
#define WEIR_RDF_TURTLE_STEPS_H

#include "rdf/turtle.h"

ALWAYS_INLINE TurtleEvent turtle_go(TurtleParser *parser, TurtleState state) {
  parser->state = state;
  return TURTLE_CONTINUE;
}

static inline bool turtle_is_in_directive(const TurtleParser *parser) {
  return parser->state >= STATE_PREFIX_NAME && parser->state <= STATE_MESSAGE_END;
}

/* Blames the last token. */
PRINTF_LIKE(3, 4)
TurtleEvent turtle_fail(TurtleParser *parser, WeirStatus status, const char *format, ...);

/* For a token that the state has no use for, which may be TOKEN_MORE or TOKEN_ERROR. */
TurtleEvent turtle_unexpected(TurtleParser *parser, Token token, const char *expected);

/* The token, or TOKEN_ERROR if it has no place on a line of N-Triples or N-Quads. */
Token turtle_check_line(TurtleParser *parser, Token token);

TurtleEvent turtle_step_failing(TurtleParser *parser);
TurtleEvent turtle_step_skipping(TurtleParser *parser);

/* For a token that starts a statement and is no subject. */
TurtleEvent turtle_start_directive(TurtleParser *parser, Token token);
TurtleEvent turtle_step_directive(TurtleParser *parser);

#endif
