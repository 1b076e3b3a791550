/* Predicates and computations over attributes, in the small languages. */
#ifndef WEIR_DIALECTS_FORMULA_H
#define WEIR_DIALECTS_FORMULA_H

#include "dialects/scanner.h"

typedef enum { FORMULA_CONSTANT, FORMULA_NAME, FORMULA_OPERATOR, FORMULA_CALL } FormulaKind;

typedef struct Formula Formula;
struct Formula {
  FormulaKind kind;
  Word word;             /* a name as it was written; all else as SPARQL has it */
  Word owner;            /* the A of A.value1, or the $1; its text is NULL if there is none */
  size_t side;           /* which input has the attribute, for those who resolve owners */
  Formula *left, *right; /* a call has only the left */
  unsigned height;
};

typedef VEC(Formula *) Formulas;

Formula *formula_parse(Scanner *scanner);

Formula *formula_constant(Scanner *scanner, const char *sparql);
Formula *formula_name(Scanner *scanner, Word name, size_t side);
Formula *formula_operator(Scanner *scanner, Formula *left, const char *sign, Formula *right);
Formula *formula_call(Scanner *scanner, const char *function, Formula *argument);

bool formula_is(const Formula *formula, const char *sign);

/* Adds the operands of a run of one operator, such as &&. */
void formula_split(Scanner *scanner, Formula *formula, const char *sign, Formulas *operands);

/* Adds the formula's names, from left to right. */
void formula_names(Scanner *scanner, Formula *formula, Formulas *names);

typedef const char *(*VariableOf)(void *data, const Formula *name);
const char *formula_spell(Scanner *scanner, const Formula *formula, VariableOf variable,
                          void *data);

/* Warns where the attribute `time` meets a text, which would silently pass no tuple. */
void formula_check_time(Scanner *scanner, const Formula *formula, const char *time);

#endif
