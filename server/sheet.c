#include "server/sheet.h"

#include <stdlib.h>
#include <strings.h>

#include "rdf/vocab.h"

enum { PAGING_DIGITS_MAX = 9 };

static bool read_count(Reading *reading, const char *name, size_t *count) {
  const char *text = form_get(&reading->request->query, name);
  if (!text || !*text)
    return true;
  size_t digits = strspn(text, "0123456789");
  *count = text[digits] || digits > PAGING_DIGITS_MAX ? 0 : strtoul(text, NULL, 10);
  return *count || problem_set(&reading->problem, HTTP_BAD_REQUEST,
                               "%s: expected a whole number from 1 to 999999999", name);
}

bool sheet_add_neighbour(const Sheet *sheet, int direction, Buffer *out) {
  size_t total = sheet->reading->row_count;
  if (!sheet->limit || (direction < 0 ? !sheet->first : sheet->first + sheet->limit >= total))
    return false;
  buffer_add_char(out, '?');
  VEC_EACH (field, sheet->reading->request->query) {
    if (strcmp(field->name, "page") == 0)
      continue;
    percent_encode(out, field->name);
    buffer_add_char(out, '=');
    percent_encode(out, field->value);
    buffer_add_char(out, '&');
  }
  size_t before = sheet->first / sheet->limit;
  buffer_printf(out, "page=%zu", direction < 0 ? before : before + 2);
  return true;
}

static void add_headers(const Sheet *sheet) {
  Buffer value = {0};
  buffer_printf(&value, "%zu", sheet->reading->row_count);
  form_add(&sheet->reading->headers, "X-Total-Count", buffer_string(&value));
  for (int direction = 1; direction >= -1; direction -= 2) {
    value.length = 0;
    buffer_add_char(&value, '<');
    if (!sheet_add_neighbour(sheet, direction, &value))
      continue;
    buffer_printf(&value, ">; rel=\"%s\"", direction < 0 ? "prev" : "next");
    form_add(&sheet->reading->headers, "Link", buffer_string(&value));
  }
  buffer_free(&value);
}

bool sheet_open(Sheet *sheet, Reading *reading, size_t limit) {
  *sheet = (Sheet){.reading = reading, .limit = limit};
  const Display *display = &reading->display;
  bool is_paged = display->page && display->page_size;
  size_t page = is_paged && !form_get(&reading->request->query, "limit") ? display->page : 1;
  sheet->limit = is_paged ? display->page_size : limit;
  if (!read_count(reading, "limit", &sheet->limit) || !read_count(reading, "page", &page))
    return false;
  if (page > 1 && !sheet->limit)
    return problem_set(&reading->problem, HTTP_BAD_REQUEST, "page: give limit=ROWS too");
  sheet->first = (page - 1) * sheet->limit;
  size_t left = reading->row_count > sheet->first ? reading->row_count - sheet->first : 0;
  sheet->count = sheet->limit && sheet->limit < left ? sheet->limit : left;
  add_headers(sheet);
  return true;
}

void sheet_free(Sheet *sheet) {
  VEC_EACH (column, sheet->columns)
    buffer_free(&column->heading);
  VEC_FREE(sheet->columns);
  VEC_FREE(sheet->label_properties);
}

const Term *sheet_row(const Sheet *sheet, size_t row) {
  size_t width = sheet->reading->columns.count;
  return width ? sheet->reading->rows.items + (sheet->first + row) * width : NULL;
}

typedef struct {
  const char *language;
  Term best;
  int rank;
} LabelSearch;

/* Of equals, the least text wins, so that the answer does not depend on the store's order. */
static bool consider_label(void *data, const Quad *quad) {
  LabelSearch *search = data;
  if (term_kind(quad->o) != WEIR_LITERAL)
    return true;
  WeirTermText text;
  WeirTermText best;
  weir_term_text(quad->o, &text);
  size_t length = strlen(search->language);
  bool is_wanted = text.language && strncasecmp(text.language, search->language, length) == 0 &&
                   (!text.language[length] || text.language[length] == '-');
  int rank = is_wanted ? 3 : text.language ? 1 : 2;
  if (rank == search->rank)
    weir_term_text(search->best, &best);
  if (rank > search->rank || (rank == search->rank && strcmp(text.text, best.text) < 0))
    *search = (LabelSearch){search->language, quad->o, rank};
  return true;
}

static Term find_label(const Sheet *sheet, Term term) {
  LabelSearch search = {.language = sheet->language};
  const Store *store = sheet->reading->store;
  for (size_t i = 0; !search.best && i < sheet->label_properties.count; i++) {
    Term property = sheet->label_properties.items[i];
    store_scan(store, &(Quad){term, property, 0, TERM_DEFAULT_GRAPH}, consider_label, &search);
    store_scan(store, &(Quad){term, property, 0, 0}, consider_label, &search);
  }
  return search.best ? search.best : term;
}

void sheet_add_label(const Sheet *sheet, Term term, Buffer *out) {
  if (term_kind(term) == WEIR_UNBOUND)
    return;
  WeirTermText text;
  weir_term_text(term_kind(term) == WEIR_LITERAL ? term : find_label(sheet, term), &text);
  buffer_add_string(out, text.kind == WEIR_BLANK ? "_:" : "");
  buffer_add(out, text.text, text.length);
}

void sheet_add_cell(const Sheet *sheet, const Term *row, const SheetColumn *column, Buffer *out) {
  sheet_add_label(sheet, row[column->at], out);
  if (column->has_units && row[column->at] && row[column->at + 1]) {
    buffer_add_char(out, ' ');
    sheet_add_label(sheet, row[column->at + 1], out);
  }
}

static bool names_a_unit(const char *name) {
  const char *end = name + strlen(name);
  return strcmp(name, "unit") == 0 ||
         (end - name > 4 && (strcmp(end - 5, "_unit") == 0 || strcmp(end - 4, "Unit") == 0));
}

/* The TEXT of `parameter=COLUMN=TEXT`, or NULL. */
static const char *setting_of(const Sheet *sheet, const char *parameter, const char *column) {
  size_t length = strlen(column);
  VEC_EACH (field, sheet->reading->request->query)
    if (strcmp(field->name, parameter) == 0 && starts_with(field->value, column) &&
        field->value[length] == '=')
      return field->value + length + 1;
  return NULL;
}

/* The unit that all of the column's values have, or 0. */
static Term shared_unit(const Reading *reading, SheetColumn *column) {
  const Term *terms = reading->rows.items;
  Term unit = 0;
  bool has_value = false;
  for (size_t at = column->at; at < reading->rows.count; at += reading->columns.count) {
    if (!terms[at])
      continue;
    column->has_units = has_value && terms[at + 1] != unit;
    if (column->has_units)
      return 0;
    unit = terms[at + 1];
    has_value = true;
  }
  return unit;
}

static void make_heading(const Sheet *sheet, SheetColumn *column, bool has_unit_column) {
  const char *label = setting_of(sheet, "label", column->name);
  const char *given = setting_of(sheet, "unit", column->name);
  Term unit = has_unit_column && !given ? shared_unit(sheet->reading, column) : 0;
  buffer_add_string(&column->heading,
                    label ? label : display_label(&sheet->reading->display, column->name));
  if (!unit && !given)
    return;
  buffer_printf(&column->heading, " (%s", given ? given : "");
  sheet_add_label(sheet, unit, &column->heading);
  buffer_add_char(&column->heading, ')');
}

static bool check_settings(const Sheet *sheet) {
  VEC_EACH (field, sheet->reading->request->query) {
    bool is_known = strcmp(field->name, "label") != 0 && strcmp(field->name, "unit") != 0;
    VEC_EACH (column, sheet->columns)
      is_known |=
          starts_with(field->value, column->name) && field->value[strlen(column->name)] == '=';
    if (!is_known)
      return problem_set(&sheet->reading->problem, HTTP_BAD_REQUEST,
                         "expected %s=COLUMN=TEXT with a column of the result, not '%s'",
                         field->name, field->value);
  }
  return true;
}

bool sheet_make_columns(Sheet *sheet) {
  static const char *const properties[] = {"http://qudt.org/schema/qudt/symbol",
                                           "http://www.w3.org/2004/02/skos/core#prefLabel",
                                           NS_RDFS "label"};
  Reading *reading = sheet->reading;
  for (size_t i = 0; i < COUNT_OF(properties); i++)
    VEC_PUSH(sheet->label_properties, dict_iri_string(reading->dict, properties[i]));
  const char *title = form_get(&reading->request->query, "title");
  const char *language = form_get(&reading->request->query, "lang");
  sheet->title = title ? title : reading->subject;
  sheet->language = language ? language : "en";
  for (size_t at = 0; at < reading->columns.count; at++) {
    SheetColumn column = {.name = reading->columns.items[at], .at = at};
    bool has_unit_column =
        at + 1 < reading->columns.count && names_a_unit(reading->columns.items[at + 1]);
    make_heading(sheet, &column, has_unit_column);
    VEC_PUSH(sheet->columns, column);
    at += has_unit_column;
  }
  return check_settings(sheet);
}
