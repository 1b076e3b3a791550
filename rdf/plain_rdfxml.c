/* RDF/XML as plain XML, through expat, which opens nothing by itself. */
#include "rdf/plain_xml.h"

#include <expat.h>

#include "base/error.h"
#include "base/keyed_hash.h"
#include "base/table.h"
#include "base/vec.h"
#include "rdf/chars.h"
#include "rdf/vocab.h"
#include "rdf/write_xml.h"

#define NS_XML "http://www.w3.org/XML/1998/namespace"

/* expat gives a name as its namespace, local name and prefix with this between them. */
enum { SEPARATOR = '\1' };

typedef struct {
  size_t language;   /* offset in `languages` of the one in force */
  size_t languages;  /* length of that buffer outside the element */
  bool holds_markup; /* it is, or is within, an XML literal */
} Element;

typedef struct {
  XML_Parser parser;
  const char *text;
  size_t shown_length; /* of the text if an error can quote it, else 0 */
  Buffer *out;
  size_t out_max;
  unsigned long line;
  Buffer declarations; /* of namespaces, for the next element */
  Buffer languages;    /* each ends in a zero byte; the first is empty */
  VEC(Element) open;   /* the first stands for the document */
  Table entities;      /* the digests of the names that are declared */
  bool has_unread_dtd;
  Buffer tag; /* as it was written */
  WeirStatus status;
  WeirError *error;
} Rewriter;

PRINTF_LIKE(3, 4)
static void refuse(Rewriter *rewriter, WeirStatus status, const char *format, ...) {
  if (rewriter->status != WEIR_OK)
    return;
  va_list arguments;
  va_start(arguments, format);
  rewriter->status = error_vset(rewriter->error, status, format, arguments);
  va_end(arguments);
  error_place(rewriter->error, NULL, (unsigned)XML_GetCurrentLineNumber(rewriter->parser),
              (unsigned)XML_GetCurrentColumnNumber(rewriter->parser) + 1);
  XML_Index place = XML_GetCurrentByteIndex(rewriter->parser);
  if (place >= 0)
    error_excerpt(rewriter->error, rewriter->text, rewriter->shown_length, (size_t)place);
  XML_StopParser(rewriter->parser, XML_FALSE);
}

static void check_size(Rewriter *rewriter) {
  if (rewriter->out->length > rewriter->out_max)
    refuse(rewriter, WEIR_LIMIT,
           "entities may make a document at most %d times as long (fixed limit markup-expansion)",
           XML_EXPANSION_MAX);
}

/* The local name if the name is in the namespace, else NULL. A separator may follow it. */
static const char *local_name_in(const char *name, const char *space) {
  size_t length = strlen(space);
  return strncmp(name, space, length) == 0 && name[length] == SEPARATOR ? name + length + 1 : NULL;
}

static bool is_named(const char *name, const char *space, const char *wanted) {
  const char *local = local_name_in(name, space);
  size_t length = strlen(wanted);
  return local && strncmp(local, wanted, length) == 0 && (unsigned char)local[length] <= SEPARATOR;
}

static void add_name(Buffer *out, const char *name) {
  const char *local = strchr(name, SEPARATOR);
  local = local ? local + 1 : name;
  const char *prefix = strchr(local, SEPARATOR);
  if (prefix) {
    buffer_add_string(out, prefix + 1);
    buffer_add_char(out, ':');
  }
  buffer_add(out, local, prefix ? (size_t)(prefix - local) : strlen(local));
}

static bool is_literal_property(const char *name) {
  static const char *const others[] = {"about",    "ID",        "nodeID", "resource",
                                       "datatype", "parseType", "type",   "bagID"};
  for (size_t i = 0; i < COUNT_OF(others); i++)
    if (is_named(name, NS_RDF, others[i]))
      return false;
  return strchr(name, SEPARATOR) && !local_name_in(name, NS_XML);
}

static void on_namespace(void *data, const char *prefix, const char *iri) {
  Buffer *out = &((Rewriter *)data)->declarations;
  buffer_printf(out, " xmlns%s%s=\"", prefix ? ":" : "", prefix ? prefix : "");
  write_xml_text(out, iri ? iri : "", iri ? strlen(iri) : 0);
  buffer_add_char(out, '"');
}

static Element enter_element(Rewriter *rewriter, const char **attributes) {
  Element element = VEC_LAST(rewriter->open);
  element.languages = rewriter->languages.length;
  for (; *attributes; attributes += 2) {
    const char *value = attributes[1];
    if (is_named(*attributes, NS_XML, "lang")) {
      element.language = rewriter->languages.length;
      buffer_add(&rewriter->languages, value, strlen(value) + 1);
    } else if (is_named(*attributes, NS_RDF, "parseType")) {
      element.holds_markup |= strcmp(value, "Resource") != 0 && strcmp(value, "Collection") != 0;
    }
  }
  VEC_PUSH(rewriter->open, element);
  return element;
}

static void on_unknown_entity(void *data, const char *name, int is_parameter) {
  (void)is_parameter;
  refuse(data, WEIR_BAD_SYNTAX, "the entity '%s' is not declared in this document", name);
}

static void declare_entity(Rewriter *rewriter, const char *name) {
  uint64_t key[2];
  bool is_new = false;
  keyed_digest(name, strlen(name), key);
  table_insert(&rewriter->entities, key, &is_new);
}

static int on_unread_dtd(void *data) {
  ((Rewriter *)data)->has_unread_dtd = true;
  return XML_STATUS_OK;
}

static void on_tag_text(void *data, const char *text, int length) {
  buffer_add(&((Rewriter *)data)->tag, text, (size_t)length);
}

/* Where a DTD that it has not read might declare an entity, expat drops the reference from an
 * attribute and does not tell. */
static void check_entities_of_tag(Rewriter *rewriter) {
  rewriter->tag.length = 0;
  XML_SetDefaultHandlerExpand(rewriter->parser, on_tag_text);
  XML_DefaultCurrent(rewriter->parser);
  XML_SetDefaultHandlerExpand(rewriter->parser, NULL);
  for (char *at = strchr(buffer_string(&rewriter->tag), '&'); at; at = strchr(at + 1, '&')) {
    const char *name = at + 1;
    at = strchr(name, ';');
    *at = '\0';
    uint64_t key[2];
    keyed_digest(name, strlen(name), key);
    if (*name != '#' && !table_find(&rewriter->entities, key))
      on_unknown_entity(rewriter, name, false);
  }
}

static void on_start(void *data, const char *name, const char **attributes) {
  Rewriter *rewriter = data;
  Buffer *out = rewriter->out;
  if (rewriter->open.count > XML_DEPTH_MAX)
    refuse(rewriter, WEIR_LIMIT, "elements may nest at most %d deep (fixed limit markup-nesting)",
           XML_DEPTH_MAX);
  if (!VEC_LAST(rewriter->open).holds_markup && !strchr(name, SEPARATOR))
    refuse(rewriter, WEIR_BAD_SYNTAX, "the element '%s' has no namespace; is this RDF/XML?", name);
  Element element = enter_element(rewriter, attributes);
  const char *language = element.holds_markup ? "" : rewriter->languages.bytes + element.language;
  buffer_add_char(out, '<');
  add_name(out, name);
  plain_xml_catch_up(out, &rewriter->line, XML_GetCurrentLineNumber(rewriter->parser));
  buffer_add(out, rewriter->declarations.bytes, rewriter->declarations.length);
  rewriter->declarations.length = 0;
  for (; *attributes && rewriter->status == WEIR_OK; attributes += 2) {
    buffer_add_char(out, ' ');
    add_name(out, *attributes);
    buffer_add_string(out, "=\"");
    if (*language && is_literal_property(*attributes)) {
      buffer_add_string(out, LANGUAGE_MARK);
      write_xml_text(out, language, strlen(language));
      buffer_add_char(out, ' ');
    }
    write_xml_text(out, attributes[1], strlen(attributes[1]));
    buffer_add_char(out, '"');
    check_size(rewriter);
  }
  buffer_add_char(out, '>');
  check_size(rewriter);
  if (rewriter->has_unread_dtd)
    check_entities_of_tag(rewriter);
}

static void on_end(void *data, const char *name) {
  Rewriter *rewriter = data;
  rewriter->languages.length = VEC_POP(rewriter->open).languages;
  buffer_add_string(rewriter->out, "</");
  add_name(rewriter->out, name);
  buffer_add_char(rewriter->out, '>');
}

static void on_text(void *data, const char *text, int length) {
  write_xml_text(((Rewriter *)data)->out, text, (size_t)length);
  check_size(data);
}

static void on_comment(void *data, const char *text) {
  Rewriter *rewriter = data;
  if (VEC_LAST(rewriter->open).holds_markup)
    buffer_printf(rewriter->out, "<!--%s-->", text);
  check_size(rewriter);
}

static void on_entity(void *data, const char *name, int is_parameter, const char *value, int length,
                      const char *base, const char *system, const char *public_id,
                      const char *notation) {
  (void)value, (void)length, (void)base, (void)public_id, (void)notation;
  if (!is_parameter)
    declare_entity(data, name);
  if (system)
    refuse(data, WEIR_UNSUPPORTED, "the entity '%s' is external, and weir reads none that is",
           name);
}

WeirStatus plain_xml_from_rdfxml(const char *text, size_t length, Buffer *out, WeirError *error) {
  /* Text that was converted to UTF-8 on its way may still declare what it was. */
  bool is_utf8 = utf8_valid_length(text, length) == length && !memchr(text, 0, length);
  XML_Parser parser = XML_ParserCreateNS(is_utf8 ? "UTF-8" : NULL, SEPARATOR);
  if (!parser)
    return error_set(error, WEIR_LIMIT, "there is no memory for an XML parser");
  Rewriter rewriter = {.parser = parser,
                       .text = text,
                       .shown_length = is_utf8 ? length : 0,
                       .out = out,
                       .line = 1,
                       .error = error,
                       .out_max = length * XML_EXPANSION_MAX + XML_EXPANSION_ALLOWANCE};
  buffer_add_char(&rewriter.languages, '\0');
  VEC_PUSH(rewriter.open, (Element){0});
  table_init(&rewriter.entities, 2, 0);
  static const char *const predefined[] = {"amp", "lt", "gt", "quot", "apos"};
  for (size_t i = 0; i < COUNT_OF(predefined); i++)
    declare_entity(&rewriter, predefined[i]);
  XML_SetUserData(parser, &rewriter);
  XML_SetNotStandaloneHandler(parser, on_unread_dtd);
  XML_SetReturnNSTriplet(parser, 1);
  XML_SetStartNamespaceDeclHandler(parser, on_namespace);
  XML_SetElementHandler(parser, on_start, on_end);
  XML_SetCharacterDataHandler(parser, on_text);
  XML_SetCommentHandler(parser, on_comment);
  XML_SetEntityDeclHandler(parser, on_entity);
  XML_SetSkippedEntityHandler(parser, on_unknown_entity);
  if (XML_Parse(parser, text, (int)length, XML_TRUE) != XML_STATUS_OK)
    refuse(&rewriter,
           XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY ? WEIR_LIMIT : WEIR_BAD_SYNTAX,
           "the XML is refused: %s", XML_ErrorString(XML_GetErrorCode(parser)));
  XML_ParserFree(parser);
  buffer_free(&rewriter.declarations);
  buffer_free(&rewriter.languages);
  buffer_free(&rewriter.tag);
  table_free(&rewriter.entities);
  VEC_FREE(rewriter.open);
  return rewriter.status;
}
