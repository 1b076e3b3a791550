/* /sparql, /query and /update: the SPARQL 1.1 Protocol. */
#include "server/sparql.h"

#include "server/archive.h"
#include "server/graph_answer.h"
#include "server/provenance.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"
#include "sparql/parser.h"

const Offer result_offers[] = {RESULT_OFFERS, {0}};

typedef struct {
  Reading *reading;
  const Op *select;
  ResultWriter *writer;
  Term *row;
} Selection;

static WeirStatus add_solution(void *data, const Term *solution) {
  Selection *selection = data;
  for (size_t i = 0; i < selection->select->var_count; i++)
    selection->row[i] = solution[selection->select->vars[i]];
  results_row(selection->writer, selection->row);
  return reading_spill(selection->reading);
}

static bool write_select(Reading *reading, Script *script, const Statement *statement) {
  const Op *select = statement->where;
  const char **columns = ARENA_ARRAY(&script->arena, const char *, select->var_count);
  for (size_t i = 0; i < select->var_count; i++)
    columns[i] = statement->variables[select->vars[i]].name;
  Selection selection = {reading, select,
                         results_begin(&reading->out, (ResultFormat)reading->offer->format, columns,
                                       select->var_count, script),
                         ARENA_ARRAY(&script->arena, Term, select->var_count)};
  EvalOptions options = reading_eval_options(reading);
  WeirStatus status =
      eval_solutions(statement, &options, add_solution, &selection, &reading->problem.error);
  if (status == WEIR_OK)
    results_end(selection.writer);
  else
    results_abandon(selection.writer);
  return reading_check(reading, status);
}

static bool write_ask(Reading *reading, const Statement *statement) {
  bool found = false;
  EvalOptions options = reading_eval_options(reading);
  WeirStatus status = eval_ask(statement, &options, &found, &reading->problem.error);
  results_boolean(&reading->out, (ResultFormat)reading->offer->format, found);
  return reading_check(reading, status);
}

static bool write_graph(Reading *reading, const Statement *statement) {
  bool has_graphs = template_names_graphs(&statement->construct);
  GraphAnswer answer;
  if (!graph_answer_begin(&answer, reading, has_graphs ? dataset_offers : graph_offers, "Results",
                          statement->script))
    return false;
  EvalOptions options = reading_eval_options(reading);
  return graph_answer_end(
      &answer, eval_graph(statement, &options, graph_answer_add, &answer, &reading->problem.error));
}

static bool write_statement(Reading *reading, Script *script) {
  const Statement *statement = script->statements.items[0];
  if (!archive_load_history(reading, statement))
    return false;
  if (statement->kind != STATEMENT_SELECT && statement->kind != STATEMENT_ASK)
    return write_graph(reading, statement);
  if (!reading_choose(reading, result_offers))
    return false;
  return statement->kind == STATEMENT_ASK ? write_ask(reading, statement)
                                          : write_select(reading, script, statement);
}

bool sparql_write_query(Reading *reading) {
  const Request *request = reading->request;
  Problem *problem = &reading->problem;
  WeirSource source = {.file = "query",
                       .base = reading->subject,
                       .text = request->body.bytes,
                       .length = request->body.length};
  ParseOptions options = {
      .grammar = GRAMMAR_QUERY, .dict = reading->dict, .allow_unknown_functions = true};
  Script *script = NULL;
  if (!problem_check(problem, script_parse(&source, &options, &script, &problem->error)))
    return false;
  if (reading->provenance)
    provenance_merge_accounts(reading->store, script);
  Form dataset = {0};
  form_copy(&dataset, DATASET_DEFAULT, &request->query, DATASET_DEFAULT);
  form_copy(&dataset, DATASET_NAMED, &request->query, DATASET_NAMED);
  bool is_written =
      dataset_apply(&dataset, script, reading->dict, problem) && write_statement(reading, script);
  form_free(&dataset);
  script_free(script);
  return is_written;
}

static void move_to_body(Request *request, const char *parameter) {
  request->body.length = 0;
  buffer_add_string(&request->body, form_get(&request->query, parameter));
}

void sparql_start_query(Request *request, const ReadingKind *kind) {
  if (form_get(&request->query, "query"))
    move_to_body(request, "query");
  else if (!request_unpack(request))
    return;
  buffer_string(&request->body);
  Reading *reading = reading_new(request, kind);
  reading->subject = request_base(request);
  reading_start(reading);
}

static void run_query(Request *request) {
  static const ReadingKind kind = {NULL, sparql_write_query};
  if (request_permits(request, RIGHT_READ))
    sparql_start_query(request, &kind);
}

static void run_update(Request *request) {
  if (!request_is(request, "POST")) {
    request_fail(request, HTTP_BAD_REQUEST, "an update must be sent by POST");
    return;
  }
  if (!request_permits(request, RIGHT_UPDATE))
    return;
  if (form_get(&request->query, "update"))
    move_to_body(request, "update");
  Submission *submission = submission_new(request->server, COMMAND_UPDATE, &request->agent);
  Command *command = &submission->command;
  command->source = mem_string("update");
  command->base = request_base(request);
  command->text = request->body;
  request->body = (Buffer){0};
  form_copy(&command->dataset, DATASET_DEFAULT, &request->query, "using-graph-uri");
  form_copy(&command->dataset, DATASET_NAMED, &request->query, "using-named-graph-uri");
  submit_for_request(submission, request);
}

typedef enum { BODY_NONE, BODY_QUERY, BODY_UPDATE, BODY_REFUSED } BodyKind;

static BodyKind read_body(Request *request) {
  const char *type = request_header(request, "Content-Type");
  if (!request_is(request, "POST") || (!type && !request->body.length))
    return BODY_NONE;
  if (media_is(type, FORM_TYPE))
    return request_read_form(request) ? BODY_NONE : BODY_REFUSED;
  if (media_is_utf8(type) && media_is(type, "application/sparql-query"))
    return BODY_QUERY;
  if (media_is_utf8(type) && media_is(type, "application/sparql-update"))
    return BODY_UPDATE;
  request_fail(request, HTTP_UNSUPPORTED_MEDIA_TYPE,
               "send application/sparql-query, application/sparql-update or " FORM_TYPE
               ", in UTF-8");
  return BODY_REFUSED;
}

void handle_sparql(Request *request) {
  /* For a client that is allowed, or has a token for, this URL alone. */
  if (request_wants_socket(request) && !request->query.count &&
      !starts_with(request->path, "/update")) {
    handle_subscribe(request);
    return;
  }
  BodyKind body = read_body(request);
  if (body == BODY_REFUSED)
    return;
  size_t queries = form_count(&request->query, "query") + (body == BODY_QUERY);
  size_t updates = form_count(&request->query, "update") + (body == BODY_UPDATE);
  bool takes_queries = !starts_with(request->path, "/update");
  bool takes_updates = !starts_with(request->path, "/query");
  if (queries + updates == 1 && (queries ? takes_queries : takes_updates)) {
    (queries ? run_query : run_update)(request);
  } else if (queries + updates == 0 && takes_queries && request_is(request, "GET")) {
    if (request_permits(request, RIGHT_READ))
      describe_service(request);
  } else {
    /* Never 405: Semantic MediaWiki pings with a bare GET, and takes that for a dead store. */
    request_fail(request, HTTP_BAD_REQUEST, "%s takes exactly one %s%s%s", request->path,
                 takes_queries ? "query" : "", takes_queries && takes_updates ? " or " : "",
                 takes_updates ? "update" : "");
  }
}
