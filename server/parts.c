/* Installing and removing parts. docs/placement.md describes a part's spec. */
#include "server/parts.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/error.h"
#include "connect/json_text.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"
#include "rdf/write.h"
#include "server/log.h"
#include "server/programs.h"

enum { PARTS_MAX = 1000, PORTS_MAX = 10000, OUTLETS_MAX = 10000 };

Part *parts_find(const State *state, const char *id) {
  if (state->parts)
    VEC_EACH (part, state->parts->all)
      if (strcmp((*part)->id, id) == 0)
        return *part;
  return NULL;
}

Part *parts_find_by_set(const State *state, const char *set) {
  return starts_with(set, PART_SET_PREFIX) ? parts_find(state, set + strlen(PART_SET_PREFIX))
                                           : NULL;
}

static void outlet_free(PartOutlet *outlet) {
  queue_clear(&outlet->queue);
  webhook_free(outlet->webhook);
  mem_free(outlet->part);
  mem_free(outlet->url);
  mem_free(outlet->trouble);
  mem_free(outlet);
}

static void part_free(Part *part) {
  State *state = part->state;
  ports_detach(part);
  VEC_REMOVE(state->parts->all, part);
  state->has_parts = state->parts->all.count != 0;
  VEC_EACH (port, part->ports) {
    VEC_EACH (outlet, port->outlets)
      outlet_free(*outlet);
    VEC_FREE(port->outlets);
    VEC_FREE(port->candidates);
    mem_free(port->statement);
  }
  VEC_EACH (inlet, part->inlets)
    queue_clear(&inlet->queue);
  VEC_EACH (graph, part->graphs)
    mem_free(*graph);
  VEC_FREE(part->ports);
  VEC_FREE(part->inlets);
  VEC_FREE(part->graphs);
  buffer_free(&part->spec);
  mem_free(part->id);
  mem_free(part->label);
  mem_free(part->set);
  mem_free(part);
}

void parts_free(State *state) {
  if (!state->parts)
    return;
  while (state->parts->all.count)
    part_free(VEC_LAST(state->parts->all));
  VEC_FREE(state->parts->all);
  VEC_FREE(state->parts->taps);
  mem_free(state->parts);
}

static const char *text_of(const json_t *object, const char *name) {
  return json_string_value(json_object_get(object, name));
}

static json_t *spec_parse(const Buffer *text, Problem *problem) {
  json_error_t error;
  json_t *spec = json_loadb(text->length ? text->bytes : "", text->length, 0, &error);
  if (json_is_object(spec))
    return spec;
  problem_set(problem, HTTP_BAD_REQUEST, "a part is a JSON object%s%s", spec ? "" : ": ",
              spec ? "" : error.text);
  json_decref(spec);
  return NULL;
}

bool part_spec_is_permitted(const Buffer *text, const ServerOptions *options, Problem *problem) {
  json_t *spec = spec_parse(text, problem);
  const json_t *outlets = json_object_get(spec, "outlets");
  for (size_t i = 0; !problem->status && i < json_array_size(outlets); i++) {
    const char *url = text_of(json_array_get(outlets, i), "url");
    if (url && (!starts_with(url, "http") ||
                remote_permits(url, &options->remotes, &problem->error) != WEIR_OK))
      problem_set(problem, HTTP_FORBIDDEN,
                  "this server may not send to %.200s; start it with --allow-remote for that node",
                  url);
  }
  json_decref(spec);
  return !problem->status;
}

static bool check_iri(const char *iri, Problem *problem) {
  return (iri && iri_is_absolute(iri, strlen(iri)) && iri_has_valid_characters(iri, strlen(iri))) ||
         problem_set(problem, HTTP_BAD_REQUEST, "a part's streams and graphs are absolute IRIs");
}

static WeirStream *stream_named(State *state, const char *iri, Problem *problem) {
  if (!check_iri(iri, problem))
    return NULL;
  if (strcmp(iri, NS_WEIR "late") != 0 && strcmp(iri, NS_WEIR "provenance") != 0)
    return state_stream(state, iri, false, problem);
  problem_set(problem, HTTP_FORBIDDEN, "<%s> is the engine's own", iri);
  return NULL;
}

static void read_ports(Part *part, const json_t *list, bool are_sources, Problem *problem) {
  for (size_t i = 0; !problem->status && i < json_array_size(list); i++) {
    const json_t *each = json_array_get(list, i);
    Port port = {.part = part,
                 .statement = are_sources ? NULL : mem_string(text_of(each, "statement")),
                 .is_source = are_sources,
                 .is_gated = json_is_true(json_object_get(each, "gated"))};
    if (!port.statement)
      port.stream = stream_named(part->state, text_of(each, "stream"), problem);
    VEC_PUSH(part->ports, port);
  }
}

static void read_inlets(Part *part, const json_t *spec, Problem *problem) {
  const json_t *list = json_object_get(spec, "inlets");
  VEC_RESERVE(part->inlets, json_array_size(list)); /* a queue must not move */
  for (size_t i = 0; !problem->status && i < json_array_size(list); i++) {
    const json_t *each = json_array_get(list, i);
    Inlet inlet = {.stream = stream_named(part->state, text_of(each, "stream"), problem),
                   .is_derived = json_is_true(json_object_get(each, "derived")),
                   .mark = {PACE_UNKNOWN, KEY_MIN, KEY_MIN}};
    VEC_PUSH(part->inlets, inlet);
    link_init(&VEC_LAST(part->inlets).queue.items);
  }
  if (problem->status || !part->inlets.count)
    return;
  const char *clock = text_of(spec, "clock");
  if (clock && is_plain_name(clock) && starts_with(clock, PART_SET_PREFIX))
    part->clock = state_clock_named(part->state, clock, problem);
  else
    problem_set(problem, HTTP_BAD_REQUEST,
                "a part with inlets has a 'clock', whose name starts with '" PART_SET_PREFIX "'");
}

static void read_spec(Part *part, const json_t *spec, Problem *problem) {
  const json_t *sources = json_object_get(spec, "sources"),
               *outputs = json_object_get(spec, "outputs");
  const json_t *graphs = json_object_get(spec, "graphs"), *inlets = json_object_get(spec, "inlets");
  part->label = mem_string(text_of(spec, "label"));
  part->holds = json_is_true(json_object_get(spec, "holds"));
  if (json_array_size(sources) + json_array_size(outputs) + json_array_size(inlets) > PORTS_MAX)
    problem_set(problem, HTTP_UNPROCESSABLE,
                "a part is limited to %d inputs and outputs (fixed limit parts)", PORTS_MAX);
  if (json_array_size(sources) && json_array_size(inlets))
    problem_set(problem, HTTP_BAD_REQUEST, "a part has sources or inlets, and not both");
  read_ports(part, outputs, false, problem); /* first, as outlets give their numbers */
  read_ports(part, sources, true, problem);
  read_inlets(part, spec, problem);
  for (size_t i = 0; !problem->status && i < json_array_size(graphs); i++)
    if (check_iri(json_string_value(json_array_get(graphs, i)), problem))
      VEC_PUSH(part->graphs, mem_string(json_string_value(json_array_get(graphs, i))));
}

Part *part_new(State *state, const char *id, const Buffer *text, Problem *problem) {
  json_t *spec = spec_parse(text, problem);
  if (!spec)
    return NULL;
  state->parts = state->parts ? state->parts : MEM_NEW(Parts);
  Part *part = MEM_NEW(Part);
  Buffer set = {0};
  buffer_printf(&set, PART_SET_PREFIX "%s", id);
  *part = (Part){.state = state,
                 .id = mem_string(id),
                 .set = set.bytes,
                 .since = state->wall,
                 .last_time = WEIR_NO_TIME};
  read_spec(part, spec, problem);
  json_object_del(spec, "outlets");
  json_object_del(spec, "text"); /* the set has it */
  json_write_value(&part->spec, spec);
  json_decref(spec);
  if (problem->status) {
    part_free(part);
    return NULL;
  }
  VEC_PUSH(state->parts->all, part);
  state->has_parts = true;
  ports_attach(part);
  return part;
}

PartOutlet *port_add_outlet(Port *port, const char *part, uint64_t inlet, const char *url) {
  PartOutlet *outlet = MEM_NEW(PartOutlet);
  *outlet = (PartOutlet){.part = mem_string(part),
                         .url = mem_string(url),
                         .inlet = inlet,
                         .epoch = port->part->state->wall,
                         .last_key = KEY_MIN};
  link_init(&outlet->queue.items);
  VEC_PUSH(port->outlets, outlet);
  return outlet;
}

static bool check_outlets(const Part *part, const json_t *list, Problem *problem) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *each = json_array_get(list, i);
    size_t output = (size_t)json_integer_value(json_object_get(each, "output"));
    const char *to = text_of(each, "part");
    if (output >= part->ports.count || part->ports.items[output].is_source || !to ||
        !is_plain_name(to) || json_integer_value(json_object_get(each, "inlet")) < 0)
      return problem_set(problem, HTTP_BAD_REQUEST,
                         "an outlet gives one of the outputs, a part and one of its inlets");
    if (part->ports.items[output].outlets.count + json_array_size(list) > OUTLETS_MAX)
      return problem_set(problem, HTTP_UNPROCESSABLE,
                         "an output is limited to %d outlets (fixed limit parts)", OUTLETS_MAX);
  }
  return true;
}

/* One that is there already keeps its queue, and follows a node that has a new address. */
static void add_outlet(Part *part, const json_t *spec) {
  Port *port = &part->ports.items[json_integer_value(json_object_get(spec, "output"))];
  uint64_t inlet = (uint64_t)json_integer_value(json_object_get(spec, "inlet"));
  VEC_EACH (each, port->outlets) {
    PartOutlet *outlet = *each;
    if (outlet->inlet != inlet || strcmp(outlet->part, text_of(spec, "part")) != 0)
      continue;
    mem_free(outlet->url);
    webhook_free(outlet->webhook);
    outlet->url = mem_string(text_of(spec, "url"));
    outlet->webhook = NULL;
    outlet->is_connected = false;
    outlet->shipment = 0;
    outlet->retry_at = outlet->delay = 0;
    mem_free(outlet->trouble);
    outlet->trouble = NULL;
    return;
  }
  port_add_outlet(port, text_of(spec, "part"), inlet, text_of(spec, "url"));
}

static bool start_statements(Part *part, const Command *cause, const char *text, Outcome *outcome) {
  const Program *program = programs_find(part->state, part->set);
  if (!text || (program && program->running && program->part))
    return true;
  Command command = {.kind = COMMAND_REGISTER,
                     .wall = cause->wall,
                     .scope = cause->scope,
                     .agent = cause->agent,
                     .target = part->set,
                     .source = part->set,
                     .text = {(char *)text, strlen(text), 0}};
  bool is_started = programs_register(part->state, &command, 1, outcome);
  if (is_started)
    programs_find(part->state, part->set)->part = part;
  return is_started;
}

static void empty_graphs(Part *part) {
  Buffer text = {0};
  VEC_EACH (graph, part->graphs) {
    buffer_add_string(&text, "DROP SILENT GRAPH ");
    write_iri(&text, *graph, strlen(*graph));
    buffer_add_string(&text, " ;\n");
  }
  WeirError error;
  WeirSource update = {.file = part->set, .text = buffer_string(&text), .length = text.length};
  if (text.length && weir_engine_update(part->state->engine, &update, &error) != WEIR_OK)
    log_notice(LOG_LEVEL_WARNING, "failure", &error);
  buffer_free(&text);
}

static void uninstall(Part *part) {
  Outcome ignored = {0};
  programs_remove(part->state, &(Command){.kind = COMMAND_UNREGISTER, .target = part->set},
                  &ignored);
  empty_graphs(part);
  bool is_clock_shared = false; /* with the part that replaces it */
  VEC_EACH (other, part->state->parts->all)
    is_clock_shared |= *other != part && (*other)->clock == part->clock;
  if (part->clock && !is_clock_shared)
    weir_clock_reset(part->clock);
  part_free(part);
}

bool apply_part(State *state, const Command *command, Outcome *outcome) {
  Problem *problem = &outcome->problem;
  if (state->cluster)
    return problem_set(problem, HTTP_CONFLICT, "a server with --cluster takes no parts");
  Part *part = parts_find(state, command->target);
  bool is_new = !part;
  if (is_new && state->parts && state->parts->all.count >= PARTS_MAX)
    return problem_set(problem, HTTP_UNPROCESSABLE,
                       "the server is at its limit of %d parts (fixed limit parts)", PARTS_MAX);
  part = is_new ? part_new(state, command->target, &command->text, problem) : part;
  json_t *spec = part ? spec_parse(&command->text, problem) : NULL;
  if (!spec)
    return false;
  const json_t *outlets = json_object_get(spec, "outlets");
  bool is_running = check_outlets(part, outlets, problem);
  for (size_t i = 0; is_running && i < json_array_size(outlets); i++)
    add_outlet(part, json_array_get(outlets, i));
  is_running = is_running && start_statements(part, command, text_of(spec, "text"), outcome);
  json_decref(spec);
  if (!is_running && is_new)
    uninstall(part);
  outcome->json.length = 0;
  outcome->created = is_running && is_new;
  if (outcome->created)
    log_text(LOG_LEVEL_INFO, "part_installed", "part", command->target);
  return is_running;
}

/* With an `id`, only the outlets that lead to that part go. */
bool apply_part_removal(State *state, const Command *command, Outcome *outcome) {
  Part *part = parts_find(state, command->target);
  if (!part)
    return problem_set(&outcome->problem, HTTP_NOT_FOUND, "there is no part '%s'", command->target);
  VEC_EACH (port, part->ports) {
    if (!command->id && port->outlets.count)
      return problem_set(&outcome->problem, HTTP_CONFLICT, "the part '%s' still feeds '%s'",
                         part->id, port->outlets.items[0]->part);
    for (size_t i = port->outlets.count; i--;) {
      PartOutlet *outlet = port->outlets.items[i];
      if (strcmp(outlet->part, command->id) != 0)
        continue;
      VEC_REMOVE(port->outlets, outlet);
      outlet_free(outlet);
    }
  }
  if (command->id)
    return true;
  uninstall(part);
  log_text(LOG_LEVEL_INFO, "part_removed", "part", command->target);
  return true;
}
