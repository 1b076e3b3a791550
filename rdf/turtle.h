/* A push parser for Turtle, TriG, N-Triples and N-Quads.
 *
 * Push text, then call turtle_next until it asks for more. Its results do not depend on how the
 * text was split. Nesting is kept on the heap, and after an error it finds its way to the next
 * statement or graph. Triples gather in `triples`, which the caller empties as it sees fit. */
#ifndef WEIR_RDF_TURTLE_H
#define WEIR_RDF_TURTLE_H

#include "rdf/triples.h"
#include "rdf/turtle_lexer.h"
#include "weir/reader.h"

enum { TURTLE_WATCHED = 4, KNOWN_DATATYPES = 8 };

/* More than this in one push is slower, as it does not stay in the processor's cache. */
enum { TURTLE_SLICE = 32 << 10 };

typedef enum {
  TURTLE_MORE,        /* push more text, or finish it */
  TURTLE_END,         /* of a finished text; what is pushed next is a new message */
  TURTLE_STATEMENT,   /* outside any named graph; or one line of N-Quads, with its `graph` */
  TURTLE_GRAPH_OPEN,  /* of `graph` */
  TURTLE_GRAPH_CLOSE, /* also of a graph with an error, once the rest of it is skipped */
  TURTLE_MESSAGE,     /* an RDF Messages delimiter */
  TURTLE_FULL,        /* there are `triples_max` triples, or one more */
  TURTLE_WATCHED_HIT, /* the last triple has a watched predicate, and no inline time for object */
  TURTLE_ERROR,       /* see `error`; `subject` and `graph` are what is known of the statement */
  TURTLE_CONTINUE     /* never returned */
} TurtleEvent;

typedef enum {
  STATE_STATEMENT,
  STATE_AFTER_NAME, /* a subject, or the name of a graph */
  STATE_VERB,
  STATE_OBJECT, /* from here to STATE_AFTER_BRACKET: within a list of predicates */
  STATE_AFTER_STRING,
  STATE_DATATYPE,
  STATE_AFTER_OBJECT,
  STATE_VERB_OR_END,
  STATE_AFTER_BRACKET, /* which was the subject */
  STATE_BRACKET,
  STATE_ITEM,
  STATE_QUAD_END,
  STATE_GRAPH_NAME,
  STATE_GRAPH_ANONYMOUS,
  STATE_GRAPH_BRACE,
  STATE_PREFIX_NAME, /* from here to STATE_MESSAGE_END: within a directive */
  STATE_PREFIX_IRI,
  STATE_BASE,
  STATE_VERSION,
  STATE_DIRECTIVE_END,
  STATE_MESSAGE_END,
  STATE_NEXT_MESSAGE,
  STATE_FAILING, /* waits for the rest of the line, to show it */
  STATE_SKIPPING,
  STATE_ENDED
} TurtleState;

typedef enum { FRAME_STATEMENT, FRAME_BRACKET, FRAME_LIST } FrameKind;

/* A list's subject is its last cell. A frame that has no predicate yet awaits its subject. */
typedef struct {
  Term subject, predicate;
  FrameKind kind;
} Frame;

typedef struct {
  uint64_t culprit, last_culprit; /* offsets of this error and the one before */
  uint64_t rewound;               /* offset of the last '{' that recovery went back from */
  bool resumes_at_token, ends_with_line;
  char closer; /* of the string, IRI or comment being skipped, or 0 */
  bool is_long_string;
  size_t depth; /* of braces */
} Recovery;

typedef struct {
  /* For the caller to read and, down to `watched`, to set. */
  Triples triples;
  size_t triples_max;
  bool is_stream; /* "# @message" is a delimiter, and a graph may end in "} ." */
  Term watched[TURTLE_WATCHED];
  Term subject, graph;
  unsigned line; /* where the statement or graph starts */
  bool in_graph; /* between braces */
  WeirError error;

  TurtleState state;
  WeirSyntax syntax;
  char *name;
  bool is_by_line;      /* a statement ends with its line */
  bool is_strict;       /* only the terms of N-Triples are allowed */
  bool may_be_quad;     /* the statement so far could be a line of N-Quads */
  bool has_seen_braces; /* so it is not N-Quads */
  bool is_paused, directive_has_dot;
  Frame frame;
  VEC(Frame) outer;
  uint64_t start;         /* offset of the statement or graph */
  uint64_t string_offset; /* of the last string */
  const char *string;     /* awaits its datatype or language */
  size_t string_length;
  Buffer kept; /* that string, or the name of a prefix, once the text has moved */
  Term type, first, rest, nil;
  struct {
    Term iri;
    Datatype datatype;
  } datatypes[KNOWN_DATATYPES];
  Term last_time; /* an inline one, or 0 */
  char last_time_text[INLINE_TEXT_SIZE];
  size_t last_time_length;
  Recovery recovery;
  Lexer lexer;
} TurtleParser;

/* Terms are made in `dict`, which must not be swept while the parser holds any. */
TurtleParser *turtle_new(WeirSyntax syntax, const char *name, const char *base, uint64_t scope,
                         Dict *dict);
void turtle_free(TurtleParser *parser);
void turtle_push(TurtleParser *parser, const char *bytes, size_t length);
void turtle_finish(TurtleParser *parser);
TurtleEvent turtle_next(TurtleParser *parser);

/* Moves the terms that it holds, but for `watched`, to another dictionary. */
void turtle_move_terms(TurtleParser *parser, Dict *dict);

/* True between statements, with no text unread. */
bool turtle_is_at_rest(const TurtleParser *parser);

/* Makes an error of the statement or graph being read. */
void turtle_refuse(TurtleParser *parser, const WeirError *error);

/* Adds the place of the last object to the error. */
void turtle_locate_object(const TurtleParser *parser, WeirError *error);

#endif
