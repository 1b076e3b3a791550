/* What expressions compute with, and how a builtin is called.
 *
 * A value is a term until something looks inside it, and a computed value becomes a term only when
 * it leaves the expression. Its text is borrowed from a term or from the context's scratch memory,
 * and lasts until the outermost evaluation returns. */
#ifndef WEIR_SPARQL_VALUE_H
#define WEIR_SPARQL_VALUE_H

#include "base/breach.h"
#include "base/buffer.h"
#include "rdf/temporal.h"
#include "sparql/builtin.h"
#include "sparql/expr.h"

typedef enum {
  VALUE_TERM, /* not decoded, or an IRI, a blank node or a literal with no known value */
  VALUE_BOOLEAN,
  VALUE_NUMBER,
  VALUE_STRING,
  VALUE_MOMENT,
  VALUE_DURATION
} ValueKind;

typedef struct {
  const char *text;
  size_t length;
  const char *language; /* zero-terminated, in the dictionary's case; NULL if there is none */
} String;

struct Value {
  Term term; /* 0 if it was computed; with VALUE_TERM, 0 is an error */
  ValueKind kind;
  union {
    bool boolean;
    Number number;
    String string;
    Moment moment;
    Duration duration;
  };
};

typedef enum { TRUTH_FALSE, TRUTH_TRUE, TRUTH_ERROR } Truth;

struct Call {
  const Expr *expr;
  const Term *row;
  ExprContext *context;
  Value *args; /* none is an error, and the builtin may change them; NULL for a lazy builtin */
};

typedef struct RegexCache RegexCache;

struct ExprScratch {
  Arena arena;
  bool is_used;  /* the arena holds something */
  Buffer buffer; /* for one builtin at a time, between its arguments and its result */
  RegexCache *regexes;
};

ExprScratch *expr_scratch(ExprContext *context);
void *call_alloc(const Call *call, size_t size);
Buffer *call_buffer(const Call *call); /* emptied */

static inline size_t call_count(const Call *call) {
  return call->expr->arg_count;
}

static inline int call_variant(const Call *call) {
  return call->expr->builtin->variant;
}

static inline bool value_is_error(const Value *value) {
  return value->kind == VALUE_TERM && !value->term;
}

static inline void value_set_term(Value *value, Term term) {
  value->term = term;
  value->kind = VALUE_TERM;
}

static inline void value_set_truth(Value *value, Truth truth) {
  value_set_term(value, truth == TRUTH_ERROR ? 0 : term_boolean(truth == TRUTH_TRUE));
}

/* Ends a builtin that has filled in the member of this kind, unless it failed. */
static inline void value_finish(Value *value, ValueKind kind, bool succeeded) {
  value->term = 0;
  value->kind = succeeded ? kind : VALUE_TERM;
}

static inline void value_set_number(Value *value, Number number) {
  value->number = number;
  value_finish(value, VALUE_NUMBER, true);
}

/* The text is borrowed. One longer than a term may be is an error. */
static inline void value_set_string(Value *value, const char *text, size_t length,
                                    const char *language) {
  value->string = (String){text, length, language};
  value_finish(value, VALUE_STRING, fits_term(length));
}

/* As value_set_string, but the text is copied. */
void call_return_string(const Call *call, Value *result, const char *text, size_t length,
                        const char *language);

/* A decimal that has no point if it is whole, as the standard's tests spell ROUND and SECONDS. */
void call_return_plain_decimal(const Call *call, Value *result, Number decimal);

void value_decode_term(Value *value);

/* Looks inside the value, and returns its kind. */
static inline ValueKind value_decode(Value *value) {
  if (value->kind != VALUE_TERM)
    return value->kind;
  if (term_is_inline_number(value->term)) {
    term_number(value->term, &value->number);
    value->kind = VALUE_NUMBER;
  } else {
    value_decode_term(value);
  }
  return value->kind;
}

static inline bool value_is_simple_string(Value *value) {
  return value_decode(value) == VALUE_STRING && !value->string.language;
}

static inline WeirTermKind value_term_kind(const Value *value) {
  return value->kind == VALUE_TERM ? term_kind(value->term) : WEIR_LITERAL;
}

/* 0 for an error. */
Term value_term(Value *value, Dict *dict);
Datatype value_datatype(const Value *value);

/* What STR gives, or a blank node's label. */
String value_lexical(const Call *call, const Value *value);

/* The effective boolean value. */
Truth value_truth(Value *value);

/* `kind` is CALL_EQUAL, CALL_LESS or one of the other four. */
Truth value_compare(Value *a, Value *b, CallKind kind);

/* The orders for which a comparison is true. */
static inline unsigned comparison_mask(CallKind kind) {
  static const unsigned char masks[] = {
      [CALL_EQUAL] = ORDER_EQUAL,     [CALL_NOT_EQUAL] = ORDER_LESS | ORDER_GREATER,
      [CALL_LESS] = ORDER_LESS,       [CALL_LESS_EQUAL] = ORDER_LESS | ORDER_EQUAL,
      [CALL_GREATER] = ORDER_GREATER, [CALL_GREATER_EQUAL] = ORDER_GREATER | ORDER_EQUAL};
  return masks[kind];
}

/* The parts of the table of builtins. Each ends with an entry that has no name. */
extern const Builtin logic_builtins[];
extern const Builtin arithmetic_builtins[];
extern const Builtin term_builtins[];
extern const Builtin string_builtins[];
extern const Builtin digest_builtins[];
extern const Builtin regex_builtins[];
extern const Builtin time_builtins[];
extern const Builtin math_builtins[];
extern const Builtin cast_builtins[];

/* The function added at this index, or NULL. */
const Builtin *functions_at(const WeirFunctions *added, size_t index);

void regex_cache_free(RegexCache *cache);

#endif
