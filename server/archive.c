/* The past of one-shot queries; /archive, where each archived stream is a Linked Data Event Stream;
 * and POST /checkpoint. */
#include "server/archive.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "rdf/vocab.h"
#include "server/graph_answer.h"
#include "server/journal.h"
#include "server/policy.h"
#include "server/routes.h"
#include "server/server.h"

#define NS_LDES "https://w3id.org/ldes#"
#define NS_TREE "https://w3id.org/tree#"
#define CREATED "http://purl.org/dc/terms/created"
#define GENERATED_AT "http://www.w3.org/ns/prov#generatedAtTime"
#define POSITION NS_WEIR "position"

enum { PAGE_EVENTS = 250, LINK_BYTES_MAX = 8000 };

static bool read_number(Reading *reading, const char *name, uint64_t *number) {
  const char *text = form_get(&reading->request->query, name);
  if (!text)
    return true;
  errno = 0;
  *number = strtoull(text, NULL, 10);
  return (*text && !text[strspn(text, "0123456789")] && !errno && *number <= INT64_MAX) ||
         problem_set(&reading->problem, HTTP_BAD_REQUEST, "%s must be a whole number, not '%s'",
                     name, text);
}

static Database *open_archive(Reading *reading) {
  Database *reader =
      database_open_beside(reading->server->state->database, &reading->problem.error);
  if (!reader)
    reading->problem.status = HTTP_UNAVAILABLE;
  return reader;
}

/* It repeats the request as a GET. A query too long for that is to be sent again, to the link. */
static void link_to_next_page(Reading *reading, uint64_t after) {
  const Request *request = reading->request;
  Buffer link = {0};
  buffer_printf(&link, "<?after=%" PRIu64, after);
  VEC_EACH (field, request->query) {
    size_t before = link.length;
    if (strcmp(field->name, "after") == 0 || strcmp(field->name, "query") == 0)
      continue;
    buffer_add_char(&link, '&');
    percent_encode(&link, field->name);
    buffer_add_char(&link, '=');
    percent_encode(&link, field->value);
    link.length = link.length > LINK_BYTES_MAX ? before : link.length;
  }
  size_t without_query = link.length;
  buffer_add_string(&link, "&query=");
  percent_encode(&link, request->body.bytes);
  link.length = link.length > LINK_BYTES_MAX ? without_query : link.length;
  buffer_add_string(&link, ">; rel=\"next\"");
  form_add(&reading->headers, "Link", buffer_string(&link));
  buffer_free(&link);
}

bool archive_load_history(Reading *reading, const Statement *statement) {
  if (!reading->server->options->database.folder || !statement_reads_streams(statement))
    return true;
  EvalOptions evaluation = reading_eval_options(reading);
  HistoryOptions options = {.now = evaluation.now,
                            .bytes_max = evaluation.memory_limit,
                            .should_stop = evaluation.should_stop,
                            .data = evaluation.data,
                            .see = reading->grants ? grants_see_event : NULL,
                            .viewer = reading->grants};
  Database *reader = read_number(reading, "events", &options.events) &&
                             read_number(reading, "after", &options.after)
                         ? open_archive(reading)
                         : NULL;
  if (!reader)
    return false;
  reading->history =
      history_load(reader, statement, reading->dict, &options, &reading->problem.error);
  database_close(reader);
  if (reading->history && history_next_page(reading->history))
    link_to_next_page(reading, history_next_page(reading->history));
  return reading->history || reading_check(reading, reading->problem.error.status);
}

/* The event stream is its first page with a fragment. */
static Term page_iri(Reading *reading, const char *stream, uint64_t after, const char *fragment) {
  Buffer query = {0};
  percent_encode(&query, stream);
  if (after)
    buffer_printf(&query, "&after=%" PRIu64, after);
  Term iri = fact_iri(reading, "%s/archive?stream=%s%s", reading->request->origin,
                      buffer_string(&query), fragment);
  buffer_free(&query);
  return iri;
}

/* Events may be late, and members may not, so their timestamp is when they were archived. */
static Term describe_stream(Reading *reading, const Retention *archive) {
  Term stream = page_iri(reading, archive->stream, 0, "#stream");
  fact_link(reading, stream, NS_RDF "type", NS_LDES "EventStream");
  fact_link(reading, stream, NS_WEIR "stream", archive->stream);
  fact_link(reading, stream, NS_LDES "timestampPath", CREATED);
  fact_link(reading, stream, NS_LDES "sequencePath", POSITION);
  return stream;
}

static void describe_limits(Reading *reading, Term subject, const Retention *archive) {
  fact_count(reading, subject, NS_WEIR "bytes", archive->bytes);
  if (archive->size)
    fact_count(reading, subject, NS_WEIR "maxBytes", archive->size);
  if (archive->age)
    fact_count(reading, subject, NS_WEIR "maxAgeSeconds", (uint64_t)(archive->age / WEIR_SECOND));
}

/* An event's own name may come again, so a member is named by its number. */
static void add_member(Reading *reading, Term stream, const ArchivedEvent *archived,
                       EventRoom *room) {
  Event event = event_import(reading->dict, &archived->event, room);
  const Event *seen = reading->grants ? grants_see(reading->grants, &event) : &event;
  if (!seen)
    return;
  event = *seen;
  Term member =
      fact_iri(reading, "%s/archive#%" PRIu64, reading->request->origin, archived->number);
  fact(reading, stream, NS_TREE "member", member);
  fact_count(reading, member, POSITION, archived->number);
  if (archived->archived != WEIR_NO_TIME)
    fact(reading, member, CREATED, dict_date_time(reading->dict, archived->archived));
  if (event.time != WEIR_NO_TIME)
    fact(reading, member, GENERATED_AT, dict_date_time(reading->dict, event.time));
  fact(reading, member, NS_WEIR "name", event.name);
  Term generated_at = dict_iri_string(reading->dict, GENERATED_AT);
  for (const Triple *meta = event.meta; meta < event.meta + event.meta_count; meta++)
    if (meta->p != generated_at && term_kind(meta->p) == WEIR_IRI)
      fact(reading, member, term_entry(meta->p)->text, meta->o);
  for (const Triple *triple = event.triples; triple < event.triples + event.count; triple++)
    VEC_PUSH(reading->facts, (Quad){triple->s, triple->p, triple->o, member});
}

static void relate(Reading *reading, Term page, const char *stream, uint64_t last) {
  Term relation = fact_node(reading);
  fact(reading, page, NS_TREE "relation", relation);
  fact_link(reading, relation, NS_RDF "type", NS_TREE "GreaterThanRelation");
  fact_link(reading, relation, NS_TREE "path", POSITION);
  fact_count(reading, relation, NS_TREE "value", last);
  fact(reading, relation, NS_TREE "node", page_iri(reading, stream, last, ""));
}

static bool describe_page(Reading *reading, Database *reader, const Retention *archive) {
  ArchiveRange range = ARCHIVE_ALL;
  if (!read_number(reading, "after", &range.after))
    return false;
  Term stream = describe_stream(reading, archive);
  Term page = page_iri(reading, archive->stream, range.after, "");
  fact(reading, stream, NS_TREE "view", page);
  fact_link(reading, page, NS_RDF "type", NS_TREE "Node");
  EventScan *scan = event_scan_new(reader, range);
  event_scan_add(scan, archive->stream);
  EventRoom room = {0};
  const ArchivedEvent *next = NULL;
  uint64_t last = 0;
  for (int count = 0;
       (next = event_scan_next(scan, &reading->problem.error)) && count < PAGE_EVENTS; count++) {
    add_member(reading, stream, next, &room);
    last = next->number;
  }
  if (next)
    relate(reading, page, archive->stream, last);
  /* The first page moves on as events expire, and the last grows. */
  if (next && range.after)
    fact(reading, page, NS_LDES "immutable", TERM_TRUE);
  VEC_FREE(room);
  event_scan_free(scan);
  return reading_check(reading, reading->problem.error.status);
}

static bool describe(Reading *reading, Database *reader, const Retentions *archives) {
  VEC_EACH (archive, *archives) {
    Extent extent = reading_stream_extent(reading, reading->dict, archive->stream);
    if (extent == EXTENT_NONE)
      continue;
    if (reading->subject && strcmp(reading->subject, archive->stream) == 0)
      return describe_page(reading, reader, archive);
    if (reading->subject)
      continue;
    Term stream = describe_stream(reading, archive);
    fact(reading, stream, NS_TREE "view", page_iri(reading, archive->stream, 0, ""));
    if (extent == EXTENT_ALL)
      describe_limits(reading, stream, archive);
  }
  return !reading->subject || problem_set(&reading->problem, HTTP_NOT_FOUND,
                                          "the stream <%s> is not archived", reading->subject);
}

static bool write_archive(Reading *reading) {
  Database *reader = open_archive(reading);
  Retentions archives = {0};
  uint64_t last = 0;
  bool is_described = reader &&
                      reading_check(reading, database_list_archives(reader, &archives, &last,
                                                                    &reading->problem.error)) &&
                      describe(reading, reader, &archives);
  retentions_free(&archives);
  database_close(reader);
  GraphAnswer answer;
  if (!is_described || !graph_answer_begin(&answer, reading, dataset_offers, "Archive", NULL))
    return false;
  WeirStatus status = WEIR_OK;
  for (size_t i = 0; status == WEIR_OK && i < reading->facts.count; i++)
    status = graph_answer_add(&answer, &reading->facts.items[i]);
  return graph_answer_end(&answer, status);
}

static bool has_database(Request *request) {
  if (!request->server->options->database.folder)
    request_fail(request, HTTP_NOT_FOUND, "the server has no database: start it with --db");
  return request->server->options->database.folder;
}

void handle_archive(Request *request) {
  static const ReadingKind kind = {NULL, write_archive};
  if (!has_database(request))
    return;
  const char *stream = form_get(&request->query, "stream");
  Reading *reading = reading_new(request, &kind);
  if (stream)
    reading->subject =
        iri_parameter("stream", stream, request->server->options->base, &reading->problem);
  reading_start(reading);
}

static bool want_checkpoint(Reading *reading, State *state) {
  journal_want_checkpoint(state->journal);
  reading->offer = &json_offer;
  buffer_add_string(&reading->out, "{\"status\":\"begun\"}\n");
  return true;
}

void handle_checkpoint(Request *request) {
  static const ReadingKind kind = {want_checkpoint, NULL};
  if (has_database(request))
    reading_start(reading_new(request, &kind));
}
