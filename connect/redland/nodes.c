#include "connect/redland/nodes.h"

#include <ctype.h>

#define BLANK_IRI "urn:weir:redland:"
#define FOREIGN_LABEL "weir"

static const char *label_of(librdf_node *blank) {
  return (const char *)librdf_node_get_blank_identifier(blank);
}

bool node_is_foreign(librdf_node *node) {
  return node && librdf_node_is_blank(node) &&
         strncmp(label_of(node), FOREIGN_LABEL, strlen(FOREIGN_LABEL)) == 0;
}

static const char *write_iri(Buffer *out, const char *start, const char *iri) {
  for (const char *at = iri; *at; at++)
    if ((unsigned char)*at <= ' ' || strchr("<>\"{}|^`\\", *at))
      return "an IRI or a blank node's label holds a character that IRIs may not";
  buffer_printf(out, "<%s%s> ", start, iri);
  return NULL;
}

static const char *write_uri(Buffer *out, librdf_uri *uri) {
  return write_iri(out, "", (const char *)librdf_uri_as_string(uri));
}

static const char *write_literal(Buffer *out, librdf_node *node) {
  size_t length = 0;
  const unsigned char *text = librdf_node_get_literal_value_as_counted_string(node, &length);
  buffer_add_char(out, '"');
  for (size_t i = 0; i < length; i++) {
    buffer_add_string(out, text[i] && strchr("\"\\\n\r", text[i]) ? "\\" : "");
    buffer_add_char(out, (char)(text[i] == '\n' ? 'n' : text[i] == '\r' ? 'r' : text[i]));
  }
  const char *language = librdf_node_get_literal_value_language(node);
  librdf_uri *datatype = librdf_node_get_literal_value_datatype_uri(node);
  for (const char *at = language; at && *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '-')
      return "a language tag is not well formed";
  if (language && *language)
    buffer_printf(out, "\"@%s ", language);
  else
    buffer_add_string(out, datatype ? "\"^^" : "\" ");
  return datatype && !(language && *language) ? write_uri(out, datatype) : NULL;
}

const char *node_write(Buffer *out, librdf_node *node) {
  if (!node)
    return "a statement is not complete";
  if (node_is_foreign(node))
    return "a blank node that did not come through Redland can only be read";
  if (librdf_node_is_blank(node))
    return write_iri(out, BLANK_IRI, label_of(node));
  return librdf_node_is_literal(node) ? write_literal(out, node)
                                      : write_uri(out, librdf_node_get_uri(node));
}

static const char *text_in(const json_t *term, const char *name) {
  return json_string_value(json_object_get(term, name));
}

static librdf_node *read_blank(librdf_world *world, const char *start, const char *label) {
  Buffer name = {0};
  buffer_printf(&name, "%s%s", start, label);
  librdf_node *node =
      librdf_new_node_from_blank_identifier(world, (const unsigned char *)buffer_string(&name));
  buffer_free(&name);
  return node;
}

librdf_node *node_read(librdf_world *world, const json_t *term) {
  const char *type = text_in(term, "type");
  const char *value = text_in(term, "value");
  if (!type || !value)
    return NULL;
  if (strcmp(type, "bnode") == 0)
    return read_blank(world, FOREIGN_LABEL, value);
  if (strcmp(type, "uri") == 0)
    return strncmp(value, BLANK_IRI, strlen(BLANK_IRI)) == 0
               ? read_blank(world, "", value + strlen(BLANK_IRI))
               : librdf_new_node_from_uri_string(world, (const unsigned char *)value);
  const char *language = text_in(term, "xml:lang");
  const char *datatype = language ? NULL : text_in(term, "datatype");
  librdf_uri *uri = datatype ? librdf_new_uri(world, (const unsigned char *)datatype) : NULL;
  librdf_node *node = librdf_new_node_from_typed_counted_literal(
      world, (const unsigned char *)value, json_string_length(json_object_get(term, "value")),
      language, language ? strlen(language) : 0, uri);
  if (uri)
    librdf_free_uri(uri);
  return node;
}
