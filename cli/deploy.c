/* weir deploy: installs a plan's parts on their nodes, all or none, and removes them.
 *
 * Nothing changes until every node has answered. Parts are then installed from the results back to
 * the sources, so that none sends before its reader is there, and each link must prove itself. At
 * any failure, what this run added is taken away again. Only then is the ledger written. */
#include <poll.h>

#include "cli/commands.h"
#include "cli/fleet.h"
#include "cli/messages.h"
#include "cli/planning.h"
#include "cli/stop.h"
#include "connect/json_text.h"
#include "connect/system_time.h"
#include "server/problem.h"

enum { POLL_MILLISECONDS = 20 };

typedef struct {
  const PlanPart *from, *to;
} NewLink;

typedef struct {
  Planning planning;
  Fleet fleet;
  const char *removed;
  bool is_forced;

  /* What was not there before, and has been sent, whatever the answer. */
  VEC(const PlanPart *) new_parts;
  VEC(NewLink) new_links;
} Deploy;

static const Option options[] = {
    {"--remove", "NAME", "remove that deployment, but for the parts that others use", option_text,
     offsetof(Deploy, removed), 0},
    {"--force", NULL, "forget the old parts of nodes that cannot be reached", option_flag,
     offsetof(Deploy, is_forced), 0},
    {0}};

static bool is_on_weir(const PlanPart *part) {
  return part->site->kind == SITE_WEIR;
}

static json_t *outlets_of(Deploy *self, const PlanPart *part) {
  json_t *outlets = json_array();
  const json_t *listed = fleet_part(&self->fleet, part->site, part->id);
  VEC_EACH (each, self->planning.plan->parts) {
    const PlanPart *reader = *each;
    for (size_t i = 0; is_on_weir(reader) && i < reader->inputs.count; i++) {
      if (reader->inputs.items[i].from != part)
        continue;
      json_array_append_new(
          outlets, json_pack("{sIsssIss?}", "output", (json_int_t)reader->inputs.items[i].output,
                             "part", reader->id, "inlet", (json_int_t)i, "url",
                             reader->site == part->site ? NULL : reader->site->url));
      if (!listed_outlet(listed, reader->id, &(size_t){0}))
        VEC_PUSH(self->new_links, (NewLink){part, reader});
    }
  }
  return outlets;
}

static json_t *spec_of(Deploy *self, const PlanPart *part) {
  json_t *inputs = json_array(), *outputs = json_array(), *graphs = json_array();
  VEC_EACH (input, part->inputs)
    json_array_append_new(
        inputs, json_pack("{sssb}", "stream", input->stream, "derived", input->is_derived));
  VEC_EACH (output, part->outputs)
    json_array_append_new(outputs, json_pack("{ss*ss*sb}", "stream", output->stream, "statement",
                                             output->statement, "gated", output->is_gated));
  VEC_EACH (graph, part->graphs)
    json_array_append_new(graphs, json_string(*graph));
  return json_pack("{ssss*ss*sbsosososo}", "label", part->label, "text", part->text, "clock",
                   part->clock, "holds", part->holds, part->clock ? "inlets" : "sources", inputs,
                   "outputs", outputs, "graphs", graphs, "outlets", outlets_of(self, part));
}

static bool install(Deploy *self, const PlanPart *part) {
  json_t *spec = spec_of(self, part);
  Buffer body = {0};
  json_write_value(&body, spec);
  json_decref(spec);
  if (!fleet_part(&self->fleet, part->site, part->id))
    VEC_PUSH(self->new_parts, part);
  bool is_installed = fleet_call(&self->fleet, part->site, "PUT", part->id, NULL, &body) / 100 == 2;
  if (!is_installed)
    complain("%s", fleet_failure(&self->fleet, part->site));
  buffer_free(&body);
  return is_installed;
}

static bool prove_link(Deploy *self, NewLink link, WeirTime deadline) {
  const Site *site = link.from->site;
  for (bool again = false; !stop_is_requested(); again = true) {
    if (!fleet_ask(&self->fleet, site, again)) {
      complain("%s", fleet_failure(&self->fleet, site));
      return false;
    }
    const json_t *outlet =
        listed_outlet(fleet_part(&self->fleet, site, link.from->id), link.to->id, &(size_t){0});
    const char *trouble = json_string_value(json_object_get(outlet, "trouble"));
    if (json_is_true(json_object_get(outlet, "connected")))
      return true;
    if (trouble || (again && steady_time() > deadline)) {
      complain("the node '%s' cannot send to '%s' at %s: %s", site->name, link.to->site->name,
               link.to->site->url, trouble ? trouble : "there is no answer");
      return false;
    }
    (void)poll(NULL, 0, again ? POLL_MILLISECONDS : 0);
  }
  return false;
}

/* What is gone already is as good as removed. */
static bool remove_from(Deploy *self, const Site *site, const char *id, const char *outlet) {
  long status = fleet_call(&self->fleet, site, "DELETE", id, outlet, NULL);
  if (status == HTTP_CONFLICT) /* a deployment from another catalogue reads it */
    caution("%s; it stays", fleet_failure(&self->fleet, site));
  else if (status / 100 != 2 && status != HTTP_NOT_FOUND)
    complain("%s; it still has the part %s", fleet_failure(&self->fleet, site), id);
  return status / 100 == 2 || status == HTTP_NOT_FOUND || status == HTTP_CONFLICT;
}

static bool roll_back(Deploy *self) {
  bool is_clean = true;
  VEC_EACH (link, self->new_links)
    is_clean &= remove_from(self, link->from->site, link->from->id, link->to->id);
  VEC_EACH (part, self->new_parts)
    is_clean &= remove_from(self, (*part)->site, (*part)->id, NULL);
  return is_clean;
}

static bool can_reach(Deploy *self, const Site *site, bool may_be_lost) {
  bool was_asked = self->fleet.nodes[site->index].was_asked;
  if (site->kind != SITE_WEIR || fleet_ask(&self->fleet, site, false))
    return true;
  if (!was_asked)
    (may_be_lost ? caution : complain)("%s", fleet_failure(&self->fleet, site));
  return may_be_lost;
}

static bool can_reach_old(Deploy *self, const Deployment *old) {
  bool can = true;
  for (size_t i = 0; old && i < old->parts.count; i++)
    can &= can_reach(self, catalogue_part(self->fleet.catalogue, old->parts.items[i])->site,
                     self->is_forced);
  return can;
}

static bool is_at_hand(const Deploy *self, const DeployedPart *part) {
  return part && self->fleet.nodes[part->site->index].parts;
}

/* Removes those of its parts that no deployment in the ledger has. Links go first. */
static bool retire(Deploy *self, const Deployment *old) {
  const Catalogue *catalogue = self->fleet.catalogue;
  bool is_done = true;
  for (int pass = 0; pass < 2 && is_done; pass++) {
    VEC_EACH (id, old->parts) {
      const DeployedPart *part = catalogue_part(catalogue, *id);
      if (ledger_uses(catalogue, *id, NULL))
        continue;
      for (size_t i = 0; !pass && i < part->feeders.count; i++) {
        const DeployedPart *feeder = catalogue_part(catalogue, part->feeders.items[i]);
        is_done &= !is_at_hand(self, feeder) || remove_from(self, feeder->site, feeder->id, *id);
      }
      is_done &= !pass || !is_at_hand(self, part) || remove_from(self, part->site, *id, NULL);
    }
  }
  return is_done;
}

static void record(Catalogue *catalogue, const char *name, const Plan *plan) {
  Arena *arena = &catalogue->arena;
  Deployment *deployment = ARENA_NEW(arena, Deployment);
  deployment->name = name;
  VEC_EACH (each, plan->parts) {
    const PlanPart *part = *each;
    ARENA_PUSH(arena, deployment->parts, part->id);
    DeployedPart *entry = catalogue_part(catalogue, part->id);
    if (!entry) {
      entry = ARENA_NEW(arena, DeployedPart);
      ARENA_PUSH(arena, catalogue->parts, entry);
    }
    *entry = (DeployedPart){part->id,   part->label,        part->signature,       part->clock,
                            part->site, .load = part->load, .memory = part->memory};
    VEC_EACH (input, part->inputs)
      if (input->from)
        ARENA_PUSH(arena, entry->feeders, input->from->id);
  }
  ARENA_PUSH(arena, catalogue->deployments, deployment);
}

static bool is_ready(Deploy *self, const Deployment *old) {
  bool can = true;
  VEC_EACH (part, self->planning.plan->parts) {
    if (!is_on_weir(*part) && (*part)->text && !(*part)->is_running && !self->planning.folder) {
      complain("the node '%s' is no weir, so its part is a file for you to install; give --out DIR",
               (*part)->site->name);
      return false;
    }
  }
  VEC_EACH (part, self->planning.plan->parts)
    can &= can_reach(self, (*part)->site, false);
  return can && can_reach_old(self, old) && planning_save(&self->planning);
}

static bool install_all(Deploy *self) {
  const Plan *plan = self->planning.plan;
  for (size_t i = plan->parts.count; i--;)
    if (stop_is_requested() ||
        (is_on_weir(plan->parts.items[i]) && !install(self, plan->parts.items[i])))
      return false;
  WeirTime deadline = steady_time() + self->fleet.timeout;
  VEC_EACH (link, self->new_links)
    if (!prove_link(self, *link, deadline))
      return false;
  return true;
}

/* The old parts are in the ledger, under a name of their own, for as long as they run. */
static int deploy(Deploy *self) {
  Catalogue *catalogue = self->planning.catalogue;
  const char *name = self->planning.request.name;
  Deployment *old = catalogue_deployment(catalogue, name);
  if (!is_ready(self, old)) {
    complain("nothing was deployed");
    return STATUS_FAILED;
  }
  stop_on_signals();
  for (int n = 1; old && strcmp(old->name, name) == 0; n++) {
    const char *aside = arena_printf(&catalogue->arena, "%.80s.old%d", name, n);
    old->name = catalogue_deployment(catalogue, aside) ? old->name : aside;
  }
  record(catalogue, name, self->planning.plan);
  if (!install_all(self) || !fleet_save_ledger(&self->fleet)) {
    complain(roll_back(self) ? "nothing was deployed"
                             : "the deployment failed, and is not all undone; run it again once "
                               "the nodes answer");
    return stop_signal() ? STATUS_SIGNAL + stop_signal() : STATUS_FAILED;
  }
  int status = planning_print(&self->planning);
  if (!old)
    return status;
  VEC_REMOVE(catalogue->deployments, old);
  if (retire(self, old) && fleet_save_ledger(&self->fleet))
    return status;
  complain("the new parts run; remove the old ones with --remove %s", old->name);
  return STATUS_FAILED;
}

static int undeploy(Deploy *self) {
  Catalogue *catalogue = self->planning.catalogue;
  Deployment *old = catalogue_deployment(catalogue, self->removed);
  if (!old) {
    complain("there is no deployment '%s'; weir status lists them", self->removed);
    return STATUS_REFUSED;
  }
  if (!can_reach_old(self, old)) {
    complain("nothing was removed; --force leaves out the nodes that do not answer");
    return STATUS_FAILED;
  }
  VEC_REMOVE(catalogue->deployments, old);
  if (!retire(self, old) || !fleet_save_ledger(&self->fleet))
    return STATUS_FAILED;
  Output out = output_standard();
  size_t kept = 0;
  VEC_EACH (id, old->parts) {
    const DeployedPart *part = catalogue_part(catalogue, *id);
    kept += ledger_uses(catalogue, *id, NULL);
    if (part->site->kind != SITE_WEIR && !ledger_uses(catalogue, *id, NULL))
      buffer_printf(&out.text, "Nothing reads the part %s on %s any more.\n", *id,
                    part->site->name);
  }
  buffer_printf(&out.text, "Removed %s: %zu of its %zu parts", old->name, old->parts.count - kept,
                old->parts.count);
  buffer_add_string(&out.text, kept ? "; others use the rest.\n" : ".\n");
  return output_close(&out, STATUS_OK);
}

static int run(Deploy *self) {
  Planning *planning = &self->planning;
  if (self->removed && planning->setup.statements.count) {
    complain("--remove takes the name of a deployment, and no file of statements");
    return STATUS_REFUSED;
  }
  fleet_lock(&self->fleet, planning->setup.catalogue_path);
  bool is_read = self->removed
                     ? catalogue_open(planning->setup.catalogue_path, &planning->catalogue)
                     : planning_make(planning);
  if (!is_read || !fleet_start(&self->fleet, planning->catalogue))
    return STATUS_REFUSED;
  return self->removed ? undeploy(self) : deploy(self);
}

int command_deploy(int argc, char **argv) {
  Deploy self = {.fleet = fleet_defaults()};
  CommandLine line = {
      .usage = "--catalogue FILE [OPTION]... FILE... | --remove NAME",
      .about =
          "Plans a global query as weir plan does, and installs its parts on their nodes, all\n"
          "or none. A deployment of the same name is replaced.\n",
      .examples = "  weir deploy --catalogue roads.ttl --deliver-to centre jams.rq\n"
                  "  weir deploy --catalogue roads.ttl --remove jams\n",
      .groups =
          OPTION_GROUPS({base_options, &self.planning.setup}, {planning_options, &self.planning},
                        {options, &self}, {fleet_options, &self.fleet}),
      .take_operand = setup_take_statements,
      .operands = &self.planning.setup};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status))
    status = run(&self);
  VEC_FREE(self.new_parts);
  VEC_FREE(self.new_links);
  fleet_free(&self.fleet);
  planning_free(&self.planning);
  return status;
}
