#include "sparql/print.h"

#include <inttypes.h>

#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/vocab.h"
#include "rdf/write.h"
#include "sparql/aggregate.h"
#include "sparql/builtin.h"

/* A local name that needs no escape. */
static bool is_plain_local(const char *name, size_t length) {
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)name[i];
    if (byte >= 0x80 || !char_is_pn(byte) || (byte == '-' && !i))
      return false;
  }
  return true;
}

static bool is_ambiguous(const Script *script, const Prefix *prefix) {
  VEC_EACH (other, script->prefixes)
    if (strcmp(other->name, prefix->name) == 0 && strcmp(other->iri, prefix->iri) != 0)
      return true;
  return false;
}

static bool print_prefixed(Buffer *out, const char *iri, size_t length, const Script *script,
                           const Prefix *prefix) {
  size_t start = strlen(prefix->iri);
  if (strncmp(iri, prefix->iri, start) != 0 || !is_plain_local(iri + start, length - start) ||
      is_ambiguous(script, prefix))
    return false;
  buffer_printf(out, "%s:%s", prefix->name, iri + start);
  return true;
}

/* False, having printed nothing, if no prefix fits. */
static bool print_short_iri(Buffer *out, const char *iri, size_t length, const Script *script) {
  if (!script)
    return false;
  VEC_EACH (prefix, script->prefixes)
    if (print_prefixed(out, iri, length, script, prefix))
      return true;
  return print_prefixed(out, iri, length, script, &(Prefix){"weir", NS_WEIR});
}

void print_term(Buffer *out, Term term, const PrintStyle *style) {
  WeirTermText text;
  weir_term_text(term, &text);
  if (text.kind == WEIR_IRI && print_short_iri(out, text.text, text.length, style->script))
    return;
  write_term_short(out, term);
  if (text.kind != WEIR_LITERAL || out->bytes[out->length - 1] != '>')
    return;
  size_t end = out->length;
  do
    out->length--;
  while (out->bytes[out->length] != '<');
  if (!print_short_iri(out, text.datatype, strlen(text.datatype), style->script))
    out->length = end;
}

static void print_variable(Buffer *out, Var var, const PrintStyle *style) {
  style->variable(style->data, out, var);
}

void print_atom(Buffer *out, Atom atom, const PrintStyle *style) {
  if (atom.term)
    print_term(out, atom.term, style);
  else if (atom_is_variable(atom))
    print_variable(out, atom.var, style);
}

void print_triple(Buffer *out, const TriplePattern *triple, const PrintStyle *style) {
  print_atom(out, triple->s, style);
  buffer_add_char(out, ' ');
  if (term_is_iri(triple->p.term, NS_RDF "type"))
    buffer_add_char(out, 'a');
  else
    print_atom(out, triple->p, style);
  buffer_add_char(out, ' ');
  print_atom(out, triple->o, style);
}

static void print_path_operand(Buffer *out, const Path *path, const PrintStyle *style) {
  bool is_primary = path->kind == PATH_LINK || path->kind == PATH_NEGATED;
  buffer_add_string(out, is_primary ? "" : "(");
  print_path(out, path, style);
  buffer_add_string(out, is_primary ? "" : ")");
}

void print_path(Buffer *out, const Path *path, const PrintStyle *style) {
  static const char *const symbols[] = {
      [PATH_INVERSE] = "",      [PATH_SEQUENCE] = "/",     [PATH_ALTERNATIVE] = "|",
      [PATH_ZERO_OR_ONE] = "?", [PATH_ZERO_OR_MORE] = "*", [PATH_ONE_OR_MORE] = "+"};
  if (path->kind == PATH_LINK || path->kind == PATH_NEGATED) {
    buffer_add_string(out, path->kind == PATH_NEGATED ? "!(" : "");
    for (size_t i = 0; i < path->iri_count; i++) {
      buffer_add_string(out, i ? "|" : "");
      print_term(out, path->iris[i], style);
    }
    buffer_add_string(out, path->kind == PATH_NEGATED ? ")" : "");
    return;
  }
  buffer_add_string(out, path->kind == PATH_INVERSE ? "^" : "");
  print_path_operand(out, path->left, style);
  buffer_add_string(out, symbols[path->kind]);
  if (path->right)
    print_path_operand(out, path->right, style);
}

static void print_amount(Buffer *out, const char *keyword, int64_t amount, bool is_duration) {
  char text[TIME_TEXT_SIZE];
  if (amount && is_duration) {
    duration_format(amount, text);
    buffer_printf(out, "%s %s", keyword, text);
  } else if (amount) {
    buffer_printf(out, "%s %" PRId64, keyword, amount);
  }
}

static void print_time(Buffer *out, const char *keyword, WeirTime time) {
  char text[TIME_TEXT_SIZE];
  time_format(time, text);
  buffer_printf(out, "%s \"%s\"", keyword, text);
}

static void print_variables(Buffer *out, const Var *vars, size_t count, const PrintStyle *style) {
  for (size_t i = 0; i < count; i++) {
    buffer_add_char(out, ' ');
    print_variable(out, vars[i], style);
  }
}

void print_window(Buffer *out, const Window *window, const PrintStyle *style) {
  switch (window->kind) {
  case WINDOW_NONE:
    return;
  case WINDOW_RANGE:
    print_amount(out, "[RANGE", window->size, true);
    print_amount(out, " STEP", window->step, true);
    print_amount(out, " DELAY", window->delay, true);
    break;
  case WINDOW_EVENTS:
  case WINDOW_TRIPLES:
    print_amount(out, window->kind == WINDOW_EVENTS ? "[EVENTS" : "[TRIPLES", window->size, false);
    print_amount(out, " STEP", window->step, false);
    break;
  case WINDOW_NOW:
  case WINDOW_ALL:
    buffer_add_string(out, window->kind == WINDOW_NOW ? "[NOW" : "[ALL");
    break;
  case WINDOW_FIXED:
    print_time(out, "[FROM", window->from);
    if (window->to != WEIR_NEVER)
      print_time(out, " TO", window->to);
    break;
  case WINDOW_PARTITION:
    buffer_add_string(out, "[PARTITION BY");
    print_variables(out, window->keys, window->key_count, style);
    print_amount(out, " EVENTS", window->size, false);
    break;
  }
  buffer_add_char(out, ']');
}

static bool is_operator(const Expr *expr) {
  return expr->kind == EXPR_CALL && expr->builtin->flags & BUILTIN_OPERATOR;
}

/* A sign before a number is bracketed too, since -(1) and -1 are different expressions. */
static void print_operand(Buffer *out, const Expr *expr, bool follows_sign,
                          const PrintStyle *style) {
  bool needs_brackets = follows_sign ? expr->kind == EXPR_CONSTANT || is_operator(expr)
                                     : is_operator(expr) && expr->builtin->kind != CALL_NOT;
  buffer_add_string(out, needs_brackets ? "(" : "");
  print_expr(out, expr, style);
  buffer_add_string(out, needs_brackets ? ")" : "");
}

static void print_arguments(Buffer *out, const Expr *call, size_t first, const PrintStyle *style) {
  buffer_add_char(out, '(');
  for (size_t i = first; i < call->arg_count; i++) {
    buffer_add_string(out, i > first ? ", " : "");
    print_expr(out, call->args[i], style);
  }
  buffer_add_char(out, ')');
}

static void print_operator(Buffer *out, const Expr *call, const PrintStyle *style) {
  const char *name = call->builtin->name;
  bool is_membership = strstr(name, "IN") != NULL;
  if (call->arg_count == 1 && !is_membership) {
    buffer_add_string(out, name + (name[0] == 'u'));
    print_operand(out, call->args[0], true, style);
    return;
  }
  print_operand(out, call->args[0], false, style);
  if (is_membership) {
    buffer_printf(out, " %s ", name);
    print_arguments(out, call, 1, style);
    return;
  }
  for (size_t i = 1; i < call->arg_count; i++) {
    buffer_printf(out, " %s ", name);
    print_operand(out, call->args[i], false, style);
  }
}

static void print_call(Buffer *out, const Expr *call, const PrintStyle *style) {
  bool has_base = call->builtin->kind == CALL_IRI && call->term;
  if (call->term && !has_base)
    print_term(out, call->term, style);
  else
    buffer_add_string(out, call->builtin->name);
  print_arguments(out, call, 0, style);
  if (has_base && !style->pattern) {
    out->length--;
    buffer_add_string(out, "; BASE ");
    write_term(out, call->term);
    buffer_add_char(out, ')');
  }
}

void print_expr(Buffer *out, const Expr *expr, const PrintStyle *style) {
  if (expr->kind == EXPR_CONSTANT) {
    print_term(out, expr->term, style);
  } else if (expr->kind == EXPR_VARIABLE) {
    print_variable(out, expr->var, style);
  } else if (expr->kind == EXPR_EXISTS) {
    buffer_add_string(out, "EXISTS ");
    if (style->pattern)
      style->pattern(style->data, out, expr->pattern);
    else
      print_op(out, expr->pattern, style);
  } else if (is_operator(expr)) {
    print_operator(out, expr, style);
  } else {
    print_call(out, expr, style);
  }
}

static void print_rows(Buffer *out, const Op *op, const PrintStyle *style) {
  for (size_t row = 0; row < op->row_count; row++) {
    buffer_add_string(out, " (");
    for (size_t i = 0; i < op->var_count; i++) {
      Term term = op->rows[row * op->var_count + i];
      buffer_add_string(out, i ? " " : "");
      if (term)
        print_term(out, term, style);
      else
        buffer_add_string(out, "UNDEF");
    }
    buffer_add_char(out, ')');
  }
}

void print_aggregate(Buffer *out, const Aggregate *aggregate, const PrintStyle *style) {
  buffer_printf(out, "%s(%s", aggregate_name(aggregate->kind),
                aggregate->distinct ? "DISTINCT " : "");
  if (aggregate->argument == VAR_NONE)
    buffer_add_char(out, '*');
  else
    print_variable(out, aggregate->argument, style);
  if (aggregate->parameter) {
    buffer_add_string(out, aggregate->kind == AGGREGATE_GROUP_CONCAT ? "; SEPARATOR=" : ", ");
    print_term(out, aggregate->parameter, style);
  }
  buffer_add_char(out, ')');
}

static void print_binding(Buffer *out, Var var, const PrintStyle *style) {
  buffer_add_char(out, ' ');
  print_variable(out, var, style);
  buffer_add_string(out, " := ");
}

static void print_results(Buffer *out, const Op *op, const PrintStyle *style) {
  static const char *const facts[] = {
      [EVENT_TIME] = "time", [EVENT_MILLIS] = "millis", [EVENT_META] = "meta "};
  for (size_t i = 0; i < op->fact_count; i++) {
    print_binding(out, op->facts[i].var, style);
    buffer_add_string(out, facts[op->facts[i].kind]);
    print_atom(out, atom_constant(op->facts[i].property), style);
  }
  for (size_t i = 0; i < op->aggregate_count; i++) {
    print_binding(out, op->aggregates[i].result, style);
    print_aggregate(out, &op->aggregates[i], style);
  }
}

static void print_sequence(Buffer *out, const Op *op, const PrintStyle *style) {
  buffer_add_string(out, op->distinct ? " DISTINCT" : "");
  buffer_add_string(out, op->order_count ? " ORDER BY" : "");
  for (size_t i = 0; i < op->order_count; i++) {
    buffer_add_string(out, op->order[i].descending ? " -" : " ");
    print_variable(out, op->order[i].var, style);
  }
  if (op->skip)
    buffer_printf(out, " OFFSET %" PRIu64, op->skip);
  if (op->limit != NO_LIMIT)
    buffer_printf(out, " LIMIT %" PRIu64, op->limit);
}

static void print_details(Buffer *out, const Op *op, const PrintStyle *style) {
  switch (op->kind) {
  case OP_BGP:
    for (size_t i = 0; i < op->pattern_count; i++) {
      buffer_add_string(out, i ? " . " : " ");
      print_triple(out, &op->patterns[i], style);
    }
    break;
  case OP_PATH:
    buffer_add_char(out, ' ');
    print_atom(out, op->subject, style);
    buffer_add_char(out, ' ');
    print_path(out, op->path, style);
    buffer_add_char(out, ' ');
    print_atom(out, op->object, style);
    break;
  case OP_EXTEND:
    print_binding(out, op->var, style);
    print_expr(out, op->expr, style);
    break;
  case OP_FILTER:
  case OP_LEFT_JOIN:
    if (op->expr) {
      buffer_add_char(out, ' ');
      print_expr(out, op->expr, style);
    }
    break;
  case OP_GRAPH:
  case OP_SERVICE:
    buffer_add_string(out, op->silent ? " SILENT " : " ");
    print_atom(out, op->name, style);
    break;
  case OP_STREAM:
    buffer_add_char(out, ' ');
    print_atom(out, op->source.stream, style);
    buffer_add_string(out, op->source.window.kind == WINDOW_NONE ? "" : " ");
    print_window(out, &op->source.window, style);
    break;
  case OP_SELECT:
    print_variables(out, op->vars, op->var_count, style);
    print_sequence(out, op, style);
    break;
  default:
    print_variables(out, op->vars, op->var_count, style);
    print_rows(out, op, style);
  }
}

void print_op(Buffer *out, const Op *op, const PrintStyle *style) {
  static const char *const names[] = {
      [OP_BGP] = "bgp",       [OP_PATH] = "path",          [OP_JOIN] = "join",
      [OP_UNION] = "union",   [OP_LEFT_JOIN] = "optional", [OP_MINUS] = "minus",
      [OP_FILTER] = "filter", [OP_EXTEND] = "bind",        [OP_VALUES] = "values",
      [OP_GRAPH] = "graph",   [OP_STREAM] = "stream",      [OP_GROUP] = "group",
      [OP_SELECT] = "select", [OP_SERVICE] = "service"};
  buffer_printf(out, "{%s", names[op->kind]);
  print_details(out, op, style);
  print_results(out, op, style);
  for (size_t i = 0; i < op->input_count; i++) {
    buffer_add_char(out, ' ');
    print_op(out, op->inputs[i], style);
  }
  buffer_add_char(out, '}');
}

static void print_name(void *statement, Buffer *out, Var var) {
  buffer_printf(out, "?%s", ((const Statement *)statement)->variables[var].name);
}

PrintStyle print_style_of(const Statement *statement) {
  return (PrintStyle){statement->script, print_name, (void *)statement, NULL};
}
