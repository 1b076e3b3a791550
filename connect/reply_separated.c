/* SPARQL 1.1 Query Results CSV and TSV Formats. CSV does not say what kind a term is, so that is
 * guessed from its text. */
#include "base/vec.h"
#include "connect/reply.h"
#include "rdf/iri.h"
#include "sparql/algebra.h"

typedef struct {
  Reply *reply;
  char separator;
  size_t at;
  Buffer field;
  VEC(size_t) columns; /* of each field of a line */
} Sheet;

static bool take(Sheet *sheet, char byte) {
  Slice text = sheet->reply->text;
  bool is_there = sheet->at < text.length && text.text[sheet->at] == byte;
  sheet->at += is_there;
  return is_there;
}

static bool is_at_end(const Sheet *sheet) {
  return sheet->at == sheet->reply->text.length;
}

static bool read_field(Sheet *sheet) {
  const char *text = sheet->reply->text.text;
  sheet->field.length = 0;
  if (sheet->separator == ',' && take(sheet, '"')) {
    while (!take(sheet, '"') || (!is_at_end(sheet) && text[sheet->at] == '"')) {
      if (is_at_end(sheet))
        return reply_refuse(sheet->reply, sheet->at, "a quote is not closed");
      buffer_add_char(&sheet->field, text[sheet->at++]);
    }
    return true;
  }
  size_t start = sheet->at;
  while (!is_at_end(sheet) && text[sheet->at] != sheet->separator && text[sheet->at] != '\n' &&
         text[sheet->at] != '\r')
    sheet->at++;
  buffer_add(&sheet->field, text + start, sheet->at - start);
  return true;
}

static bool end_line(Sheet *sheet) {
  take(sheet, '\r');
  return take(sheet, '\n') || is_at_end(sheet) ||
         reply_refuse(sheet->reply, sheet->at, "expected the end of the line");
}

static bool read_heading(Sheet *sheet) {
  Reply *reply = sheet->reply;
  bool is_expected = false;
  do {
    if (!read_field(sheet))
      return false;
    Slice name = reply_slice(&sheet->field);
    size_t column = reply_column(reply, slice_after(name, name.text[0] == '?'));
    /* A pattern with no variables has an empty heading. */
    is_expected |= column < reply->call->width || (!name.length && !sheet->columns.count);
    VEC_PUSH(sheet->columns, column);
  } while (sheet->columns.count <= VARIABLES_MAX && take(sheet, sheet->separator));
  return is_expected ? end_line(sheet)
                     : reply_refuse(reply, 0, "the first line names none of the variables");
}

static WeirTermKind read_csv_term(Reply *reply, Slice field) {
  static const char *const schemes[] = {"urn:", "mailto:", "tag:", "tel:", "geo:", "did:"};
  buffer_add(&reply->value, field.text, field.length);
  if (strncmp(field.text, "_:", 2) == 0)
    return WEIR_BLANK;
  if (!iri_is_absolute(field.text, field.length) ||
      !iri_has_valid_characters(field.text, field.length))
    return WEIR_LITERAL;
  for (size_t i = 0; i < COUNT_OF(schemes); i++)
    if (strncmp(field.text, schemes[i], strlen(schemes[i])) == 0)
      return WEIR_IRI;
  return strncmp(field.text + strcspn(field.text, ":"), "://", 3) == 0 ? WEIR_IRI : WEIR_LITERAL;
}

static Slice inside(Slice text, Token token, size_t quotes) {
  return (Slice){text.text + token.start + quotes, token.end - token.start - 2 * quotes};
}

/* Returns the last token of the literal that starts with `string`. */
static Token read_tsv_literal(Reply *reply, Slice field, Token string) {
  Slice whole = inside(field, string, 0);
  bool is_long = whole.length >= 6 && whole.text[1] == whole.text[0];
  lexer_unescape(&reply->value, inside(field, string, is_long ? 3 : 1));
  Token mark = lexer_read_token(field, string.end);
  if (mark.kind == TOKEN_LANGUAGE) {
    buffer_add(&reply->language, field.text + mark.start + 1, mark.end - mark.start - 1);
    return mark;
  }
  if (mark.kind != TOKEN_SYMBOL || !slice_is(inside(field, mark, 0), "^^"))
    return string;
  Token datatype = lexer_read_token(field, mark.end);
  if (datatype.kind != TOKEN_IRI)
    return string;
  lexer_unescape(&reply->datatype, inside(field, datatype, 1));
  return datatype;
}

static WeirTermKind read_tsv_term(Reply *reply, Slice field) {
  Token token = lexer_read_token(field, 0);
  WeirTermKind kind = WEIR_LITERAL;
  if (token.kind == TOKEN_STRING) {
    token = read_tsv_literal(reply, field, token);
  } else if (token.kind == TOKEN_IRI) {
    kind = WEIR_IRI;
    lexer_unescape(&reply->value, inside(field, token, 1));
  } else if (token.kind == TOKEN_BLANK) {
    kind = WEIR_BLANK;
    buffer_add(&reply->value, field.text, field.length);
  } else if (token.kind == TOKEN_NUMBER || slice_is(field, "true") || slice_is(field, "false")) {
    buffer_add(&reply->value, field.text, field.length);
    buffer_add_string(&reply->datatype,
                      datatype_iri(token.kind == TOKEN_NUMBER ? token.datatype : TYPE_BOOLEAN));
  } else {
    return WEIR_UNBOUND;
  }
  return token.start < field.length && token.end == field.length ? kind : WEIR_UNBOUND;
}

static bool read_row(Sheet *sheet) {
  Reply *reply = sheet->reply;
  for (size_t i = 0; i < sheet->columns.count; i++) {
    if (i && !take(sheet, sheet->separator))
      return reply_refuse(reply, sheet->at, "a line has too few fields");
    size_t start = sheet->at;
    if (!read_field(sheet))
      return false;
    if (sheet->at == start)
      continue;
    Slice field = reply_slice(&sheet->field);
    WeirTermKind kind = (sheet->separator == ',' ? read_csv_term : read_tsv_term)(reply, field);
    if (!reply_bind(reply, start, sheet->columns.items[i], kind))
      return false;
  }
  return end_line(sheet) && reply_end_row(reply);
}

static void read_sheet(Reply *reply, char separator) {
  Sheet sheet = {.reply = reply, .separator = separator};
  bool goes_on = read_heading(&sheet);
  while (goes_on && !is_at_end(&sheet))
    goes_on = read_row(&sheet);
  buffer_free(&sheet.field);
  VEC_FREE(sheet.columns);
}

void reply_read_csv(Reply *reply) {
  read_sheet(reply, ',');
}

void reply_read_tsv(Reply *reply) {
  read_sheet(reply, '\t');
}
