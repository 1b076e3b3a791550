/* The algebra that both evaluators run: SPARQL 1.1 section 18, and streams.
 *
 * A statement's variables are numbered from 0, and a number means one variable everywhere in it:
 * the parser renames apart what a subquery hides. Everything lives in its script's arena, and no
 * evaluator changes it. */
#ifndef WEIR_SPARQL_ALGEBRA_H
#define WEIR_SPARQL_ALGEBRA_H

#include "base/arena.h"
#include "base/vec.h"
#include "rdf/dict.h"
#include "weir/engine.h"

typedef uint32_t Var;
#define VAR_NONE UINT32_MAX

enum {
  STATEMENT_VARIABLES_MAX = 700, /* evaluators add their own, up to VARIABLES_MAX */
  VARIABLES_MAX = 1024
};

typedef enum {
  VAR_NAMED,
  VAR_HIDDEN,        /* a pattern's blank node, a step of a path, an aggregate, a sort key… */
  VAR_TEMPLATE_BLANK /* a template's blank node: a fresh one for each solution */
} VarKind;

typedef struct {
  const char *name; /* without the '?'; hidden ones have one too, for plans */
  VarKind kind;
} Variable;

/* A constant if `term` is not 0, else the variable; absent if that is VAR_NONE. */
typedef struct {
  Term term;
  Var var;
} Atom;

#define ATOM_NONE ((Atom){0, VAR_NONE})

static inline Atom atom_constant(Term term) {
  return (Atom){term, VAR_NONE};
}

static inline Atom atom_variable(Var var) {
  return (Atom){0, var};
}

static inline bool atom_is_variable(Atom atom) {
  return !atom.term && atom.var != VAR_NONE;
}

static inline bool atom_is_present(Atom atom) {
  return atom.term || atom.var != VAR_NONE;
}

typedef struct {
  Atom s, p, o;
} TriplePattern;

typedef enum {
  PATH_LINK,    /* iris[0] */
  PATH_NEGATED, /* one step forwards by any predicate outside `iris` */
  PATH_INVERSE, /* of `left`; so are the three repetitions */
  PATH_SEQUENCE,
  PATH_ALTERNATIVE,
  PATH_ZERO_OR_ONE,
  PATH_ZERO_OR_MORE,
  PATH_ONE_OR_MORE
} PathKind;

typedef struct Path {
  PathKind kind;
  const struct Path *left, *right;
  const Term *iris;
  size_t iri_count;
  bool ends_at_blank; /* PATH_NEGATED, in a standing DESCRIBE: only steps to a blank node */
} Path;

typedef struct Op Op;
typedef struct Builtin Builtin;

typedef enum { EXPR_CONSTANT, EXPR_VARIABLE, EXPR_CALL, EXPR_EXISTS } ExprKind;

/* Operators are calls too. NOT EXISTS is "!" of an EXISTS. */
typedef struct Expr {
  ExprKind kind;
  Var var;
  Term term; /* the constant; for a call of IRI(), the base IRI or 0; for a call by IRI, that IRI */
  const Builtin *builtin;
  struct Expr **args;
  size_t arg_count;
  Op *pattern;   /* EXISTS */
  size_t offset; /* in the script's text; tells apart two calls of a volatile function */
} Expr;

typedef enum {
  AGGREGATE_COUNT,
  AGGREGATE_SUM,
  AGGREGATE_AVG,
  AGGREGATE_MIN,
  AGGREGATE_MAX,
  AGGREGATE_SAMPLE,
  AGGREGATE_GROUP_CONCAT,
  AGGREGATE_VARIANCE, /* of a sample */
  AGGREGATE_STDDEV,
  AGGREGATE_VARIANCE_POP, /* of a population */
  AGGREGATE_STDDEV_POP,
  AGGREGATE_MEDIAN,
  AGGREGATE_PERCENTILE
} AggregateKind;

typedef struct {
  AggregateKind kind;
  bool distinct;
  Var argument;   /* VAR_NONE for COUNT(*). An expression is bound by an OP_EXTEND below */
  Term parameter; /* GROUP_CONCAT's separator (0: a space); a percentile, from 0 to 100 */
  Var result;
} Aggregate;

typedef struct {
  Var var; /* an expression is bound by an OP_EXTEND below */
  bool descending;
} SortKey;

typedef enum {
  WINDOW_NONE, /* the event of this tick */
  WINDOW_RANGE,
  WINDOW_NOW,
  WINDOW_EVENTS,
  WINDOW_TRIPLES,
  WINDOW_ALL,
  WINDOW_FIXED,
  WINDOW_PARTITION
} WindowKind;

typedef struct {
  WindowKind kind;
  int64_t size;       /* RANGE: a duration. EVENTS, TRIPLES, PARTITION: a count */
  int64_t step;       /* RANGE, EVENTS: in the same unit; 0 if not stepped */
  WeirDuration delay; /* stepped RANGE: it holds [close - delay - size, close - delay) */
  WeirTime from, to;  /* FIXED; `to` is WEIR_NEVER if open */
  const Var *keys;    /* PARTITION */
  size_t key_count;
} Window;

typedef struct {
  Atom stream;
  Window window;
  size_t offset; /* in the script's text */
} StreamSource;

/* weir:time(?e) and weir:meta(?e, p) are variables that the GRAPH ?e block binds. They are unbound
 * for a stored graph. Of several values of a property, the least by term_compare counts. */
typedef enum {
  EVENT_TIME,   /* an xsd:dateTime in UTC */
  EVENT_MILLIS, /* the same as an xsd:integer, since the epoch */
  EVENT_META
} EventFactKind;

typedef struct {
  EventFactKind kind;
  Term property;
  Var var;
} EventFact;

typedef enum {
  OP_BGP,       /* `patterns`; with none, the one empty solution */
  OP_PATH,      /* `subject` `path` `object`. Links, inverses and sequences at the top are BGPs */
  OP_JOIN,      /* of `inputs`, two or more */
  OP_UNION,     /* of `inputs`, two or more */
  OP_LEFT_JOIN, /* inputs[0], inputs[1], and `expr` or NULL */
  OP_MINUS,     /* inputs[0], inputs[1] */
  OP_FILTER,    /* inputs[0], `expr` */
  OP_EXTEND,    /* inputs[0], `var`, `expr` */
  OP_VALUES,    /* `vars`, `rows` */
  OP_GRAPH,     /* inputs[0], `name`, `facts`. Inside a STREAM block it ranges over events */
  OP_STREAM,    /* inputs[0], `source` */
  OP_GROUP,     /* inputs[0], keys in `vars` (none: one group always), `aggregates` */
  OP_SELECT,    /* inputs[0], then `order`, projection on `vars`, `distinct`, `skip`, `limit` */
  OP_SERVICE    /* inputs[0], `name`, `silent`, `text`, `manner` */
} OpKind;

/* SERVICE ALL is a join of two: the first binds a variable to each source that the registry finds
 * for the pattern, and the second calls them. A SILENT failure of either gives no solution. */
typedef enum { SERVICE_ALONE, SERVICE_FINDS_SOURCES, SERVICE_OF_SOURCES } ServiceRole;

/* But for the role, it matters only to a standing statement. */
typedef struct {
  enum { SERVICE_FOLLOWED, SERVICE_POLLED, SERVICE_LOOKED_UP } kind;
  ServiceRole role;
  WeirDuration period; /* between polls, or that a lookup stays fresh; 0 for the usual */
  size_t cache;        /* keys of a lookup */
  const Op *sought;    /* the pattern for which sources are found */
} ServiceManner;

#define NO_LIMIT UINT64_MAX

struct Op {
  OpKind kind;
  size_t offset; /* in the script's text */
  Op **inputs;
  size_t input_count;

  TriplePattern *patterns;
  size_t pattern_count;
  Atom subject, object;
  const Path *path;

  Expr *expr;
  Var var;

  Var *vars;
  size_t var_count;
  const Term *rows; /* row_count rows of var_count terms; 0 is UNDEF */
  size_t row_count;

  Atom name;
  EventFact *facts;
  size_t fact_count;
  bool silent;
  const char *text; /* the pattern, with braces, as an endpoint gets it; NULL inside a SERVICE */
  size_t text_length;
  ServiceManner manner;
  StreamSource source;

  Aggregate *aggregates;
  size_t aggregate_count;

  /* Rows are ordered by each key's value (term_compare_value), then by the keys and then by the
   * projected variables as terms (term_compare). So a slice is fixed even with no ORDER BY. With
   * `distinct`, a row stands where its first copy does. */
  SortKey *order;
  size_t order_count;
  bool distinct;
  uint64_t skip, limit;
};

/* FROM, FROM NAMED and USING. WITH is already applied: to the templates, and as the one default
 * graph of a dataset that keeps all named graphs. */
typedef struct {
  bool has_default; /* the default graph is the merge of `defaults`, even if there are none */
  bool has_named;   /* GRAPH ranges over `named` alone */
  Term *defaults, *named;
  size_t default_count, named_count;
  StreamSource *streams; /* FROM STREAM: windows merged into the default graph */
  size_t stream_count;
} Dataset;

typedef struct {
  Atom s, p, o;
  Atom graph;  /* absent for the default graph */
  Atom stream; /* present inside INSERT { STREAM … } */
} QuadPattern;

typedef struct {
  QuadPattern *quads;
  size_t count;
  bool is_present; /* the clause was written, though it may be empty */
} Template;

typedef enum {
  STATEMENT_SELECT, /* `where` is an OP_SELECT */
  STATEMENT_ASK,
  STATEMENT_DESCRIBE,    /* `described` */
  STATEMENT_RULE,        /* any of the three templates: CONSTRUCT, DELETE/INSERT, DELETE WHERE */
  STATEMENT_VIEW,        /* `construct`, whose quads all name the view's graph */
  STATEMENT_INSERT_DATA, /* `inserts`; `where` is NULL from here on */
  STATEMENT_DELETE_DATA, /* `deletes` */
  STATEMENT_LOAD,        /* from.name into `to` */
  STATEMENT_CLEAR,       /* `to`; so are DROP and CREATE */
  STATEMENT_DROP,
  STATEMENT_CREATE,
  STATEMENT_ADD, /* `from`, `to`; so are MOVE and COPY */
  STATEMENT_MOVE,
  STATEMENT_COPY
} StatementKind;

typedef struct {
  enum { TARGET_DEFAULT, TARGET_GRAPH, TARGET_NAMED, TARGET_ALL } kind;
  Term name;
} GraphTarget;

typedef struct {
  const char *name; /* without the ':' */
  const char *iri;
} Prefix;

typedef struct Script Script;

typedef struct {
  StatementKind kind;
  const Script *script;
  const char *name;
  size_t offset, length; /* in the script's text */
  WeirMode mode;         /* from REGISTER, or WEIR_MODE_DEFAULT */
  bool wants_lineage;    /* a "# @lineage" comment stands before it */
  const char *dialect;   /* NULL if native, else its name */

  Variable *variables;
  size_t variable_count;
  Dataset dataset;
  Op *where;

  /* In INSERT DATA, blank nodes are constants: labels of the script's scope. */
  Template deletes, inserts, construct;
  Atom *described;
  size_t described_count;
  GraphTarget from, to;
  bool silent;
} Statement;

typedef struct {
  bool is_warning; /* else a remark for plans, such as how a dialect's meaning differs */
  size_t offset;
  const char *message;
} ScriptNote;

/* A stream that a rule set declares with @output. */
typedef struct {
  const char *name; /* of its parameter */
  Term stream;
} ScriptOutput;

/* The statements of one text. */
struct Script {
  Arena arena;
  const char *file, *text; /* copies */
  size_t length;
  const char *base; /* the last in force, or NULL */
  bool instans;
  const char *set_name; /* NULL unless it is a rule set */
  Term instance;        /* a rule set's $instance */
  VEC(ScriptOutput) outputs;
  VEC(Statement *) statements;
  VEC(Prefix) prefixes; /* in order of declaration */
  VEC(ScriptNote) notes;
  VEC(const char *) settings; /* "name=value", for each parameter */
  VEC(Term) constants;        /* every term that it mentions. Not retained: see dict.h */
  size_t sharers;             /* owners beyond the first */
};

/* Whether it is a query of any form, and so has an answer and changes nothing. */
bool statement_only_reads(const Statement *statement);

bool template_names_graphs(const Template *template);

/* Adds an owner, on the same thread. The script lasts until each has called script_free. */
Script *script_share(const Script *script);
void script_free(Script *script);

/* Sets the error, with the place of `offset` in the script, and returns `status`. */
PRINTF_LIKE(5, 6)
WeirStatus script_error(const Script *script, size_t offset, WeirError *error, WeirStatus status,
                        const char *format, ...);

#endif
