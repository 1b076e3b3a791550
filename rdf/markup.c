#include "rdf/markup.h"

#include <libxml/parser.h>
#include <pthread.h>
#include <raptor2.h>

#include "base/error.h"
#include "base/limit.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/plain_xml.h"
#include "rdf/xml_handler.h"

/* raptor needs a base. IRIs resolved against this one are made relative again. */
#define NO_BASE "weir-relative://base/"

/* A document may yield this many bytes of terms for each of its own, beyond an allowance. */
enum { EXPANSION_MAX = 200, EXPANSION_ALLOWANCE = 16 << 20, CHUNK = 64 << 10 };

/* There is one world, for one thread at a time. It is never freed: raptor would call
 * xmlCleanupParser, which takes libxml2's tables from under the rest of the process. */
static pthread_mutex_t raptor_lock = PTHREAD_MUTEX_INITIALIZER;
static raptor_world *the_world;

typedef struct {
  const LoadOptions *options;
  Names *names;
  raptor_parser *parser;
  WeirStatus status;
  WeirError *error;
  uint64_t budget; /* bytes of terms */
  const char *base;
  Buffer label, resolved;
} Markup;

WeirStatus markup_refuse_length(const char *name, WeirError *error) {
  error_set(error, WEIR_LIMIT, "the RDF/XML or RDFa document is too long (%s)",
            LIMIT_LABEL(LIMIT_MARKUP_SIZE));
  error_place(error, name, 0, 0);
  return WEIR_LIMIT;
}

static void stop(Markup *markup, WeirStatus status, const char *message, raptor_locator *place) {
  if (markup->status != WEIR_OK)
    return;
  markup->status = error_set(markup->error, status, "%s", message);
  if (!place && markup->parser)
    place = raptor_parser_get_locator(markup->parser);
  error_place(markup->error, markup->options->name, place && place->line > 0 ? place->line : 0, 0);
  if (markup->parser)
    raptor_parser_parse_abort(markup->parser);
}

static void on_log(void *data, raptor_log_message *message) {
  /* A warning that says so means lost triples. */
  if (message->level >= RAPTOR_LOG_LEVEL_ERROR || strstr(message->text, "skipping"))
    stop(data, WEIR_BAD_SYNTAX, message->text, message->locator);
}

/* It lasts until the next call. */
static const char *iri_text(Markup *markup, raptor_uri *uri, size_t *length) {
  const char *text = (const char *)raptor_uri_as_counted_string(uri, length);
  /* In RDFa, raptor takes any reference with a colon for absolute, even "/wiki/File:A". */
  if (text[strcspn(text, ":/?#")] != ':' && strchr(text, ':')) {
    markup->resolved.length = 0;
    iri_resolve(&markup->resolved, markup->base, text, *length);
    text = buffer_string(&markup->resolved);
    *length = markup->resolved.length;
  }
  size_t skipped = strncmp(text, NO_BASE, sizeof NO_BASE - 1) == 0 ? sizeof NO_BASE - 1 : 0;
  *length -= skipped;
  return text + skipped;
}

static bool accepts_text(Markup *markup, const char *text, size_t length) {
  if (length > limit_of(LIMIT_TERM_SIZE)) {
    WeirError cause;
    error_set(&cause, WEIR_LIMIT, "a term is too long (%s)", LIMIT_LABEL(LIMIT_TERM_SIZE));
    stop(markup, WEIR_LIMIT, cause.message, NULL);
    return false;
  }
  if (length > markup->budget) {
    stop(markup, WEIR_LIMIT,
         "the document's terms expand to too much text (fixed limit markup-expansion)", NULL);
    return false;
  }
  markup->budget -= length;
  if (utf8_valid_length(text, length) != length)
    stop(markup, WEIR_BAD_SYNTAX, "a term is not valid UTF-8", NULL);
  return markup->status == WEIR_OK;
}

/* XML allows labels that Turtle cannot write, so all but letters and digits become hexadecimal. */
static Term blank_term(Markup *markup, const unsigned char *label) {
  markup->label.length = 0;
  for (; *label; label++) {
    if (char_is_letter(*label) || char_is_digit(*label))
      buffer_add_char(&markup->label, (char)*label);
    else
      buffer_printf(&markup->label, "_%02x", *label);
  }
  return names_blank(markup->names, markup->label.bytes, markup->label.length);
}

static Term literal_term(Markup *markup, const raptor_term_literal_value *literal) {
  Dict *dict = markup->names->dict;
  const char *text = (const char *)literal->string;
  if (!accepts_text(markup, text, literal->string_len))
    return 0;
  size_t length = 0;
  const char *datatype = literal->datatype ? iri_text(markup, literal->datatype, &length) : NULL;
  if (length)
    return accepts_text(markup, datatype, length)
               ? dict_typed_literal(dict, text, literal->string_len, datatype, length)
               : 0;
  const char *end = text + literal->string_len;
  const char *tag = literal->language ? (const char *)literal->language : "";
  size_t tag_length = strlen(tag);
  if (strncmp(text, LANGUAGE_MARK, sizeof LANGUAGE_MARK - 1) == 0 && strchr(text, ' ')) {
    tag = text + sizeof LANGUAGE_MARK - 1;
    tag_length = strcspn(tag, " ");
    text = tag + tag_length + 1;
  }
  if (!tag_length)
    return dict_literal(dict, text, (size_t)(end - text), TYPE_STRING);
  if (language_tag_length(tag, tag_length) == tag_length)
    return dict_language_literal(dict, text, (size_t)(end - text), tag, tag_length);
  stop(markup, WEIR_BAD_SYNTAX, "the language is not a language tag, such as en or en-GB", NULL);
  return 0;
}

static Term make_term(Markup *markup, const raptor_term *term) {
  if (term->type == RAPTOR_TERM_TYPE_LITERAL)
    return literal_term(markup, &term->value.literal);
  if (term->type == RAPTOR_TERM_TYPE_BLANK)
    return blank_term(markup, term->value.blank.string);
  size_t length = 0;
  const char *iri = iri_text(markup, term->value.uri, &length);
  return accepts_text(markup, iri, length) ? dict_iri(markup->names->dict, iri, length) : 0;
}

static void on_statement(void *data, raptor_statement *statement) {
  Markup *markup = data;
  if (markup->status != WEIR_OK || !statement->subject || !statement->predicate ||
      !statement->object)
    return;
  Quad quad = {.s = make_term(markup, statement->subject), .g = TERM_DEFAULT_GRAPH};
  quad.p = make_term(markup, statement->predicate);
  quad.o = make_term(markup, statement->object);
  WeirStatus status =
      markup->status == WEIR_OK ? markup->options->sink(markup->options->data, &quad) : WEIR_OK;
  if (status != WEIR_OK) {
    markup->status = status;
    raptor_parser_parse_abort(markup->parser);
  }
}

static int refuse_uri(void *data, raptor_uri *uri) {
  (void)data;
  (void)uri;
  return 1;
}

static void run_parser(Markup *markup, raptor_uri *base, const char *text, size_t length) {
  raptor_parser *parser = markup->parser;
  raptor_parser_set_option(parser, RAPTOR_OPTION_NO_NET, NULL, 1);
  raptor_parser_set_option(parser, RAPTOR_OPTION_NO_FILE, NULL, 1);
  raptor_parser_set_option(parser, RAPTOR_OPTION_LOAD_EXTERNAL_ENTITIES, NULL, 0);
  raptor_parser_set_uri_filter(parser, refuse_uri, NULL);
  raptor_parser_set_statement_handler(parser, markup, on_statement);
  bool has_failed = raptor_parser_parse_start(parser, base) != 0;
  for (size_t done = 0; done < length && !has_failed && markup->status == WEIR_OK; done += CHUNK) {
    bool is_last = length - done <= CHUNK;
    has_failed = raptor_parser_parse_chunk(parser, (const unsigned char *)text + done,
                                           is_last ? length - done : CHUNK, is_last) != 0;
  }
  if (has_failed)
    stop(markup, WEIR_BAD_SYNTAX, "the document is not well-formed XML", NULL);
}

/* NULL if there is no memory for it. */
static raptor_world *open_world(void) {
  raptor_world *world = the_world ? NULL : raptor_new_world();
  if (world) {
    raptor_world_set_flag(world, RAPTOR_WORLD_FLAG_WWW_SKIP_INIT_FINISH, 1);
    /* Else it would keep libxml2's error handlers for as long as it lives. */
    raptor_world_set_flag(world, RAPTOR_WORLD_FLAG_LIBXML_GENERIC_ERROR_SAVE, 0);
    raptor_world_set_flag(world, RAPTOR_WORLD_FLAG_LIBXML_STRUCTURED_ERROR_SAVE, 0);
    the_world = raptor_world_open(world) == 0 ? world : NULL;
  }
  return the_world;
}

/* For the errors that belong to no parser, such as a lack of memory, which libxml2 would print. */
static void on_stray_error(void *data, XmlProblem *problem) {
  if (problem->level >= XML_ERR_ERROR)
    stop(data, WEIR_BAD_SYNTAX, "libxml2 cannot read the document", NULL);
}

static WeirStatus read_plain_xml(const char *text, size_t length, const char *base_iri,
                                 const LoadOptions *options, Names *names, WeirError *error) {
  Markup markup = {.options = options,
                   .names = names,
                   .error = error,
                   .base = base_iri,
                   .budget = (uint64_t)length * EXPANSION_MAX + EXPANSION_ALLOWANCE};
  XmlHandler hosts = xml_handler_swap((XmlHandler){on_stray_error, &markup});
  raptor_world *world = open_world();
  raptor_uri *base = NULL;
  if (world) {
    raptor_world_set_log_handler(world, &markup, on_log);
    /* Each document counts from 1. No rdf:nodeID starts with a digit. */
    raptor_world_set_generate_bnodeid_parameters(world, "0", 1);
    markup.parser = raptor_new_parser(world, options->syntax == WEIR_RDFA ? "rdfa" : "rdfxml");
    base = raptor_new_uri(world, (const unsigned char *)base_iri);
  }
  if (markup.parser && base)
    run_parser(&markup, base, text, length);
  else
    stop(&markup, WEIR_UNSUPPORTED, "raptor has no parser for this syntax", NULL);
  raptor_parser *parser = markup.parser;
  markup.parser = NULL;
  if (parser)
    raptor_free_parser(parser);
  if (base)
    raptor_free_uri(base);
  if (world)
    raptor_world_set_log_handler(world, NULL, NULL);
  xml_handler_swap(hosts);
  buffer_free(&markup.label);
  buffer_free(&markup.resolved);
  return markup.status;
}

WeirStatus markup_read(const char *text, size_t length, const LoadOptions *options, Names *names,
                       WeirError *error) {
  if (length > limit_of(LIMIT_MARKUP_SIZE))
    return markup_refuse_length(options->name, error);
  if (!length)
    return WEIR_OK;
  Buffer plain = {0}, base = {0};
  buffer_add_string(&base, names->base ? names->base : NO_BASE);
  pthread_mutex_lock(&raptor_lock);
  xmlInitParser(); /* each time, as the rest of the process may have cleaned up */
  WeirStatus status = options->syntax == WEIR_RDFA
                          ? plain_xml_from_html(text, length, &plain, &base, error)
                          : plain_xml_from_rdfxml(text, length, &plain, error);
  if (status == WEIR_OK)
    status = read_plain_xml(plain.bytes, plain.length, buffer_string(&base), options, names, error);
  else if (error)
    error_place(error, options->name, error->line, error->column);
  pthread_mutex_unlock(&raptor_lock);
  buffer_free(&plain);
  buffer_free(&base);
  return status;
}
