/* /registry: entries are registered, renewed and removed by their owners, and found by anyone. */
#include "server/routes.h"

#include "connect/registry/call.h"
#include "rdf/calendar.h"
#include "server/registry/registry.h"
#include "server/server.h"
#include "server/sparql.h"

#define ENTRIES_PATH "/registry/entries/"
#define WAIT_MAX (60 * WEIR_SECOND)

enum { OWNER_KEY_LENGTH_MIN = 32 };

/* Leaves `out` as it is if the field is absent. */
static bool read_duration(const Request *request, const char *name, WeirDuration least,
                          WeirDuration most, WeirDuration *out, Problem *problem) {
  const char *text = form_get(&request->query, name);
  const char *refusal = text ? duration_parse(text, strlen(text), out) : NULL;
  if (refusal)
    return problem_set(problem, HTTP_BAD_REQUEST, "%s: %s", name, refusal);
  char from[TIME_TEXT_SIZE];
  char to[TIME_TEXT_SIZE];
  duration_format(least, from);
  duration_format(most, to);
  return !text || (*out >= least && *out <= most) ||
         problem_set(problem, HTTP_BAD_REQUEST, "%s: expected from %s to %s", name, from, to);
}

static json_t *read_sealed(RegistryJob *job) {
  const Buffer *body = &job->request->body;
  json_t *given = json_loadb(body->length ? body->bytes : "", body->length, 0, NULL);
  const char *tag = NULL;
  const char *sealed = NULL;
  json_t *content = NULL;
  if (json_unpack(given, "{s:s,s:s!}", "tag", &tag, "sealed", &sealed) == 0 && is_hex_secret(tag) &&
      looks_sealed(sealed))
    content = json_pack("{s:s,s:s}", "tag", tag, "sealed", sealed);
  else
    problem_set(&job->problem, HTTP_BAD_REQUEST,
                "a private entry is {\"tag\": 64 hexadecimal digits, \"sealed\": base64 of a "
                "padded box}, and nothing else");
  json_decref(given);
  return content;
}

static json_t *read_public(RegistryJob *job) {
  Problem *problem = &job->problem;
  WeirSyntax syntax = WEIR_SYNTAX_GUESS;
  SourceEntry entry = {0};
  bool is_read =
      (media_is(job->type, "application/json") || media_is(job->type, FORM_TYPE) ||
       media_read_syntax(job->type, &syntax, problem)) &&
      problem_check(problem, source_entry_read(&entry, &job->request->body, syntax, "entry",
                                               &problem->error)) &&
      (entry.endpoint ||
       problem_set(problem, HTTP_BAD_REQUEST,
                   "the entry has no endpoint: give void:sparqlEndpoint, or \"endpoint\""));
  json_t *content = is_read ? source_entry_to_json(&entry) : NULL;
  source_entry_free(&entry);
  if (json_dumpb(content, NULL, 0, JSON_COMPACT) <= ENTRY_BYTES_MAX)
    return content;
  json_decref(content);
  problem_set(problem, HTTP_TOO_LARGE, "an entry has at most %d bytes, as JSON", ENTRY_BYTES_MAX);
  return NULL;
}

static void answer_lease(RegistryJob *job, const char *id, const char *key, WeirDuration lease) {
  buffer_add_char(&job->out, '{');
  json_add_text(&job->out, "id", id);
  if (key)
    json_add_text(&job->out, "key", key);
  buffer_printf(&job->out, ",\"lease\":%.3f}\n", (double)lease / WEIR_SECOND);
  job->status = HTTP_OK;
}

static void put(RegistryJob *job, RegistryTable *table, const char *id, const char *key_to_tell) {
  WeirDuration lease = LEASE_DEFAULT;
  if (!read_duration(job->request, "lease", LEASE_MIN, LEASE_MAX, &lease, &job->problem))
    return;
  json_t *content = media_is(job->type, SEALED_TYPE) ? read_sealed(job) : read_public(job);
  bool is_new = false;
  if (!content || !registry_table_put(table, id, content, lease, &is_new, &job->problem))
    return;
  answer_lease(job, id, key_to_tell, lease);
  if (is_new) {
    job->status = HTTP_CREATED;
    buffer_printf(&job->location, "%s" ENTRIES_PATH "%s", job->request->origin, id);
  }
}

static void run_register(RegistryJob *job, RegistryTable *table) {
  char key[HEX_SIZE];
  char id[ENTRY_ID_SIZE];
  random_secret(key);
  entry_id_of(id, key);
  put(job, table, id, key);
}

static void renew(RegistryJob *job, RegistryTable *table, const char *id) {
  WeirDuration lease = 0;
  if (job->request->body.length)
    problem_set(&job->problem, HTTP_BAD_REQUEST, "a renewal has no body; PUT changes an entry");
  if (job->problem.status ||
      !read_duration(job->request, "lease", LEASE_MIN, LEASE_MAX, &lease, &job->problem))
    return;
  lease = registry_table_renew(table, id, lease);
  if (lease)
    answer_lease(job, id, NULL, lease);
  else
    problem_set(&job->problem, HTTP_NOT_FOUND, "the entry has lapsed; PUT it again");
}

static void run_change(RegistryJob *job, RegistryTable *table) {
  char id[ENTRY_ID_SIZE] = "";
  if (job->key && strlen(job->key) >= OWNER_KEY_LENGTH_MIN)
    entry_id_of(id, job->key);
  if (strcmp(id, route_rest(job->request)) != 0)
    problem_set(
        &job->problem, HTTP_FORBIDDEN,
        "only whoever registered an entry may change it: send its key as " OWNER_KEY_HEADER);
  else if (request_is(job->request, "PUT"))
    put(job, table, id, NULL);
  else if (request_is(job->request, "POST"))
    renew(job, table, id);
  else if (registry_table_remove(table, id, &job->problem))
    job->status = HTTP_NO_CONTENT;
}

void handle_registry_change(Request *request) {
  if (request->body.length > SEALED_BYTES_MAX)
    request_fail(request, HTTP_TOO_LARGE, "an entry is sent in at most %d bytes", SEALED_BYTES_MAX);
  else
    registry_submit(request, *route_rest(request) ? run_change : run_register, 0);
}

static void run_get(RegistryJob *job, RegistryTable *table) {
  if (registry_table_get(table, route_rest(job->request), &job->out))
    job->status = HTTP_OK;
  else
    problem_set(&job->problem, HTTP_NOT_FOUND, "there is no such public entry");
}

void handle_registry_entry(Request *request) {
  registry_submit(request, run_get, 0);
}

static WeirStatus read_need(Needs *needs, Shape *terms, const Field *field, Problem *problem) {
  static const char *const others[] = {"tag", "unless", "wait", "format"};
  for (ShapeKind kind = 0; kind < SHAPE_KINDS; kind++) {
    if (strcmp(field->name, shape_kind_names[kind]) != 0)
      continue;
    char *iri = iri_parameter(field->name, field->value, NULL, problem);
    WeirStatus status = iri ? shape_add_checked(terms, kind, iri, &problem->error) : WEIR_BAD_INPUT;
    mem_free(iri);
    return status;
  }
  if (strcmp(field->name, "pattern") == 0)
    return needs_add_text(needs, field->value, "pattern", &problem->error);
  if (strcmp(field->name, "needs") == 0)
    return needs_add_json(needs, field->value, &problem->error);
  for (size_t i = 0; i < COUNT_OF(others); i++)
    if (strcmp(field->name, others[i]) == 0)
      return WEIR_OK;
  problem_set(problem, HTTP_BAD_REQUEST,
              "'%.100s' is none of class, property, stream, pattern, needs, tag, unless and wait",
              field->name);
  return WEIR_BAD_INPUT;
}

static bool read_needs(RegistryJob *job) {
  Shape terms = {0};
  WeirStatus status = WEIR_OK;
  VEC_EACH (field, job->request->query)
    if (status == WEIR_OK)
      status = read_need(&job->needs, &terms, field, &job->problem);
  needs_add_shape(&job->needs, &terms);
  shape_free(&terms);
  job->has_needs = true;
  return problem_check(&job->problem, status);
}

static void run_find(RegistryJob *job, RegistryTable *table) {
  if (!job->has_needs && !read_needs(job))
    return;
  const Form *form = &job->request->query;
  const char *unless = job->deadline > steady_time() ? form_get(form, "unless") : NULL;
  if (registry_table_find(table, &(RegistrySearch){&job->needs, form, unless}, &job->out))
    job->status = HTTP_OK;
}

void handle_registry_find(Request *request) {
  Problem problem;
  WeirDuration wait = 0;
  if (request->body.length > CONTROL_BYTES_MAX)
    request_fail(request, HTTP_TOO_LARGE, "a search has at most %d bytes", CONTROL_BYTES_MAX);
  else if (!request_read_form(request))
    return;
  else if (!read_duration(request, "wait", 0, WAIT_MAX, &wait, &problem))
    request_refuse(request, &problem);
  else
    registry_submit(request, run_find, wait);
}

static WeirStatus collect(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return WEIR_OK;
}

static bool write_query(Reading *reading) {
  Buffer prefix = {0};
  Quads quads = {0};
  buffer_printf(&prefix, "%s" ENTRIES_PATH, reading->request->origin);
  registry_table_state(registry_table(reading->server->registry), buffer_string(&prefix),
                       reading->dict, collect, &quads);
  Store *snapshot = reading->store;
  reading->store = store_new(NULL);
  store_insert_all(reading->store, quads.items, quads.count);
  VEC_FREE(quads);
  buffer_free(&prefix);
  bool is_written = sparql_write_query(reading);
  store_free(reading->store);
  reading->store = snapshot;
  return is_written;
}

void handle_registry_sparql(Request *request) {
  static const ReadingKind kind = {NULL, write_query};
  bool is_in_body = request_is(request, "POST") &&
                    media_is(request_header(request, "Content-Type"), "application/sparql-query");
  if (!is_in_body && !request_read_form(request))
    return;
  if (form_count(&request->query, "query") + is_in_body == 1)
    sparql_start_query(request, &kind);
  else
    request_fail(request, HTTP_BAD_REQUEST, "%s takes exactly one query", request->path);
}
