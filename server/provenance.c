/* /provenance: the dataset as a document and as a SPARQL endpoint, the posting of accounts, and
 * questions of why.
 *
 * A request takes a snapshot on the tick thread, and turns it into triples on its own. */
#include "server/provenance.h"

#include "connect/graphviz.h"
#include "engine/embed.h"
#include "engine/provenance/why.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "server/graph_answer.h"
#include "server/policy.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/sparql.h"
#include "server/submission.h"

void provenance_add_links(Request *request) {
  request_add_header(request, "Link",
                     "</provenance>; rel=\"" NS_PROV "has_provenance\", "
                     "</provenance/service>; rel=\"" NS_PROV "has_query_service\"");
}

/* Leaves *time as it is if the parameter is absent or blank. */
static bool read_time(const Request *request, const char *name, WeirTime *time, Problem *problem) {
  const char *text = form_get(&request->query, name);
  int zone = request->server->options->reader.zone_minutes;
  const char *refusal = text && *text ? time_parse(text, strlen(text), zone, time) : NULL;
  return !refusal || problem_set(problem, HTTP_BAD_REQUEST, "%s: %s", name, refusal);
}

/* It quotes events, rows and statements of every kind, so an agent reads all of it or none. */
static bool take_snapshot(Reading *reading, State *state) {
  if (reading_stream_extent(reading, reading->dict, NS_WEIR "provenance") != EXTENT_ALL)
    return problem_set(&reading->problem, HTTP_FORBIDDEN,
                       "the policy does not let this agent read all of weir:provenance");
  reading->provenance = provenance_snapshot(state->engine);
  return true;
}

/* Calls `write` with the provenance in place of the reading's store. */
static bool write_from_store(Reading *reading, WeirTime time, bool (*write)(Reading *reading)) {
  Store *store = reading->store;
  Dict *dict = reading->dict;
  reading->dict = dict_new_private();
  reading->store = provenance_snapshot_store(reading->provenance, time, reading->dict);
  bool is_written = write(reading);
  store_free(reading->store);
  dict_free(reading->dict);
  reading->store = store;
  reading->dict = dict;
  return is_written;
}

static bool write_as_of(Reading *reading, bool (*write)(Reading *reading)) {
  WeirTime at = WEIR_NEVER;
  return read_time(reading->request, "at", &at, &reading->problem) &&
         write_from_store(reading, at, write);
}

void provenance_merge_accounts(const Store *store, Script *script) {
  Dataset *dataset = &script->statements.items[0]->dataset;
  if (dataset->has_default || dataset->has_named)
    return;
  VEC(Term) accounts = {0};
  for (Term graph = store_next_graph(store, 0); graph; graph = store_next_graph(store, graph))
    VEC_PUSH(accounts, graph);
  dataset->has_default = true;
  dataset->default_count = accounts.count;
  dataset->defaults = arena_copy(&script->arena, accounts.items, accounts.count * sizeof(Term));
  VEC_FREE(accounts);
}

static bool write_results(Reading *reading) {
  return write_as_of(reading, sparql_write_query);
}

static bool begin_dataset(GraphAnswer *answer, Reading *reading, const char *title) {
  if (!graph_answer_begin(answer, reading, dataset_offers, title, &(Script){0}))
    return false;
  if (answer->writer)
    provenance_offer_prefixes(answer->writer, provenance_snapshot_prefix(reading->provenance));
  return true;
}

static bool write_accounts(Reading *reading) {
  GraphAnswer answer;
  if (!begin_dataset(&answer, reading, "Provenance"))
    return false;
  WeirStatus status = WEIR_OK;
  for (Term graph = store_next_graph(reading->store, 0); graph && status == WEIR_OK;
       graph = store_next_graph(reading->store, graph))
    status = graph_answer_scan(&answer, &(Quad){.g = graph});
  return graph_answer_end(&answer, status);
}

static bool write_document(Reading *reading) {
  return write_as_of(reading, write_accounts);
}

enum { AS_TEXT = -1, AS_DOT = -2, AS_SVG = -3, AS_PNG = -4 };

static const Offer why_offers[] = {{"text/plain", "text tree", AS_TEXT},
                                   {"application/trig", "trig", GRAPH_TRIG},
                                   {"text/turtle", "turtle ttl", GRAPH_TURTLE},
                                   {"application/n-quads", "nquads nq", GRAPH_NQUADS},
                                   {"application/n-triples", "ntriples nt", GRAPH_NTRIPLES},
                                   {"application/ld+json", "jsonld", GRAPH_JSONLD},
                                   {"application/rdf+xml", "rdfxml rdf", GRAPH_RDFXML},
                                   {"image/svg+xml", "svg", AS_SVG},
                                   {"image/png", "png", AS_PNG},
                                   {"text/vnd.graphviz", "dot", AS_DOT},
                                   {0}};

static bool render(Reading *reading, Why *why) {
  int format = reading->offer->format;
  if (format >= 0) {
    GraphAnswer answer;
    return begin_dataset(&answer, reading, reading->subject) &&
           graph_answer_end(&answer, why_write_quads(why, graph_answer_add, &answer));
  }
  if (format == AS_TEXT || format == AS_DOT) {
    (format == AS_TEXT ? why_write_text : why_write_dot)(why, &reading->out);
    return true;
  }
  Buffer dot = {0};
  why_write_dot(why, &dot);
  WeirStatus status =
      graphviz_draw(&dot, reading->offer->names, &reading->out, &reading->problem.error);
  buffer_free(&dot);
  return problem_check(&reading->problem, status);
}

static bool read_question(const Request *request, WhyQuestion *question, Problem *problem) {
  const char *forward = form_get(&request->query, "forward");
  *question = (WhyQuestion){.is_forward = forward && strcmp(forward, "false") != 0,
                            .at = WEIR_NEVER,
                            .from = WEIR_NO_TIME,
                            .to = WEIR_NEVER};
  if (!read_time(request, "at", &question->at, problem) ||
      !read_time(request, "from", &question->from, problem) ||
      !read_time(request, "to", &question->to, problem))
    return false;
  const char *refusal = why_refusal(question);
  return !refusal || problem_set(problem, HTTP_BAD_REQUEST, "%s", refusal);
}

static bool write_answer(Reading *reading) {
  WhyQuestion question;
  if (!read_question(reading->request, &question, &reading->problem))
    return false;
  question.iri = reading->subject;
  Why *why = why_ask(reading->store, reading->dict, &question);
  bool is_written = why ? render(reading, why)
                        : problem_set(&reading->problem, HTTP_NOT_FOUND,
                                      "the provenance does not mention <%s>. Events and rows are "
                                      "in it only with lineage, and only the latest",
                                      question.iri);
  why_free(why);
  return is_written;
}

static bool write_why(Reading *reading) {
  return reading_choose(reading, why_offers) && write_from_store(reading, WEIR_NEVER, write_answer);
}

/* PROV-AQ's direct query is the same question, answered in RDF. */
static bool write_target(Reading *reading) {
  return reading_choose(reading, dataset_offers) &&
         write_from_store(reading, WEIR_NEVER, write_answer);
}

static void ask_about(Request *request, const char *parameter, const ReadingKind *kind) {
  Problem problem = {0};
  const char *given = form_get(&request->query, parameter);
  char *iri =
      given ? iri_parameter(parameter, given, request->server->options->base, &problem) : NULL;
  if (!given)
    problem_set(&problem, HTTP_BAD_REQUEST, "say what to explain, with ?%s=IRI", parameter);
  if (!iri) {
    request_refuse(request, &problem);
    return;
  }
  Reading *reading = reading_new(request, kind);
  reading->subject = iri;
  reading_start(reading);
}

void handle_provenance_why(Request *request) {
  static const ReadingKind kind = {take_snapshot, write_why};
  ask_about(request, "iri", &kind);
}

static bool write_service(Reading *reading) {
  const char *origin = reading->request->origin;
  Term description = fact_iri(reading, "%s/provenance/service", origin);
  Term direct = fact_node(reading), sparql = fact_node(reading);
  fact_link(reading, description, NS_RDF "type", NS_PROV "ServiceDescription");
  fact(reading, description, NS_PROV "describesService", direct);
  fact(reading, description, NS_PROV "describesService", sparql);
  fact_link(reading, direct, NS_RDF "type", NS_PROV "DirectQueryService");
  fact_text(reading, direct, NS_PROV "provenanceUriTemplate", "/provenance?target={uri}");
  fact_link(reading, sparql, NS_RDF "type", NS_SD "Service");
  fact(reading, sparql, NS_SD "endpoint", fact_iri(reading, "%s/provenance", origin));
  fact_link(reading, sparql, NS_SD "feature", NS_SD "UnionDefaultGraph");
  return graph_answer_facts(reading, "Provenance services");
}

void handle_provenance_service(Request *request) {
  static const ReadingKind kind = {NULL, write_service};
  reading_start(reading_new(request, &kind));
}

static void post_account(Request *request) {
  const char *account = form_get(&request->query, "account");
  const char *format = form_get(&request->query, "format");
  if (!request_permits(request, RIGHT_PUBLISH))
    return;
  Submission *submission = submission_new(request->server, COMMAND_ACCOUNT, &request->agent);
  Command *command = &submission->command;
  Problem *problem = &submission->outcome.problem;
  command->source = mem_string("body");
  command->base = request_base(request);
  command->text = request->body;
  request->body = (Buffer){0};
  if (media_read_syntax(format ? format : request_header(request, "Content-Type"), &command->syntax,
                        problem) &&
      account)
    command->target = iri_parameter("account", account, request->server->options->base, problem);
  submit_for_request(submission, request);
}

/* The text of the query is the body, or else a parameter. */
static void run_query(Request *request, bool is_in_body) {
  static const ReadingKind kind = {take_snapshot, write_results};
  if (form_count(&request->query, "query") + is_in_body != 1) {
    request_fail(request, HTTP_BAD_REQUEST,
                 "/provenance takes exactly one query, or a document with the Content-Type of an "
                 "RDF syntax");
    return;
  }
  sparql_start_query(request, &kind);
}

void handle_provenance(Request *request) {
  static const ReadingKind document = {take_snapshot, write_document};
  static const ReadingKind target = {take_snapshot, write_target};
  bool is_post = request_is(request, "POST");
  const char *type = is_post ? request_header(request, "Content-Type") : NULL;
  bool is_query = media_is(type, "application/sparql-query"), is_form = media_is(type, FORM_TYPE);
  if (is_form && !request_read_form(request))
    return;
  if (media_is(type, "application/sparql-update") || form_get(&request->query, "update"))
    request_fail(request, HTTP_FORBIDDEN,
                 "provenance is never changed: POST a document of RDF to add to your account");
  else if (is_post && !is_query && !is_form)
    post_account(request);
  else if (!request_permits(request, RIGHT_READ))
    return;
  else if (is_post || form_get(&request->query, "query"))
    run_query(request, is_query);
  else if (form_get(&request->query, "target"))
    ask_about(request, "target", &target);
  else
    reading_start(reading_new(request, &document));
}

bool apply_account(State *state, const Command *command, Outcome *outcome) {
  Grants *grants = command_grants(state, command);
  Place place = {.stream = dict_iri_string(engine_dict(state->engine), NS_WEIR "provenance")};
  bool is_allowed = !grants || grants_extent(grants, MAY_CREATE, place, 0) == EXTENT_ALL;
  grants_free(grants);
  if (!is_allowed)
    return problem_set(&outcome->problem, HTTP_FORBIDDEN,
                       "the policy does not let this agent add to weir:provenance");
  Posting posting = {command->text.length ? command->text.bytes : "",
                     command->text.length,
                     command->source,
                     command->base,
                     command->target,
                     command->syntax,
                     command->time == WEIR_NO_TIME ? WEIR_NO_TIME : command->wall};
  Receipt receipt;
  if (!problem_check(&outcome->problem,
                     provenance_post(state->engine, &posting, &receipt, &outcome->problem.error)))
    return false;
  outcome->created = receipt.recorded;
  json_add_count(&outcome->json, "triples", receipt.quads);
  json_add_count(&outcome->json, "recorded", receipt.recorded);
  return true;
}

void provenance_note_publisher(State *state, const Command *command, const WeirStream *stream) {
  provenance_note_source(state->engine,
                         command->agent && *command->agent ? command->agent : "publishers", stream);
}
