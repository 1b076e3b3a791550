/* HTML as plain XML, through libxml2's forgiving HTML parser, which knows no entity declarations.
 */
#include "rdf/plain_xml.h"

#include <libxml/HTMLparser.h>

#include "base/error.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/write_xml.h"

/* Only these attributes mean anything to RDFa, and many others have names that XML refuses. */
static bool is_kept(const char *name, const char *value) {
  static const char *const names[] = {"about",    "content",  "datatype", "href",    "inlist",
                                      "lang",     "prefix",   "property", "rel",     "resource",
                                      "rev",      "src",      "typeof",   "version", "vocab",
                                      "xml:base", "xml:lang", "xmlns"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strcmp(name, names[i]) == 0)
      return true;
  return strncmp(name, "xmlns:", 6) == 0 && *value && xmlValidateNCName(BAD_CAST(name + 6), 0) == 0;
}

static const char *value_of(const xmlAttr *attribute) {
  const xmlNode *text = attribute->children;
  return text && text->content ? (const char *)text->content : "";
}

static void add_attribute(Buffer *out, const char *name, const char *value) {
  write_xml_attribute(out, name, value, strlen(value));
}

/* HTML+RDFa, section 3.1: `datetime` stands for `content`, which raptor does not know. */
static void add_date_time(Buffer *out, const xmlNode *element) {
  const xmlAttr *attribute = xmlHasProp(element, BAD_CAST "datetime");
  if (!attribute || xmlHasProp(element, BAD_CAST "content"))
    return;
  const char *value = value_of(attribute);
  size_t length = strlen(value);
  add_attribute(out, "content", value);
  WeirTime time = 0;
  bool is_date = length == sizeof "2026-01-01" - 1;
  bool has_seconds =
      length >= sizeof "2026-01-01T00:00:00" - 1 && value[10] == 'T' && value[16] == ':';
  if ((is_date || has_seconds) && !time_parse(value, length, 0, &time) &&
      !xmlHasProp(element, BAD_CAST "datatype"))
    add_attribute(out, "datatype", datatype_iri(is_date ? TYPE_DATE : TYPE_DATE_TIME));
}

static const char *element_name(const xmlNode *element) {
  return xmlValidateNCName(element->name, 0) == 0 ? (const char *)element->name : "span";
}

static void add_start_tag(Buffer *out, unsigned long *line, const xmlNode *element) {
  buffer_printf(out, "<%s", element_name(element));
  plain_xml_catch_up(out, line, element->line);
  for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
    if (is_kept((const char *)attribute->name, value_of(attribute)))
      add_attribute(out, (const char *)attribute->name, value_of(attribute));
  add_date_time(out, element);
  buffer_add_char(out, '>');
}

/* libxml2 bounds the depth of the tree. */
static void add_nodes(Buffer *out, unsigned long *line, const xmlNode *node) {
  for (; node; node = node->next) {
    if (node->type == XML_ELEMENT_NODE) {
      add_start_tag(out, line, node);
      add_nodes(out, line, node->children);
      buffer_printf(out, "</%s>", element_name(node));
    } else if (node->type == XML_TEXT_NODE && node->content) {
      write_xml_text(out, (const char *)node->content, strlen((const char *)node->content));
    }
  }
}

#if LIBXML_VERSION >= 21200
typedef const xmlError Problem;
#else
typedef xmlError Problem;
#endif

static void on_error(void *context, Problem *problem) {
  WeirError *error = ((htmlParserCtxt *)context)->_private;
  bool loses_text = problem->level == XML_ERR_FATAL || problem->code == XML_ERR_NO_MEMORY ||
                    problem->code == XML_ERR_INTERNAL_ERROR;
  if (loses_text && error->status == WEIR_OK) {
    const char *message = problem->message ? problem->message : "";
    if (strstr(message, "Excessive depth")) /* it has no code of its own */
      error_set(error, WEIR_LIMIT, "elements nest too deep (fixed limit markup-nesting)");
    else
      error_set(error, WEIR_BAD_SYNTAX, "the HTML is refused: %.*s", (int)strcspn(message, "\n"),
                message);
    error_place(error, NULL, (unsigned)problem->line, 0);
  }
}

WeirStatus plain_xml_from_html(const char *text, size_t length, Buffer *out, WeirError *error) {
  WeirError problem = {0};
  xmlInitParser(); /* again each time, as raptor cleans up after itself */
  htmlParserCtxt *context = htmlNewParserCtxt();
  if (!context)
    return error_set(error, WEIR_LIMIT, "there is no memory for an HTML parser");
  bool is_utf8 = utf8_valid_length(text, length) == length;
  context->_private = &problem;
  xmlStructuredErrorFunc hosts_handler = xmlStructuredError; /* of a program that embeds weir */
  void *hosts_data = xmlStructuredErrorContext;
  xmlSetStructuredErrorFunc(context, on_error);
  htmlDocPtr document =
      htmlCtxtReadMemory(context, text, (int)length, NULL, is_utf8 ? "UTF-8" : NULL,
                         HTML_PARSE_NONET | (is_utf8 ? HTML_PARSE_IGNORE_ENC : 0));
  xmlSetStructuredErrorFunc(hosts_data, hosts_handler);
  const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
  if (!root && problem.status == WEIR_OK)
    error_set(&problem, WEIR_BAD_SYNTAX, "the HTML has no element");
  if (root && problem.status == WEIR_OK) {
    /* What stands after </html> goes inside it, as in a browser. */
    unsigned long line = 1;
    add_start_tag(out, &line, root);
    add_nodes(out, &line, root->children);
    add_nodes(out, &line, root->next);
    buffer_printf(out, "</%s>", element_name(root));
  }
  xmlFreeDoc(document);
  htmlFreeParserCtxt(context);
  if (problem.status != WEIR_OK && error)
    *error = problem;
  return problem.status;
}
