/* The prologue, IRIs and literals. */
#include "base/suggest.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "sparql/parse/state.h"

/* A short name can stand for a long IRI, so the size of the text does not bound theirs. */
enum { NAMESPACE_BYTES_MAX = 4096, EXPANSION_FACTOR = 64, EXPANSION_ALLOWANCE = 1 << 24 };

static const Prefix well_known[] = {
    {"rdf", NS_RDF},
    {"rdfs", NS_RDFS},
    {"xsd", NS_XSD},
    {"prov", NS_PROV},
    {"sosa", NS_SOSA},
    {"ep", NS_EP},
    {"math", NS_MATH},
    {"f", CSPARQL_FUNCTIONS},
    {"owl", "http://www.w3.org/2002/07/owl#"},
    {"ssn", "http://www.w3.org/ns/ssn/"},
    {"skos", "http://www.w3.org/2004/02/skos/core#"},
    {"foaf", "http://xmlns.com/foaf/0.1/"},
    {"dc", "http://purl.org/dc/elements/1.1/"},
    {"dct", "http://purl.org/dc/terms/"},
    {"dcterms", "http://purl.org/dc/terms/"},
    {"dcat", "http://www.w3.org/ns/dcat#"},
    {"geo", "http://www.w3.org/2003/01/geo/wgs84_pos#"},
    {"time", "http://www.w3.org/2006/time#"},
    {"fn", "http://www.w3.org/2005/xpath-functions#"},
    {"sh", "http://www.w3.org/ns/shacl#"},
    {"schema", "https://schema.org/"},
    {"qudt", "http://qudt.org/schema/qudt/"},
    {"ex", "http://example.org/"},
};

Term parser_keep(Parser *parser, Term term) {
  if (term_has_entry(term))
    VEC_PUSH(parser->script->constants, term);
  return term;
}

Term parser_iri(Parser *parser, const char *iri) {
  return parser_keep(parser, dict_iri_string(parser->dict, iri));
}

static Slice slice_of_buffer(Buffer *buffer) {
  return (Slice){buffer_string(buffer), buffer->length};
}

static Slice resolve(Parser *parser, Slice reference) {
  parser->resolved.length = 0;
  iri_resolve(&parser->resolved, parser->script->base, reference.text, reference.length);
  return slice_of_buffer(&parser->resolved);
}

Term parser_resolve(Parser *parser, Slice reference) {
  Slice iri = resolve(parser, reference);
  return parser_keep(parser, dict_iri(parser->dict, iri.text, iri.length));
}

/* The token without its quotes and escapes, in the scratch buffer. */
static Slice unquote(Parser *parser, Token token, size_t quotes) {
  Slice spelling = parser_spelling(parser, token);
  parser->scratch.length = 0;
  lexer_unescape(&parser->scratch, (Slice){spelling.text + quotes, spelling.length - 2 * quotes});
  return slice_of_buffer(&parser->scratch);
}

static const char **namespace_of(Parser *parser, Slice name) {
  return parser_entry(&parser->prefixes, name, 0);
}

void parser_declare_prefix(Parser *parser, Slice name, const char *iri) {
  *namespace_of(parser, name) = iri;
}

const char *parser_namespace(Parser *parser, Slice name) {
  return *namespace_of(parser, name);
}

static const char *parse_namespace(Parser *parser) {
  if (parser->token.kind != TOKEN_IRI)
    parser_expected(parser, "an IRI in <>");
  Slice iri = resolve(parser, unquote(parser, parser->token, 1));
  if (iri.length > NAMESPACE_BYTES_MAX)
    parser_refuse(parser, parser->token.start, WEIR_LIMIT,
                  "a base or a prefix's IRI is longer than %d bytes (fixed limit prefix-size)",
                  NAMESPACE_BYTES_MAX);
  const char *kept = arena_text(&parser->script->arena, iri.text, iri.length);
  parser_advance(parser);
  return kept;
}

static void parse_prefix(Parser *parser) {
  Slice name = parser_spelling(parser, parser->token);
  if (parser->token.kind != TOKEN_PREFIXED_NAME ||
      memchr(name.text, ':', name.length) != name.text + name.length - 1)
    parser_expected(parser, "a prefix that ends with ':'");
  name.length--;
  parser_advance(parser);
  Prefix prefix = {arena_text(&parser->script->arena, name.text, name.length),
                   parse_namespace(parser)};
  VEC_PUSH(parser->script->prefixes, prefix);
  parser_declare_prefix(parser, name, prefix.iri);
}

void parse_prologue(Parser *parser) {
  for (;;) {
    if (parser_accept(parser, "BASE"))
      parser->script->base = parse_namespace(parser);
    else if (parser_accept(parser, "PREFIX"))
      parse_prefix(parser);
    else
      return;
    if (parser_at(parser, "."))
      PARSER_FAIL(parser, parser->token.start, "PREFIX and BASE take no final '.'");
  }
}

_Noreturn static void refuse_prefix(Parser *parser, Slice name) {
  size_t offset = parser->token.start;
  int shown = slice_shown(name);
  for (size_t i = 0; i < COUNT_OF(well_known); i++)
    if (slice_is(name, well_known[i].name))
      PARSER_FAIL(parser, offset, "unknown prefix '%.*s:'; add PREFIX %s: <%s>", shown, name.text,
                  well_known[i].name, well_known[i].iri);
  if (parser->text.text[offset + name.length + 1] == '/')
    PARSER_FAIL(parser, offset, "unknown prefix '%.*s:'; a full IRI is written in <>", shown,
                name.text);
  Suggestion suggestion = suggestion_start(name.text, name.length);
  VEC_EACH (prefix, parser->script->prefixes)
    suggestion_consider(&suggestion, prefix->name);
  suggestion_consider(&suggestion, "weir");
  if (suggestion.best && *suggestion.best && name.length)
    PARSER_FAIL(parser, offset, "unknown prefix '%.*s:'; did you mean '%s:'?", shown, name.text,
                suggestion.best);
  PARSER_FAIL(parser, offset, "unknown prefix '%.*s:'; declare it with PREFIX %.*s: <...>", shown,
              name.text, shown, name.text);
}

static Term expand_prefixed_name(Parser *parser) {
  Slice spelling = parser_spelling(parser, parser->token);
  const char *colon = memchr(spelling.text, ':', spelling.length);
  Slice name = {spelling.text, (size_t)(colon - spelling.text)};
  const char *namespace = *namespace_of(parser, name);
  if (!namespace)
    refuse_prefix(parser, name);
  parser->scratch.length = 0;
  buffer_add_string(&parser->scratch, namespace);
  lexer_unescape(&parser->scratch, slice_after(spelling, name.length + 1));
  return parser_keep(
      parser, dict_iri(parser->dict, buffer_string(&parser->scratch), parser->scratch.length));
}

bool parser_at_iri(const Parser *parser) {
  Token token = parser->token;
  return token.kind == TOKEN_IRI || token.kind == TOKEN_PREFIXED_NAME ||
         (token.kind == TOKEN_PARAMETER && term_kind(token.term) == WEIR_IRI);
}

Term parse_iri(Parser *parser) {
  if (!parser_at_iri(parser))
    parser_expected(parser, "an IRI");
  Term iri = parser->token.term;
  if (parser->token.kind == TOKEN_IRI)
    iri = parser_resolve(parser, unquote(parser, parser->token, 1));
  else if (parser->token.kind == TOKEN_PREFIXED_NAME)
    iri = expand_prefixed_name(parser);
  parser->iri_bytes += term_entry(iri)->length;
  if (parser->iri_bytes > EXPANSION_ALLOWANCE + EXPANSION_FACTOR * parser->script->length)
    parser_refuse(parser, parser->token.start, WEIR_LIMIT,
                  "written in full, the IRIs are more than %d times as long as the text (fixed "
                  "limit query-expansion)",
                  EXPANSION_FACTOR);
  parser_advance(parser);
  return iri;
}

static Term parse_literal(Parser *parser) {
  Slice spelling = parser_spelling(parser, parser->token);
  bool is_long = spelling.length >= 6 && spelling.text[1] == spelling.text[0];
  Token string = parser->token;
  parser_advance(parser);
  Slice tag = {0};
  Term datatype = 0;
  if (parser->token.kind == TOKEN_LANGUAGE) {
    tag = slice_after(parser_spelling(parser, parser->token), 1);
    parser_advance(parser);
  } else if (parser_accept(parser, "^^")) {
    datatype = parse_iri(parser);
  }
  Slice text = unquote(parser, string, is_long ? 3 : 1);
  if (tag.length)
    return dict_language_literal(parser->dict, text.text, text.length, tag.text, tag.length);
  if (datatype)
    return dict_typed_literal(parser->dict, text.text, text.length, term_entry(datatype)->text,
                              term_entry(datatype)->length);
  return dict_literal(parser->dict, text.text, text.length, TYPE_STRING);
}

bool parser_at_constant(const Parser *parser) {
  TokenKind kind = parser->token.kind;
  return parser_at_iri(parser) || kind == TOKEN_STRING || kind == TOKEN_NUMBER ||
         kind == TOKEN_PARAMETER || parser_at(parser, "true") || parser_at(parser, "false");
}

Term parse_constant(Parser *parser) {
  if (!parser_at_constant(parser))
    parser_expected(parser, "an IRI or a literal");
  if (parser_at_iri(parser))
    return parse_iri(parser);
  Token token = parser->token;
  if (token.kind == TOKEN_STRING)
    return parser_keep(parser, parse_literal(parser));
  Slice spelling = parser_spelling(parser, token);
  Term term = token.term;
  if (token.kind == TOKEN_NUMBER)
    term = dict_literal(parser->dict, spelling.text, spelling.length, token.datatype);
  else if (token.kind == TOKEN_WORD)
    term = term_boolean(parser_at(parser, "true"));
  parser_advance(parser);
  return parser_keep(parser, term);
}

Atom parse_variable_or_iri(Parser *parser) {
  if (parser->token.kind == TOKEN_VARIABLE)
    return atom_variable(parse_variable(parser));
  if (!parser_at_iri(parser))
    parser_expected(parser, "a variable or an IRI");
  return atom_constant(parse_iri(parser));
}

int64_t parse_count(Parser *parser, const char *what) {
  Token token = parser->token;
  Slice spelling = parser_spelling(parser, token);
  if (token.kind != TOKEN_NUMBER && token.kind != TOKEN_PARAMETER)
    parser_expected(parser, "a whole number");
  WeirTermText value;
  weir_term_text(token.term, &value);
  Slice digits = token.kind == TOKEN_NUMBER ? spelling : (Slice){value.text, value.length};
  int64_t count = 0;
  for (size_t i = 0; i < digits.length; i++) {
    if (!char_is_digit((unsigned char)digits.text[i]))
      PARSER_FAIL(parser, token.start, "%s must be a whole number with no sign, not %.*s", what,
                  slice_shown(digits), digits.text);
    int digit = digits.text[i] - '0';
    count = count > (INT64_MAX - digit) / 10 ? INT64_MAX : count * 10 + digit;
  }
  parser_advance(parser);
  return count;
}
