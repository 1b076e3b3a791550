/* /queries: named statements and rule sets, their results and their plans. */
#include "rdf/decoder.h"
#include "rdf/vocab.h"
#include "server/event_stream.h"
#include "server/expected.h"
#include "server/graph_answer.h"
#include "server/past.h"
#include "server/policy.h"
#include "server/results.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"

/* The set that the reading is about, or else all of them. */
static bool each_set(Reading *reading, const State *state,
                     void (*describe)(Reading *, const Program *)) {
  if (!reading->subject) {
    LINK_EACH (link, &state->sets)
      if (program_is_open_to(CONTAINER_OF(link, Program, link), reading_restricted(reading)))
        describe(reading, CONTAINER_OF(link, Program, link));
    return true;
  }
  const Program *set =
      programs_find_set(state, reading->subject, reading_restricted(reading), &reading->problem);
  if (set)
    describe(reading, set);
  return set;
}

static void add_statement_json(Buffer *out, const WeirStatement *statement) {
  WeirStatementInfo info;
  weir_statement_info(statement, &info);
  json_add_separator(out);
  buffer_add_char(out, '{');
  json_add_text(out, "name", info.name);
  json_add_flag(out, "writes", info.writes);
  Display display = display_of(statement_algebra(statement));
  if (display.is_show)
    json_add_text(out, "shows", display.is_graph ? "provenance_graph" : "data");
  display_free(&display);
  if (info.has_reports) {
    json_add_text(out, "mode", mode_name(info.mode));
    json_add_strings(out, "vars", info.columns, info.width);
  }
  json_add_count(out, "reports", info.reports);
  json_add_count(out, "added", info.added);
  json_add_count(out, "removed", info.removed);
  json_add_count(out, "firings", info.firings);
  json_add_count(out, "passed_over", info.passed_over);
  buffer_add_char(out, '}');
}

static void add_set_json(Reading *reading, const Program *set) {
  Buffer *out = &reading->out;
  json_add_separator(out);
  buffer_add_char(out, '{');
  json_add_text(out, "name", set->name);
  json_add_time(out, "since", set->since);
  json_add_flag(out, "running", set->running);
  if (set->agent)
    json_add_text(out, "agent", set->agent);
  if (set->failure.status)
    problem_add_json(out, &set->failure);
  if (reading->subject)
    json_add_text(out, "text", set->text.bytes);
  /* They tell of events, whether or not the agent may read those. */
  if (set->expected && !reading_restricted(reading)) {
    json_add_name(out, "warnings");
    buffer_add_char(out, '[');
    expected_add_unmet(set, out);
    buffer_add_char(out, ']');
  }
  json_add_name(out, "parameters");
  buffer_add_char(out, '{');
  VEC_EACH (parameter, set->parameters) {
    json_add_separator(out);
    json_add_string(out, parameter->name);
    buffer_add_char(out, ':');
    json_add_string(out, parameter->value);
  }
  buffer_add_string(out, "},\"statements\":[");
  for (size_t i = 0; i < program_statement_count(set); i++)
    add_statement_json(out, weir_program_statement(set->running, i));
  buffer_add_string(out, "]}");
}

static bool gather_json(Reading *reading, State *state) {
  reading->offer = &json_offer;
  buffer_add_string(&reading->out, reading->subject ? "" : "{\"queries\":[");
  bool is_found = each_set(reading, state, add_set_json);
  buffer_add_string(&reading->out, reading->subject ? "\n" : "]}\n");
  return is_found;
}

static void state_statement(Reading *reading, Term set, const WeirStatement *statement) {
  WeirStatementInfo info;
  weir_statement_info(statement, &info);
  const char *iri = term_entry(set)->text;
  Buffer name = {0};
  percent_encode(&name, info.name);
  Term subject = fact_iri(reading, "%s#%s", iri, buffer_string(&name));
  fact(reading, set, NS_WEIR "statement", subject);
  fact_link(reading, subject, NS_RDF "type", info.writes ? NS_WEIR "Rule" : NS_WEIR "Query");
  fact_text(reading, subject, NS_RDFS "label", info.name);
  fact_count(reading, subject, NS_WEIR "firings", info.firings);
  if (info.has_reports) {
    fact_text(reading, subject, NS_WEIR "mode", mode_name(info.mode));
    fact_count(reading, subject, NS_WEIR "reports", info.reports);
    fact(reading, subject, NS_WEIR "results",
         fact_iri(reading, "%s/results?statement=%s", iri, buffer_string(&name)));
  }
  buffer_free(&name);
}

static void state_set(Reading *reading, const Program *set) {
  Buffer name = {0};
  percent_encode(&name, set->name);
  Term subject = fact_iri(reading, "%s/queries/%s", reading->request->origin, buffer_string(&name));
  buffer_free(&name);
  fact_link(reading, subject, NS_RDF "type", NS_WEIR "StatementSet");
  fact_text(reading, subject, NS_RDFS "label", set->name);
  fact_text(reading, subject, NS_WEIR "text", set->text.bytes);
  fact(reading, subject, NS_WEIR "since", dict_date_time(reading->dict, set->since));
  fact(reading, subject, NS_WEIR "plan", fact_iri(reading, "%s/plan", term_entry(subject)->text));
  if (set->failure.status)
    fact_text(reading, subject, NS_WEIR "failure", set->failure.error.message);
  for (size_t i = 0; i < program_statement_count(set); i++)
    state_statement(reading, subject, weir_program_statement(set->running, i));
}

static bool gather_facts(Reading *reading, State *state) {
  return each_set(reading, state, state_set);
}

static bool write_facts(Reading *reading) {
  return graph_answer_facts(reading, reading->subject ? reading->subject : "Named queries");
}

static void add_set_text(Reading *reading, const Program *set) {
  buffer_add(&reading->out, set->text.bytes, set->text.length);
}

static const Offer text_offers[] = {{"text/plain", "text sparql", 0},
                                    {"application/sparql-query", "", 0},
                                    {"application/sparql-update", "", 0},
                                    {0}};

static bool gather_text(Reading *reading, State *state) {
  return reading_choose(reading, text_offers) && each_set(reading, state, add_set_text);
}

static void add_piece(void *out, const char *text, size_t length) {
  buffer_add(out, text, length);
}

static bool gather_plan(Reading *reading, State *state) {
  static const Offer offers[] = {{"text/plain", "text", WEIR_EXPLAIN_TEXT},
                                 {"text/vnd.graphviz", "dot", WEIR_EXPLAIN_DOT},
                                 {"application/json", "json", WEIR_EXPLAIN_JSON},
                                 {0}};
  const Program *set =
      programs_find_set(state, reading->subject, reading_restricted(reading), &reading->problem);
  if (!set || !program_check_running(set, &reading->problem) || !reading_choose(reading, offers))
    return false;
  weir_engine_explain(state->engine, set->running, (WeirExplainFormat)reading->offer->format,
                      add_piece, &reading->out);
  return true;
}

static const ReadingKind as_json = {gather_json, NULL};
static const ReadingKind as_rdf = {gather_facts, write_facts};

void handle_queries_list(Request *request) {
  reading_start(reading_new(request, request_wants_rdf(request) ? &as_rdf : &as_json));
}

/* The decoded name in the path, owned by the caller. `below` is set to what follows it. */
static char *name_in_path(const Request *request, const char **below) {
  const char *rest = route_rest(request);
  size_t length = strcspn(rest, "/");
  *below = rest + length + (rest[length] == '/');
  Buffer name = {0};
  percent_decode(&name, rest, length, false);
  if (strlen(buffer_string(&name)) != name.length)
    name.bytes[0] = '\0';
  return name.bytes;
}

static const ReadingKind *kind_of(const Request *request, const char *below) {
  static const ReadingKind as_text = {gather_text, NULL};
  static const ReadingKind plan = {gather_plan, NULL};
  static const Offer text_or_json[] = {
      {"text/plain", "text sparql", 0}, {"application/json", "json", 1}, {0}};
  if (below[0])
    return strcmp(below, "results") == 0 ? &results_reading
           : strcmp(below, "plan") == 0  ? &plan
                                         : NULL;
  if (request_wants_rdf(request))
    return &as_rdf;
  const Offer *offer = request_prefers(request, text_or_json);
  return offer && offer->format ? &as_json : &as_text;
}

void handle_queries_get(Request *request) {
  const char *below = NULL;
  char *name = name_in_path(request, &below);
  const ReadingKind *kind = kind_of(request, below);
  if (!kind) {
    request_fail(request, HTTP_NOT_FOUND, "below a query are 'results' and 'plan'");
  } else if (kind == &results_reading && request_wants_events(request)) {
    event_stream_open(request,
                      (Wish){.query = name, .statement = form_get(&request->query, "statement")});
  } else {
    Reading *reading = reading_new(request, kind);
    reading->subject = mem_string(name);
    reading_start(reading);
  }
  mem_free(name);
}

/* A file that was saved as UTF-16 is kept as UTF-8. Any other is left for the parser to judge. */
static void decode_file(Buffer *text) {
  Decoder decoder = {0};
  const char *bytes = buffer_string(text);
  size_t length = text->length;
  if (!decoder_convert(&decoder, &bytes, &length, true) &&
      (decoder.encoding == ENCODING_UTF16_LE || decoder.encoding == ENCODING_UTF16_BE)) {
    text->length = 0;
    buffer_add(text, bytes, length);
  }
  decoder_free(&decoder);
}

static bool read_agent(const Request *request, Command *command, Problem *problem) {
  const char *given = form_get(&request->query, "agent");
  if (!given)
    return true;
  if (command->acts_as)
    return problem_set(problem, HTTP_FORBIDDEN,
                       "only a token that names no agent can have a query run as one");
  const char *refusal = agent_refusal(agent_expand(given));
  command->acts_as = mem_string(agent_expand(given));
  command->is_delegated = true;
  return !refusal || problem_set(problem, HTTP_BAD_REQUEST, "agent: %s", refusal);
}

static bool read_set(Request *request, Command *command, Problem *problem) {
  if (!is_plain_name(command->target))
    return problem_set(problem, HTTP_BAD_REQUEST, "a query's name is " PLAIN_NAME_RULE);
  command->source = mem_string(command->target);
  command->base = mem_string(request->server->options->base);
  command->text = request->body;
  request->body = (Buffer){0};
  decode_file(&command->text);
  return form_take_settings(&request->query, &command->parameters, problem) &&
         read_agent(request, command, problem) &&
         mode_parse(form_get(&request->query, "mode"), &command->mode, problem) &&
         past_read_time(command, form_get(&request->query, "from"), request->server->options,
                        problem);
}

void handle_queries_change(Request *request) {
  bool is_put = request_is(request, "PUT");
  Submission *submission = submission_new(
      request->server, is_put ? COMMAND_REGISTER : COMMAND_UNREGISTER, &request->agent);
  Problem *problem = &submission->outcome.problem;
  const char *below = NULL;
  submission->command.target = name_in_path(request, &below);
  if (below[0]) {
    request_add_header(request, "Allow", "GET");
    problem_set(problem, HTTP_METHOD_NOT_ALLOWED, "%s takes GET", request->path);
  } else if (is_put) {
    read_set(request, &submission->command, problem);
  }
  submit_for_request(submission, request);
}
