#include "dialects/formula.h"

#include "dialects/draft.h"

enum { HEIGHT_MAX = 100 };
enum { LEVEL_OR, LEVEL_AND, LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_OPERAND };

typedef struct {
  const char *written, *native;
  int level;
} Operator;

/* "=>" is how the paper on AQL writes "at least". */
static const Operator operators[] = {
    {"||", "||", LEVEL_OR},         {"or", "||", LEVEL_OR},         {"&&", "&&", LEVEL_AND},
    {"and", "&&", LEVEL_AND},       {"==", "=", LEVEL_COMPARISON},  {"=", "=", LEVEL_COMPARISON},
    {"!=", "!=", LEVEL_COMPARISON}, {"<>", "!=", LEVEL_COMPARISON}, {"<", "<", LEVEL_COMPARISON},
    {"<=", "<=", LEVEL_COMPARISON}, {">", ">", LEVEL_COMPARISON},   {">=", ">=", LEVEL_COMPARISON},
    {"=>", ">=", LEVEL_COMPARISON}, {"+", "+", LEVEL_SUM},          {"-", "-", LEVEL_SUM},
    {"*", "*", LEVEL_PRODUCT},      {"/", "/", LEVEL_PRODUCT}};

static void fail_too_deep(Scanner *scanner) {
  scan_fail(scanner, WEIR_LIMIT, scanner->next.offset,
            "a formula is limited to a depth of %d (fixed limit language-nesting)", HEIGHT_MAX);
}

static Formula *make(Scanner *scanner, FormulaKind kind, const char *text, Formula *left,
                     Formula *right) {
  Formula *formula = ARENA_NEW(&scanner->arena, Formula);
  unsigned below = left ? left->height : 0;
  below = right && right->height > below ? right->height : below;
  *formula = (Formula){.kind = kind,
                       .word = {WORD_SIGN, text, left ? left->word.offset : scanner->next.offset},
                       .left = left,
                       .right = right,
                       .height = below + 1};
  if (formula->height > HEIGHT_MAX)
    fail_too_deep(scanner);
  return formula;
}

Formula *formula_constant(Scanner *scanner, const char *sparql) {
  return make(scanner, FORMULA_CONSTANT, sparql, NULL, NULL);
}

Formula *formula_name(Scanner *scanner, Word name, size_t side) {
  Formula *formula = make(scanner, FORMULA_NAME, NULL, NULL, NULL);
  formula->word = name;
  formula->side = side;
  return formula;
}

Formula *formula_operator(Scanner *scanner, Formula *left, const char *sign, Formula *right) {
  return make(scanner, FORMULA_OPERATOR, sign, left, right);
}

Formula *formula_call(Scanner *scanner, const char *function, Formula *argument) {
  return make(scanner, FORMULA_CALL, function, argument, NULL);
}

static Formula *parse_level(Scanner *scanner, int level, unsigned depth);

static Formula *parse_bracketed(Scanner *scanner, unsigned depth) {
  Formula *inner = parse_level(scanner, LEVEL_OR, depth + 1);
  scan_expect(scanner, ")");
  return inner;
}

static Formula *parse_named(Scanner *scanner, Word name, unsigned depth) {
  static const char *const functions[] = {"abs", "round", "floor", "ceil", "sqrt", NULL};
  static const char *const native[] = {"ABS", "ROUND", "FLOOR", "CEIL", "weir:sqrt"};
  if (scan_accept(scanner, "(")) {
    const char *function = native[scan_choose(scanner, name, functions, "function")];
    return formula_call(scanner, function, parse_bracketed(scanner, depth));
  }
  if (!scan_accept(scanner, "."))
    return formula_name(scanner, name, 0);
  Formula *formula = formula_name(scanner, scan_word(scanner, WORD_NAME, "an attribute"), 0);
  formula->owner = name;
  return formula;
}

static Formula *parse_operand(Scanner *scanner, unsigned depth) {
  if (depth > HEIGHT_MAX)
    fail_too_deep(scanner);
  if (scan_accept(scanner, "("))
    return parse_bracketed(scanner, depth);
  if (scan_accept(scanner, "-"))
    return formula_call(scanner, "-", parse_operand(scanner, depth + 1));
  if (scan_accept(scanner, "+"))
    return formula_call(scanner, "+", parse_operand(scanner, depth + 1));
  if (scan_accept(scanner, "!"))
    return formula_call(scanner, "!", parse_operand(scanner, depth + 1));
  if (scan_accept(scanner, "not"))
    return formula_call(scanner, "!", parse_level(scanner, LEVEL_COMPARISON, depth + 1));
  if (scan_accept(scanner, "true"))
    return formula_constant(scanner, "true");
  if (scan_accept(scanner, "false"))
    return formula_constant(scanner, "false");
  if (scanner->next.kind == WORD_NUMBER)
    return formula_constant(scanner, scan_take(scanner).text);
  if (scanner->next.kind == WORD_STRING)
    return formula_constant(scanner, spell_string(scanner, scan_take(scanner).text));
  Word word = scanner->next;
  if (scan_accept(scanner, "$")) {
    word.text = scan_format(scanner, "$%s", scan_word(scanner, WORD_NUMBER, "a number").text);
    if (!scan_sees(scanner, "."))
      scan_expected(scanner, "'.' and an attribute");
    return parse_named(scanner, word, depth);
  }
  return parse_named(scanner, scan_word(scanner, WORD_NAME, "a value or an attribute"), depth);
}

static const char *accept_operator(Scanner *scanner, int level) {
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (operators[i].level == level && scan_accept(scanner, operators[i].written))
      return operators[i].native;
  return NULL;
}

static Formula *parse_level(Scanner *scanner, int level, unsigned depth) {
  if (level == LEVEL_OPERAND)
    return parse_operand(scanner, depth);
  Formula *left = parse_level(scanner, level + 1, depth);
  for (size_t count = 0;; count++) {
    size_t offset = scanner->next.offset;
    const char *sign = accept_operator(scanner, level);
    if (!sign)
      return left;
    if (count && level == LEVEL_COMPARISON)
      scan_fail(scanner, WEIR_BAD_SYNTAX, offset, "comparisons do not chain; write a < b && b < c");
    left = formula_operator(scanner, left, sign, parse_level(scanner, level + 1, depth));
  }
}

Formula *formula_parse(Scanner *scanner) {
  return parse_level(scanner, LEVEL_OR, 0);
}

bool formula_is(const Formula *formula, const char *sign) {
  return formula->kind != FORMULA_NAME && strcmp(formula->word.text, sign) == 0;
}

void formula_split(Scanner *scanner, Formula *formula, const char *sign, Formulas *operands) {
  if (formula_is(formula, sign)) {
    formula_split(scanner, formula->left, sign, operands);
    formula_split(scanner, formula->right, sign, operands);
  } else {
    LIST_PUSH(scanner, *operands, formula);
  }
}

void formula_names(Scanner *scanner, Formula *formula, Formulas *names) {
  if (formula->kind == FORMULA_NAME)
    LIST_PUSH(scanner, *names, formula);
  if (formula->left)
    formula_names(scanner, formula->left, names);
  if (formula->right)
    formula_names(scanner, formula->right, names);
}

static bool is_time_and_text(const Formula *one, const Formula *other, const char *time) {
  return one->kind == FORMULA_NAME && strcmp(one->word.text, time) == 0 &&
         other->kind == FORMULA_CONSTANT && *other->word.text == '"';
}

void formula_check_time(Scanner *scanner, const Formula *formula, const char *time) {
  const Formula *left = formula->left, *right = formula->right;
  if (left && right && (is_time_and_text(left, right, time) || is_time_and_text(right, left, time)))
    scan_warn(scanner, (left->kind == FORMULA_NAME ? left : right)->word.offset,
              "'%s' is a time and what is in quotes is a text, so they cannot be compared; PASN-QL "
              "has conditions on time",
              time);
  if (left)
    formula_check_time(scanner, left, time);
  if (right)
    formula_check_time(scanner, right, time);
}

/* IN, which no language writes, compares. */
static int level_of(const Formula *formula) {
  if (formula->kind != FORMULA_OPERATOR)
    return LEVEL_OPERAND;
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (formula_is(formula, operators[i].native))
      return operators[i].level;
  return LEVEL_COMPARISON;
}

static void spell(Buffer *out, const Formula *formula, int least, VariableOf variable, void *data) {
  int level = level_of(formula);
  buffer_add_string(out, level < least ? "(" : "");
  if (formula->kind == FORMULA_OPERATOR) {
    spell(out, formula->left, level + (level == LEVEL_COMPARISON), variable, data);
    buffer_printf(out, " %s ", formula->word.text);
    spell(out, formula->right, level + 1, variable, data);
  } else if (formula->kind == FORMULA_CALL) {
    buffer_printf(out, "%s(", formula->word.text);
    spell(out, formula->left, LEVEL_OR, variable, data);
    buffer_add_char(out, ')');
  } else {
    buffer_add_string(out,
                      formula->kind == FORMULA_NAME ? variable(data, formula) : formula->word.text);
  }
  buffer_add_string(out, level < least ? ")" : "");
}

const char *formula_spell(Scanner *scanner, const Formula *formula, VariableOf variable,
                          void *data) {
  Buffer text = {0};
  spell(&text, formula, LEVEL_OR, variable, data);
  return scan_keep(scanner, &text);
}
