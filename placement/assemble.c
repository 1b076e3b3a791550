/* From placed copies to parts: with gates and relays along each way, and with names and texts. */
#include <assert.h>

#include "base/sort.h"
#include "placement/layout.h"
#include "placement/targets.h"

/* How far a feed's events have come. */
typedef struct {
  const Feed *feed;
  const PlanPart *part; /* NULL at a source */
  size_t output;
  const Site *site;
  double rate, cost; /* the cost is that of the last hop */
  unsigned depth;
} Flow;

typedef VEC(Flow) Flows;

typedef struct {
  Layout *layout;
  Arena *arena;
  Plan *plan;
  const PlanPart **parts; /* by copy; NULL until it is needed */
} Assembly;

static const PlanPart *part_of(Assembly *self, const Copy *copy);

/* A node that is no weir has no links: what it makes is published on the next, like a source. */
static bool is_published(const Flow *flow) {
  return !flow->part || flow->part->site->kind != SITE_WEIR;
}

static const char *published_iri(const Flow *flow) {
  return flow->part ? flow->part->outputs.items[flow->output].stream
                    : term_entry(flow->feed->stream)->text;
}

static const char *flow_label(const Flow *flow) {
  return flow->part ? flow->part->outputs.items[flow->output].label
                    : local_name(flow->feed->stream);
}

/* Sets the id. Returns the part that has it, if the plan has one already. */
static const PlanPart *identify(Assembly *self, PlanPart *part, const Flows *flows,
                                const char *traits) {
  Buffer text = {0};
  buffer_printf(&text, "%s %s %d %s", part->signature, term_entry(part->site->iri)->text,
                part->site->kind, traits);
  VEC_EACH (flow, *flows)
    buffer_printf(&text, " %s/%zu", flow->part ? flow->part->id : "", flow->output);
  part->id = digest_of_text(self->arena, buffer_string(&text));
  buffer_free(&text);
  VEC_EACH (other, self->plan->parts)
    if (strcmp((*other)->id, part->id) == 0)
      return *other;
  return NULL;
}

static void connect_inputs(Assembly *self, PlanPart *part, const Flows *flows, PartNames *names) {
  names->id = part->id;
  bool is_direct = !flows->count || is_published(flows->items) || part->site->kind != SITE_WEIR;
  for (size_t i = 0; i < names->streams.count; i++)
    ARENA_PUSH(self->arena, names->published, NULL);
  VEC_EACH (flow, *flows) {
    if (is_direct)
      names->published.items[terms_find(&names->streams, flow->feed->stream)] = published_iri(flow);
    ARENA_PUSH(self->arena, part->inputs,
               (PlanInput){flow->part, flow->output, part_stream_iri(names, flow->feed->stream),
                           flow_label(flow), flow->rate, flow->cost, flow->feed->producer != NULL});
  }
  /* A stream stays on its first clock, so one that others read keeps a clock of its own name. */
  if (!is_direct)
    part->clock = arena_printf(
        self->arena, "part-%s",
        part->public_stream ? digest_of_text(self->arena, part->public_stream) : part->id);
}

static const PlanPart *add_part(Assembly *self, const PlanPart *model) {
  PlanPart *part = arena_copy(self->arena, model, sizeof *model);
  const PlanRequest *request = self->layout->request;
  part->number = self->plan->parts.count + 1;
  part->is_running = ledger_uses(request->catalogue, part->id, NULL);
  part->is_shared = ledger_uses(request->catalogue, part->id, request->name);
  ARENA_PUSH(self->arena, self->plan->parts, part);
  return part;
}

typedef struct {
  Assembly *assembly;
  const Flows *flows;
} SqlNames;

static const char *sql_name(Assembly *self, const char *id) {
  return arena_printf(self->arena, "QUERY_STREAM_%s", id);
}

/* Several feeds of one stream arrive under its own name. */
static const char *sql_input_name(void *data, Term stream) {
  const SqlNames *names = data;
  const Flow *only = NULL;
  VEC_EACH (flow, *names->flows) {
    if (flow->feed->stream == stream && only)
      return local_name(stream);
    only = flow->feed->stream == stream ? flow : only;
  }
  if (only && only->part && only->part->site->kind == SITE_SQL && only->part->text)
    return sql_name(names->assembly, only->part->id);
  return only && !only->part && only->feed->origin->local_name ? only->feed->origin->local_name
                                                               : local_name(stream);
}

static void write_foreign(Assembly *self, PlanPart *part, ForeignPart foreign, const Flows *flows) {
  foreign.query = &self->layout->query;
  foreign.label = arena_printf(self->arena, "%s, on %s", part->label, part->site->name);
  foreign.published_as = foreign.name ? NULL : part->outputs.items->stream;
  foreign.name = foreign.name ? foreign.name : sql_name(self, part->id);
  foreign.stream_name = sql_input_name;
  foreign.data = &(SqlNames){self, flows};
  Buffer text = {0};
  if (part->site->kind == SITE_C)
    target_write_c(&foreign, &text, &part->memory);
  else
    target_write_sql(&foreign, &text);
  part->text = arena_keep(self->arena, &text);
}

static const char *foreign_iri(Assembly *self, const PlanPart *part) {
  return arena_printf(self->arena, NS_PART "%s", part->id);
}

/* Adds a gate, or a part that only passes the events on. */
static Flow passed_on(Assembly *self, Flow flow, bool is_gated) {
  const Feed *feed = flow.feed;
  Flows flows = {&flow, 1, 1};
  PlanPart part = {
      .signature = is_gated ? feed->gate_signature
                            : digest_of_text(self->arena, arena_printf(self->arena, "relay %s",
                                                                       feed->signature)),
      .label =
          arena_printf(self->arena, "%s of %s", is_gated ? "filter" : "relay", flow_label(&flow)),
      .site = flow.site,
      .operators = is_gated ? CAN_FILTER : 0,
      .load = is_gated ? flow.rate : 0};
  const PlanPart *known = identify(self, &part, &flows, "");
  double rate = is_gated ? feed->gated_rate : flow.rate;
  if (!known) {
    PartNames names = {&self->layout->query, .streams = {(Term *)&feed->stream, 1, 1}};
    connect_inputs(self, &part, &flows, &names);
    bool is_weir = part.site->kind == SITE_WEIR;
    ARENA_PUSH(self->arena, part.outputs,
               (PlanOutput){is_weir ? part.inputs.items->stream : foreign_iri(self, &part), NULL,
                            flow_label(&flow), is_gated, rate, is_gated && feed->is_gate_measured});
    NamedJobs tests = {0};
    for (size_t i = 0; is_gated && i < feed->gate->tests.count; i++)
      ARENA_PUSH(self->arena, tests,
                 (NamedJob){feed->gate->tests.items[i],
                            arena_printf(self->arena, "%s.%zu", part.id, i + 1)});
    if (is_gated && is_weir)
      part.text = part_text(&names, &tests, false);
    else if (is_gated)
      write_foreign(self, &part, (ForeignPart){.gate = feed->gate}, &flows);
    known = add_part(self, &part);
  }
  return (Flow){feed, known, 0, flow.site, rate, 0, flow.depth};
}

static Flow bring(Assembly *self, const Feed *feed, const Site *to) {
  const Copy *producer = feed->producer;
  Flow flow = {feed,
               producer ? part_of(self, producer) : NULL,
               feed->output,
               producer ? producer->site : feed->origin->site,
               feed->rate,
               0,
               producer ? producer->unit->depth : 0};
  const Way *ways = layout_ways(self->layout, flow.site);
  while (flow.site != to) {
    const Site *next = to;
    while (ways[next->index].previous != flow.site)
      next = ways[next->index].previous;
    if (feed->gate_site == flow.site || !flow.part || flow.part->site != flow.site)
      flow = passed_on(self, flow, feed->gate_site == flow.site);
    double least = -1;
    VEC_EACH (link, self->layout->query.catalogue->links)
      if (link->from == flow.site && link->to == next && (least < 0 || link->cost < least))
        least = link->cost;
    flow.cost = flow.rate * least;
    flow.site = next;
  }
  return flow;
}

/* One engine takes what an event causes generation by generation, and within one by stream. */
static int compare_flows(const void *a, const void *b, void *context) {
  (void)context;
  const Flow *one = a, *other = b;
  if (one->depth != other->depth || !one->depth)
    return (one->depth > other->depth) - (one->depth < other->depth);
  return strcmp(term_entry(one->feed->stream)->text, term_entry(other->feed->stream)->text);
}

/* A part reads published streams directly only if there is nothing to merge them with. */
static Flows bring_all(Assembly *self, const Copy *copy) {
  Flows flows = {0};
  bool has_parts = false;
  VEC_EACH (feed, copy->feeds) {
    Flow flow = bring(self, feed, copy->site);
    ARENA_PUSH(self->arena, flows, flow);
    has_parts |= flow.part != NULL;
  }
  bool merges = copy->role == ROLE_DELIVERY || (has_parts && flows.count > 1);
  VEC_EACH (flow, flows)
    if (merges && is_published(flow) && copy->site->kind == SITE_WEIR)
      *flow = passed_on(self, *flow, false);
  sort_items(flows.items, flows.count, sizeof(Flow), compare_flows, NULL);
  return flows;
}

static bool is_in_place(const Copy *gathering) {
  return gathering->feeds.count == 1 && gathering->feeds.items->producer->site == gathering->site &&
         (gathering->role == ROLE_REPORT || gathering->site->kind != SITE_WEIR);
}

/* Whether the output is wanted on the copy's own node, and needs no other part for that. */
static bool ends_in_place(const Assembly *self, const Copy *copy, size_t output) {
  VEC_EACH (other, self->layout->copies)
    if ((*other)->role != ROLE_UNIT && is_in_place(*other) &&
        (*other)->feeds.items->producer == copy && (*other)->feeds.items->output == output)
      return true;
  return false;
}

/* What only the part that reports a query has in its text. */
static void add_reporting(Assembly *self, PlanPart *part, const Job *job, Buffer *traits) {
  const Statement *statement = job->statement;
  ARENA_PUSH(self->arena, part->queries, statement->name);
  buffer_printf(traits, "%s(", statement->name);
  for (size_t i = 0; statement->kind == STATEMENT_SELECT && i < statement->where->var_count; i++)
    buffer_printf(traits, "%s ", statement->variables[statement->where->vars[i]].name);
  if (job->twin)
    part->public_stream = term_entry(job->twin->emits.items[0])->text;
  buffer_printf(traits, ")%s ", job->twin ? part->public_stream : "");
}

static bool has_query(const PlanPart *part, const Job *job) {
  VEC_EACH (name, part->queries)
    if (*name == job->statement->name)
      return true;
  return false;
}

static void add_job(Assembly *self, const PlanPart *part, const Job *job, NamedJobs *jobs) {
  bool reports_here = has_query(part, job);
  if (reports_here && job->twin)
    ARENA_PUSH(self->arena, *jobs,
               (NamedJob){job_twin(&self->layout->query, job), job->twin->statement->name});
  const char *name = reports_here ? job->statement->name
                                  : arena_printf(self->arena, "%s.%zu", part->id, jobs->count + 1);
  ARENA_PUSH(self->arena, *jobs, (NamedJob){job, name});
}

static void complete_weir_unit(Assembly *self, PlanPart *part, const Copy *copy,
                               const PartNames *names) {
  NamedJobs jobs = {0};
  VEC_EACH (job, copy->unit->jobs) {
    add_job(self, part, *job, &jobs);
    part->holds |= (*job)->is_stepped;
    for (size_t i = 0; i < copy->outputs.count; i++)
      if (copy->outputs.items[i].job == *job)
        part->outputs.items[i].statement = VEC_LAST(jobs).name;
  }
  for (size_t i = 0; i < copy->outputs.count; i++)
    if (copy->outputs.items[i].stream)
      part->outputs.items[i].stream = part_stream_iri(names, copy->outputs.items[i].stream);
  VEC_EACH (graph, names->graphs)
    ARENA_PUSH(self->arena, part->graphs, part_graph_iri(names, *graph));
  part->text = part_text(names, &jobs, false);
}

static const PlanPart *unit_part(Assembly *self, const Copy *copy) {
  const Job *chain[CHAIN_MAX] = {copy->unit->jobs.items[0]};
  size_t stages = copy->site->kind == SITE_C ? copy_chain(copy, chain) : 1;
  PlanPart part = {.signature = copy->signature,
                   .label = copy->label,
                   .site = copy->site,
                   .operators = copy->unit->operators};
  const Copy *first = copy;
  for (size_t i = 1; i < stages; i++) {
    first = first->feeds.items->producer;
    part.label = arena_printf(self->arena, "%s, %s", first->label, part.label);
    part.operators |= first->unit->operators;
  }
  Flows flows = bring_all(self, first);
  Buffer traits = {0};
  for (size_t i = 0; i < copy->outputs.count; i++) {
    const CopyOutput *output = &copy->outputs.items[i];
    const char *label = output->job ? output->job->statement->name : local_name(output->stream);
    ARENA_PUSH(
        self->arena, part.outputs,
        (PlanOutput){.label = label, .rate = output->rate, .is_measured = output->is_measured});
    if (!ends_in_place(self, copy, i))
      continue;
    if (output->job)
      add_reporting(self, &part, output->job, &traits);
    else
      buffer_add_string(&traits, part.public_stream = term_entry(output->stream)->text);
  }
  bool ends_here = traits.length != 0;
  const PlanPart *known = identify(self, &part, &flows, arena_keep(self->arena, &traits));
  if (known)
    return known;
  PartNames names = unit_names(&self->layout->query, first->unit);
  connect_inputs(self, &part, &flows, &names);
  VEC_EACH (flow, flows)
    part.load += flow->rate;
  if (copy->site->kind == SITE_WEIR) {
    complete_weir_unit(self, &part, copy, &names);
  } else {
    assert(part.outputs.items); /* other targets take only what emits or reports */
    part.outputs.items->stream = foreign_iri(self, &part);
    write_foreign(self, &part,
                  (ForeignPart){.jobs = chain,
                                .job_count = stages,
                                .name = ends_here ? part.outputs.items->label : NULL},
                  &flows);
  }
  return add_part(self, &part);
}

static const PlanPart *part_of(Assembly *self, const Copy *copy) {
  if (!self->parts[copy->index])
    self->parts[copy->index] = unit_part(self, copy);
  return self->parts[copy->index];
}

static void add_gathering(Assembly *self, const Copy *copy) {
  Flows flows = bring_all(self, copy);
  if (is_in_place(copy))
    return;
  PlanPart part = {.signature = copy->signature, .label = copy->label, .site = copy->site};
  PartNames names = {.query = &self->layout->query};
  Buffer traits = {0};
  if (copy->job) {
    add_reporting(self, &part, copy->job, &traits);
    terms_add(self->arena, &names.streams, copy->stream);
  } else {
    buffer_add_string(&traits, part.public_stream = term_entry(copy->stream)->text);
  }
  if (identify(self, &part, &flows, arena_keep(self->arena, &traits)))
    return;
  connect_inputs(self, &part, &flows, &names);
  if (copy->job) {
    NamedJobs jobs = {0};
    add_job(self, &part, job_over_rows(names.query, copy->job, copy->stream), &jobs);
    part.text = part_text(&names, &jobs, false);
  }
  add_part(self, &part);
}

static void add_up(const Layout *layout, Plan *plan) {
  VEC_EACH (part, plan->parts) {
    if ((*part)->is_shared)
      continue;
    plan->cost += (*part)->load * (*part)->site->event_cost;
    VEC_EACH (input, (*part)->inputs) {
      plan->traffic += input->from && input->from->site != (*part)->site ? input->rate : 0;
      plan->cost += input->cost;
    }
  }
  VEC(const Origin *) seen = {0};
  VEC_EACH (copy, layout->copies) {
    VEC_EACH (feed, (*copy)->feeds) {
      bool is_new = feed->origin;
      VEC_EACH (origin, seen)
        is_new = is_new && *origin != feed->origin;
      if (is_new)
        ARENA_PUSH(layout->arena, seen, feed->origin);
      plan->source_rate += is_new ? feed->rate : 0;
    }
  }
}

/* A stage of generated C is a part of its own only if another node reads it. */
void layout_assemble(Layout *layout, Plan *plan) {
  Assembly self = {layout, layout->arena, plan,
                   ARENA_ARRAY(layout->arena, const PlanPart *, layout->copies.count + 1)};
  VEC_EACH (copy, layout->copies) {
    if ((*copy)->role != ROLE_UNIT)
      add_gathering(&self, *copy);
    else if ((*copy)->site->kind != SITE_C)
      part_of(&self, *copy);
  }
  add_up(layout, plan);
}
