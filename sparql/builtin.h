/* The table of operators and functions, read by the parser, the planners and the evaluator. */
#ifndef WEIR_SPARQL_BUILTIN_H
#define WEIR_SPARQL_BUILTIN_H

#include "sparql/algebra.h"
#include "weir/functions.h"

/* The calls that planners look into. */
typedef enum {
  CALL_OTHER,
  CALL_AND, /* takes two or more arguments; so does CALL_OR */
  CALL_OR,
  CALL_NOT,
  CALL_EQUAL,
  CALL_NOT_EQUAL,
  CALL_LESS,
  CALL_LESS_EQUAL,
  CALL_GREATER,
  CALL_GREATER_EQUAL,
  CALL_SAME_TERM,
  CALL_BOUND,
  CALL_IRI
} CallKind;

typedef enum {
  BUILTIN_LAZY = 1,    /* evaluates its own arguments, and may survive an error in one */
  BUILTIN_RANDOM = 2,  /* reads the context's entropy: RAND, BNODE, UUID, STRUUID */
  BUILTIN_TIMED = 4,   /* reads the context's time: NOW */
  BUILTIN_OPERATOR = 8 /* written with a symbol, or IN */
} BuiltinFlags;

enum { BUILTIN_VOLATILE = BUILTIN_RANDOM | BUILTIN_TIMED, ARGUMENTS_UNLIMITED = 1 << 30 };

typedef struct Value Value;
typedef struct Call Call;

struct Builtin {
  /* A keyword in capitals, an IRI, or one of || && ! = != < <= > >= + - * / u+ u- IN, "NOT IN".
   * The first argument of IN and NOT IN is the tested value. */
  const char *name;
  unsigned min_args, max_args;
  unsigned flags;
  CallKind kind;
  void (*run)(const Call *call, Value *result); /* `result` starts as an error */
  int variant;                                  /* tells apart builtins that share `run` */
};

/* NULL if there is none. Keywords ignore case. `added` may be NULL. */
const Builtin *builtin_by_keyword(const char *name, size_t length);
const Builtin *builtin_by_iri(const WeirFunctions *added, const char *iri, size_t length);

/* Each in turn, for suggestions; NULL past the last. */
const Builtin *builtin_at(const WeirFunctions *added, size_t index);

/* Stands for a function that is not known; every call of it is an error value. */
const Builtin *builtin_unknown(void);

#endif
