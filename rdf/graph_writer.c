#include "rdf/graph_writer.h"

#include "rdf/chars.h"
#include "rdf/graph_syntax.h"
#include "rdf/write.h"

static const struct {
  const char *names[6];      /* the media type first */
  const GraphSyntax *syntax; /* NULL for a line a quad */
  bool has_graphs;
} formats[GRAPH_FORMAT_COUNT] = {
    [GRAPH_TURTLE] = {{"text/turtle", "application/x-turtle", "turtle", "ttl"},
                      &turtle_syntax,
                      false},
    [GRAPH_TRIG] = {{"application/trig", "application/x-trig", "trig"}, &turtle_syntax, true},
    [GRAPH_NTRIPLES] = {{"application/n-triples", "ntriples", "n-triples", "nt"}, NULL, false},
    [GRAPH_NQUADS] = {{"application/n-quads", "text/x-nquads", "nquads", "n-quads", "nq"},
                      NULL,
                      true},
    [GRAPH_RDFXML] = {{"application/rdf+xml", "rdfxml", "rdf", "xml"}, &rdfxml_syntax, false},
    [GRAPH_JSONLD] = {{"application/ld+json", "jsonld", "json-ld"}, &jsonld_syntax, true},
};

bool graph_format_find(const char *name, size_t length, GraphFormat *format) {
  for (size_t i = 0; i < GRAPH_FORMAT_COUNT; i++) {
    for (const char *const *known = formats[i].names; *known; known++) {
      if (strlen(*known) == length && same_in_any_case(*known, name, length)) {
        *format = (GraphFormat)i;
        return true;
      }
    }
  }
  return false;
}

bool graph_format_has_graphs(GraphFormat format) {
  return formats[format].has_graphs;
}

GraphWriter *graph_writer_new(GraphFormat format, Buffer *out) {
  GraphWriter *writer = MEM_NEW(GraphWriter);
  writer->format = format;
  writer->out = out;
  return writer;
}

void graph_writer_free(GraphWriter *writer) {
  if (!writer)
    return;
  VEC_EACH (prefix, writer->prefixes) {
    mem_free(prefix->name);
    mem_free(prefix->iri);
  }
  VEC_FREE(writer->prefixes);
  for (size_t i = 0; i < COUNT_OF(writer->last); i++)
    buffer_free(&writer->last[i]);
  buffer_free(&writer->scratch);
  mem_free(writer);
}

void graph_writer_prefix(GraphWriter *writer, const char *name, const char *iri) {
  VEC_EACH (prefix, writer->prefixes)
    if (strcmp(prefix->name, name) == 0)
      return;
  if (!writer->has_started)
    VEC_PUSH(writer->prefixes, (WriterPrefix){mem_string(name), mem_string(iri), strlen(iri)});
}

/* True if the term is the one remembered; if not, it is from now on. The text is compared, since
 * an id may come to stand for another term between calls. */
static bool repeats(Buffer *last, Term term) {
  const TermEntry *entry = term_has_entry(term) ? term_entry(term) : NULL;
  char kind = (char)term_kind(term);
  size_t length = entry ? entry->length : 0;
  if (kind != WEIR_LITERAL && last->length == length + 1 && last->bytes[0] == kind &&
      (!entry || memcmp(last->bytes + 1, entry->text, length) == 0))
    return true;
  last->length = 0;
  buffer_add_char(last, kind);
  if (entry)
    buffer_add(last, entry->text, length);
  return false;
}

static void start(GraphWriter *writer, const GraphSyntax *syntax) {
  if (!writer->has_started)
    syntax->start(writer);
  writer->has_started = true;
}

WeirStatus graph_writer_add(GraphWriter *writer, const Quad *quad, WeirError *error) {
  const GraphSyntax *syntax = formats[writer->format].syntax;
  Quad own = *quad;
  if (own.g == TERM_DEFAULT_GRAPH || !formats[writer->format].has_graphs)
    own.g = 0;
  if (!syntax) {
    write_quad(writer->out, &own);
    return WEIR_OK;
  }
  WeirStatus status = syntax->check ? syntax->check(&own, error) : WEIR_OK;
  if (status != WEIR_OK)
    return status;
  start(writer, syntax);
  const Term terms[] = {own.g, own.s, own.p};
  size_t shared = SHARES_NOTHING;
  for (size_t i = 0; i < COUNT_OF(terms); i++)
    if (repeats(&writer->last[i], terms[i]) && shared == i && writer->is_open)
      shared++;
  if (writer->is_open)
    syntax->close(writer, (Sharing)shared);
  writer->is_in_named_graph = own.g != 0;
  syntax->add(writer, &own, (Sharing)shared);
  writer->is_open = writer->has_written = true;
  return WEIR_OK;
}

void graph_writer_break(GraphWriter *writer) {
  if (writer->is_open)
    formats[writer->format].syntax->close(writer, SHARES_NOTHING);
  writer->is_open = false;
}

void graph_writer_finish(GraphWriter *writer) {
  const GraphSyntax *syntax = formats[writer->format].syntax;
  if (!syntax)
    return;
  start(writer, syntax);
  graph_writer_break(writer);
  buffer_add_string(writer->out, syntax->ending);
}
