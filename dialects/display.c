#include "dialects/display.h"

#include <stdlib.h>

#include "base/error.h"
#include "sparql/parse/lexer.h"

enum { PAGING_DIGITS_MAX = 9 };

const char *const display_format_names[DISPLAY_FORMATS] = {"",    "csv", "html", "text",
                                                           "png", "svg", "dot"};

static size_t take_count(Slice *rest) {
  Slice word = slice_take_word(rest);
  char digits[PAGING_DIGITS_MAX + 1] = "";
  if (word.length <= PAGING_DIGITS_MAX)
    memcpy(digits, word.text, word.length);
  return *digits == '-' ? 0 : strtoul(digits, NULL, 10);
}

static void take_label(Display *display, Slice rest) {
  Slice column = slice_take_word(&rest);
  Token text = lexer_read_token(rest, 0);
  if (column.length < 2 || text.kind != TOKEN_STRING)
    return;
  Buffer label = {0};
  lexer_unescape(&label, (Slice){rest.text + text.start + 1, text.end - text.start - 2});
  buffer_string(&label);
  VEC_PUSH(display->labels,
           (DisplayLabel){mem_text(column.text + 1, column.length - 1), label.bytes});
}

static void take_annotation(void *data, Slice tag, Slice rest) {
  Display *display = data;
  if (slice_is(tag, "@label")) {
    take_label(display, rest);
  } else if (slice_is(tag, "@page")) {
    display->page = take_count(&rest);
    display->page_size = take_count(&rest);
  } else if (slice_is(tag, "@show")) {
    display->is_show = true;
    display->is_graph = slice_is(slice_take_word(&rest), "provenance_graph");
    for (DisplayFormat format = 0; format < DISPLAY_FORMATS; format++)
      if (slice_is(rest, display_format_names[format]))
        display->format = format;
  }
}

Display display_of(const Statement *statement) {
  const Script *script = statement->script;
  size_t start = 0; /* the end of the statement before */
  for (size_t low = 0, high = script->statements.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    const Statement *other = script->statements.items[middle];
    if (other->offset + other->length <= statement->offset) {
      start = other->offset + other->length;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  Display display = {0};
  lexer_each_annotation((Slice){script->text + start, statement->offset - start}, take_annotation,
                        &display);
  display.is_show &= statement->kind == STATEMENT_SELECT;
  display.is_graph &= display.is_show && statement->where->var_count == DISPLAY_GRAPH_WIDTH;
  if (!display.is_show || display.is_graph != (display.format >= DISPLAY_TEXT))
    display.format = DISPLAY_ANY;
  return display;
}

void display_free(Display *display) {
  VEC_EACH (label, display->labels) {
    mem_free(label->column);
    mem_free(label->text);
  }
  VEC_FREE(display->labels);
}

const char *display_label(const Display *display, const char *column) {
  VEC_EACH (label, display->labels)
    if (strcmp(label->column, column) == 0)
      return label->text;
  return column;
}

static const char *text_of(Term term) {
  return term_has_entry(term) ? term_entry(term)->text : "";
}

static bool is_first_of_definition(const Term *rows, const Term *row) {
  while (rows[0] != row[0])
    rows += DISPLAY_GRAPH_WIDTH;
  return rows == row;
}

void display_graph_text(Buffer *out, const Term *rows, size_t count) {
  const Term *end = count ? rows + count * DISPLAY_GRAPH_WIDTH : rows;
  for (const Term *row = rows; row != end; row += DISPLAY_GRAPH_WIDTH) {
    if (!is_first_of_definition(rows, row))
      continue;
    add_printable(out, text_of(row[0]));
    buffer_add_string(out, " = ");
    add_printable(out, text_of(row[1]));
    for (const Term *input = row; input != end; input += DISPLAY_GRAPH_WIDTH) {
      if (input[0] != row[0])
        continue;
      buffer_add_char(out, input == row ? '(' : '|');
      add_printable(out, text_of(input[2]));
    }
    buffer_add_string(out, ")\n");
  }
}

/* Within quotes. Graphviz reads entities there too. */
static void add_dot_text(Buffer *out, Term term) {
  for (const char *at = text_of(term); *at; at++)
    if (*at == '&')
      buffer_add_string(out, "&amp;");
    else
      buffer_printf(out, strchr("\"\\", *at) ? "\\%c" : "%c", (unsigned char)*at < ' ' ? ' ' : *at);
}

/* A source and a definition may have one name. */
static void add_node(Buffer *out, const char *kind, Term name) {
  buffer_printf(out, "\"%s ", kind);
  add_dot_text(out, name);
  buffer_add_char(out, '"');
}

void display_graph_dot(Buffer *out, const Term *rows, size_t count) {
  buffer_add_string(out, "digraph provenance {\nrankdir=LR\nnode [fontname=\"sans-serif\"]\n");
  for (size_t i = 0; i < count; i++) {
    const Term *row = rows + i * DISPLAY_GRAPH_WIDTH;
    const char *input = strcmp(text_of(row[1]), "data") == 0 ? "source" : "definition";
    add_node(out, "definition", row[0]);
    buffer_add_string(out, " [shape=box label=\"");
    add_dot_text(out, row[0]);
    buffer_add_string(out, "\\n");
    add_dot_text(out, row[1]);
    buffer_add_string(out, "\"]\n");
    if (*input == 's') {
      add_node(out, input, row[2]);
      buffer_add_string(out, " [label=\"");
      add_dot_text(out, row[2]);
      buffer_add_string(out, "\"]\n");
    }
    add_node(out, input, row[2]);
    buffer_add_string(out, " -> ");
    add_node(out, "definition", row[0]);
    buffer_add_char(out, '\n');
  }
  buffer_add_string(out, "}\n");
}
