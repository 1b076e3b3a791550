/* The words that plans use for nodes. */
#include "base/buffer.h"
#include "rete/plan/planner.h"
#include "sparql/print.h"

enum { LABEL_BYTES_MAX = 400 };

Node *label_node(Node *node, const char *format, ...) {
  if (node->label)
    return node;
  Buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  if (text.length > LABEL_BYTES_MAX) {
    text.length = LABEL_BYTES_MAX;
    while (((unsigned char)text.bytes[text.length] & 0xc0) == 0x80)
      text.length--;
    buffer_add_string(&text, "...");
  }
  node->label = arena_keep(&node->arena, &text);
  return node;
}

static void print_variable(void *data, Buffer *out, Var var) {
  const Statement *statement = data;
  if (var < statement->variable_count)
    buffer_printf(out, "?%s", statement->variables[var].name);
  else
    buffer_printf(out, "?_%zu", var - statement->variable_count + 1);
}

static PrintStyle style_of(const Planner *planner) {
  return (PrintStyle){planner->statement->script, print_variable, (void *)planner->statement, NULL};
}

static const char *keep(Planner *planner, Buffer *text) {
  const char *kept = arena_text(&planner->arena, text->bytes, text->length);
  buffer_free(text);
  return kept;
}

const char *text_of_op(Planner *planner, const Op *op) {
  Buffer text = {0};
  PrintStyle style = style_of(planner);
  print_op(&text, op, &style);
  return keep(planner, &text);
}

const char *text_of_expr(Planner *planner, const Expr *expr) {
  Buffer text = {0};
  PrintStyle style = style_of(planner);
  print_expr(&text, expr, &style);
  return keep(planner, &text);
}

const char *text_of_triple(Planner *planner, const TriplePattern *triple) {
  Buffer text = {0};
  PrintStyle style = style_of(planner);
  print_triple(&text, triple, &style);
  return keep(planner, &text);
}

const char *text_of_scope(Planner *planner, Scope scope) {
  Buffer text = {0};
  for (size_t i = 0; i < scope.count; i++) {
    buffer_add_string(&text, i ? " " : "");
    print_variable((void *)planner->statement, &text, scope.items[i].var);
  }
  return keep(planner, &text);
}

const char *text_of_source(Planner *planner, const StreamSource *source) {
  if (!atom_is_present(source->stream))
    return "this tick's event";
  Buffer text = {0};
  PrintStyle style = style_of(planner);
  print_atom(&text, source->stream, &style);
  buffer_add_string(&text, source->window.kind == WINDOW_NONE ? "" : " ");
  print_window(&text, &source->window, &style);
  return keep(planner, &text);
}

const char *text_of_aggregates(Planner *planner, const Op *group) {
  Buffer text = {0};
  PrintStyle style = style_of(planner);
  for (size_t i = 0; i < group->aggregate_count; i++) {
    buffer_add_string(&text, i ? ", " : "");
    print_aggregate(&text, &group->aggregates[i], &style);
  }
  for (size_t i = 0; i < group->var_count; i++) {
    buffer_add_string(&text, i ? " " : text.length ? " by " : "by ");
    print_variable(style.data, &text, group->vars[i]);
  }
  return keep(planner, &text);
}
