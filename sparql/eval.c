#include "sparql/eval.h"

#include "base/error.h"
#include "sparql/exec/plan.h"
#include "sparql/scope.h"
#include "sparql/template.h"

/* A run, with the default graph and the steps of one pattern over it. */
struct Evaluation {
  Run run;
  Source source;
  Table graphs;    /* those in the default graph, if FROM names them */
  EventSet events; /* those in the default graph */
  const Event *event;
  Step *root;
  Vars visible;
  Term *solution;
};

typedef struct {
  const Script *script;
  const EvalOptions *options;
  WeirError *error;
  WeirStatus status;
} Check;

static WeirStatus check_window(const Check *check, const StreamSource *source) {
  WindowKind kind = source->window.kind;
  if (!check->options->window)
    return script_error(check->script, source->offset, check->error, WEIR_UNSUPPORTED,
                        "a statement that runs once cannot read a stream; leave it standing, as "
                        "'weir run' does");
  if (kind == WINDOW_TRIPLES || kind == WINDOW_PARTITION)
    return script_error(check->script, source->offset, check->error, WEIR_UNSUPPORTED,
                        "a %s window needs a standing query",
                        kind == WINDOW_TRIPLES ? "TRIPLES" : "PARTITION BY");
  return WEIR_OK;
}

static WeirStatus check_service(const Check *check, const Op *op) {
  const ServiceClient *client = check->options->services;
  if (!client)
    return script_error(check->script, op->offset, check->error, WEIR_UNSUPPORTED,
                        "SERVICE is not supported here; it runs in 'weir query', 'weir run' and a "
                        "server");
  WeirError cause;
  WeirStatus status = op->name.term
                          ? client->permits(client->data, term_entry(op->name.term)->text, &cause)
                          : WEIR_OK;
  return status == WEIR_OK ? WEIR_OK
                           : script_error(check->script, op->offset, check->error, status,
                                          "SERVICE: %s", cause.message);
}

static bool is_refused(const Op *op, void *data) {
  Check *check = data;
  if (op->kind == OP_STREAM)
    check->status = check_window(check, &op->source);
  else if (op->kind == OP_SERVICE && !op->silent)
    check->status = check_service(check, op);
  return check->status != WEIR_OK;
}

WeirStatus eval_check(const Statement *statement, const EvalOptions *options, WeirError *error) {
  Check check = {statement->script, options, error, WEIR_OK};
  for (size_t i = 0; i < statement->dataset.stream_count; i++)
    if (check_window(&check, &statement->dataset.streams[i]) != WEIR_OK)
      return WEIR_UNSUPPORTED;
  return statement->where && op_any_local(statement->where, is_refused, &check) ? check.status
                                                                                : WEIR_OK;
}

static void plan(Evaluation *evaluation, const Op *op, bool is_in_stream) {
  Run *run = &evaluation->run;
  if (run->status != WEIR_OK)
    return;
  VarSet visible = op_bindings(op).possible;
  evaluation->visible = run_vars(run, &visible);
  evaluation->solution = ARENA_ARRAY(&run->arena, Term, run->statement->variable_count + 1);
  evaluation->root = plan_op(run, op, &evaluation->source, is_in_stream);
}

static void merge_windows(Evaluation *evaluation) {
  Run *run = &evaluation->run;
  const Dataset *dataset = &run->statement->dataset;
  VEC(const Event *) all = {0};
  for (size_t i = 0; i < dataset->stream_count && run->status == WEIR_OK; i++) {
    size_t count;
    const Event **events = window_events(run, &dataset->streams[i], &count);
    for (size_t at = 0; at < count; at++)
      VEC_PUSH(all, events[at]);
  }
  if (all.count)
    event_set_init(&evaluation->events,
                   arena_copy(&run->arena, all.items, all.count * sizeof(const Event *)),
                   all.count);
  VEC_FREE(all);
}

static void begin(Evaluation *evaluation, const Statement *statement, const EvalOptions *options,
                  WeirError *error) {
  static const Op empty_pattern = {.kind = OP_BGP};
  *evaluation = (Evaluation){0};
  Run *run = &evaluation->run;
  BreachMark mark = breach_mark();
  EvalOptions limited = *options;
  if (!limited.memory_limit && limit_of(LIMIT_QUERY_MEMORY) < SIZE_MAX / 2)
    limited.memory_limit = limit_of(LIMIT_QUERY_MEMORY);
  run_init(run, statement, &limited, error);
  run->ends_at_breach = true;
  run->breach_mark = mark;
  run->status = eval_check(statement, options, error);
  const Dataset *dataset = &statement->dataset;
  Member *members = ARENA_ARRAY(&run->arena, Member, dataset->default_count + 2);
  size_t count = 0;
  if (!dataset->has_default)
    members[count++] = (Member){.store = options->store, .graph = TERM_DEFAULT_GRAPH};
  table_init(&evaluation->graphs, 1, 0);
  for (size_t i = 0; i < dataset->default_count; i++) {
    bool is_new;
    table_insert(&evaluation->graphs, &dataset->defaults[i], &is_new);
    if (is_new)
      members[count++] = (Member){.store = options->store, .graph = dataset->defaults[i]};
  }
  merge_windows(evaluation);
  if (evaluation->events.count)
    members[count++] = evaluation->events.all;
  evaluation->source = (Source){.members = members,
                                .count = count,
                                .stamp = ++run->stamps,
                                .graphs = dataset->has_default ? &evaluation->graphs : NULL};
  plan(evaluation, statement->where ? statement->where : &empty_pattern, false);
}

static WeirStatus end(Evaluation *evaluation) {
  run_check_breaches(&evaluation->run);
  WeirStatus status = evaluation->run.status;
  event_set_free(&evaluation->events);
  table_free(&evaluation->graphs);
  run_free(&evaluation->run);
  return status;
}

static void drain(Evaluation *evaluation, SolutionSink sink, void *data) {
  Run *run = &evaluation->run;
  if (run->status != WEIR_OK)
    return;
  step_open(evaluation->root, run);
  while (step_next(evaluation->root, run) && run_check_breaches(run)) {
    for (size_t i = 0; i < evaluation->visible.count; i++)
      evaluation->solution[evaluation->visible.items[i]] = run->row[evaluation->visible.items[i]];
    WeirStatus status = sink(data, evaluation->solution);
    if (status != WEIR_OK)
      run->status = status;
    if (!run_tick(run))
      break;
  }
}

WeirStatus eval_solutions(const Statement *statement, const EvalOptions *options, SolutionSink sink,
                          void *data, WeirError *error) {
  Evaluation evaluation;
  begin(&evaluation, statement, options, error);
  drain(&evaluation, sink, data);
  return end(&evaluation);
}

static WeirStatus note_solution(void *is_found, const Term *row) {
  (void)row;
  *(bool *)is_found = true;
  return WEIR_STOPPED;
}

WeirStatus eval_ask(const Statement *statement, const EvalOptions *options, bool *answer,
                    WeirError *error) {
  *answer = false;
  WeirStatus status = eval_solutions(statement, options, note_solution, answer, error);
  return *answer ? WEIR_OK : status;
}

Evaluation *evaluation_new(const Statement *statement, const Op *pattern, Dict *dict) {
  Evaluation *evaluation = MEM_NEW(Evaluation);
  run_init(&evaluation->run, statement, &(EvalOptions){.dict = dict}, NULL);
  if (op_any(pattern, is_refused,
             &(Check){statement->script, &evaluation->run.options, NULL, WEIR_OK}))
    evaluation->run.status = WEIR_UNSUPPORTED;
  plan(evaluation, pattern, true);
  return evaluation;
}

WeirStatus evaluation_in_event(Evaluation *evaluation, const Event *event,
                               const EvalOptions *options, SolutionSink sink, void *data) {
  Run *run = &evaluation->run;
  if (!evaluation->root)
    return run->status;
  run_restart(run, options);
  evaluation->event = event;
  event_set_init(&evaluation->events, &evaluation->event, 1);
  evaluation->source =
      (Source){&evaluation->events.all, 1, &evaluation->events, ++run->stamps, NULL};
  drain(evaluation, sink, data);
  event_set_free(&evaluation->events);
  return run->status;
}

void evaluation_free(Evaluation *evaluation) {
  if (evaluation)
    end(evaluation);
  mem_free(evaluation);
}

WeirStatus eval_in_event(const Statement *statement, const Op *pattern, const Event *event,
                         const EvalOptions *options, SolutionSink sink, void *data) {
  Evaluation *evaluation = evaluation_new(statement, pattern, options->dict);
  WeirStatus status = evaluation_in_event(evaluation, event, options, sink, data);
  evaluation_free(evaluation);
  return status;
}

/* Fills templates from the solutions. It is a step only so that what it holds is counted. */
typedef struct {
  Step step;
  Evaluation evaluation;
  const Filling *fillings;
  size_t filling_count;
  bool has_blanks;
  Entropy entropy;
  Table *seen; /* for each filling */
  size_t quads;
} Builder;

static WeirStatus build_quad(Builder *builder, size_t filling, const Quad *quad) {
  Run *run = &builder->evaluation.run;
  bool is_new;
  table_insert(&builder->seen[filling], (Term[]){quad->s, quad->p, quad->o, quad->g}, &is_new);
  if (!is_new)
    return WEIR_OK;
  size_t bytes = ++builder->quads * (sizeof(Quad) + 2 * sizeof(TableSlot));
  if (!run_hold(run, &builder->step, bytes + table_bytes(&builder->entropy.copies)))
    return run->status;
  return builder->fillings[filling].sink(builder->fillings[filling].data, quad);
}

static WeirStatus fill_templates(void *data, const Term *row) {
  Builder *builder = data;
  Run *run = &builder->evaluation.run;
  if (builder->has_blanks)
    template_bind_blanks(run->statement, run->options.dict,
                         entropy_next(&builder->entropy, run->options.seed, row),
                         builder->evaluation.solution);
  WeirStatus status = WEIR_OK;
  for (size_t filling = 0; filling < builder->filling_count; filling++) {
    const Template *template = builder->fillings[filling].template;
    for (size_t i = 0; i < template->count && status == WEIR_OK; i++) {
      Quad quad;
      if (template_quad(&template->quads[i], row, &quad))
        status = build_quad(builder, filling, &quad);
    }
  }
  return status;
}

typedef struct {
  Builder *builder;
  Table nodes; /* to describe; their ids are the queue */
  uint32_t described;
} Description;

static void describe_later(Description *description, Term node) {
  bool is_new;
  if (term_kind(node) == WEIR_IRI || term_kind(node) == WEIR_BLANK)
    table_insert(&description->nodes, &node, &is_new);
}

/* The concise bounded description: a node's triples, and those of the blank nodes they lead to. */
static WeirStatus describe(void *data, const Term *row) {
  Description *description = data;
  Builder *builder = description->builder;
  Run *run = &builder->evaluation.run;
  for (size_t i = 0; i < run->statement->described_count; i++) {
    Atom atom = run->statement->described[i];
    describe_later(description, atom.term ? atom.term : row[atom.var]);
  }
  WeirStatus status = WEIR_OK;
  while (status == WEIR_OK && description->described < description->nodes.count) {
    SourceCursor cursor;
    source_open(&builder->evaluation.source,
                (Triple){.s = *table_key(&description->nodes, ++description->described)}, &cursor);
    for (Quad quad; status == WEIR_OK && source_next(&cursor, &quad);) {
      if (term_kind(quad.o) == WEIR_BLANK)
        describe_later(description, quad.o);
      quad.g = TERM_DEFAULT_GRAPH;
      bool goes_on =
          run_tick(run) && run_hold(run, &builder->step, table_bytes(&description->nodes));
      status = goes_on ? builder->fillings->sink(builder->fillings->data, &quad) : run->status;
    }
  }
  return status;
}

static void describe_all(Builder *builder) {
  Evaluation *evaluation = &builder->evaluation;
  Description description = {.builder = builder};
  table_init(&description.nodes, 1, 0);
  /* An IRI is described even if the pattern has no solution. */
  if (evaluation->run.status == WEIR_OK)
    evaluation->run.status = describe(&description, evaluation->solution);
  drain(evaluation, describe, &description);
  table_free(&description.nodes);
}

WeirStatus eval_templates(const Statement *statement, const EvalOptions *options,
                          const Filling *fillings, size_t count, WeirError *error) {
  Builder builder = {.fillings = fillings, .filling_count = count};
  begin(&builder.evaluation, statement, options, error);
  for (size_t var = 0; var < statement->variable_count; var++)
    builder.has_blanks |= statement->variables[var].kind == VAR_TEMPLATE_BLANK;
  entropy_init(&builder.entropy, builder.evaluation.visible);
  builder.seen = ARENA_ARRAY(&builder.evaluation.run.arena, Table, count);
  for (size_t i = 0; i < count; i++)
    table_init(&builder.seen[i], 4, 0);
  if (statement->kind == STATEMENT_DESCRIBE)
    describe_all(&builder);
  else
    drain(&builder.evaluation, fill_templates, &builder);
  for (size_t i = 0; i < count; i++)
    table_free(&builder.seen[i]);
  table_free(&builder.entropy.copies);
  return end(&builder.evaluation);
}

WeirStatus eval_graph(const Statement *statement, const EvalOptions *options, QuadSink sink,
                      void *data, WeirError *error) {
  return eval_templates(statement, options, &(Filling){&statement->construct, sink, data}, 1,
                        error);
}
