/* The W3C's result formats. XML has unprefixed names and its bindings in the head's order, as some
 * clients read them by position. */
#include "sparql/results.h"

#include "rdf/chars.h"
#include "rdf/write.h"
#include "rdf/write_xml.h"
#include "sparql/results_table.h"

#define XML_START                                                                                  \
  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"                                                   \
  "<sparql xmlns=\"http://www.w3.org/2005/sparql-results#\">\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const format_names[] = {
    [RESULTS_JSON] = "json", [RESULTS_XML] = "xml",     [RESULTS_CSV] = "csv",
    [RESULTS_TSV] = "tsv",   [RESULTS_TABLE] = "table", [RESULTS_SPREADSHEET] = "spreadsheet"};

struct ResultWriter {
  Buffer *out;
  ResultFormat format;
  const char *const *columns;
  size_t width;
  bool has_rows;
  TextTable *table;
};

bool result_format_by_name(const char *name, ResultFormat *out) {
  for (size_t i = 0; i < COUNT_OF(format_names); i++) {
    if (strcmp(format_names[i], name) == 0) {
      *out = (ResultFormat)i;
      return true;
    }
  }
  return false;
}

static void add_quoted(Buffer *out, const char *lead, const char *text, size_t length) {
  buffer_add_char(out, '"');
  buffer_add_string(out, lead);
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '"')
      buffer_add_char(out, '"');
    buffer_add_char(out, text[i]);
  }
  buffer_add_char(out, '"');
}

void results_csv_text(Buffer *out, const char *text, size_t length) {
  size_t plain = 0;
  while (plain < length && text[plain] != '"' && text[plain] != ',' && text[plain] != '\n' &&
         text[plain] != '\r')
    plain++;
  if (plain == length)
    buffer_add(out, text, length);
  else
    add_quoted(out, "", text, length);
}

void results_csv_term(Buffer *out, Term term) {
  if (term_kind(term) == WEIR_BLANK)
    write_term(out, term);
  else if (term_has_entry(term))
    results_csv_text(out, term_entry(term)->text, term_entry(term)->length);
  else if (term_kind(term) == WEIR_LITERAL)
    out->length += term_inline_text(term, buffer_reserve(out, INLINE_TEXT_SIZE));
}

static bool may_be_formula(const char *text, size_t length) {
  Datatype datatype;
  if (number_length(text, length, &datatype) == length)
    return false;
  size_t at = 0;
  while (at < length && (unsigned char)text[at] <= ' ')
    at++;
  return at < length && strchr("=+-@", text[at]);
}

void results_spreadsheet_text(Buffer *out, const char *text, size_t length) {
  /* Always quoted, as some spreadsheets split at semicolons or tabs too. */
  add_quoted(out, may_be_formula(text, length) ? "'" : "", text, length);
}

void results_spreadsheet_term(Buffer *out, Term term) {
  if (!term_has_entry(term) || term_kind(term) == WEIR_BLANK) {
    results_csv_term(out, term);
    return;
  }
  results_spreadsheet_text(out, term_entry(term)->text, term_entry(term)->length);
}

void results_tsv_term(Buffer *out, Term term) {
  if (term_kind(term) != WEIR_UNBOUND)
    write_term_short(out, term);
}

static void add_json_head(const ResultWriter *writer) {
  buffer_add_string(writer->out, "{\"head\":{\"vars\":[");
  for (size_t i = 0; i < writer->width; i++) {
    buffer_add_string(writer->out, i ? "," : "");
    write_json_string(writer->out, writer->columns[i], strlen(writer->columns[i]));
  }
  buffer_add_string(writer->out, "]},\"results\":{\"bindings\":[");
}

static void add_json_row(const ResultWriter *writer, const Term *row) {
  Buffer *out = writer->out;
  buffer_add_string(out, writer->has_rows ? ",\n{" : "\n{");
  size_t start = out->length;
  for (size_t i = 0; i < writer->width; i++) {
    if (term_kind(row[i]) == WEIR_UNBOUND)
      continue;
    if (out->length > start)
      buffer_add_char(out, ',');
    write_json_string(out, writer->columns[i], strlen(writer->columns[i]));
    buffer_add_char(out, ':');
    write_term_json(out, row[i]);
  }
  buffer_add_char(out, '}');
}

static void open_named_element(Buffer *out, const char *start, const char *name) {
  buffer_add_string(out, start);
  write_xml_attribute(out, "name", name, strlen(name));
}

static void add_xml_head(const ResultWriter *writer) {
  buffer_add_string(writer->out, XML_START "<head>");
  for (size_t i = 0; i < writer->width; i++) {
    open_named_element(writer->out, "<variable", writer->columns[i]);
    buffer_add_string(writer->out, "/>");
  }
  buffer_add_string(writer->out, "</head>\n<results>\n");
}

static bool add_xml_term(Buffer *out, Term term) {
  static const char *const elements[] = {
      [WEIR_BLANK] = "bnode", [WEIR_IRI] = "uri", [WEIR_LITERAL] = "literal"};
  WeirTermText text;
  weir_term_text(term, &text);
  bool is_exact = true;
  buffer_add_char(out, '<');
  buffer_add_string(out, elements[text.kind]);
  if (text.language)
    is_exact = write_xml_attribute(out, "xml:lang", text.language, strlen(text.language));
  else if (text.datatype && term_datatype(term) != TYPE_STRING)
    is_exact = write_xml_attribute(out, "datatype", text.datatype, strlen(text.datatype));
  buffer_add_char(out, '>');
  is_exact &= write_xml_text(out, text.text, text.length);
  buffer_add_string(out, "</");
  buffer_add_string(out, elements[text.kind]);
  buffer_add_char(out, '>');
  return is_exact;
}

static bool add_xml_row(const ResultWriter *writer, const Term *row) {
  bool is_exact = true;
  buffer_add_string(writer->out, "<result>");
  for (size_t i = 0; i < writer->width; i++) {
    if (term_kind(row[i]) == WEIR_UNBOUND)
      continue;
    open_named_element(writer->out, "<binding", writer->columns[i]);
    buffer_add_char(writer->out, '>');
    is_exact &= add_xml_term(writer->out, row[i]);
    buffer_add_string(writer->out, "</binding>");
  }
  buffer_add_string(writer->out, "</result>\n");
  return is_exact;
}

/* A row of CSV or TSV; with NULL, the heading. */
static void add_separated(const ResultWriter *writer, const Term *row) {
  Buffer *out = writer->out;
  bool is_tsv = writer->format == RESULTS_TSV;
  for (size_t i = 0; i < writer->width; i++) {
    if (i)
      buffer_add_char(out, is_tsv ? '\t' : ',');
    if (!row)
      buffer_printf(out, "%s%s", is_tsv ? "?" : "", writer->columns[i]);
    else if (is_tsv)
      results_tsv_term(out, row[i]);
    else if (writer->format == RESULTS_CSV)
      results_csv_term(out, row[i]);
    else
      results_spreadsheet_term(out, row[i]);
  }
  buffer_add_string(out, is_tsv ? "\n" : "\r\n");
}

ResultWriter *results_begin(Buffer *out, ResultFormat format, const char *const *columns,
                            size_t width, const Script *script) {
  ResultWriter *writer = MEM_NEW(ResultWriter);
  *writer = (ResultWriter){.out = out, .format = format, .columns = columns, .width = width};
  if (format == RESULTS_JSON) {
    add_json_head(writer);
  } else if (format == RESULTS_XML) {
    add_xml_head(writer);
  } else if (format == RESULTS_TABLE) {
    writer->table = text_table_new(columns, width, script);
  } else {
    buffer_add_string(out, format == RESULTS_SPREADSHEET ? BYTE_ORDER_MARK : "");
    add_separated(writer, NULL);
  }
  return writer;
}

bool results_row(ResultWriter *writer, const Term *row) {
  if (writer->format == RESULTS_XML)
    return add_xml_row(writer, row);
  if (writer->format == RESULTS_JSON)
    add_json_row(writer, row);
  else if (writer->format == RESULTS_TABLE)
    text_table_row(writer->table, writer->out, row);
  else
    add_separated(writer, row ? row : &(Term){0});
  writer->has_rows = true;
  return true;
}

void results_end(ResultWriter *writer) {
  if (writer->format == RESULTS_JSON) {
    buffer_add_string(writer->out, writer->has_rows ? "\n]}}\n" : "]}}\n");
  } else if (writer->format == RESULTS_XML) {
    buffer_add_string(writer->out, "</results>\n</sparql>\n");
  } else if (writer->format == RESULTS_TABLE) {
    text_table_flush(writer->table, writer->out);
    buffer_add_string(writer->out, writer->has_rows ? "" : "(no rows)\n");
  }
  results_abandon(writer);
}

void results_abandon(ResultWriter *writer) {
  if (writer)
    text_table_free(writer->table);
  mem_free(writer);
}

void results_boolean(Buffer *out, ResultFormat format, bool value) {
  const char *word = value ? "true" : "false";
  if (format == RESULTS_JSON)
    buffer_printf(out, "{\"head\":{},\"boolean\":%s}\n", word);
  else if (format == RESULTS_XML)
    buffer_printf(out, XML_START "<head></head>\n<boolean>%s</boolean>\n</sparql>\n", word);
  else
    buffer_printf(out, "%s%s", word,
                  format == RESULTS_TSV || format == RESULTS_TABLE ? "\n" : "\r\n");
}
