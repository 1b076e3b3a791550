/* HTML as plain XML, through libxml2's forgiving HTML parser, which knows no entity declarations.
 */
#include "rdf/plain_xml.h"

#include <libxml/HTMLparser.h>

#include "base/error.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/write_xml.h"
#include "rdf/xml_handler.h"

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

static bool is_base(const xmlNode *node) {
  return node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, BAD_CAST "base");
}

/* The href of the first base element that has one, or NULL. */
static const char *find_base(const xmlNode *node) {
  const char *found = NULL;
  for (; node && !found; node = node->next) {
    const xmlAttr *href = is_base(node) ? xmlHasProp(node, BAD_CAST "href") : NULL;
    if (href)
      found = value_of(href);
    else if (node->type == XML_ELEMENT_NODE)
      found = find_base(node->children);
  }
  return found;
}

static void change_base(Buffer *base, const xmlNode *root) {
  const char *href = find_base(root);
  size_t length = href ? strlen(href) : 0;
  for (; length && char_is_space((unsigned char)*href); length--)
    href++;
  while (length && char_is_space((unsigned char)href[length - 1]))
    length--;
  if (!length)
    return;
  Buffer resolved = {0};
  iri_resolve(&resolved, buffer_string(base), href, length);
  /* As in a browser, "http://host" has the path "/". raptor would take the host for a file's name.
   */
  const char *authority = strstr(buffer_string(&resolved), "://");
  if (authority && !strpbrk(authority + strlen("://"), "/?#"))
    buffer_add_char(&resolved, '/');
  buffer_free(base);
  *base = resolved;
}

/* raptor takes "//host/path" for a path, so it is given the scheme of a base on the web. */
static void add_reference(Buffer *out, const char *name, const char *value, const char *base) {
  const char *scheme = strncmp(base, "https:", 6) == 0  ? "https:"
                       : strncmp(base, "http:", 5) == 0 ? "http:"
                                                        : "";
  Buffer whole = {0};
  buffer_printf(&whole, "%s%s", scheme, value);
  add_attribute(out, name, whole.bytes);
  buffer_free(&whole);
}

static bool lacks_scheme(const char *name, const char *value) {
  return strncmp(value, "//", 2) == 0 &&
         (strcmp(name, "href") == 0 || strcmp(name, "src") == 0 || strcmp(name, "about") == 0 ||
          strcmp(name, "resource") == 0);
}

/* raptor must see no base element. It searches the text for "<base " and then for any "href=", and
 * neither decodes nor resolves what it finds. */
static const char *element_name(const xmlNode *element) {
  return xmlValidateNCName(element->name, 0) == 0 && !is_base(element) ? (const char *)element->name
                                                                       : "span";
}

static void add_start_tag(Buffer *out, unsigned long *line, const xmlNode *element,
                          const char *base) {
  buffer_printf(out, "<%s", element_name(element));
  plain_xml_catch_up(out, line, element->line);
  for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
    const char *name = (const char *)attribute->name, *value = value_of(attribute);
    if (lacks_scheme(name, value))
      add_reference(out, name, value, base);
    else if (is_kept(name, value))
      add_attribute(out, name, value);
  }
  add_date_time(out, element);
  buffer_add_char(out, '>');
}

/* libxml2 bounds the depth of the tree. */
static void add_nodes(Buffer *out, unsigned long *line, const xmlNode *node, const char *base) {
  for (; node; node = node->next) {
    if (node->type == XML_ELEMENT_NODE) {
      add_start_tag(out, line, node, base);
      add_nodes(out, line, node->children, base);
      buffer_printf(out, "</%s>", element_name(node));
    } else if (node->type == XML_TEXT_NODE && node->content) {
      write_xml_text(out, (const char *)node->content, strlen((const char *)node->content));
    }
  }
}

static void on_error(void *context, XmlProblem *problem) {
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

WeirStatus plain_xml_from_html(const char *text, size_t length, Buffer *out, Buffer *base,
                               WeirError *error) {
  WeirError problem = {0};
  htmlParserCtxt *context = htmlNewParserCtxt();
  if (!context)
    return error_set(error, WEIR_LIMIT, "there is no memory for an HTML parser");
  bool is_utf8 = utf8_valid_length(text, length) == length;
  context->_private = &problem;
  XmlHandler hosts = xml_handler_swap((XmlHandler){on_error, context});
  htmlDocPtr document =
      htmlCtxtReadMemory(context, text, (int)length, NULL, is_utf8 ? "UTF-8" : NULL,
                         HTML_PARSE_NONET | (is_utf8 ? HTML_PARSE_IGNORE_ENC : 0));
  xml_handler_swap(hosts);
  const xmlNode *root = document ? xmlDocGetRootElement(document) : NULL;
  if (!root && problem.status == WEIR_OK)
    error_set(&problem, WEIR_BAD_SYNTAX, "the HTML has no element");
  if (root && problem.status == WEIR_OK) {
    change_base(base, root);
    /* What stands after </html> goes inside it, as in a browser. */
    unsigned long line = 1;
    add_start_tag(out, &line, root, buffer_string(base));
    add_nodes(out, &line, root->children, buffer_string(base));
    add_nodes(out, &line, root->next, buffer_string(base));
    buffer_printf(out, "</%s>", element_name(root));
  }
  xmlFreeDoc(document);
  htmlFreeParserCtxt(context);
  if (problem.status != WEIR_OK && error)
    *error = problem;
  return problem.status;
}
