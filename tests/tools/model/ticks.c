/* One tick: views, rounds of rules, and the reading of queries. */
#include "base/sort.h"
#include "rdf/order.h"
#include "sparql/scope.h"
#include "sparql/template.h"
#include "tests/tools/model/state.h"

enum { ROUNDS_MAX = 24 };

static bool is_query(const Standing *standing) {
  return standing->algebra->kind == STATEMENT_SELECT || standing->algebra->kind == STATEMENT_ASK;
}

static bool is_gated(const Standing *standing) {
  return standing->is_per_event || standing->is_stepped;
}

static Result solve(Model *model, Standing *standing) {
  Result result = standing_solve(model, standing);
  if (standing->algebra->kind == STATEMENT_ASK && result.count) {
    result.count = 1;
    result.rows[0] = ARENA_ARRAY(&model->arena, Term, standing->algebra->variable_count + 1);
  }
  return result;
}

/* As multisets. */
static Result minus(Model *model, const Standing *standing, Result left, Result right) {
  size_t size = standing->algebra->variable_count * sizeof(Term);
  Result rest = {ARENA_ARRAY(&model->arena, const Term *, left.count + 1), 0};
  bool *is_used = ARENA_ARRAY(&model->arena, bool, right.count + 1);
  for (size_t i = 0; i < left.count; i++) {
    size_t at = 0;
    while (at < right.count && (is_used[at] || memcmp(left.rows[i], right.rows[at], size) != 0))
      at++;
    is_used[at] = true;
    if (at == right.count)
      rest.rows[rest.count++] = left.rows[i];
  }
  return rest;
}

/* The digit that ends the predicate of a view's template. */
static char stratum_of(const Standing *view) {
  const char *predicate = term_entry(view->algebra->construct.quads[0].p.term)->text;
  return predicate[strlen(predicate) - 1];
}

static bool derive_once(Model *model, Standing *view) {
  Result result = solve(model, view);
  bool has_grown = false;
  Quad quad;
  for (size_t i = 0; i < result.count; i++)
    if (template_quad(view->algebra->construct.quads, result.rows[i], &quad))
      has_grown |= store_insert(model->store, &quad);
  return has_grown;
}

static bool copy_quad(void *store, const Quad *quad) {
  store_insert(store, quad);
  return true;
}

Store *model_copy_asserted(const Model *model) {
  Store *copy = store_new(model->dict);
  store_scan(model->world.asserted, &(Quad){.g = TERM_DEFAULT_GRAPH}, copy_quad, copy);
  store_scan(model->world.asserted, &(Quad){0}, copy_quad, copy);
  return copy;
}

void model_derive(Model *model) {
  store_free(model->store);
  model->store = model_copy_asserted(model);
  for (char stratum = '1'; stratum <= '2';) {
    bool has_grown = false;
    STANDING_EACH(view, model)
    if (view->algebra->kind == STATEMENT_VIEW && stratum_of(view) == stratum)
      has_grown |= derive_once(model, view);
    stratum = (char)(stratum + !has_grown);
  }
}

static void publish(Model *model, Standing *standing, WeirReport report, bool keeps_order) {
  if (standing->last_time < model->time)
    standing->last_time = model->time;
  report.name = standing->algebra->name;
  report.time = standing->last_time;
  report.open = standing->open;
  report.close = standing->close;
  transcribe_report(model->transcript, &report, keeps_order);
}

static const Term *columns_of(Model *model, const Op *select, size_t width, Result result) {
  Term *terms = ARENA_ARRAY(&model->arena, Term, result.count * width + 1);
  for (size_t i = 0; i < result.count * width; i++)
    terms[i] = result.rows[i / width][select->vars[i % width]];
  return terms;
}

static void report_rows(Model *model, Standing *query, Result added, Result removed) {
  const Op *select = query->algebra->where;
  size_t width = query->algebra->kind == STATEMENT_SELECT ? select->var_count : 0;
  bool is_whole = query->mode == WEIR_RSTREAM || query->mode == WEIR_PER_EVENT;
  publish(model, query,
          (WeirReport){.width = width,
                       .added = columns_of(model, select, width, added),
                       .removed = columns_of(model, select, width, removed),
                       .added_count = added.count,
                       .removed_count = removed.count},
          is_whole && select->order_count);
}

static void read_query(Model *model, Standing *query) {
  const Result none = {0};
  Result all = solve(model, query);
  Result gained = minus(model, query, all, query->previous);
  Result lost = minus(model, query, query->previous, all);
  bool shows_gains = query->mode != WEIR_DSTREAM;
  bool shows_losses = query->mode == WEIR_DSTREAM || query->mode == WEIR_CHANGES;
  query->previous = all;
  if (query->is_per_event) {
    if (all.count && shows_gains)
      report_rows(model, query, all, none);
    if (all.count && shows_losses)
      report_rows(model, query, none, all);
  } else if (query->mode == WEIR_RSTREAM) {
    if (query->is_stepped || gained.count || lost.count)
      report_rows(model, query, all, none);
  } else if ((shows_gains && gained.count) || (shows_losses && lost.count)) {
    report_rows(model, query, shows_gains ? gained : none, shows_losses ? lost : none);
  }
}

typedef VEC(Quad) Quads;

typedef struct {
  Quads deletes, inserts;
  Events emitted;
  bool has_fired;
} Round;

static int compare_triples(const void *first, const void *second, void *context) {
  (void)context;
  const Triple *a = first, *b = second;
  int order = term_compare(a->s, b->s);
  order = order ? order : term_compare(a->p, b->p);
  return order ? order : term_compare(a->o, b->o);
}

static int compare_events(const void *first, const void *second, void *context) {
  const Event *a = first, *b = second;
  int order = term_compare(a->stream, b->stream);
  for (size_t i = 0; !order && i < a->count && i < b->count; i++)
    order = compare_triples(&a->triples[i], &b->triples[i], context);
  order = order ? order : (a->count > b->count) - (a->count < b->count);
  return order ? order : term_compare(a->name, b->name);
}

/* Adds the triple to the event of this stream and name, among those from `first` on. */
static void emit(Model *model, Events *events, size_t first, Term stream, const Quad *quad) {
  Term name = quad->g == TERM_DEFAULT_GRAPH ? 0 : quad->g;
  while (first < events->count &&
         (events->items[first].stream != stream || events->items[first].name != name))
    first++;
  if (first == events->count)
    VEC_PUSH(*events, (Event){.name = name, .stream = stream, .time = model->time});
  Event *event = &events->items[first];
  Triple *triples = ARENA_ARRAY(&model->arena, Triple, event->count + 1);
  triples[event->count] = (Triple){quad->s, quad->p, quad->o};
  for (size_t i = 0; i < event->count; i++) {
    triples[i] = event->triples[i];
    if (compare_triples(&triples[i], &triples[event->count], NULL) == 0)
      return;
  }
  sort_items(triples, ++event->count, sizeof *triples, compare_triples, NULL);
  event->triples = triples;
}

static void fill(const Template *template, const Term *row, Quads *out) {
  Quad quad;
  for (size_t i = 0; i < template->count; i++)
    if (!template->quads[i].stream.term && template_quad(&template->quads[i], row, &quad))
      VEC_PUSH(*out, quad);
}

static void report_graph(Model *model, Standing *rule, const Quads *quads) {
  Term *terms = ARENA_ARRAY(&model->arena, Term, 4 * quads->count + 1);
  size_t count = 0;
  VEC_EACH (quad, *quads) {
    const Term row[] = {quad->s, quad->p, quad->o, quad->g == TERM_DEFAULT_GRAPH ? 0 : quad->g};
    size_t at = 0;
    while (at < count && memcmp(terms + 4 * at, row, sizeof row) != 0)
      at++;
    memcpy(terms + 4 * at, row, sizeof row);
    count += at == count;
  }
  if (count)
    publish(model, rule, (WeirReport){.width = 4, .added = terms, .added_count = count}, false);
}

typedef struct {
  const Term *row;
  Term name;
} Binding;

static bool binds_graph(const Op *op, void *data) {
  const Binding *binding = data;
  return op->kind == OP_GRAPH && !op->name.term && binding->row[op->name.var] == binding->name;
}

static bool is_limited(const Model *model, const Standing *rule, const Term *row) {
  if (!rule->algebra->deletes.is_present || is_gated(rule))
    return false;
  return rule->has_window || (model->present && op_any(rule->algebra->where, binds_graph,
                                                       &(Binding){row, model->present->name}));
}

static void fire(Model *model, Standing *rule, Result matches, Round *round) {
  const Statement *algebra = rule->algebra;
  bool had_used_its_round = rule->has_used_its_round;
  size_t first_of_rule = round->emitted.count;
  Quads constructed = {0};
  for (size_t i = 0; i < matches.count; i++) {
    const Term *row = matches.rows[i];
    if (is_limited(model, rule, row) && had_used_its_round)
      continue;
    rule->has_used_its_round |= is_limited(model, rule, row);
    round->has_fired = true;
    fill(&algebra->construct, row, &constructed);
    fill(&algebra->deletes, row, &round->deletes);
    fill(&algebra->inserts, row, &round->inserts);
    size_t first_of_match = round->emitted.count;
    Quad quad;
    for (const QuadPattern *pattern = algebra->inserts.quads;
         pattern && pattern < algebra->inserts.quads + algebra->inserts.count; pattern++)
      if (pattern->stream.term && template_quad(pattern, row, &quad))
        emit(model, &round->emitted, quad.g == TERM_DEFAULT_GRAPH ? first_of_match : first_of_rule,
             pattern->stream.term, &quad);
  }
  report_graph(model, rule, &constructed);
  VEC_FREE(constructed);
}

static bool run_round(Model *model) {
  Round round = {0};
  STANDING_EACH(rule, model) {
    if (rule->algebra->kind != STATEMENT_RULE || (is_gated(rule) && !rule->is_due))
      continue;
    Result all = solve(model, rule);
    if (!model->mutes_rules)
      fire(model, rule, is_gated(rule) ? all : minus(model, rule, all, rule->previous), &round);
    rule->previous = all;
    rule->is_due = false;
  }
  VEC_EACH (quad, round.deletes)
    store_remove(model->world.asserted, quad);
  VEC_EACH (quad, round.inserts)
    store_insert(model->world.asserted, quad);
  if (round.emitted.count)
    sort_items(round.emitted.items, round.emitted.count, sizeof(Event), compare_events, NULL);
  VEC_EACH (event, round.emitted)
    VEC_PUSH(model->queue, *event);
  VEC_FREE(round.deletes);
  VEC_FREE(round.inserts);
  VEC_FREE(round.emitted);
  return round.has_fired;
}

static bool stop_at_first(void *data, const Quad *quad) {
  (void)quad;
  *(bool *)data = true;
  return false;
}

void model_settle(Model *model) {
  model_derive(model);
  for (size_t rounds = 0; !model->is_beyond && run_round(model); rounds++) {
    model_derive(model);
    if (rounds < ROUNDS_MAX)
      continue;
    store_scan(model->store,
               &(Quad){dict_iri_string(model->dict, RUNAWAY), .g = TERM_DEFAULT_GRAPH},
               stop_at_first, &model->has_run_away);
    /* The engine runs every round, and would queue the events of each. */
    model->is_beyond |= !model->has_run_away || model->queue.count > ROUNDS_MAX / 2;
    return;
  }
  STANDING_EACH(query, model) {
    if (is_query(query) && (query->is_due || !is_gated(query)))
      read_query(model, query);
    query->is_due = false;
  }
}

/* Rows that go when the event before leaves [NOW] are new if they come back. */
static void make_room(Model *model, const Event *event) {
  model->arriving = event;
  STANDING_EACH(standing, model) {
    if (standing->mode != WEIR_ISTREAM || is_gated(standing) ||
        standing->algebra->kind == STATEMENT_VIEW)
      continue;
    Result lost = minus(model, standing, standing->previous, solve(model, standing));
    standing->previous = minus(model, standing, standing->previous, lost);
  }
  model->arriving = NULL;
}

void model_event_tick(Model *model, const Event *event) {
  model->is_beyond |= model->world.logged == LOG_MAX;
  if (model->is_beyond)
    return;
  make_room(model, event);
  if (!model->is_ending)
    model->world.expired = model->now;
  Logged *logged = &model->log[model->world.logged++];
  *logged = (Logged){*event, event->time - (model->is_from_close && event->time != WEIR_NO_TIME)};
  if (!event->name)
    logged->event.name = dict_fresh_blank(model->dict, model->world.logged, 0);
  model->present = &logged->event;
  for (size_t i = 0; model->stage.retains_events && i < event->count; i++) {
    const Triple *triple = &event->triples[i];
    store_insert(model->world.asserted,
                 &(Quad){triple->s, triple->p, triple->o, logged->event.name});
  }
  STANDING_EACH(standing, model) {
    standing->has_used_its_round = false;
    standing->open = standing->close = WEIR_NO_TIME;
    BLOCKS_EACH(block, standing)
    standing->is_due |= block_is_triggered(model, standing, block);
  }
  model_settle(model);
  model->present = NULL;
  if (!model->has_run_away)
    model_settle(model);
}
