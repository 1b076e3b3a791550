#include "placement/query.h"

#include "base/error.h"
#include "placement/sparql_text.h"
#include "sparql/scope.h"

enum { JOBS_MAX = 500 };

typedef struct {
  Arena *arena;
  Job *job;
  WeirError *error;
} Survey;

static void refuse(Survey *survey, size_t offset, const char *why) {
  if (!survey->error->status)
    script_error(survey->job->statement->script, offset, survey->error, WEIR_UNSUPPORTED,
                 "this cannot be placed: %s", why);
}

static void note_source(Survey *survey, const StreamSource *source) {
  Job *job = survey->job;
  if (!source->stream.term)
    refuse(survey, source->offset, "it reads every stream; name the one that is meant");
  else
    terms_add(survey->arena, &job->reads, source->stream.term);
  job->is_per_event |= source->window.kind == WINDOW_NONE;
  job->has_window |= source->window.kind != WINDOW_NONE;
  job->minds_order |= source->window.kind != WINDOW_NONE &&
                      !(source->window.kind == WINDOW_RANGE && source->window.step);
  job->is_stepped |= source->window.step != 0;
}

static void note_default_graph(Survey *survey) {
  const Dataset *dataset = &survey->job->statement->dataset;
  if (!dataset->has_default)
    terms_add(survey->arena, &survey->job->graphs_read, TERM_DEFAULT_GRAPH);
}

typedef enum { IN_DEFAULT_GRAPH, IN_NAMED_GRAPH, IN_STREAM } Context;

static void survey_op(Survey *survey, const Op *op, Context context);

static void survey_expr(Survey *survey, const Expr *expr, Context context) {
  for (size_t i = 0; i < expr->arg_count; i++)
    survey_expr(survey, expr->args[i], context);
  if (expr->pattern)
    survey_op(survey, expr->pattern, context);
}

static void survey_op(Survey *survey, const Op *op, Context context) {
  if (op->kind == OP_SERVICE) {
    refuse(survey, op->offset, "it uses SERVICE");
    return;
  }
  if (op->kind == OP_STREAM) {
    note_source(survey, &op->source);
    context = IN_STREAM;
  } else if (op->kind == OP_GRAPH && context != IN_STREAM) {
    if (op->name.term)
      terms_add(survey->arena, &survey->job->graphs_read, op->name.term);
    else
      refuse(survey, op->offset,
             "outside a STREAM block, GRAPH with a variable reads every stream and graph");
    context = IN_NAMED_GRAPH;
  } else if ((op->pattern_count || op->kind == OP_PATH) && context == IN_DEFAULT_GRAPH) {
    note_default_graph(survey);
  }
  for (size_t i = 0; i < op->input_count; i++)
    survey_op(survey, op->inputs[i], context);
  if (op->expr)
    survey_expr(survey, op->expr, context);
}

static void survey_template(Survey *survey, const Template *template) {
  Job *job = survey->job;
  for (size_t i = 0; i < template->count; i++) {
    const QuadPattern *quad = &template->quads[i];
    if (quad->stream.term)
      terms_add(survey->arena, &job->emits, quad->stream.term);
    else if (atom_is_variable(quad->stream) || atom_is_variable(quad->graph))
      refuse(survey, job->statement->offset, "a variable names the stream or graph that it writes");
    else
      terms_add(survey->arena, &job->graphs_written,
                quad->graph.term ? quad->graph.term : TERM_DEFAULT_GRAPH);
  }
}

WeirStatus job_new(Arena *arena, const Statement *statement, Job **out, WeirError *error) {
  Job *job = *out = ARENA_NEW(arena, Job);
  job->statement = statement;
  Survey survey = {arena, job, error};
  *error = (WeirError){0};
  const Dataset *dataset = &statement->dataset;
  for (size_t i = 0; i < dataset->stream_count; i++)
    note_source(&survey, &dataset->streams[i]);
  for (size_t i = 0; i < dataset->default_count; i++)
    terms_add(arena, &job->graphs_read, dataset->defaults[i]);
  survey_op(&survey, statement->where, IN_DEFAULT_GRAPH);
  survey_template(&survey, &statement->deletes);
  survey_template(&survey,
                  statement->kind == STATEMENT_VIEW ? &statement->construct : &statement->inserts);
  return error->status;
}

bool job_reports(const Job *job) {
  const Statement *statement = job->statement;
  return statement->kind == STATEMENT_RULE ? statement->construct.is_present
                                           : statement->kind != STATEMENT_VIEW;
}

bool job_reports_can_travel(const Job *job) {
  WeirMode mode = job->statement->mode;
  return job->statement->kind == STATEMENT_SELECT && job->statement->where->var_count &&
         job->reads.count &&
         (mode == WEIR_MODE_DEFAULT || mode == WEIR_ISTREAM ||
          (mode == WEIR_RSTREAM && job->is_stepped));
}

bool stream_is_inner(Term stream) {
  return strncmp(term_entry(stream)->text, NS_WEIR "flow:", strlen(NS_WEIR "flow:")) == 0;
}

static bool is_read(const GlobalQuery *query, Term stream) {
  VEC_EACH (job, query->jobs)
    if (terms_have(&(*job)->reads, stream))
      return true;
  return false;
}

static bool is_column(const Job *query, const Variable *variable) {
  const Op *select = query->statement->where;
  for (size_t i = 0; i < select->var_count; i++)
    if (strcmp(query->statement->variables[select->vars[i]].name, variable->name) == 0)
      return true;
  return false;
}

static bool needs_only_columns(const Job *rule, const Job *query) {
  const Statement *statement = rule->statement;
  for (size_t i = 0; i < statement->inserts.count; i++) {
    const QuadPattern *quad = &statement->inserts.quads[i];
    const Atom atoms[] = {quad->s, quad->p, quad->o, quad->graph};
    for (size_t j = 0; j < COUNT_OF(atoms); j++)
      if (atom_is_variable(atoms[j]) &&
          statement->variables[atoms[j].var].kind != VAR_TEMPLATE_BLANK &&
          !is_column(query, &statement->variables[atoms[j].var]))
        return false;
  }
  return true;
}

/* AQL writes a sink as the rule NAME.sink, and then the query NAME with the same pattern. */
static bool are_twins(const GlobalQuery *global, const Job *rule, const Job *query) {
  const Statement *first = rule->statement, *second = query->statement;
  size_t length = strlen(second->name);
  if (first->kind != STATEMENT_RULE || job_reports(rule) || !job_reports_can_travel(query) ||
      strncmp(first->name, second->name, length) != 0 ||
      strcmp(first->name + length, ".sink") != 0 || second->mode != WEIR_MODE_DEFAULT ||
      rule->emits.count != 1 || is_read(global, rule->emits.items[0]) || rule->graphs_read.count ||
      rule->graphs_written.count || second->where->distinct || second->where->limit != NO_LIMIT ||
      second->where->skip || !needs_only_columns(rule, query))
    return false;
  Buffer one = {0}, other = {0};
  write_pattern(&one, first, first->where);
  write_pattern(&other, second, second->where->inputs[0]);
  bool are_equal = strcmp(buffer_string(&one), buffer_string(&other)) == 0;
  buffer_free(&one);
  buffer_free(&other);
  return are_equal;
}

static bool is_held(const Catalogue *catalogue, Term graph) {
  VEC_EACH (site, catalogue->sites)
    if (terms_have(&(*site)->graphs, graph))
      return true;
  return false;
}

static const char *graph_label(Arena *arena, Term graph) {
  return graph == TERM_DEFAULT_GRAPH
             ? "the default graph"
             : arena_printf(arena, "the graph <%.150s>", term_entry(graph)->text);
}

static WeirStatus find_own_graphs(GlobalQuery *query, WeirError *error) {
  VEC_EACH (quad, *query->data)
    terms_add(query->arena, &query->own_graphs, quad->g);
  VEC_EACH (graph, query->own_graphs)
    if (is_held(query->catalogue, *graph))
      return error_set(error, WEIR_BAD_INPUT,
                       "a node holds %s, so the query cannot bring data for it; load that there",
                       graph_label(query->arena, *graph));
  VEC_EACH (job, query->jobs)
    VEC_EACH (graph, (*job)->graphs_written)
      if (!is_held(query->catalogue, *graph))
        terms_add(query->arena, &query->own_graphs, *graph);
  return WEIR_OK;
}

static bool is_fed(const GlobalQuery *query, Term stream) {
  const StreamFacts *facts = catalogue_stream(query->catalogue, stream);
  VEC_EACH (job, query->jobs)
    if (terms_have(&(*job)->emits, stream))
      return true;
  return facts && facts->origins.count;
}

static WeirStatus check_inputs(const GlobalQuery *query, const Job *job, WeirError *error) {
  const Statement *statement = job->statement;
  VEC_EACH (stream, job->reads)
    if (!is_fed(query, *stream))
      return error_set(error, WEIR_BAD_INPUT,
                       "'%.60s' reads <%.200s>, which has no place:source in the catalogue, and "
                       "which no rule feeds; check its spelling, and --base",
                       statement->name, term_entry(*stream)->text);
  VEC_EACH (graph, job->graphs_read)
    if (!terms_have(&query->own_graphs, *graph) && !is_held(query->catalogue, *graph) &&
        (*graph != TERM_DEFAULT_GRAPH || !statement->dataset.stream_count))
      return error_set(error, WEIR_BAD_INPUT,
                       "'%.60s' reads %s, which no node holds; give it with --data, or say where "
                       "it is with place:holds",
                       statement->name, graph_label(query->arena, *graph));
  return WEIR_OK;
}

static bool writes_for(const Job *writer, const Job *other) {
  return terms_meet(&writer->graphs_written, &other->graphs_read) ||
         terms_meet(&writer->graphs_written, &other->graphs_written);
}

static void close_transitively(bool *leads, size_t count) {
  for (size_t via = 0; via < count; via++)
    for (size_t from = 0; from < count; from++)
      for (size_t to = 0; leads[from * count + via] && to < count; to++)
        leads[from * count + to] |= leads[via * count + to];
}

/* Where a job reads what its own unit emits, every emitter of that stream joins the unit: else the
 * unit would pass on what it was only given. Returns whether that added anything. */
static bool tie_emitters(const GlobalQuery *query, bool *leads) {
  size_t count = query->jobs.count;
  bool has_added = false;
  for (size_t reader = 0; reader < count; reader++) {
    VEC_EACH (stream, query->jobs.items[reader]->reads) {
      bool is_inside = false;
      for (size_t i = 0; i < count; i++)
        is_inside |= leads[reader * count + i] && terms_have(&query->jobs.items[i]->emits, *stream);
      for (size_t i = 0; is_inside && i < count; i++)
        if (!leads[reader * count + i] && terms_have(&query->jobs.items[i]->emits, *stream))
          has_added = leads[reader * count + i] = true;
    }
  }
  return has_added;
}

/* A square matrix: whether the row's job has an effect on the column's. */
static bool *find_effects(const GlobalQuery *query) {
  size_t count = query->jobs.count;
  bool *leads = ARENA_ARRAY(query->arena, bool, count *count + 1);
  for (size_t from = 0; from < count; from++) {
    for (size_t to = 0; to < count; to++) {
      const Job *one = query->jobs.items[from], *other = query->jobs.items[to];
      leads[from * count + to] = from == to || terms_meet(&one->emits, &other->reads) ||
                                 writes_for(one, other) || writes_for(other, one);
    }
  }
  do
    close_transitively(leads, count);
  while (tie_emitters(query, leads));
  return leads;
}

static WeirStatus complete_unit(GlobalQuery *query, Unit *unit, WeirError *error) {
  Arena *arena = query->arena;
  VEC_EACH (job, unit->jobs) {
    unit->operators |= job_operators(*job);
    VEC_EACH (stream, (*job)->emits)
      terms_add(arena, &unit->emits, *stream);
    VEC_EACH (graph, (*job)->graphs_read)
      terms_add(arena, &unit->graphs, *graph);
    VEC_EACH (graph, (*job)->graphs_written)
      terms_add(arena, &unit->graphs, *graph);
  }
  VEC_EACH (job, unit->jobs) {
    VEC_EACH (stream, (*job)->reads) {
      const StreamFacts *facts = catalogue_stream(query->catalogue, *stream);
      if (!terms_have(&unit->emits, *stream))
        terms_add(arena, &unit->reads, *stream);
      else if (facts && facts->origins.count)
        return error_set(error, WEIR_UNSUPPORTED,
                         "'%.60s' cannot be placed: its rules feed <%.200s>, which is also one of "
                         "their sources",
                         (*job)->statement->name, term_entry(*stream)->text);
    }
  }
  unit->depth = 1;
  VEC_EACH (other, query->units)
    if (terms_meet(&(*other)->emits, &unit->reads) && (*other)->depth >= unit->depth)
      unit->depth = (*other)->depth + 1;
  unit->depth -= unit->jobs.items[0]->is_partial; /* one engine has no such step */
  ARENA_PUSH(arena, query->units, unit);
  return WEIR_OK;
}

static bool waits_for_another(const GlobalQuery *query, const bool *leads, size_t job) {
  size_t count = query->jobs.count;
  for (size_t i = 0; i < count; i++)
    if (leads[i * count + job] && !leads[job * count + i] && !query->jobs.items[i]->unit)
      return true;
  return false;
}

static WeirStatus form_units(GlobalQuery *query, WeirError *error) {
  size_t count = query->jobs.count;
  const bool *leads = find_effects(query);
  for (size_t left = count, job = 0; left; job = (job + 1) % count) {
    if (query->jobs.items[job]->unit || waits_for_another(query, leads, job))
      continue;
    Unit *unit = ARENA_NEW(query->arena, Unit);
    for (size_t i = 0; i < count; i++) {
      if (!leads[job * count + i] || !leads[i * count + job])
        continue;
      query->jobs.items[i]->unit = unit;
      ARENA_PUSH(query->arena, unit->jobs, query->jobs.items[i]);
      left--;
    }
    if (complete_unit(query, unit, error) != WEIR_OK)
      return error->status;
  }
  return WEIR_OK;
}

static void pair_twins(GlobalQuery *query) {
  for (size_t i = query->jobs.count; i-- > 1;) {
    Job *rule = query->jobs.items[i - 1];
    if (!are_twins(query, rule, query->jobs.items[i]))
      continue;
    query->jobs.items[i]->twin = rule;
    VEC_REMOVE(query->jobs, rule);
  }
}

WeirStatus query_analyse(GlobalQuery *query, const Statements *statements, bool splits_aggregates,
                         WeirError *error) {
  if (statements->count > JOBS_MAX)
    return error_set(error, WEIR_LIMIT,
                     "a global query is limited to %d statements (fixed limit global-query)",
                     JOBS_MAX);
  VEC_EACH (statement, *statements) {
    Job *job = NULL;
    if (job_new(query->arena, *statement, &job, error) != WEIR_OK)
      return error->status;
    ARENA_PUSH(query->arena, query->jobs, job);
  }
  if (find_own_graphs(query, error) != WEIR_OK)
    return error->status;
  VEC_EACH (job, query->jobs)
    if (check_inputs(query, *job, error) != WEIR_OK)
      return error->status;
  pair_twins(query);
  size_t count = query->jobs.count;
  for (size_t i = 0; splits_aggregates && i < count; i++) {
    Job *partial = job_split_aggregate(query, query->jobs.items[i]);
    if (partial)
      ARENA_PUSH(query->arena, query->jobs, partial);
  }
  return splits_aggregates && query->jobs.count == count ? WEIR_STOPPED : form_units(query, error);
}
