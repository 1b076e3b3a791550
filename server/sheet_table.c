/* A sheet as a table in a page, a wiki or a spreadsheet. No value can pass for markup or for a
 * formula in any of them. */
#include "rdf/number.h"
#include "server/html.h"
#include "server/sheet.h"
#include "sparql/results.h"

typedef enum { CELL_HEADING, CELL_TEXT, CELL_NUMBER } CellKind;

typedef struct {
  const char *row_start, *separator, *row_end;
  void (*add_cell)(Buffer *out, const Buffer *text, CellKind kind);
} Layout;

static bool write_table(const Sheet *sheet, const Layout *layout) {
  Buffer *out = &sheet->reading->out;
  Buffer text = {0};
  WeirStatus status = WEIR_OK;
  for (size_t line = 0; status == WEIR_OK && line <= sheet->count; line++) {
    const Term *row = line ? sheet_row(sheet, line - 1) : NULL;
    buffer_add_string(out, layout->row_start);
    VEC_EACH (column, sheet->columns) {
      buffer_add_string(out, column == sheet->columns.items ? "" : layout->separator);
      if (!row) {
        layout->add_cell(out, &column->heading, CELL_HEADING);
        continue;
      }
      text.length = 0;
      sheet_add_cell(sheet, row, column, &text);
      bool is_number = !column->has_units && term_number(row[column->at], &(Number){0});
      layout->add_cell(out, &text, is_number ? CELL_NUMBER : CELL_TEXT);
    }
    buffer_add_string(out, layout->row_end);
    status = reading_spill(sheet->reading);
  }
  buffer_free(&text);
  return reading_check(sheet->reading, status);
}

static void add_html_cell(Buffer *out, const Buffer *text, CellKind kind) {
  static const char *const tags[] = {[CELL_HEADING] = "<th scope=\"col\">",
                                     [CELL_TEXT] = "<td>",
                                     [CELL_NUMBER] = "<td class=\"number\">"};
  buffer_add_string(out, tags[kind]);
  html_add(out, text->bytes, text->length);
  buffer_add_string(out, kind == CELL_HEADING ? "</th>" : "</td>");
}

static void add_page_link(const Sheet *sheet, int direction, const char *relation,
                          const char *words) {
  Buffer *out = &sheet->reading->out;
  Buffer url = {0};
  if (sheet_add_neighbour(sheet, direction, &url)) {
    buffer_printf(out, " <a rel=\"%s\" href=\"", relation);
    html_add(out, url.bytes, url.length);
    buffer_printf(out, "\">%s</a>", words);
  }
  buffer_free(&url);
}

bool sheet_write_html(const Sheet *sheet) {
  Buffer *out = &sheet->reading->out;
  html_begin(out, sheet->title);
  buffer_add_string(out, "<style>th{width:auto}.number{font-variant-numeric:tabular-nums}</style>\n"
                         "<table>\n");
  if (!write_table(sheet, &(Layout){"<tr>", "", "</tr>\n", add_html_cell}))
    return false;
  buffer_add_string(out, "</table>\n<p><span id=\"extent\">");
  if (sheet->count)
    buffer_printf(out, "Rows %zu to %zu of %zu.", sheet->first + 1, sheet->first + sheet->count,
                  sheet->reading->row_count);
  else
    buffer_add_string(out, sheet->first ? "No rows on this page." : "No rows.");
  buffer_add_string(out, "</span>");
  add_page_link(sheet, -1, "prev", "Previous");
  add_page_link(sheet, 1, "next", "Next");
  buffer_add_string(out, "</p>\n");
  return true;
}

/* <nowiki> stops links that need no markup, such as URLs. The character references keep the text
 * from closing it, and from meaning anything to what reads the table before MediaWiki does. */
static void add_wiki_cell(Buffer *out, const Buffer *text, CellKind kind) {
  bool is_guarded = kind != CELL_NUMBER && text->length;
  buffer_add_string(out, kind == CELL_HEADING ? "! " : "| ");
  buffer_add_string(out, is_guarded ? "<nowiki>" : "");
  for (size_t i = 0; i < text->length; i++) {
    unsigned char byte = (unsigned char)text->bytes[i];
    if (byte < ' ' || byte == 0x7f)
      buffer_add_char(out, ' ');
    else if (strchr("<>&|!{}[]~", byte))
      buffer_printf(out, "&#%d;", byte);
    else
      buffer_add_char(out, (char)byte);
  }
  buffer_add_string(out, is_guarded ? "</nowiki>\n" : "\n");
}

bool sheet_write_wiki(const Sheet *sheet) {
  buffer_add_string(&sheet->reading->out, "{| class=\"wikitable sortable\"\n");
  if (!write_table(sheet, &(Layout){"|-\n", "", "", add_wiki_cell}))
    return false;
  buffer_add_string(&sheet->reading->out, "|}\n");
  return true;
}

static void add_spreadsheet_cell(Buffer *out, const Buffer *text, CellKind kind) {
  if (kind == CELL_NUMBER)
    results_csv_text(out, text->bytes, text->length);
  else if (text->length)
    results_spreadsheet_text(out, text->bytes, text->length);
}

bool sheet_write_spreadsheet(const Sheet *sheet) {
  buffer_add_string(&sheet->reading->out, "\xef\xbb\xbf");
  return write_table(sheet, &(Layout){"", ",", "\r\n", add_spreadsheet_cell});
}
