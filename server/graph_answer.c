#include "server/graph_answer.h"

#include "rdf/vocab.h"
#include "server/guard.h"
#include "server/html.h"
#include "server/server.h"

enum { PAGE = GRAPH_FORMAT_COUNT };

#define TURTLE                                                                                     \
  { "text/turtle", "turtle ttl n3", GRAPH_TURTLE }
#define TRIG                                                                                       \
  { "application/trig", "trig", GRAPH_TRIG }
#define OTHERS                                                                                     \
  {"application/n-quads", "nquads nq", GRAPH_NQUADS},                                              \
      {"application/ld+json", "jsonld json-ld json", GRAPH_JSONLD},                                \
      {"application/n-triples", "ntriples nt", GRAPH_NTRIPLES},                                    \
      {"application/rdf+xml", "rdfxml rdf+xml rdf xml", GRAPH_RDFXML},                             \
      {"text/html", "html", PAGE}, {"application/x-turtle", "", GRAPH_TURTLE},                     \
      {"application/json", "", GRAPH_JSONLD}, {"application/xml", "", GRAPH_RDFXML}, {             \
    "text/plain", "", GRAPH_NTRIPLES                                                               \
  }

const Offer graph_offers[] = {TURTLE, TRIG, OTHERS, {0}};
const Offer dataset_offers[] = {TRIG, TURTLE, OTHERS, {0}};

bool request_wants_rdf(const Request *request) {
  static const Offer offers[] = {{"application/json", "json", -1},
                                 {"text/plain", "text sparql", -1},
                                 TURTLE,
                                 TRIG,
                                 OTHERS,
                                 {0}};
  const Offer *offer = request_prefers(request, offers);
  return offer && offer->format >= 0;
}

static const Prefix known_prefixes[] = {{"rdf", NS_RDF},   {"rdfs", NS_RDFS}, {"xsd", NS_XSD},
                                        {"prov", NS_PROV}, {"sosa", NS_SOSA}, {"sd", NS_SD},
                                        {"void", NS_VOID}, {"weir", NS_WEIR}};

static void add_short_iri(Buffer *out, const char *iri) {
  for (size_t i = 0; i < COUNT_OF(known_prefixes); i++) {
    if (starts_with(iri, known_prefixes[i].iri)) {
      buffer_printf(out, "%s:", known_prefixes[i].name);
      iri += strlen(known_prefixes[i].iri);
      break;
    }
  }
  html_add_string(out, iri);
}

/* Only web addresses become links: a `javascript:` IRI stays text. */
static void add_link(Buffer *out, const char *iri, const char *base) {
  if (!starts_with(iri, "http://") && !starts_with(iri, "https://")) {
    add_short_iri(out, iri);
    return;
  }
  const char *path = iri + origin_length(iri);
  bool is_ours = base && starts_with(iri, base) && path[0] == '/' && !strchr("/\\", path[1]);
  buffer_add_string(out, "<a href=\"");
  html_add_string(out, is_ours ? path : iri);
  buffer_add_string(out, "\">");
  add_short_iri(out, iri);
  buffer_add_string(out, "</a>");
}

static void add_term(Reading *reading, Term term) {
  Buffer *out = &reading->out;
  WeirTermText text;
  weir_term_text(term, &text);
  if (text.kind == WEIR_IRI) {
    add_link(out, text.text, reading->server->options->base);
    return;
  }
  buffer_add_string(out, text.kind == WEIR_BLANK ? "_:" : "");
  html_add(out, text.text, text.length);
  if (text.kind == WEIR_LITERAL && term_datatype(term) != TYPE_STRING) {
    buffer_add_string(out, " <small>");
    add_short_iri(out, text.language ? text.language : text.datatype);
    buffer_add_string(out, "</small>");
  }
}

static void add_to_page(GraphAnswer *answer, const Quad *quad) {
  Reading *reading = answer->reading;
  if (quad->s != answer->last.s || quad->g != answer->last.g) {
    buffer_add_string(&reading->out, answer->last.s ? "</table>\n<h2>" : "<h2>");
    add_term(reading, quad->s);
    if (term_kind(quad->g) != WEIR_UNBOUND) {
      buffer_add_string(&reading->out, " <small>in ");
      add_term(reading, quad->g);
      buffer_add_string(&reading->out, "</small>");
    }
    buffer_add_string(&reading->out, "</h2>\n<table>\n");
  }
  answer->last = *quad;
  buffer_add_string(&reading->out, "<tr><th>");
  add_term(reading, quad->p);
  buffer_add_string(&reading->out, "</th><td>");
  add_term(reading, quad->o);
  buffer_add_string(&reading->out, "</td></tr>\n");
}

bool graph_answer_begin(GraphAnswer *answer, Reading *reading, const Offer *offers,
                        const char *title, const Script *script) {
  if (!reading->offer && !reading_choose(reading, offers))
    return false;
  *answer = (GraphAnswer){.reading = reading, .keeps_graphs = offers == dataset_offers};
  if (reading->offer->format == PAGE) {
    html_begin(&reading->out, title);
    return true;
  }
  answer->writer = graph_writer_new((GraphFormat)reading->offer->format, &reading->out);
  size_t count = script ? script->prefixes.count : COUNT_OF(known_prefixes);
  const Prefix *prefixes = script ? script->prefixes.items : known_prefixes;
  for (size_t i = 0; i < count; i++)
    graph_writer_prefix(answer->writer, prefixes[i].name, prefixes[i].iri);
  return true;
}

WeirStatus graph_answer_add(void *data, const Quad *quad) {
  GraphAnswer *answer = data;
  Quad shown = {quad->s, quad->p, quad->o, answer->keeps_graphs ? quad->g : TERM_DEFAULT_GRAPH};
  WeirStatus status = WEIR_OK;
  if (answer->writer)
    status = graph_writer_add(answer->writer, &shown, &answer->error);
  else
    add_to_page(answer, &shown);
  return status == WEIR_OK ? reading_spill(answer->reading) : status;
}

typedef struct {
  GraphAnswer *answer;
  WeirStatus status;
} Scan;

static bool visit(void *data, const Quad *quad) {
  Scan *scan = data;
  scan->status = graph_answer_add(scan->answer, quad);
  return scan->status == WEIR_OK;
}

WeirStatus graph_answer_scan(GraphAnswer *answer, const Quad *pattern) {
  Scan scan = {answer, WEIR_OK};
  store_scan(answer->reading->store, pattern, visit, &scan);
  return scan.status;
}

bool graph_answer_end(GraphAnswer *answer, WeirStatus status) {
  if (answer->writer) {
    if (status == WEIR_OK)
      graph_writer_finish(answer->writer);
    graph_writer_free(answer->writer);
  } else {
    buffer_add_string(&answer->reading->out, answer->last.s ? "</table>\n" : "<p>No triples.\n");
  }
  if (answer->error.status != WEIR_OK)
    return problem_set(&answer->reading->problem, HTTP_NOT_ACCEPTABLE, "%s", answer->error.message);
  return reading_check(answer->reading, status);
}

bool graph_answer_facts(Reading *reading, const char *title) {
  GraphAnswer answer;
  if (!graph_answer_begin(&answer, reading, graph_offers, title, NULL))
    return false;
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < reading->facts.count; i++)
    status = graph_answer_add(&answer, &reading->facts.items[i]);
  return graph_answer_end(&answer, status);
}

Term fact_node(Reading *reading) {
  return dict_fresh_blank(reading->dict, 0, ++reading->fact_nodes);
}

Term fact_iri(Reading *reading, const char *format, ...) {
  Buffer iri = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&iri, format, arguments);
  va_end(arguments);
  Term term = dict_iri_string(reading->dict, buffer_string(&iri));
  buffer_free(&iri);
  return term;
}

void fact(Reading *reading, Term subject, const char *predicate, Term object) {
  VEC_PUSH(reading->facts,
           (Quad){subject, dict_iri_string(reading->dict, predicate), object, TERM_DEFAULT_GRAPH});
}

void fact_link(Reading *reading, Term subject, const char *predicate, const char *iri) {
  fact(reading, subject, predicate, dict_iri_string(reading->dict, iri));
}

void fact_text(Reading *reading, Term subject, const char *predicate, const char *text) {
  fact(reading, subject, predicate, dict_literal(reading->dict, text, strlen(text), TYPE_STRING));
}

void fact_count(Reading *reading, Term subject, const char *predicate, uint64_t count) {
  fact(reading, subject, predicate, dict_integer(reading->dict, (int64_t)count));
}
