/* Turtle and TriG output. Every blank node keeps its label, so nothing has to be looked ahead at.
 */
#include "rdf/chars.h"
#include "rdf/graph_syntax.h"
#include "rdf/vocab.h"
#include "rdf/write.h"

static void start_turtle(GraphWriter *writer) {
  VEC_EACH (prefix, writer->prefixes) {
    buffer_printf(writer->out, "@prefix %s: ", prefix->name);
    write_iri(writer->out, prefix->iri, prefix->iri_length);
    buffer_add_string(writer->out, " .\n");
  }
  if (writer->prefixes.count)
    buffer_add_char(writer->out, '\n');
}

/* Only names that need no escape are shortened, as those read worse than the IRI. */
static bool is_plain_local_name(const char *text, size_t length) {
  uint32_t code = 0;
  for (size_t at = 0, step = 0; at < length; at += step) {
    step = utf8_decode(text + at, length - at, &code);
    bool fits =
        at ? char_is_pn(code) || code == '.' : char_is_pn_start(code) || char_is_digit(code);
    if (!step || !fits)
      return false;
  }
  return code != '.';
}

static void add_iri(GraphWriter *writer, const char *iri, size_t length) {
  const WriterPrefix *best = NULL;
  VEC_EACH (prefix, writer->prefixes) {
    size_t shared = prefix->iri_length;
    if (shared <= length && (!best || shared > best->iri_length) &&
        memcmp(iri, prefix->iri, shared) == 0 && is_plain_local_name(iri + shared, length - shared))
      best = prefix;
  }
  if (!best) {
    write_iri(writer->out, iri, length);
    return;
  }
  buffer_add_string(writer->out, best->name);
  buffer_add_char(writer->out, ':');
  buffer_add(writer->out, iri + best->iri_length, length - best->iri_length);
}

static void add_term(GraphWriter *writer, Term term) {
  Datatype datatype = term_datatype(term);
  if (term_kind(term) == WEIR_IRI) {
    add_iri(writer, term_entry(term)->text, term_entry(term)->length);
  } else if ((datatype == TYPE_OTHER || datatype > TYPE_STRING) && !term_is_bare(term)) {
    const char *iri =
        datatype == TYPE_OTHER ? entry_suffix(term_entry(term)) : datatype_iri(datatype);
    write_lexical_form(writer->out, term);
    buffer_add_string(writer->out, "^^");
    add_iri(writer, iri, strlen(iri));
  } else {
    write_term_short(writer->out, term);
  }
}

static void close_turtle(GraphWriter *writer, Sharing kept) {
  if (kept <= SHARES_GRAPH)
    buffer_add_string(writer->out, " .\n");
  if (kept == SHARES_NOTHING && writer->is_in_named_graph)
    buffer_add_string(writer->out, "}\n");
}

static void add_turtle(GraphWriter *writer, const Quad *quad, Sharing shared) {
  Buffer *out = writer->out;
  if (shared == SHARES_NOTHING && quad->g) {
    add_term(writer, quad->g);
    buffer_add_string(out, " {\n");
  }
  if (shared <= SHARES_GRAPH) {
    buffer_add_string(out, quad->g ? "  " : "");
    add_term(writer, quad->s);
    buffer_add_char(out, ' ');
  } else if (shared == SHARES_SUBJECT) {
    buffer_add_string(out, quad->g ? " ;\n    " : " ;\n  ");
  }
  if (shared == SHARES_PREDICATE)
    buffer_add_char(out, ',');
  else if (term_is_iri(quad->p, NS_RDF "type"))
    buffer_add_char(out, 'a');
  else
    add_term(writer, quad->p);
  buffer_add_char(out, ' ');
  add_term(writer, quad->o);
}

const GraphSyntax turtle_syntax = {start_turtle, close_turtle, add_turtle, NULL, ""};
