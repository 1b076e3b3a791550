#include "sparql/results_table.h"

#include <utf8proc.h>

#include "rdf/chars.h"
#include "rdf/number.h"
#include "sparql/print.h"

enum { HELD_ROWS = 1000, HELD_BYTES = 1 << 20, WIDTH_MAX = 80, GAP = 2 };

struct TextTable {
  const Script *script;
  size_t columns;
  size_t *widths;
  bool is_sized;
  Buffer text;      /* of the cells not yet written; at first these start with the heading */
  VEC(size_t) ends; /* of each cell in `text` */
};

/* Controls, and the marks that reorder or break a line. */
static bool is_obeyed(uint32_t code) {
  return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/* The length of the next character, which is U+FFFD if it is malformed. */
static size_t next_character(const char *text, size_t available, uint32_t *code) {
  size_t length = utf8_decode(text, available, code);
  if (!length)
    *code = 0xfffd;
  return length ? length : 1;
}

void results_table_term(Buffer *out, Term term, const Script *script) {
  if (term_kind(term) == WEIR_UNBOUND)
    return;
  size_t at = out->length;
  Number number;
  /* People read a number by its value, whichever numeric datatype it has. */
  if (term_number(term, &number))
    results_csv_term(out, term);
  else
    print_term(out, term, &(PrintStyle){.script = script});
  while (at < out->length && out->bytes[at] >= ' ' && out->bytes[at] < 0x7f)
    at++;
  if (at == out->length)
    return;
  size_t length = out->length - at;
  char *rest = mem_text(out->bytes + at, length);
  out->length = at;
  for (size_t i = 0, step = 0; i < length; i += step) {
    uint32_t code;
    step = next_character(rest + i, length - i, &code);
    if (is_obeyed(code) || code == 0xfffd)
      buffer_printf(out, "\\u%04X", (unsigned)code);
    else
      buffer_add(out, rest + i, step);
  }
  mem_free(rest);
}

size_t results_text_width(const char *text, size_t length) {
  size_t width = 0;
  for (size_t at = 0; at < length;) {
    uint32_t code = (unsigned char)text[at];
    at += code < 0x80 ? 1 : next_character(text + at, length - at, &code);
    width += code < 0x80 ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)code);
  }
  return width;
}

TextTable *text_table_new(const char *const *columns, size_t width, const Script *script) {
  TextTable *table = MEM_NEW(TextTable);
  table->script = script;
  table->columns = width;
  table->widths = mem_zalloc(width + 1, sizeof(size_t));
  for (size_t i = 0; i < width; i++) {
    buffer_add_string(&table->text, columns[i]);
    VEC_PUSH(table->ends, table->text.length);
  }
  return table;
}

static size_t cell_start(const TextTable *table, size_t cell) {
  return cell ? table->ends.items[cell - 1] : 0;
}

static size_t cell_width(const TextTable *table, size_t cell) {
  size_t start = cell_start(table, cell);
  return results_text_width(table->text.bytes + start, table->ends.items[cell] - start);
}

static void add_repeated(Buffer *out, char byte, size_t count) {
  memset(buffer_reserve(out, count), byte, count);
  out->length += count;
}

static void add_line(const TextTable *table, Buffer *out, size_t first_cell) {
  size_t owed = 0; /* spaces, left unwritten at the end of a line */
  for (size_t column = 0; column < table->columns; column++) {
    size_t cell = first_cell + column, start = cell_start(table, cell);
    if (table->ends.items[cell] > start) {
      add_repeated(out, ' ', owed);
      buffer_add(out, table->text.bytes + start, table->ends.items[cell] - start);
      owed = 0;
    }
    size_t width = cell_width(table, cell);
    owed += GAP + (table->widths[column] > width ? table->widths[column] - width : 0);
  }
  buffer_add_char(out, '\n');
}

static void add_heading(TextTable *table, Buffer *out) {
  for (size_t cell = 0; cell < table->ends.count; cell++) {
    size_t width = cell_width(table, cell), *widest = &table->widths[cell % table->columns];
    if (width > *widest)
      *widest = width < WIDTH_MAX ? width : WIDTH_MAX;
  }
  add_line(table, out, 0);
  for (size_t column = 0; column < table->columns; column++) {
    add_repeated(out, ' ', column ? GAP : 0);
    add_repeated(out, '-', table->widths[column]);
  }
  buffer_add_char(out, '\n');
}

void text_table_flush(TextTable *table, Buffer *out) {
  if (!table->columns)
    return;
  if (!table->is_sized)
    add_heading(table, out);
  for (size_t cell = table->is_sized ? 0 : table->columns; cell < table->ends.count;
       cell += table->columns)
    add_line(table, out, cell);
  table->is_sized = true;
  table->text.length = table->ends.count = 0;
}

void text_table_row(TextTable *table, Buffer *out, const Term *row) {
  if (!table->columns) {
    buffer_add_string(out, "(a row with no columns)\n");
    return;
  }
  for (size_t i = 0; i < table->columns; i++) {
    results_table_term(&table->text, row[i], table->script);
    VEC_PUSH(table->ends, table->text.length);
  }
  if (table->is_sized || table->ends.count > HELD_ROWS * table->columns ||
      table->text.length > HELD_BYTES)
    text_table_flush(table, out);
}

void text_table_free(TextTable *table) {
  if (!table)
    return;
  mem_free(table->widths);
  buffer_free(&table->text);
  VEC_FREE(table->ends);
  mem_free(table);
}
