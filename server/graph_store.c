/* /store: the SPARQL 1.1 Graph Store HTTP Protocol.
 *
 * A graph is named by `?graph=IRI`, by `?default`, or by a path below /store/, which is then its
 * IRI. With none of them, the request is about the whole dataset. */
#include <inttypes.h>

#include "server/graph_answer.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"

/* Sets *graph to the IRI, to "" for the default graph, or to NULL for the dataset. */
static bool read_target(Request *request, char **graph) {
  const Form *query = &request->query;
  bool is_direct = route_rest(request)[0];
  Problem problem = {0};
  *graph = NULL;
  if (is_direct + form_count(query, "graph") + form_count(query, "default") > 1) {
    problem_set(&problem, HTTP_BAD_REQUEST, "the request names more than one graph");
  } else if (form_get(query, "default")) {
    *graph = mem_string("");
  } else if (form_get(query, "graph")) {
    *graph =
        iri_parameter("graph", form_get(query, "graph"), request->server->options->base, &problem);
  } else if (is_direct) {
    Buffer iri = {0};
    buffer_printf(&iri, "%s%s", request->origin, request->path);
    *graph = iri_parameter("the path", buffer_string(&iri), NULL, &problem);
    buffer_free(&iri);
  }
  if (problem.status)
    request_refuse(request, &problem);
  return !problem.status;
}

static bool write_store(Reading *reading) {
  const char *iri = reading->subject;
  Term graph = iri && iri[0] ? dict_iri_string(reading->dict, iri) : TERM_DEFAULT_GRAPH;
  if (graph != TERM_DEFAULT_GRAPH && !store_has_graph(reading->store, graph))
    return problem_set(&reading->problem, HTTP_NOT_FOUND, "there is no graph <%s>", iri);
  const char *title = !iri ? "The store" : iri[0] ? iri : "The default graph";
  GraphAnswer answer;
  if (!graph_answer_begin(&answer, reading, iri ? graph_offers : dataset_offers, title, NULL))
    return false;
  WeirStatus status = graph_answer_scan(&answer, &(Quad){.g = graph});
  for (graph = iri ? 0 : store_next_graph(reading->store, 0); graph && status == WEIR_OK;
       graph = store_next_graph(reading->store, graph))
    status = graph_answer_scan(&answer, &(Quad){.g = graph});
  return graph_answer_end(&answer, status);
}

void handle_store_get(Request *request) {
  static const ReadingKind kind = {NULL, write_store};
  char *graph = NULL;
  if (!read_target(request, &graph))
    return;
  Reading *reading = reading_new(request, &kind);
  reading->subject = graph;
  reading_start(reading);
}

static void add_document(void *data, const char *type, const char *file, Buffer *content) {
  Submission *submission = data;
  Document document = {.name = mem_string(file ? file : "body"), .text = *content};
  *content = (Buffer){0};
  media_read_syntax(type, &document.syntax, &submission->outcome.problem);
  if (document.syntax == WEIR_SYNTAX_GUESS)
    document.syntax = syntax_of_path(document.name);
  VEC_PUSH(submission->command.documents, document);
}

static bool read_documents(Request *request, Submission *submission) {
  const char *type = request_header(request, "Content-Type");
  if (media_is(type, "multipart/form-data"))
    return request_read_parts(request, add_document, submission, &submission->outcome.problem);
  const char *format = form_get(&request->query, "format");
  add_document(submission, format ? format : type, NULL, &request->body);
  return true;
}

static bool holds_one_graph(const Command *command) {
  VEC_EACH (document, command->documents)
    if (document->syntax == WEIR_SYNTAX_GUESS || document->syntax == WEIR_TRIG ||
        document->syntax == WEIR_NQUADS)
      return false;
  return command->documents.count && command->documents.items[0].text.length;
}

static void name_new_graph(Request *request, Command *command) {
  Buffer iri = {0};
  buffer_printf(&iri, "%s/store/%016" PRIx64, request->origin, command->scope);
  command->target = iri.bytes;
  request_add_header(request, "Location", command->target);
}

static void copy_header(const Request *request, const char *name, Command *command) {
  if (request_header(request, name))
    form_add(&command->parameters, name, request_header(request, name));
}

void handle_store_change(Request *request) {
  char *graph = NULL;
  if (!read_target(request, &graph))
    return;
  CommandKind kind = request_is(request, "POST")  ? COMMAND_GRAPH_ADD
                     : request_is(request, "PUT") ? COMMAND_GRAPH_REPLACE
                                                  : COMMAND_GRAPH_DELETE;
  if (!graph && kind != COMMAND_GRAPH_ADD) {
    request_fail(request, HTTP_BAD_REQUEST, "name a graph, by ?graph=IRI or ?default");
    return;
  }
  Submission *submission = submission_new(request->server, kind, &request->agent);
  Command *command = &submission->command;
  command->target = graph;
  if (graph) {
    copy_header(request, PARAMETER_IF_MATCH, command);
    copy_header(request, PARAMETER_IF_NONE_MATCH, command);
  }
  if (kind != COMMAND_GRAPH_DELETE && read_documents(request, submission) && !graph &&
      holds_one_graph(command))
    name_new_graph(request, command);
  VEC_EACH (document, command->documents)
    document->base =
        command->target && command->target[0] ? mem_string(command->target) : request_base(request);
  submit_for_request(submission, request);
}
