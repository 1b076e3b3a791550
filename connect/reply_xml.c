/* SPARQL Query Results XML Format. It has no use for a DOCTYPE, so one is refused: then no entity
 * is declared, and none can read a file or swell. */
#include <expat.h>

#include "connect/reply.h"

#define SRX "http://www.w3.org/2005/sparql-results# "
#define XML_LANG "http://www.w3.org/XML/1998/namespace lang"

enum { DEPTH_ROOT = 1, DEPTH_RESULTS, DEPTH_RESULT, DEPTH_BINDING, DEPTH_TERM };
enum { CHUNK = 1 << 30 };

typedef struct {
  Reply *reply;
  XML_Parser parser;
  unsigned depth; /* of the open element */
  bool is_in_results, has_results;
  size_t column;
  WeirTermKind kind;
} Xml;

static size_t offset_of(const Xml *xml) {
  XML_Index index = XML_GetCurrentByteIndex(xml->parser);
  return index < 0 ? 0 : (size_t)index;
}

static void refuse(Xml *xml, const char *reason) {
  reply_refuse(xml->reply, offset_of(xml), reason);
  XML_StopParser(xml->parser, XML_FALSE);
}

/* Empty if it is absent. */
static const char *attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2)
    if (strcmp(*attributes, name) == 0)
      return attributes[1];
  return "";
}

static void start_in_results(Xml *xml, Slice name, const char **attributes) {
  Reply *reply = xml->reply;
  if (xml->depth == DEPTH_BINDING && slice_is(name, "binding")) {
    xml->column = reply_column(reply, slice_of(attribute(attributes, "name")));
  } else if (xml->depth == DEPTH_TERM) {
    xml->kind = reply_term_kind(name);
    buffer_add_string(&reply->language, attribute(attributes, XML_LANG));
    buffer_add_string(&reply->datatype, attribute(attributes, "datatype"));
  } else if (xml->depth != DEPTH_RESULT || !slice_is(name, "result")) {
    refuse(xml, "an element is out of place");
  }
}

static void on_start(void *data, const char *element, const char **attributes) {
  Xml *xml = data;
  Slice name = slice_of(strncmp(element, SRX, strlen(SRX)) == 0 ? element + strlen(SRX) : "");
  if (++xml->depth > REPLY_DEPTH_MAX)
    refuse(xml, "elements nest too deeply (fixed limit reply-nesting)");
  else if (xml->depth == DEPTH_ROOT && !slice_is(name, "sparql"))
    refuse(xml, "the root element is not SPARQL's");
  else if (xml->is_in_results)
    start_in_results(xml, name, attributes);
  else if (xml->depth == DEPTH_RESULTS && slice_is(name, "results"))
    xml->is_in_results = xml->has_results = true;
}

static void on_end(void *data, const char *element) {
  (void)element;
  Xml *xml = data;
  if (xml->is_in_results && xml->depth == DEPTH_TERM)
    reply_bind(xml->reply, offset_of(xml), xml->column, xml->kind);
  else if (xml->is_in_results && xml->depth == DEPTH_RESULT)
    reply_end_row(xml->reply);
  xml->is_in_results &= --xml->depth >= DEPTH_RESULTS;
  if (xml->reply->status != WEIR_OK)
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_text(void *data, const char *text, int length) {
  Xml *xml = data;
  if (xml->is_in_results && xml->depth == DEPTH_TERM)
    buffer_add(&xml->reply->value, text, (size_t)length);
}

static void on_doctype(void *data, const char *name, const char *system, const char *public_id,
                       int has_subset) {
  (void)name, (void)system, (void)public_id, (void)has_subset;
  refuse(data, "it has a DOCTYPE, as a web page does");
}

void reply_read_xml(Reply *reply) {
  Xml xml = {.reply = reply, .parser = XML_ParserCreateNS(NULL, ' ')};
  if (!xml.parser) {
    reply_refuse(reply, 0, "there is no memory for an XML parser");
    return;
  }
  XML_SetUserData(xml.parser, &xml);
  XML_SetElementHandler(xml.parser, on_start, on_end);
  XML_SetCharacterDataHandler(xml.parser, on_text);
  XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
  for (Slice text = reply->text; text.length && reply->status == WEIR_OK;) {
    size_t length = text.length < CHUNK ? text.length : CHUNK;
    if (XML_Parse(xml.parser, text.text, (int)length, length == text.length) != XML_STATUS_OK)
      reply_refuse(reply, offset_of(&xml), XML_ErrorString(XML_GetErrorCode(xml.parser)));
    text = slice_after(text, length);
  }
  if (!xml.has_results)
    reply_refuse(reply, reply->text.length, "it has no results element");
  XML_ParserFree(xml.parser);
}
