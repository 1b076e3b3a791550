/* IRIs under --base, dereferenced.
 *
 * A path names the IRI with the same path as it, if that is under the base, or else the base with
 * the path added, as behind a proxy. The answer holds what any graph says of the IRI, with the
 * blank nodes that hang from it; what points to it; and the graph of that name. A path that names
 * nothing itself describes the IRIs that add a fragment to it. */
#include <ctype.h>

#include "server/graph_answer.h"
#include "server/guard.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/streams.h"

enum { INCOMING_MAX = 1000 };

typedef struct {
  Reading *reading;
  GraphAnswer answer;
  Table subjects; /* to describe, in order */
  size_t incoming;
  WeirStatus status;
} Description;

static void add_subject(Description *description, Term subject) {
  bool created = false;
  table_insert(&description->subjects, &subject, &created);
}

static void scan_all_graphs(Description *description, Quad pattern, StoreVisit visit) {
  const Store *store = description->reading->store;
  pattern.g = TERM_DEFAULT_GRAPH;
  if (description->status != WEIR_OK || !store_scan(store, &pattern, visit, description))
    return;
  pattern.g = 0;
  store_scan(store, &pattern, visit, description);
}

static bool add_quad(Description *description, const Quad *quad) {
  description->status = graph_answer_add(&description->answer, quad);
  return description->status == WEIR_OK;
}

static bool visit_outgoing(void *data, const Quad *quad) {
  if (term_kind(quad->o) == WEIR_BLANK)
    add_subject(data, quad->o);
  return add_quad(data, quad);
}

/* Passes over what has been said already. */
static bool visit_other(void *data, const Quad *quad) {
  Description *description = data;
  return table_find(&description->subjects, &quad->s) || add_quad(description, quad);
}

static bool visit_incoming(void *data, const Quad *quad) {
  Description *description = data;
  return quad->g == quad->o || (description->incoming++ < INCOMING_MAX && visit_other(data, quad));
}

static bool visit_fragments(void *data, const Quad *quad) {
  Description *description = data;
  const char *document = description->reading->subject;
  if (term_kind(quad->s) == WEIR_IRI && starts_with(term_entry(quad->s)->text, document) &&
      term_entry(quad->s)->text[strlen(document)] == '#')
    add_subject(description, quad->s);
  description->status = reading_spill(description->reading);
  return description->status == WEIR_OK;
}

static bool stop_at_first(void *data, const Quad *quad) {
  (void)data, (void)quad;
  return false;
}

static bool is_mentioned(const Store *store, Term term) {
  const Quad patterns[] = {{.s = term, .g = TERM_DEFAULT_GRAPH},
                           {.o = term, .g = TERM_DEFAULT_GRAPH},
                           {.s = term},
                           {.o = term},
                           {.g = term}};
  for (size_t i = 0; i < COUNT_OF(patterns); i++)
    if (!store_scan(store, &patterns[i], stop_at_first, NULL))
      return true;
  return false;
}

/* A client sends the characters of an IRI that are not ASCII percent-encoded. */
static Term with_characters(Reading *reading, const char *uri) {
  Buffer iri = {0};
  for (; *uri; uri++) {
    if (uri[0] == '%' && uri[1] >= '8' && isxdigit((unsigned char)uri[1]) && uri[2]) {
      percent_decode(&iri, uri, 3, false);
      uri += 2;
    } else {
      buffer_add_char(&iri, *uri);
    }
  }
  Term term = dict_iri_string(reading->dict, buffer_string(&iri));
  buffer_free(&iri);
  return term;
}

static bool describe(Description *description, Term resource) {
  Reading *reading = description->reading;
  if (!graph_answer_begin(&description->answer, reading, graph_offers, term_entry(resource)->text,
                          NULL))
    return false;
  for (size_t i = 0; i < reading->facts.count && add_quad(description, &reading->facts.items[i]);)
    i++;
  for (uint32_t entry = 1; entry <= description->subjects.count; entry++)
    scan_all_graphs(description, (Quad){.s = *table_key(&description->subjects, entry)},
                    visit_outgoing);
  if (description->status == WEIR_OK)
    store_scan(reading->store, &(Quad){.g = resource}, visit_other, description);
  scan_all_graphs(description, (Quad){.o = resource}, visit_incoming);
  return graph_answer_end(&description->answer, description->status);
}

static bool write_resource(Reading *reading) {
  Description description = {.reading = reading};
  table_init(&description.subjects, 1, 0);
  Term resource = dict_iri_string(reading->dict, reading->subject);
  Term decoded = with_characters(reading, reading->subject);
  if (!is_mentioned(reading->store, resource) && is_mentioned(reading->store, decoded))
    resource = decoded;
  if (reading->facts.count || is_mentioned(reading->store, resource))
    add_subject(&description, resource);
  else
    scan_all_graphs(&description, (Quad){0}, visit_fragments);
  bool is_written =
      reading_check(reading, description.status) &&
      (description.subjects.count ? describe(&description, resource)
                                  : problem_set(&reading->problem, HTTP_NOT_FOUND,
                                                "nothing is known of <%s>", reading->subject));
  table_free(&description.subjects);
  return is_written;
}

static bool gather_stream(Reading *reading, State *state) {
  const WeirStream *stream = state_find_stream(state, reading->subject);
  if (stream)
    stream_state_facts(reading, state, stream);
  return true;
}

void handle_resource(Request *request) {
  static const ReadingKind kind = {gather_stream, write_resource};
  const char *base = request->server->options->base;
  size_t origin = origin_length(base);
  size_t shared = strcspn(base + origin, "#");
  bool is_under = origin && strncmp(request->path, base + origin, shared) == 0;
  Buffer iri = {0};
  buffer_add(&iri, base, is_under ? origin : strlen(base));
  buffer_add_string(&iri, request->path + (!is_under && strchr("/:#", base[strlen(base) - 1])));
  Reading *reading = reading_new(request, &kind);
  reading->subject = iri_parameter("the path", buffer_string(&iri), NULL, &reading->problem);
  buffer_free(&iri);
  reading_start(reading);
}
