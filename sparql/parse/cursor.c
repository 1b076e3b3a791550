/* The parser's place in the text, and what it says about the text. */
#include "base/error.h"
#include "base/keyed_hash.h"
#include "base/suggest.h"
#include "rdf/chars.h"
#include "sparql/parse/state.h"

enum { NOTES_MAX = 1000 };

void parser_refuse(Parser *parser, size_t offset, WeirStatus status, const char *format, ...) {
  WeirError cause;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&cause, status, format, arguments);
  va_end(arguments);
  const ParameterDeclaration *parameter = parser->reading;
  if (parameter)
    parser->status = script_error(parser->script, parameter->offset, parser->error, WEIR_BAD_INPUT,
                                  "parameter '%s' (%s) cannot be '%.*s': %s", parameter->name,
                                  parameter_type_name(parameter->type), slice_shown(parser->text),
                                  parser->text.text, cause.message);
  else
    parser->status =
        script_error(parser->script, offset, parser->error, status, "%s", cause.message);
  longjmp(parser->refusal, 1);
}

static const char *const keywords[] = {
    "SELECT",   "CONSTRUCT", "DESCRIBE",  "ASK",     "WHERE",     "PREFIX",   "BASE",   "FILTER",
    "OPTIONAL", "UNION",     "MINUS",     "GRAPH",   "STREAM",    "WINDOW",   "BIND",   "VALUES",
    "SERVICE",  "DISTINCT",  "REDUCED",   "FROM",    "NAMED",     "GROUP",    "HAVING", "ORDER",
    "LIMIT",    "OFFSET",    "INSERT",    "DELETE",  "DATA",      "WITH",     "USING",  "LOAD",
    "CLEAR",    "DROP",      "CREATE",    "SILENT",  "DEFAULT",   "REGISTER", "VIEW",   "QUERY",
    "RSTREAM",  "ISTREAM",   "DSTREAM",   "CHANGES", "RANGE",     "STEP",     "SLIDE",  "TUMBLING",
    "EVENTS",   "TRIPLES",   "PARTITION", "EXISTS",  "SEPARATOR", "UNDEF",    "DESC",   "true",
    "false"};

/* NULL if the word is a keyword already, or is near none. */
static const char *nearest_keyword(Slice word) {
  Suggestion suggestion = suggestion_start(word.text, word.length);
  for (size_t i = 0; i < COUNT_OF(keywords); i++) {
    if (slice_is_keyword(word, keywords[i]))
      return NULL;
    suggestion_consider(&suggestion, keywords[i]);
  }
  return word.length > 2 ? suggestion.best : NULL;
}

static const char *hint_for(const Parser *parser, Slice found) {
  if (slice_is_keyword(found, "@prefix") || slice_is_keyword(found, "@base"))
    return "; SPARQL writes PREFIX and BASE with no '@' and no final '.'";
  if (slice_is(found, "<"))
    return parser->text.text[parser->token.end] == '<'
               ? "; triple terms are not supported"
               : "; an IRI ends with '>', and holds no space or any of <\"{}|^`\\";
  if (slice_is_keyword(found, "AND"))
    return "; 'and' is written &&";
  if (slice_is_keyword(found, "OR"))
    return "; 'or' is written ||";
  if (parser->token.kind == TOKEN_PARAMETER)
    return ", which is a parameter and so a constant";
  return "";
}

void parser_expected(Parser *parser, const char *what) {
  Token token = parser->token;
  if (token.kind == TOKEN_BAD)
    PARSER_FAIL(parser, token.start, "%s", token.problem);
  if (token.kind == TOKEN_END)
    PARSER_FAIL(parser, parser->previous_end, "expected %s, but the text ends", what);
  Slice found = parser_spelling(parser, token);
  const char *hint = hint_for(parser, found);
  const char *nearest = token.kind == TOKEN_WORD && !*hint ? nearest_keyword(found) : NULL;
  if (nearest)
    PARSER_FAIL(parser, token.start, "expected %s, found '%.*s'; did you mean %s?", what,
                slice_shown(found), found.text, nearest);
  PARSER_FAIL(parser, token.start, "expected %s, found '%.*s'%s", what, slice_shown(found),
              found.text, hint);
}

static void add_note(Parser *parser, bool is_warning, size_t offset, const char *message) {
  Script *script = parser->script;
  if (script->notes.count == NOTES_MAX)
    return;
  size_t since = is_warning ? offset : parser->now.statement->offset;
  VEC_EACH (note, script->notes)
    if (note->offset >= since && strcmp(note->message, message) == 0)
      return;
  VEC_PUSH(script->notes,
           (ScriptNote){is_warning, offset, arena_text(&script->arena, message, strlen(message))});
}

void parser_warn(Parser *parser, size_t offset, const char *format, ...) {
  WeirError warning;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&warning, WEIR_OK, format, arguments);
  va_end(arguments);
  add_note(parser, true, offset, warning.message);
}

void parser_remark(Parser *parser, size_t offset, const char *message) {
  add_note(parser, false, offset, message);
}

void parser_depart(Parser *parser, Departure departure) {
  departure.statement = parser->now.statement;
  if (parser->options->departures)
    VEC_PUSH(*parser->options->departures, departure);
}

void parser_replace(Parser *parser, size_t start, const char *text) {
  parser_depart(parser, (Departure){DEPARTURE_TEXT, .start = start, .end = parser->previous_end,
                                    .text = text});
}

size_t parser_departure_count(const Parser *parser) {
  return parser->options->departures ? parser->options->departures->count : 0;
}

void parser_drop_departures(Parser *parser, size_t count) {
  if (parser->options->departures)
    parser->options->departures->count = count;
}

Slice parser_spelling(const Parser *parser, Token token) {
  return (Slice){parser->text.text + token.start, token.end - token.start};
}

void parser_seek(Parser *parser, size_t offset) {
  Token token = lexer_read_token(parser->text, offset);
  if (token.kind == TOKEN_VARIABLE && parser->instance && !parser->reading) {
    token.term = parser_argument(parser, parser_spelling(parser, token));
    token.kind = token.term ? TOKEN_PARAMETER : TOKEN_VARIABLE;
  }
  parser->previous_end = offset;
  parser->token = token;
}

void parser_advance(Parser *parser) {
  parser_seek(parser, parser->token.end);
}

Token parser_peek(const Parser *parser) {
  return lexer_read_token(parser->text, parser->token.end);
}

bool parser_token_is(const Parser *parser, Token token, const char *what) {
  return (token.kind == TOKEN_SYMBOL || token.kind == TOKEN_WORD) &&
         ((parser->text.text[token.start] ^ what[0]) & ~0x20) == 0 &&
         slice_is_keyword(parser_spelling(parser, token), what);
}

bool parser_at(const Parser *parser, const char *what) {
  return parser_token_is(parser, parser->token, what);
}

bool parser_accept(Parser *parser, const char *what) {
  if (!parser_at(parser, what))
    return false;
  parser_advance(parser);
  return true;
}

void parser_expect(Parser *parser, const char *what) {
  if (parser_accept(parser, what))
    return;
  char quoted[] = {'\'', what[0], '\'', '\0'};
  parser_expected(parser, what[1] ? what : quoted);
}

void parser_open(Parser *parser, const char *bracket) {
  if (++parser->nesting > limit_of(LIMIT_QUERY_NESTING))
    parser_refuse(parser, parser->token.start, WEIR_LIMIT, "brackets nest too deep (%s)",
                  LIMIT_LABEL(LIMIT_QUERY_NESTING));
  parser_expect(parser, bracket);
}

void parser_close(Parser *parser, const char *bracket) {
  parser_expect(parser, bracket);
  parser->nesting--;
}

Slice parser_run(const Parser *parser) {
  Slice rest = slice_after(parser->text, parser->token.start);
  Slice run = {rest.text, 0};
  for (; run.length < rest.length; run.length++) {
    unsigned char byte = (unsigned char)rest.text[run.length];
    if (byte < 0x80 && !char_is_pn(byte) && byte != '.' && byte != '+')
      break;
  }
  return run;
}

Slice parser_take_run(Parser *parser) {
  Slice run = parser_run(parser);
  parser_seek(parser, parser->token.start + run.length);
  return run;
}

void *parser_grow(Parser *parser, void *items, size_t *capacity, size_t item_size) {
  size_t count = *capacity;
  *capacity = count ? 2 * count : 4;
  void *grown = arena_alloc(&parser->script->arena, *capacity * item_size);
  return count ? memcpy(grown, items, count * item_size) : grown;
}

void *parser_entry(Table *table, Slice text, uint64_t kind) {
  uint64_t key[2];
  keyed_digest(text.text, text.length, key);
  key[0] += kind;
  bool created = false;
  return table_payload(table, table_insert(table, key, &created));
}
