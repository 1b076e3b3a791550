/* SERVICE, as a join that sends its bindings along.
 *
 * A row's key is the endpoint, and the row's values of the variables that every remote solution
 * binds. The solutions for a key are asked for once, and kept until the run ends. A key that is not
 * known yet joins the wanted ones, and its row is deferred (batch.c) so that more can gather.
 *
 * Keys are sent as a VALUES table with a column that numbers them, since an endpoint may give a
 * literal back in another spelling. */
#include <inttypes.h>

#include "base/error.h"
#include "base/hash.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/write.h"
#include "sparql/exec/steps.h"
#include "sparql/scope.h"

typedef enum { KEY_WANTED, KEY_ASKED, KEY_ANSWERED, KEY_FAILED } KeyState;

typedef struct {
  size_t first, last; /* of its chain of solutions, which are numbered from 1 */
  KeyState state;
} Answer;

typedef struct {
  Step step;
  const Op *op;
  Vars columns; /* those of the key come first */
  size_t key_count;
  const char **names;          /* of the columns, and then of the key's number */
  Table answers;               /* by the endpoint and the key's terms, 0 where none is sent */
  Table failed;                /* endpoints that a SILENT one does not try again */
  VEC(uint32_t) wanted, asked; /* ids of answers */
  VEC(Term) solutions;         /* each is the number of the next in its chain, then its columns */
  Term *key;
  size_t next;
  bool has_failed; /* for this row, silently */
} Service;

typedef struct {
  Service *service;
  Run *run;
} Request;

static Term *solution_at(const Service *service, size_t number) {
  return service->solutions.items + (number - 1) * (1 + service->columns.count);
}

static Answer *answer_of(const Service *service, uint32_t id) {
  return table_payload(&service->answers, id);
}

static bool hold(Service *service, Run *run) {
  return run_hold(run, &service->step,
                  service->solutions.count * sizeof(Term) + table_bytes(&service->answers));
}

bool service_can_spell(Term term) {
  if (!term_has_entry(term))
    return true;
  const TermEntry *entry = term_entry(term);
  if (entry->kind == WEIR_IRI)
    return iri_is_absolute(entry->text, entry->length) &&
           iri_has_valid_characters(entry->text, entry->length);
  return entry->datatype != TYPE_OTHER ||
         iri_has_valid_characters(entry_suffix(entry), entry->suffix_length);
}

size_t service_read_number(Term number, size_t count) {
  WeirTermText digits;
  weir_term_text(number, &digits);
  size_t at = 0;
  for (size_t i = 0; i < digits.length && at < count; i++)
    at = char_is_digit((unsigned char)digits.text[i]) ? at * 10 + (size_t)(digits.text[i] - '0')
                                                      : SIZE_MAX;
  return at;
}

/* The id of the answer that a solution belongs to, or 0. */
static uint32_t owner_of(Service *service, const Term *row) {
  Term number = row[service->columns.count];
  if (number) {
    size_t at = service_read_number(number, service->asked.count);
    return at < service->asked.count ? service->asked.items[at] : 0;
  }
  const Term *shape = table_key(&service->answers, service->asked.items[0]);
  service->key[0] = shape[0];
  for (size_t i = 0; i < service->key_count; i++)
    service->key[1 + i] = shape[1 + i] ? row[i] : 0;
  uint32_t id = table_find(&service->answers, service->key);
  return id && answer_of(service, id)->state == KEY_ASKED ? id : 0;
}

static WeirStatus take_solution(void *data, const Term *row) {
  const Request *request = data;
  Service *service = request->service;
  uint32_t id = owner_of(service, row);
  if (id) {
    size_t words = 1 + service->columns.count;
    VEC_RESERVE(service->solutions, words);
    service->solutions.count += words;
    size_t number = service->solutions.count / words;
    Term *solution = solution_at(service, number);
    const Term *sent = table_key(&service->answers, id) + 1;
    solution[0] = 0;
    for (size_t i = 0; i < service->columns.count; i++)
      solution[1 + i] = i < service->key_count && sent[i] ? sent[i] : row[i];
    Answer *answer = answer_of(service, id);
    if (answer->first)
      solution_at(service, answer->last)[0] = number;
    else
      answer->first = number;
    answer->last = number;
  }
  return hold(service, request->run) && run_tick(request->run) ? WEIR_OK : request->run->status;
}

static bool is_stopped(void *data) {
  const EvalOptions *options = &((const Request *)data)->run->options;
  return options->should_stop && options->should_stop(options->data);
}

/* Whether one VALUES table serves both keys. */
static bool have_same_shape(const Service *service, const Term *a, const Term *b) {
  for (size_t i = 1; i <= service->key_count; i++)
    if (!a[i] != !b[i])
      return false;
  return a[0] == b[0];
}

/* False, with nothing written, if it holds a blank node: no endpoint has one of ours. */
static bool write_key(Buffer *out, const Service *service, const Term *key) {
  for (size_t i = 1; i <= service->key_count; i++)
    if (term_kind(key[i]) == WEIR_BLANK)
      return false;
  buffer_add_char(out, '(');
  for (size_t i = 1; i <= service->key_count; i++)
    if (key[i]) {
      write_term(out, key[i]);
      buffer_add_char(out, ' ');
    }
  buffer_printf(out, "%zu)\n", service->asked.count);
  return true;
}

/* Moves a request's worth of keys from `wanted` to `asked`, and writes their query. Returns false
 * if it can have no solution. */
static bool write_query(Buffer *out, Service *service) {
  const Term *shape = table_key(&service->answers, service->wanted.items[0]);
  Buffer table = {0};
  for (size_t i = 0; i < service->key_count; i++)
    if (shape[1 + i])
      buffer_printf(&table, "?%s ", service->names[i]);
  bool has_table = table.length;
  buffer_printf(&table, "?%s) {\n", service->names[service->columns.count]);
  bool can_match = false;
  size_t kept = 0;
  service->asked.count = 0;
  VEC_EACH (id, service->wanted) {
    const Term *key = table_key(&service->answers, *id);
    if (service->asked.count == SERVICE_BATCH ||
        (service->asked.count && table.length > SERVICE_KEY_BYTES) ||
        !have_same_shape(service, shape, key)) {
      service->wanted.items[kept++] = *id;
      continue;
    }
    can_match |= write_key(&table, service, key);
    answer_of(service, *id)->state = KEY_ASKED;
    VEC_PUSH(service->asked, *id);
  }
  service->wanted.count = kept;
  buffer_add_string(out, "SELECT * WHERE ");
  if (has_table)
    buffer_printf(out, "{ VALUES (%s} ", buffer_string(&table));
  buffer_add(out, service->op->text, service->op->text_length);
  buffer_add_string(out, has_table ? " }" : "");
  buffer_free(&table);
  return can_match;
}

static void fail(const Service *service, Run *run, WeirStatus status, const char *message) {
  run->status = script_error(run->statement->script, service->op->offset, run->error, status,
                             "SERVICE: %s", message);
}

static void send_request(Service *service, Run *run) {
  const ServiceClient *client = run->options.services;
  Term endpoint = *table_key(&service->answers, service->wanted.items[0]);
  Buffer query = {0};
  /* The rows of a SILENT one depend on whether the endpoint is there, even if nothing matches. */
  bool must_ask = write_query(&query, service) || service->op->silent;
  ServiceCall call = {.endpoint = term_entry(endpoint)->text,
                      .query = buffer_string(&query),
                      .query_length = query.length,
                      .sought = service->op->manner.sought,
                      .columns = service->names,
                      .width = service->columns.count + 1,
                      .dict = run->options.dict,
                      .sink = take_solution,
                      .should_stop = is_stopped,
                      .data = &(Request){service, run}};
  WeirError error = {0};
  WeirStatus status = table_find(&service->failed, &endpoint) ? WEIR_IO
                      : must_ask ? client->call(client->data, &call, &error)
                                 : WEIR_OK;
  buffer_free(&query);
  VEC_EACH (id, service->asked)
    answer_of(service, *id)->state = status == WEIR_OK ? KEY_ANSWERED : KEY_FAILED;
  bool is_new;
  if (status != WEIR_OK && service->op->silent)
    table_insert(&service->failed, &endpoint, &is_new);
  else if (status != WEIR_OK && run->status == WEIR_OK)
    fail(service, run, status, error.message);
}

void services_ask(Run *run) {
  VEC_EACH (step, run->services) {
    Service *service = (Service *)*step;
    while (service->wanted.count && run_poll(run))
      send_request(service, run);
  }
  run_poll(run);
}

static void refuse_endpoint(const Service *service, Run *run, Term endpoint) {
  Buffer message = {0};
  buffer_printf(&message, "?%s names no endpoint, as it is ",
                run->statement->variables[service->op->name.var].name);
  if (endpoint)
    write_term(&message, endpoint);
  buffer_add_string(&message, endpoint ? ", which is not an IRI" : "unbound here");
  fail(service, run, WEIR_BAD_INPUT, buffer_string(&message));
  buffer_free(&message);
}

static void service_open(Step *step, Run *run) {
  Service *service = (Service *)step;
  Term endpoint = run_value(run, service->op->name);
  service->next = 0;
  service->has_failed = term_kind(endpoint) != WEIR_IRI || table_find(&service->failed, &endpoint);
  if (service->has_failed && !service->op->silent && run->status == WEIR_OK)
    refuse_endpoint(service, run, endpoint);
  if (term_kind(endpoint) != WEIR_IRI || run->status != WEIR_OK)
    return;
  service->key[0] = endpoint;
  for (size_t i = 0; i < service->key_count; i++) {
    Term value = run->row[service->columns.items[i]];
    /* What cannot be spelled stays here, and is compared when the solutions come. */
    service->key[1 + i] = service_can_spell(value) ? value : 0;
  }
  bool is_new;
  uint32_t id = table_insert(&service->answers, service->key, &is_new);
  if (is_new)
    VEC_PUSH(service->wanted, id);
  if (hold(service, run) && answer_of(service, id)->state == KEY_WANTED && !run_defer(run))
    services_ask(run);
  const Answer *answer = answer_of(service, id);
  service->has_failed = answer->state == KEY_FAILED;
  service->next = answer->state == KEY_ANSWERED ? answer->first : 0;
}

static bool service_next(Step *step, Run *run) {
  Service *service = (Service *)step;
  if (service->has_failed)
    return step_begins(step) && run->status == WEIR_OK && service->op->manner.role == SERVICE_ALONE;
  while (service->next && run_tick(run)) {
    const Term *solution = solution_at(service, service->next);
    service->next = solution[0];
    run_undo(run, step->mark);
    if (run_bind_all(run, service->columns, solution + 1))
      return true;
  }
  return false;
}

static void service_free(Step *step) {
  Service *service = (Service *)step;
  table_free(&service->answers);
  table_free(&service->failed);
  VEC_FREE(service->wanted);
  VEC_FREE(service->asked);
  VEC_FREE(service->solutions);
}

void service_number_name(Buffer *out, const Op *op) {
  buffer_add_string(out, "weir_row");
  if (strlen(op->text) < op->text_length || strstr(op->text, "weir_row"))
    buffer_printf(out, "%" PRIx64, hash_bytes(op->text, op->text_length, 0));
}

static const char *number_name(Run *run, const Op *op) {
  Buffer name = {0};
  service_number_name(&name, op);
  const char *kept = arena_text(&run->arena, name.bytes, name.length);
  buffer_free(&name);
  return kept;
}

static void add_columns(Service *service, const Run *run, Var *columns, VarSet vars) {
  VARSET_EACH (var, vars) {
    const Variable *variable = &run->statement->variables[var];
    if (variable->kind == VAR_NAMED || service->op->manner.role == SERVICE_FINDS_SOURCES) {
      service->names[service->columns.count] = variable->name;
      columns[service->columns.count++] = var;
    }
  }
}

Step *step_service(Run *run, const Op *op) {
  static const StepType type = {service_open, service_next, service_free};
  Service *service = NEW_STEP(run, Service, &type);
  Bindings remote = op_bindings(op->inputs[0]);
  size_t room = varset_count(remote.possible) + 1;
  Var *columns = ARENA_ARRAY(&run->arena, Var, room);
  service->op = op;
  service->columns.items = columns;
  service->names = ARENA_ARRAY(&run->arena, const char *, room);
  service->key = ARENA_ARRAY(&run->arena, Term, room);
  add_columns(service, run, columns, remote.certain);
  bool sends_keys =
      op->manner.role != SERVICE_FINDS_SOURCES && !run->options.services->takes_no_keys;
  service->key_count = sends_keys ? service->columns.count : 0;
  add_columns(service, run, columns, varset_difference(remote.possible, remote.certain));
  service->names[service->columns.count] = number_name(run, op);
  table_init(&service->answers, 1 + service->key_count, sizeof(Answer));
  table_init(&service->failed, 1, 0);
  VEC_PUSH(run->services, &service->step);
  return &service->step;
}
