/* RDF/XML output: a Description for each run of one subject. A property element declares its own
 * namespace, so nothing has to be known ahead. */
#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/graph_syntax.h"
#include "rdf/vocab.h"
#include "rdf/write_xml.h"

static void start_rdfxml(GraphWriter *writer) {
  buffer_add_string(writer->out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                                 "<rdf:RDF xmlns:rdf=\"" NS_RDF "\">\n");
}

/* Where the longest XML name at the end of the IRI starts, or its length if there is none. */
static size_t local_name_start(const TermEntry *iri) {
  size_t start = iri->length;
  uint32_t code = 0;
  for (size_t at = 0, step = 0; at < iri->length; at += step ? step : 1) {
    step = utf8_decode(iri->text + at, iri->length - at, &code);
    if (!step || (!char_is_pn(code) && code != '.'))
      start = iri->length;
    else if (start == iri->length && at > 0 && char_is_pn_start(code))
      start = at;
  }
  return start;
}

static bool is_syntax_name(const char *iri) {
  static const char *const names[] = {"RDF",      "ID",        "about",           "parseType",
                                      "resource", "nodeID",    "datatype",        "Description",
                                      "li",       "aboutEach", "aboutEachPrefix", "bagID"};
  if (strncmp(iri, NS_RDF, sizeof NS_RDF - 1) != 0)
    return false;
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (strcmp(iri + sizeof NS_RDF - 1, names[i]) == 0)
      return true;
  return false;
}

static WeirStatus check_rdfxml(const Quad *quad, WeirError *error) {
  const Term terms[] = {quad->s, quad->p, quad->o};
  if (term_kind(quad->s) == WEIR_LITERAL || term_kind(quad->p) != WEIR_IRI)
    return error_set(error, WEIR_BAD_INPUT, "RDF/XML cannot write what is not an RDF triple");
  const TermEntry *predicate = term_entry(quad->p);
  if (local_name_start(predicate) == predicate->length || is_syntax_name(predicate->text))
    return error_set(error, WEIR_UNSUPPORTED,
                     "RDF/XML cannot write the predicate <%s>; choose another format",
                     predicate->text);
  for (size_t i = 0; i < COUNT_OF(terms); i++) {
    const TermEntry *entry = term_has_entry(terms[i]) ? term_entry(terms[i]) : NULL;
    if (entry && !(is_xml_text(entry->text, entry->length) &&
                   is_xml_text(entry_suffix(entry), entry->suffix_length)))
      return error_set(
          error, WEIR_UNSUPPORTED,
          "a triple with <%s> holds a character that XML cannot; choose another format",
          predicate->text);
  }
  return WEIR_OK;
}

/* Readers with XML's older tables of letters refuse many that a label may hold, so all but ASCII
 * is written in hexadecimal after a dot. */
static void add_label(Buffer *out, const TermEntry *blank) {
  buffer_add_string(out, " rdf:nodeID=\"");
  for (size_t i = 0; i < blank->length; i++) {
    unsigned char byte = (unsigned char)blank->text[i];
    if (i == 0 && !char_is_letter(byte))
      buffer_add_char(out, '_');
    if (byte < 0x80 && char_is_pn(byte))
      buffer_add_char(out, (char)byte);
    else
      buffer_printf(out, ".%02x", byte);
  }
  buffer_add_char(out, '"');
}

static void add_node(Buffer *out, const char *attribute_for_iri, Term node) {
  const TermEntry *entry = term_entry(node);
  if (entry->kind == WEIR_BLANK)
    add_label(out, entry);
  else
    write_xml_attribute(out, attribute_for_iri, entry->text, entry->length);
}

static void close_rdfxml(GraphWriter *writer, Sharing kept) {
  if (kept <= SHARES_GRAPH)
    buffer_add_string(writer->out, "  </rdf:Description>\n");
}

static void add_rdfxml(GraphWriter *writer, const Quad *quad, Sharing shared) {
  Buffer *out = writer->out;
  if (shared <= SHARES_GRAPH) {
    buffer_add_string(out, "  <rdf:Description");
    add_node(out, "rdf:about", quad->s);
    buffer_add_string(out, ">\n");
  }
  const TermEntry *predicate = term_entry(quad->p);
  size_t split = local_name_start(predicate);
  bool is_rdf = split == sizeof NS_RDF - 1 && memcmp(predicate->text, NS_RDF, split) == 0;
  const char *prefix = is_rdf ? "rdf:" : "";
  buffer_printf(out, "    <%s%s", prefix, predicate->text + split);
  if (!is_rdf)
    write_xml_attribute(out, "xmlns", predicate->text, split);
  WeirTermText object;
  weir_term_text(quad->o, &object);
  if (object.kind != WEIR_LITERAL) {
    add_node(out, "rdf:resource", quad->o);
    buffer_add_string(out, "/>\n");
    return;
  }
  if (object.language)
    write_xml_attribute(out, "xml:lang", object.language, strlen(object.language));
  else if (term_datatype(quad->o) != TYPE_STRING)
    write_xml_attribute(out, "rdf:datatype", object.datatype, strlen(object.datatype));
  buffer_add_char(out, '>');
  write_xml_text(out, object.text, object.length);
  buffer_printf(out, "</%s%s>\n", prefix, predicate->text + split);
}

const GraphSyntax rdfxml_syntax = {start_rdfxml, close_rdfxml, add_rdfxml, check_rdfxml,
                                   "</rdf:RDF>\n"};
