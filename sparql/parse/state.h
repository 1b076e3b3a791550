/* What the parts of the parser share.
 *
 * It descends recursively with one token in hand, and builds algebra as it goes. A refusal jumps
 * back to script_parse, so memory belongs to the script's arena or to the Parser, never to a local
 * variable. Nesting is counted on the way down and height on the way up, so neither the parser nor
 * whatever walks its trees can overflow the stack. */
#ifndef WEIR_SPARQL_PARSE_STATE_H
#define WEIR_SPARQL_PARSE_STATE_H

#include <setjmp.h>

#include "base/breach.h"
#include "base/table.h"
#include "sparql/parameters.h"
#include "sparql/parse/lexer.h"
#include "sparql/parser.h"
#include "sparql/varset.h"

/* Pushes on a VEC whose items live in the script's arena. */
#define LIST_PUSH(parser, list, ...)                                                               \
  ((void)((list).count == (list).capacity &&                                                       \
          ((list).items = parser_grow(parser, (list).items, &(list).capacity,                      \
                                      sizeof(__typeof__(*(list).items))))),                        \
   (void)((list).items[(list).count++] = (__VA_ARGS__)))

typedef VEC(Op *) OpList;
typedef VEC(Expr *) Operands;
typedef VEC(Var) VarList;

/* The names of a statement or subquery. */
typedef struct Scope {
  struct Scope *outer;
  unsigned id;     /* inner scopes have greater ones */
  bool shares_all; /* SELECT * */
  VEC(Slice) shared;
} Scope;

/* The aggregates of one query level. */
typedef struct {
  VEC(Aggregate) aggregates;
  Operands arguments; /* of each: what is to be bound to its argument, or NULL */
} Aggregation;

/* What triples are being read for, which decides what a blank node is. */
typedef enum {
  TRIPLES_PATTERN,
  TRIPLES_TEMPLATE,
  TRIPLES_DELETE_TEMPLATE,
  TRIPLES_INSERT_DATA,
  TRIPLES_DELETE_DATA
} TriplesUse;

/* A join under construction. All its triple patterns go into one BGP. */
typedef struct {
  OpList inputs;
  VEC(TriplePattern) patterns;
  size_t patterns_at; /* the BGP's place among the inputs */
  size_t offset;
} Join;

/* A group's pattern and its filters, which OPTIONAL keeps apart. */
typedef struct {
  Op *pattern;
  Expr *filter; /* may be NULL */
} Group;

/* Starts at zero for each statement. */
typedef struct {
  Statement *statement;
  Scope *scope;
  unsigned scope_count;
  VEC(Variable) variables;
  VEC(unsigned) owners; /* of each variable: its scope's id, or 0 if no name leads to it */
  size_t pattern_count;
  size_t path_steps; /* of the path being read */

  Aggregation *aggregation; /* NULL where no aggregate may stand */
  Var correlated_below;     /* inside EXISTS, variables below this may be bound outside */
  unsigned graph_depth;     /* of GRAPH, STREAM and SERVICE blocks around this place */
  unsigned service_depth;
  size_t bgp; /* the offset of the basic graph pattern, which owns blank labels */

  TriplesUse use;
  Join *join;         /* takes a pattern's triples */
  Atom graph, stream; /* of a template's triples */

  VEC(Term) defaults, named;
  VEC(DeclaredWindow) windows;
  WeirDuration period; /* COMPUTED EVERY */
  size_t event_calls;
  bool reads_streams, has_mode_after_form;
} StatementState;

typedef struct {
  const WeirSource *source;
  const ParseOptions *options;
  Script *script;
  Dict *dict;
  WeirError *error;
  WeirStatus status;
  jmp_buf refusal;
  BreachMark memory_mark;

  Slice text; /* the script's, or for a moment a parameter's value */
  Token token;
  size_t previous_end; /* of the last token taken */
  unsigned nesting;
  size_t node_count, quad_count, iri_bytes, reread_bytes; /* for the limits */
  uint64_t anonymous_count;

  Declarations declarations;
  Term *values;                        /* of each parameter; 0 until first used */
  const ParameterDeclaration *reading; /* whose value `text` is, or NULL */
  Term instance;                       /* 0 unless the text is a rule set */

  Table prefixes;           /* name to namespace */
  Table labels;             /* of this statement's blank nodes */
  Table variables;          /* of this statement, by name and scope */
  Table data_labels;        /* of those in INSERT DATA, to the statement that has them */
  Table names;              /* of statements */
  Buffer scratch, resolved; /* taking a token may change these two */
  Buffer duration, remote_text;
  VEC(QuadPattern) quads;
  VEC(Term) rows;

  StatementState now;
} Parser;

/* cursor.c: tokens, refusals and notes */

PRINTF_LIKE(4, 5)
_Noreturn void parser_refuse(Parser *parser, size_t offset, WeirStatus status, const char *format,
                             ...);
#define PARSER_FAIL(parser, offset, ...) parser_refuse(parser, offset, WEIR_BAD_SYNTAX, __VA_ARGS__)

/* Refuses the token in hand. A word that is nearly a keyword gets a hint. */
_Noreturn void parser_expected(Parser *parser, const char *what);
PRINTF_LIKE(3, 4) void parser_warn(Parser *parser, size_t offset, const char *format, ...);

/* Adds a remark for plans, once for each statement. */
void parser_remark(Parser *parser, size_t offset, const char *message);

/* Both may be called whether or not anyone asked for departures. */
void parser_depart(Parser *parser, Departure departure);
void parser_replace(Parser *parser, size_t start, const char *text); /* up to the last token */
size_t parser_departure_count(const Parser *parser);

/* Forgets those past `count`, after text was read again. */
void parser_drop_departures(Parser *parser, size_t count);

void parser_seek(Parser *parser, size_t offset);
void parser_advance(Parser *parser);
Token parser_peek(const Parser *parser); /* the one after the token in hand */
Slice parser_spelling(const Parser *parser, Token token);

/* `what` is a symbol or a keyword. */
bool parser_token_is(const Parser *parser, Token token, const char *what);
bool parser_at(const Parser *parser, const char *what);
bool parser_accept(Parser *parser, const char *what);
void parser_expect(Parser *parser, const char *what);

/* Take a bracket, and count the nesting. */
void parser_open(Parser *parser, const char *bracket);
void parser_close(Parser *parser, const char *bracket);

/* The run of letters, digits and "_.+-" at the token in hand, whatever tokens it spans. */
Slice parser_run(const Parser *parser);
Slice parser_take_run(Parser *parser);

void *parser_grow(Parser *parser, void *items, size_t *capacity, size_t item_size);

/* What one of the parser's tables holds for a text; all zero at first. */
enum { ENTRY_KEY_WORDS = 2, ENTRY_BYTES = 16 };
void *parser_entry(Table *table, Slice text, uint64_t kind);

/* terms.c: the prologue and constants. Terms are recorded in the script. */

void parser_declare_prefix(Parser *parser, Slice name, const char *iri);
const char *parser_namespace(Parser *parser, Slice name); /* NULL if it is not declared */
void parse_prologue(Parser *parser);
Term parser_keep(Parser *parser, Term term);
Term parser_iri(Parser *parser, const char *iri);
Term parser_resolve(Parser *parser, Slice reference);
bool parser_at_iri(const Parser *parser);
bool parser_at_constant(const Parser *parser);
Term parse_iri(Parser *parser);
Term parse_constant(Parser *parser);
Atom parse_variable_or_iri(Parser *parser);

/* Digits, or a parameter that is a whole number. Saturates at INT64_MAX. */
int64_t parse_count(Parser *parser, const char *what);

/* variables.c */

void parser_enter_scope(Parser *parser, Scope *scope);
Var parse_variable(Parser *parser);
Var parser_hidden(Parser *parser, const char *stem);
Atom parser_blank(Parser *parser, Slice label, size_t offset); /* no label: a new one */
const char *parser_name(const Parser *parser, Var var);

/* The variables in scope (section 18.2.1), hidden ones included. */
VarSet parser_in_scope(const Op *op);

/* Gives new numbers to the variables of `set` wherever `op` mentions them. */
void parser_rename(Parser *parser, Op *op, VarSet set);

/* nodes.c: constructors, which keep trees within the limits */

void parser_count_node(Parser *parser, size_t offset);
void parser_check_memory(Parser *parser); /* refuses the text if memory has run out */
void parser_count_pattern(Parser *parser, size_t offset);
Op *make_op(Parser *parser, OpKind kind, size_t offset, Op *const *inputs, size_t count);
Op *make_unary(Parser *parser, OpKind kind, size_t offset, Op *input);
Op *make_binary(Parser *parser, OpKind kind, size_t offset, Op *left, Op *right);
void make_condition(Parser *parser, Op *op, Expr *expr);     /* sets `expr`, which may be NULL */
Op *make_filter(Parser *parser, Op *input, Expr *condition); /* `input` if that is NULL */
Op *make_extend(Parser *parser, Op *input, Var var, Expr *expr);
Op *make_union(Parser *parser, size_t offset, OpList branches); /* of one or more */
Op *make_select(Parser *parser, size_t offset, Op *input, VarList projection);
Op *make_path(Parser *parser, size_t offset, Atom subject, const Path *path, Atom object);
Op *make_stream(Parser *parser, StreamSource source, Op *input);
Op *make_graph(Parser *parser, size_t offset, Atom name, Op *input);
void join_add(Parser *parser, Join *join, Op *op);
void join_add_triple(Parser *parser, Join *join, TriplePattern triple);
Op *join_finish(Parser *parser, Join *join); /* leaves it empty */
Op *make_join(Parser *parser, Op *left, Op *right);

Expr *make_constant(Parser *parser, Term term, size_t offset);
Expr *make_variable(Parser *parser, Var var, size_t offset);
Expr *make_call(Parser *parser, const Builtin *builtin, size_t offset, Expr *const *args,
                size_t count);
Expr *make_operator(Parser *parser, const char *name, size_t offset, Expr *const *args,
                    size_t count);
Expr *make_chain(Parser *parser, const char *name, Operands operands); /* NULL of none */
Expr *make_exists(Parser *parser, Op *pattern, size_t offset);

/* Measures a tree again after it was changed in place. */
void parser_remeasure(Parser *parser, Op *op);

/* triples.c */

bool parser_at_triples(const Parser *parser);
void parse_triples(Parser *parser); /* of one subject, into `now.join` or `quads` */

/* pattern.c */

Op *parse_pattern(Parser *parser); /* with its braces */
Op *parse_values(Parser *parser);

/* graph.c: GRAPH, STREAM and WINDOW blocks, from their keyword */

Op *parse_graph_block(Parser *parser);
Op *parse_stream_block(Parser *parser);
Op *parse_window_block(Parser *parser);

/* service.c */

Op *parse_service(Parser *parser);

/* expression.c and call.c */

Expr *parse_expression(Parser *parser);
Expr *parse_bracketed(Parser *parser);
bool parser_at_constraint(const Parser *parser);
Expr *parse_constraint(Parser *parser);
void parse_arguments(Parser *parser, Operands *args);
bool parser_at_keyword_call(const Parser *parser);
Expr *parse_keyword_call(Parser *parser);
Expr *parse_iri_call(Parser *parser, Term iri, Token name);

/* The variable that holds the aggregate's result. Equal aggregates of a variable share one. */
Var parser_aggregate(Parser *parser, Aggregation *level, Aggregate aggregate, Expr *argument);

/* select.c */

Op *parse_where(Parser *parser); /* the keyword is optional */
Op *parse_select(Parser *parser, bool is_subquery);

/* The solution modifiers and VALUES of a form that has no SELECT clause. */
Op *parse_modifiers(Parser *parser, Op *pattern);

/* From after the keyword. */
void parse_describe(Parser *parser);

/* window.c */

/* With `tumbles`, a range with no step has its length for one. */
Window parse_window(Parser *parser, bool tumbles);
WeirDuration parse_duration(Parser *parser, const char *what);

/* dataset.c */

void parse_dataset(Parser *parser, const char *keyword); /* FROM or USING */
Atom parse_stream_name(Parser *parser);
void parser_finish_dataset(Parser *parser);

/* update.c */

Template parse_construct_template(Parser *parser);
Template parse_construct_where(Parser *parser); /* also sets the statement's pattern */
bool parse_update(Parser *parser);              /* false if no operation starts here */

/* statement.c */

void parse_mode_after_form(Parser *parser); /* RSP-QL drafts' CONSTRUCT ISTREAM */
/* The source's name, or its file's without the folder and the extension. */
Slice parser_source_name(const WeirSource *source);
void parse_statements(Parser *parser);

/* events.c: calls that read an event, which become variables once the statement is whole */

const Builtin *event_function_at(size_t index); /* NULL past the last */
void parser_check_event_call(Parser *parser, const Expr *call);
bool expr_reads_event(const Expr *expr, Var event);

/* Says where patterns may go for the f:timestamp calls among the departures past `since`. */
void parser_anchor_timestamps(Parser *parser, size_t since, size_t offset);
void parser_bind_event_calls(Parser *parser);

/* arguments.c: the values of parameters */

void parser_check_arguments(Parser *parser);
Term parser_argument(Parser *parser, Slice variable); /* with its sigil; 0 if it is no parameter */
void parser_finish_arguments(Parser *parser);

#endif
