/* weir status: what the deployed parts have counted. Their rates go into the ledger. */
#include <inttypes.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/messages.h"
#include "cli/planning.h"
#include "connect/json_text.h"

enum { MEASURED_MILLISECONDS_MIN = 1000 };

typedef struct {
  const Site *site;
  const char *stream;
  uint64_t events;
} SourceCount;

typedef struct {
  const char *catalogue_path;
  Strings names;
  bool is_json;
  Fleet fleet;
  bool has_trouble, has_measured;
} Status;

/* Of one deployment. */
typedef struct {
  VEC(SourceCount) sources;
  uint64_t crossed;
  Buffer rows;
  json_t *parts;
} Tally;

static const Option options[] = {{"--catalogue", "FILE", "the nodes, links and streams, in RDF",
                                  option_text, offsetof(Status, catalogue_path), 0},
                                 {"--format", "FORMAT", "text or json (text)", option_text_or_json,
                                  offsetof(Status, is_json), 'f'},
                                 {0}};

static uint64_t count_of(const json_t *object, const char *name) {
  return (uint64_t)json_integer_value(json_object_get(object, name));
}

static uint64_t sum_of(const json_t *part, const char *list, const char *name) {
  uint64_t sum = 0;
  for (size_t i = 0; i < json_array_size(json_object_get(part, list)); i++)
    sum += count_of(json_array_get(json_object_get(part, list), i), name);
  return sum;
}

/* What has given nothing so far is taken to give one event in that time: it is rare, and not free.
 */
static void measure(Status *self, Measurement subject, const json_t *port, uint64_t milliseconds) {
  if (milliseconds < MEASURED_MILLISECONDS_MIN)
    return;
  uint64_t events = count_of(port, "events");
  subject.rate = (double)(events ? events : 1) * 1000 / (double)milliseconds;
  ledger_measure(self->fleet.catalogue, subject);
  self->has_measured = true;
}

/* Several parts may read one source, and the oldest has counted the most. */
static bool count_source(Tally *tally, SourceCount source) {
  VEC_EACH (known, tally->sources) {
    if (known->site != source.site || strcmp(known->stream, source.stream) != 0)
      continue;
    bool is_more = source.events > known->events;
    known->events = is_more ? source.events : known->events;
    return is_more;
  }
  VEC_PUSH(tally->sources, source);
  return true;
}

static void take_sources(Status *self, Tally *tally, const DeployedPart *part,
                         const json_t *listed) {
  Catalogue *catalogue = self->fleet.catalogue;
  const json_t *sources = json_object_get(listed, "sources");
  for (size_t i = 0; i < json_array_size(sources); i++) {
    const json_t *source = json_array_get(sources, i);
    const char *iri = json_string_value(json_object_get(source, "stream"));
    if (!iri || !count_source(tally, (SourceCount){part->site, iri, count_of(source, "events")}))
      continue;
    const DeployedPart *maker = strncmp(iri, NS_PART, strlen(NS_PART)) == 0
                                    ? catalogue_part(catalogue, iri + strlen(NS_PART))
                                    : NULL;
    Measurement subject = {.signature = maker ? maker->signature : NULL};
    if (!maker)
      subject = (Measurement){dict_iri_string(catalogue->dict, iri), .site = part->site};
    if (maker || catalogue_stream(catalogue, subject.stream))
      measure(self, subject, source, count_of(listed, "milliseconds"));
  }
}

static void take_outlet(Tally *tally, const Deployment *deployment, const json_t *outlet,
                        Buffer *state) {
  const char *to = json_string_value(json_object_get(outlet, "part"));
  const char *trouble = json_string_value(json_object_get(outlet, "trouble"));
  bool is_ours = false;
  VEC_EACH (id, deployment->parts)
    is_ours |= to && strcmp(*id, to) == 0;
  if (!is_ours)
    return;
  tally->crossed += json_is_true(json_object_get(outlet, "remote")) ? count_of(outlet, "sent") : 0;
  if (trouble && !state->length)
    buffer_printf(state, "holds %" PRIu64 " for %s: %s", count_of(outlet, "queued"), to, trouble);
  if (count_of(outlet, "lost") && !state->length)
    buffer_printf(state, "has lost %" PRIu64 " for %s", count_of(outlet, "lost"), to);
}

static void take_outputs(Status *self, Tally *tally, const Deployment *deployment,
                         const DeployedPart *part, const json_t *listed, Buffer *state) {
  const json_t *outputs = json_object_get(listed, "outputs");
  for (size_t i = 0; i < json_array_size(outputs); i++) {
    const json_t *output = json_array_get(outputs, i),
                 *outlets = json_object_get(output, "outlets");
    measure(self, (Measurement){.signature = part->signature, .output = i}, output,
            count_of(listed, "milliseconds"));
    for (size_t j = 0; j < json_array_size(outlets); j++)
      take_outlet(tally, deployment, json_array_get(outlets, j), state);
  }
}

static void add_counts(Buffer *rows, uint64_t events, uint64_t milliseconds) {
  buffer_printf(rows, "%" PRIu64 "\t", events);
  if (milliseconds)
    write_rate(rows, (double)events * 1000 / (double)milliseconds);
  buffer_add_char(rows, '\t');
}

static void add_row(Tally *tally, const DeployedPart *part, const json_t *listed,
                    const char *state) {
  Buffer *rows = &tally->rows;
  buffer_printf(rows, "%s\t%s\t", part->id, part->site->name);
  add_printable(rows, part->label);
  buffer_add_string(rows, listed ? "\t" : "\t\t\t\t\t");
  uint64_t in = sum_of(listed, "sources", "events") + sum_of(listed, "inlets", "events");
  bool has_outputs = json_array_size(json_object_get(listed, "outputs"));
  if (listed) {
    add_counts(rows, in, count_of(listed, "milliseconds"));
    add_counts(rows, has_outputs ? sum_of(listed, "outputs", "events") : in,
               count_of(listed, "milliseconds"));
  }
  add_printable(rows, state);
  if (sum_of(listed, "inlets", "waiting"))
    buffer_printf(rows, ", %" PRIu64 " waiting", sum_of(listed, "inlets", "waiting"));
  buffer_add_char(rows, '\n');
  json_t *entry =
      listed ? json_deep_copy(listed) : json_pack("{ssss}", "part", part->id, "label", part->label);
  json_object_set_new(entry, "node", json_string(part->site->name));
  json_object_set_new(entry, "state", json_string(state));
  json_array_append_new(tally->parts, entry);
}

static void take_part(Status *self, Tally *tally, const Deployment *deployment,
                      const DeployedPart *part) {
  const Site *site = part->site;
  if (site->kind != SITE_WEIR) {
    add_row(tally, part, NULL, "not a weir");
    return;
  }
  bool was_asked = self->fleet.nodes[site->index].was_asked;
  bool answers = fleet_ask(&self->fleet, site, false);
  if (!answers && !was_asked)
    complain("%s", fleet_failure(&self->fleet, site));
  const json_t *listed = fleet_part(&self->fleet, site, part->id);
  const char *failure = json_string_value(json_object_get(listed, "failure"));
  Buffer state = {0};
  if (!listed)
    buffer_add_string(&state, answers ? "missing; deploy again" : "unreachable");
  else if (failure)
    buffer_printf(&state, "stopped: %s", failure);
  take_sources(self, tally, part, listed);
  take_outputs(self, tally, deployment, part, listed, &state);
  self->has_trouble |= state.length != 0;
  add_row(tally, part, listed, state.length ? buffer_string(&state) : "running");
  buffer_free(&state);
}

static json_t *report(Status *self, const Deployment *deployment, Buffer *out) {
  Tally tally = {.parts = json_array()};
  buffer_add_string(&tally.rows, "part\tnode\truns\tin\tin/s\tout\tout/s\tstate\n");
  VEC_EACH (id, deployment->parts)
    take_part(self, &tally, deployment, catalogue_part(self->fleet.catalogue, *id));
  uint64_t taken = 0;
  VEC_EACH (source, tally.sources)
    taken += source->events;
  buffer_printf(out, "%s%s\n", out->length ? "\n" : "", deployment->name);
  write_columns(out, buffer_string(&tally.rows));
  buffer_printf(out,
                "Its weir nodes have taken %" PRIu64 " events from sources, and sent %" PRIu64
                " to each other.\n",
                taken, tally.crossed);
  VEC_FREE(tally.sources);
  buffer_free(&tally.rows);
  return json_pack("{sssIsIso}", "name", deployment->name, "taken", (json_int_t)taken, "sent",
                   (json_int_t)tally.crossed, "parts", tally.parts);
}

static int show(Status *self) {
  Catalogue *catalogue = self->fleet.catalogue;
  VEC_EACH (name, self->names) {
    if (!catalogue_deployment(catalogue, *name)) {
      complain("there is no deployment '%s'", *name);
      return STATUS_REFUSED;
    }
  }
  Output out = output_standard();
  json_t *all = json_array();
  size_t count = self->names.count ? self->names.count : catalogue->deployments.count;
  for (size_t i = 0; i < count; i++)
    json_array_append_new(all, report(self,
                                      self->names.count
                                          ? catalogue_deployment(catalogue, self->names.items[i])
                                          : catalogue->deployments.items[i],
                                      &out.text));
  buffer_add_string(&out.text, count ? "" : "Nothing is deployed.\n");
  json_t *root = json_pack("{so}", "deployments", all);
  if (self->is_json) {
    out.text.length = 0;
    json_write_value(&out.text, root);
    buffer_add_char(&out.text, '\n');
  }
  json_decref(root);
  bool is_saved = !self->has_measured || fleet_save_ledger(&self->fleet);
  return output_close(&out, is_saved && !self->has_trouble ? STATUS_OK : STATUS_FAILED);
}

int command_status(int argc, char **argv) {
  Status self = {.fleet = fleet_defaults()};
  CommandLine line = {
      .usage = "--catalogue FILE [OPTION]... [NAME]...",
      .about =
          "Shows what the parts of each deployment have counted, and keeps their rates for the\n"
          "next plan. The exit status is 1 if a node, a part or a link is in trouble.\n",
      .examples = "  weir status --catalogue roads.ttl\n",
      .groups = OPTION_GROUPS({options, &self}, {fleet_options, &self.fleet}),
      .take_operand = option_list,
      .operands = &self.names};
  int status = STATUS_REFUSED;
  Catalogue *catalogue = NULL;
  if (options_parse(&line, argc, argv, &status)) {
    fleet_lock(&self.fleet, self.catalogue_path);
    if (catalogue_open(self.catalogue_path, &catalogue) && fleet_start(&self.fleet, catalogue))
      status = show(&self);
  }
  fleet_free(&self.fleet);
  catalogue_free(catalogue);
  VEC_FREE(self.names);
  return status;
}
