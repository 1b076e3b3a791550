/* A part as streaming SQL: CREATE STREAM … AS SELECT, with a window in brackets after each input.
 */
#include <inttypes.h>
#include <strings.h>

#include "placement/sql_words.h"
#include "placement/targets.h"
#include "placement/tuples.h"
#include "rdf/calendar.h"

enum { TEXT_BYTES_MAX = 1 << 20 };

typedef struct {
  const ForeignPart *part;
  const TupleQuery *tuples;
  Buffer *out;
  size_t start; /* of its text in `out` */
  const char *obstacle;
} Sql;

static void add(Sql *self, const char *text) {
  buffer_add_string(self->out, text);
}

static void refuse(Sql *self, const char *obstacle) {
  self->obstacle = self->obstacle ? self->obstacle : obstacle;
}

static void add_quoted(Sql *self, const char *text, char quote) {
  if (strchr(text, '\\'))
    refuse(self, "has a backslash in a text or a name, which dialects of SQL read differently");
  buffer_add_char(self->out, quote);
  for (; *text; text++) {
    if (*text == quote)
      buffer_add_char(self->out, quote);
    buffer_add_char(self->out, *text);
  }
  buffer_add_char(self->out, quote);
}

static void add_name(Sql *self, const char *name) {
  if (is_plain_word(name) && !strpbrk(name, ".-") && *name > '9' && !sql_is_reserved(name))
    add(self, name);
  else
    add_quoted(self, name, '"');
}

static const char *stream_name(const Sql *self, const TupleInput *input) {
  return self->part->stream_name(self->part->data, input->stream);
}

/* A stream that is joined with itself needs an alias. */
static bool is_repeated(const Sql *self, const TupleInput *input) {
  for (const TupleInput *other = self->tuples->inputs.items; other < input; other++)
    if (strcmp(stream_name(self, other), stream_name(self, input)) == 0)
      return true;
  return false;
}

static void add_column(Sql *self, const TupleInput *input, const TupleColumn *column) {
  if (is_repeated(self, input))
    buffer_printf(self->out, "input_%td", input - self->tuples->inputs.items + 1);
  else if (self->tuples->inputs.count > 1)
    add_name(self, stream_name(self, input));
  add(self, self->tuples->inputs.count > 1 ? "." : "");
  add_name(self, column->property ? local_name(column->property) : "ROWTIME");
}

static const TupleColumn *find_column(const TupleQuery *tuples, Var var, const TupleInput **owner) {
  VEC_EACH (input, tuples->inputs) {
    VEC_EACH (column, input->columns) {
      *owner = input;
      if (column->var == var)
        return column;
    }
  }
  return NULL;
}

static void add_expr(Sql *self, const Expr *expr, bool is_operand);
static void add_variable(Sql *self, Var var, bool is_operand);

static bool may_be_missing(const TupleQuery *tuples, Var var);

static bool may_fail(const TupleQuery *tuples, const Expr *expr) {
  if (expr->kind != EXPR_CALL)
    return expr->kind == EXPR_VARIABLE && may_be_missing(tuples, expr->var);
  double divisor = 0;
  const char *name = expr->builtin->name;
  bool fails =
      strcmp(name, NS_WEIR "sqrt") == 0 ||
      (strcmp(name, "/") == 0 && (expr->args[1]->kind != EXPR_CONSTANT ||
                                  !term_finite(expr->args[1]->term, &divisor) || divisor == 0));
  for (size_t i = 0; !fails && expr->builtin->kind != CALL_BOUND && i < expr->arg_count; i++)
    fails = may_fail(tuples, expr->args[i]);
  return fails;
}

static bool may_be_missing(const TupleQuery *tuples, Var var) {
  const TupleInput *input = NULL;
  const TupleColumn *column = find_column(tuples, var, &input);
  const Expr *definition = tuples_definition(tuples, var);
  return column ? column->is_optional : definition && may_fail(tuples, definition);
}

static void add_plain_aggregate(Sql *self, const Aggregate *aggregate) {
  static const char *const names[AGGREGATE_PERCENTILE + 1] = {[AGGREGATE_COUNT] = "COUNT",
                                                              [AGGREGATE_SUM] = "SUM",
                                                              [AGGREGATE_AVG] = "AVG",
                                                              [AGGREGATE_MIN] = "MIN",
                                                              [AGGREGATE_MAX] = "MAX",
                                                              [AGGREGATE_SAMPLE] = "MIN",
                                                              [AGGREGATE_VARIANCE] = "VAR_SAMP",
                                                              [AGGREGATE_STDDEV] = "STDDEV_SAMP",
                                                              [AGGREGATE_VARIANCE_POP] = "VAR_POP",
                                                              [AGGREGATE_STDDEV_POP] =
                                                                  "STDDEV_POP"};
  if (!names[aggregate->kind]) {
    refuse(self, "has an aggregate that SQL lacks");
    return;
  }
  buffer_printf(self->out, "%s(%s", names[aggregate->kind], aggregate->distinct ? "DISTINCT " : "");
  add(self, aggregate->kind == AGGREGATE_AVG ? "1.0 * " : "");
  if (aggregate->argument == VAR_NONE)
    add(self, "*");
  else
    add_variable(self, aggregate->argument, true);
  add(self, ")");
}

/* SQL skips a missing value, which in SPARQL spoils the result, and its sum of none is not 0. */
static void add_aggregate(Sql *self, const Aggregate *aggregate) {
  const TupleQuery *tuples = self->tuples;
  AggregateKind kind = aggregate->kind;
  size_t start = self->out->length;
  add_plain_aggregate(self, aggregate); /* its limit on length also bounds may_be_missing */
  if (self->obstacle || kind == AGGREGATE_COUNT || kind == AGGREGATE_SAMPLE)
    return;
  self->out->length = start;
  bool may_be_spoilt = may_be_missing(tuples, aggregate->argument);
  bool may_be_zero = (kind == AGGREGATE_SUM || kind == AGGREGATE_AVG) &&
                     !tuples->group->var_count &&
                     !group_is_guarded(tuples->statement->where, tuples->group);
  if (may_be_spoilt) {
    add(self, "CASE WHEN COUNT(");
    add_variable(self, aggregate->argument, false);
    add(self, ") = COUNT(*) THEN ");
  }
  add(self, may_be_zero ? "COALESCE(" : "");
  add_plain_aggregate(self, aggregate);
  add(self, may_be_zero ? ", 0)" : "");
  add(self, may_be_spoilt ? " END" : "");
}

static void add_variable(Sql *self, Var var, bool is_operand) {
  const TupleInput *input = NULL;
  const TupleColumn *column = find_column(self->tuples, var, &input);
  if (self->out->length - self->start > TEXT_BYTES_MAX)
    refuse(self, "is too long once its definitions are written out");
  else if (column)
    add_column(self, input, column);
  else if (tuples_aggregate(self->tuples, var))
    add_aggregate(self, tuples_aggregate(self->tuples, var));
  else if (tuples_definition(self->tuples, var))
    add_expr(self, tuples_definition(self->tuples, var), is_operand);
  else
    refuse(self, "has a variable that is no attribute");
}

static void add_constant(Sql *self, Term term) {
  WeirTermText text;
  weir_term_text(term, &text);
  double number = 0;
  if (term == TERM_TRUE || term == TERM_FALSE)
    add(self, term == TERM_TRUE ? "TRUE" : "FALSE");
  else if (term_finite(term, &number) && !text.text[strspn(text.text, "0123456789+-.eE")])
    add(self, text.text);
  else if (term_datatype(term) == TYPE_STRING && strlen(text.text) == text.length)
    add_quoted(self, text.text, '\'');
  else
    refuse(self, "has a constant that is no number, text or truth value");
}

typedef enum { SORT_UNKNOWN, SORT_TRUTH, SORT_NUMBER } Sort;

/* An attribute is known to be a number if the catalogue gives its range. */
static Sort sort_of(const Sql *self, const Expr *expr) {
  double number = 0;
  if (expr->kind == EXPR_CONSTANT)
    return expr->term == TERM_TRUE || expr->term == TERM_FALSE ? SORT_TRUTH
           : term_finite(expr->term, &number)                  ? SORT_NUMBER
                                                               : SORT_UNKNOWN;
  if (expr->kind == EXPR_VARIABLE) {
    const TupleInput *input = NULL;
    const TupleColumn *column = find_column(self->tuples, expr->var, &input);
    const Aggregate *aggregate = tuples_aggregate(self->tuples, expr->var);
    const Expr *definition = tuples_definition(self->tuples, expr->var);
    const AttributeFacts *facts =
        column ? catalogue_attribute(self->part->query->catalogue, column->property) : NULL;
    if (aggregate)
      return aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX ||
                     aggregate->kind == AGGREGATE_SAMPLE
                 ? SORT_UNKNOWN
                 : SORT_NUMBER;
    return definition                  ? sort_of(self, definition)
           : facts && facts->has_range ? SORT_NUMBER
                                       : SORT_UNKNOWN;
  }
  const char *name = expr->builtin->name;
  if (strcmp(name, "IF") == 0 || strcmp(name, NS_WEIR "canonical") == 0)
    return SORT_UNKNOWN;
  return expr->builtin->kind != CALL_OTHER || strcmp(name, "IN") == 0 || strcmp(name, "NOT IN") == 0
             ? SORT_TRUTH
             : SORT_NUMBER;
}

/* SPARQL takes a number or a text as a truth value, and SQL does not. */
static void add_truth(Sql *self, const Expr *expr, bool is_operand) {
  Sort sort = sort_of(self, expr);
  if (sort == SORT_UNKNOWN)
    refuse(self,
           "tests a value that may be no truth value; compare it, as in ?x = true or ?x != 0");
  add(self, sort == SORT_NUMBER && is_operand ? "(" : "");
  add_expr(self, expr, is_operand || sort == SORT_NUMBER);
  add(self, sort != SORT_NUMBER ? "" : is_operand ? " <> 0)" : " <> 0");
}

static void add_list(Sql *self, const Expr *call, size_t first, const char *separator,
                     bool are_tests) {
  for (size_t i = first; i < call->arg_count; i++) {
    add(self, i > first ? separator : "");
    (are_tests ? add_truth : add_expr)(self, call->args[i], are_tests);
  }
}

/* Each digit stands for that argument. In SPARQL a quotient is never whole, and one by 0 fails. */
static const char *form_of(const char *name) {
  static const char *const forms[][2] = {{"!", "NOT 1"},
                                         {"=", "1 = 2"},
                                         {"!=", "1 <> 2"},
                                         {"<", "1 < 2"},
                                         {"<=", "1 <= 2"},
                                         {">", "1 > 2"},
                                         {">=", "1 >= 2"},
                                         {"+", "1 + 2"},
                                         {"-", "1 - 2"},
                                         {"*", "1 * 2"},
                                         {"u-", "- 1"},
                                         {"u+", "+ 1"},
                                         {"ABS", "ABS(1)"},
                                         {"FLOOR", "FLOOR(1)"},
                                         {"CEIL", "CEIL(1)"},
                                         {"BOUND", "1 IS NOT NULL"},
                                         {"ROUND", "FLOOR(1 + 0.5)"},
                                         {NS_WEIR "sqrt", "SQRT(1)"},
                                         {NS_WEIR "canonical", "1"},
                                         {"/", "\\1.0 * 1 / NULLIF(2, 0)"},
                                         {"IF", "CASE 1 WHEN TRUE THEN 2 WHEN FALSE THEN 3 END"}};
  for (size_t i = 0; i < COUNT_OF(forms); i++)
    if (strcmp(forms[i][0], name) == 0)
      return forms[i][1];
  return NULL;
}

static void add_call(Sql *self, const Expr *call) {
  const char *name = call->builtin->name, *form = form_of(name);
  if (call->builtin->kind == CALL_AND || call->builtin->kind == CALL_OR) {
    add_list(self, call, 0, call->builtin->kind == CALL_AND ? " AND " : " OR ", true);
  } else if (call->arg_count > 1 && (strcmp(name, "IN") == 0 || strcmp(name, "NOT IN") == 0)) {
    add_expr(self, call->args[0], true);
    buffer_printf(self->out, " %s (", name);
    add_list(self, call, 1, ", ", false);
    add(self, ")");
  } else if (!form) {
    refuse(self, arena_printf(self->part->query->arena, "calls %s, which SQL lacks", name));
  }
  for (; form && *form; form++) {
    if (*form == '1' && (call->builtin->kind == CALL_NOT || strcmp(name, "IF") == 0))
      add_truth(self, call->args[0], true);
    else if (*form >= '1' && *form <= '3')
      add_expr(self, call->args[*form - '1'], true);
    else
      buffer_add_char(self->out, *(form += *form == '\\'));
  }
}

static void add_expr(Sql *self, const Expr *expr, bool is_operand) {
  if (self->obstacle)
    return;
  if (expr->kind == EXPR_CONSTANT) {
    add_constant(self, expr->term);
  } else if (expr->kind == EXPR_VARIABLE) {
    add_variable(self, expr->var, is_operand);
  } else {
    add(self, is_operand ? "(" : "");
    add_call(self, expr);
    add(self, is_operand ? ")" : "");
  }
}

static void add_tests(Sql *self, const Tests *tests, const char **keyword) {
  VEC_EACH (test, *tests) {
    /* Whoever reads a gate tests again. */
    if (self->part->gate && test > tests->items && (*test)->kind == EXPR_CALL &&
        (*test)->builtin->kind == CALL_BOUND)
      continue;
    add(self, *keyword);
    *keyword = "\n    AND ";
    add_truth(self, *test, (*test)->kind == EXPR_CALL && (*test)->builtin->kind == CALL_OR);
  }
}

static void add_amount(Sql *self, const char *keyword, int64_t amount, bool is_duration) {
  char text[TIME_TEXT_SIZE];
  if (amount && is_duration && duration_format(amount, text))
    buffer_printf(self->out, "%s %s", keyword, text);
  else if (amount)
    buffer_printf(self->out, "%s %" PRId64, keyword, amount);
}

static void add_window(Sql *self, const Window *window) {
  WindowKind kind = window->kind;
  if (kind == WINDOW_FIXED || window->delay)
    refuse(self, "has a window that SQL lacks");
  if (kind == WINDOW_NONE)
    return;
  add(self, " [");
  for (size_t i = 0; i < window->key_count; i++) {
    const TupleInput *input = NULL;
    const TupleColumn *key = find_column(self->tuples, window->keys[i], &input);
    add(self, i ? ", " : "PARTITION BY ");
    if (key && key->property)
      add_name(self, local_name(key->property));
    else
      refuse(self, "partitions a window by something other than an attribute");
  }
  add(self, window->key_count ? " " : "");
  add(self, kind == WINDOW_ALL ? "ROWS UNBOUNDED" : "");
  add_amount(self, kind == WINDOW_RANGE ? "RANGE" : "ROWS", kind == WINDOW_NOW ? 1 : window->size,
             kind == WINDOW_RANGE);
  add_amount(self, " SLIDE", window->step, kind == WINDOW_RANGE);
  add(self, "]");
}

/* WHERE comes after the window, so a count window needs its own tests in a subquery. */
static bool tests_first(const TupleInput *input) {
  WindowKind kind = input->window.kind;
  return input->tests.count &&
         (kind == WINDOW_EVENTS || kind == WINDOW_PARTITION || kind == WINDOW_NOW);
}

static void add_input(Sql *self, const TupleInput *input) {
  bool is_subquery = tests_first(input);
  add(self, is_subquery ? "(SELECT * FROM " : "");
  add_name(self, stream_name(self, input));
  if (is_subquery) {
    const TupleQuery *whole = self->tuples;
    TupleQuery alone = {
        whole->statement, {(TupleInput *)input, 1, 0}, .definitions = whole->definitions};
    self->tuples = &alone;
    add_tests(self, &input->tests, &(const char *){" WHERE "});
    self->tuples = whole;
    add(self, ")");
  }
  add_window(self, &input->window);
  if (is_repeated(self, input)) {
    buffer_printf(self->out, " AS input_%td", input - self->tuples->inputs.items + 1);
  } else if (is_subquery) {
    add(self, " AS ");
    add_name(self, stream_name(self, input));
  }
}

static void add_where(Sql *self) {
  const char *keyword = "\n  WHERE ";
  VEC_EACH (input, self->tuples->inputs) {
    if (!tests_first(input))
      add_tests(self, &input->tests, &keyword);
    VEC_EACH (column, input->columns) {
      const TupleInput *first = NULL;
      find_column(self->tuples, column->var, &first);
      if (first == input)
        continue;
      add(self, keyword);
      keyword = "\n    AND ";
      add_variable(self, column->var, true);
      add(self, " = ");
      add_column(self, input, column);
    }
  }
  add_tests(self, &self->tuples->tests, &keyword);
}

static void check_apart(Sql *self, const char *kind, const char *one, const char *other) {
  if (strcasecmp(one, other) == 0)
    refuse(self, arena_printf(self->part->query->arena,
                              "has two %s that SQL would both call '%.100s'", kind, one));
}

static void check_column(Sql *self, const TupleInput *input, Term property) {
  const char *name = local_name(property);
  check_apart(self, "attributes", name, "ROWTIME");
  VEC_EACH (other, input->columns)
    if (other->property && other->property != property)
      check_apart(self, "attributes", name, local_name(other->property));
  const StreamFacts *facts = catalogue_stream(self->part->query->catalogue, input->stream);
  for (size_t i = 0; facts && i < facts->attributes.count; i++)
    if (facts->attributes.items[i] != property)
      check_apart(self, "attributes", name, local_name(facts->attributes.items[i]));
}

/* SQL has only the end of an IRI, and takes no notice of case. */
static void check_names(Sql *self, const TupleQuery *tuples) {
  VEC_EACH (input, tuples->inputs) {
    VEC_EACH (column, input->columns)
      if (column->property)
        check_column(self, input, column->property);
    /* By their place:localName, two streams may be one on purpose. */
    bool is_renamed = strcmp(stream_name(self, input), local_name(input->stream)) != 0;
    VEC_EACH (other, tuples->inputs)
      if (!is_renamed && other->stream != input->stream)
        check_apart(self, "streams", stream_name(self, input), stream_name(self, other));
  }
  VEC_EACH (output, tuples->outputs)
    for (const TupleOutput *other = tuples->outputs.items; other < output; other++)
      check_apart(self, "results", output->name, other->name);
}

static void add_select(Sql *self) {
  const TupleQuery *tuples = self->tuples;
  add(self, "\n  SELECT");
  VEC_EACH (output, tuples->outputs) {
    add(self, output == tuples->outputs.items ? "\n    " : ",\n    ");
    if (output->value.term)
      add_constant(self, output->value.term);
    else
      add_variable(self, output->value.var, false);
    add(self, " AS ");
    add_name(self, output->name);
  }
  VEC_EACH (input, tuples->inputs) {
    add(self, input == tuples->inputs.items ? "\n  FROM " : ",\n    ");
    add_input(self, input);
  }
  add_where(self);
  for (size_t i = 0; tuples->group && i < tuples->group->var_count; i++) {
    add(self, i ? ", " : "\n  GROUP BY ");
    add_variable(self, tuples->group->vars[i], false);
  }
  add_tests(self, &tuples->group_tests, &(const char *){"\n  HAVING "});
}

static void add_gate(Sql *self, const TupleQueries *tests) {
  VEC_EACH (tuples, *tests) {
    self->tuples = tuples;
    if (tuples == tests->items) {
      add(self, "\n  SELECT * FROM ");
      add_name(self, stream_name(self, tuples->inputs.items));
    }
    const char *keyword = tuples == tests->items ? "\n  WHERE " : "\n  OR ";
    if (!tuples->tests.count && !tuples->inputs.items->tests.count)
      buffer_printf(self->out, "%sTRUE", keyword);
    add_tests(self, &tuples->inputs.items->tests, &keyword);
    add_tests(self, &tuples->tests, &keyword);
  }
}

static void add_publication(Sql *self, const TupleQuery *tuples) {
  buffer_printf(self->out, "-- Publish each row as a tuple on <%s>%s\n", self->part->published_as,
                self->part->gate ? ", with the properties of its source."
                                 : ", with these properties:");
  if (tuples->statement->kind != STATEMENT_ASK)
    add(self, tuples->statement->kind == STATEMENT_SELECT ? "--   <" NS_WEIR "row> 1\n"
                                                          : "--   a <" NS_WEIR "Tuple>\n");
  VEC_EACH (output, tuples->outputs)
    buffer_printf(self->out, "--   <%s> %s\n", term_entry(output->property)->text, output->name);
}

const char *target_write_sql(const ForeignPart *part, Buffer *out) {
  Sql self = {part, .out = out, .start = out->length};
  TupleQueries all = {0};
  for (size_t i = 0; !self.obstacle && i < (part->gate ? part->gate->tests.count : 1); i++)
    self.obstacle =
        tuples_of(part->query, part->gate ? part->gate->tests.items[i] : part->jobs[0], &all);
  for (size_t i = 0; !self.obstacle && i < all.count; i++)
    check_names(&self, &all.items[i]);
  if (self.obstacle || !all.count)
    return self.obstacle;
  add(&self, "-- ");
  for (const char *at = part->label; *at; at++)
    buffer_add_char(out, (char)((unsigned char)*at < ' ' ? ' ' : *at));
  add(&self, "\n");
  if (part->published_as)
    add_publication(&self, all.items);
  add(&self, "CREATE STREAM ");
  add_name(&self, part->name);
  add(&self, " AS");
  if (part->gate)
    add_gate(&self, &all);
  for (size_t i = 0; !part->gate && i < all.count; i++) {
    add(&self, i ? "\n  UNION ALL" : "");
    self.tuples = &all.items[i];
    add_select(&self);
  }
  add(&self, ";\n");
  return self.obstacle;
}
