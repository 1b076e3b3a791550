#include "connect/reply.h"

#include <strings.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/limit.h"
#include "rdf/chars.h"

Reply reply_start(Slice text, const char *format, const ServiceCall *call, uint64_t scope,
                  WeirError *error) {
  return (Reply){.call = call,
                 .text = text,
                 .scope = scope,
                 .format = format,
                 .row = mem_zalloc(call->width + 1, sizeof(Term)),
                 .error = error};
}

WeirStatus reply_end(Reply *reply) {
  mem_free(reply->row);
  buffer_free(&reply->value);
  buffer_free(&reply->language);
  buffer_free(&reply->datatype);
  return reply->status;
}

bool reply_refuse(Reply *reply, size_t offset, const char *reason) {
  if (reply->status == WEIR_OK)
    reply->status = error_set(reply->error, WEIR_IO, "<%s> sent bad %s results: %s, at byte %zu",
                              reply->call->endpoint, reply->format, reason, offset);
  return false;
}

size_t reply_column(const Reply *reply, Slice name) {
  size_t column = 0;
  while (column < reply->call->width && !slice_is(name, reply->call->columns[column]))
    column++;
  return column;
}

WeirTermKind reply_term_kind(Slice name) {
  if (slice_is(name, "uri"))
    return WEIR_IRI;
  if (slice_is(name, "bnode"))
    return WEIR_BLANK;
  /* Virtuoso keeps the second, from a draft. */
  return slice_is(name, "literal") || slice_is(name, "typed-literal") ? WEIR_LITERAL : WEIR_UNBOUND;
}

static bool is_text(Slice text) {
  return text.length <= limit_of(LIMIT_TERM_SIZE) &&
         utf8_valid_length(text.text, text.length) == text.length;
}

static Term make_term(Reply *reply, WeirTermKind kind, Slice value, Slice language, Slice type) {
  Dict *dict = reply->call->dict;
  if (kind == WEIR_IRI)
    return dict_iri(dict, value.text, value.length);
  if (kind == WEIR_BLANK)
    return dict_fresh_blank(dict, hash_bytes(value.text, value.length, reply->scope),
                            hash_bytes(value.text, value.length, ~reply->scope));
  if (language.length)
    return dict_language_literal(dict, value.text, value.length, language.text, language.length);
  return type.length ? dict_typed_literal(dict, value.text, value.length, type.text, type.length)
                     : dict_literal(dict, value.text, value.length, TYPE_STRING);
}

bool reply_bind(Reply *reply, size_t offset, size_t column, WeirTermKind kind) {
  Slice value = reply_slice(&reply->value);
  Slice language = reply_slice(&reply->language);
  Slice datatype = reply_slice(&reply->datatype);
  reply->value.length = reply->language.length = reply->datatype.length = 0;
  if (kind == WEIR_UNBOUND)
    return reply_refuse(reply, offset, "a term is no IRI, literal or blank node");
  if (!is_text(value) || !is_text(datatype) || !is_text(language))
    return reply_refuse(reply, offset, "a term is not UTF-8, or is too long (limit term-size)");
  if (strlen(datatype.text) < datatype.length ||
      (kind == WEIR_IRI && strlen(value.text) < value.length))
    return reply_refuse(reply, offset, "an IRI holds a zero byte");
  if (language.length && language_tag_length(language.text, language.length) != language.length)
    return reply_refuse(reply, offset, "a language tag is malformed");
  if (column < reply->call->width)
    reply->row[column] = make_term(reply, kind, value, language, datatype);
  return reply->status == WEIR_OK;
}

bool reply_end_row(Reply *reply) {
  if (reply->status == WEIR_OK)
    reply->status = reply->call->sink(reply->call->data, reply->row);
  memset(reply->row, 0, reply->call->width * sizeof(Term));
  return reply->status == WEIR_OK;
}

typedef struct {
  const char *name, *type;
  char first; /* tells it, if the type does not */
  void (*read)(Reply *reply);
} Format;

static const Format *format_of(const char *type, Slice text) {
  static const Format formats[] = {
      {"JSON", "application/sparql-results+json", '{', reply_read_json},
      {"XML", "application/sparql-results+xml", '<', reply_read_xml},
      {"TSV", "text/tab-separated-values", '?', reply_read_tsv},
      {"CSV", "text/csv", 0, reply_read_csv}};
  for (size_t i = 0; type && i < COUNT_OF(formats); i++)
    if (strncasecmp(type, formats[i].type, strlen(formats[i].type)) == 0)
      return &formats[i];
  text = slice_trim(text);
  for (size_t i = 0; text.length && i < COUNT_OF(formats); i++)
    if (formats[i].first && formats[i].first == text.text[0])
      return &formats[i];
  return NULL;
}

WeirStatus reply_read(Slice text, const char *type, const ServiceCall *call, uint64_t scope,
                      WeirError *error) {
  text = lexer_without_mark(text);
  if (!text.length)
    return error_set(error, WEIR_IO, "<%s> sent an empty reply", call->endpoint);
  const Format *format = format_of(type, text);
  if (!format)
    return error_set(error, WEIR_IO, "<%s> sent no SPARQL results in JSON, XML, CSV or TSV",
                     call->endpoint);
  Reply reply = reply_start(text, format->name, call, scope, error);
  format->read(&reply);
  return reply_end(&reply);
}
