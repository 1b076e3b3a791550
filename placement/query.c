#include "placement/query.h"

#include "base/error.h"
#include "base/suggest.h"
#include "placement/sparql_text.h"
#include "sparql/scope.h"

enum { JOBS_MAX = 500 };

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

static const char *graph_label(Arena *arena, Term graph) {
  return graph == TERM_DEFAULT_GRAPH
             ? "the default graph"
             : arena_printf(arena, "the graph <%.150s>", term_entry(graph)->text);
}

static WeirStatus find_own_graphs(GlobalQuery *query, WeirError *error) {
  VEC_EACH (quad, *query->data)
    terms_add(query->arena, &query->own_graphs, quad->g);
  VEC_EACH (graph, query->own_graphs)
    if (catalogue_holds(query->catalogue, *graph))
      return error_set(error, WEIR_BAD_INPUT,
                       "a node holds %s, so the query cannot bring data for it; load that there",
                       graph_label(query->arena, *graph));
  VEC_EACH (job, query->jobs)
    VEC_EACH (graph, (*job)->graphs_written)
      if (!catalogue_holds(query->catalogue, *graph))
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

static const char *source_advice(const GlobalQuery *query, Term stream) {
  Suggestion suggestion = suggestion_start(local_name(stream), strlen(local_name(stream)));
  VEC_EACH (other, query->catalogue->streams)
    if ((*other)->origins.count)
      suggestion_consider(&suggestion, local_name((*other)->iri));
  return suggestion.best && strcmp(suggestion.best, local_name(stream)) != 0
             ? arena_printf(query->arena, "did you mean %.60s?", suggestion.best)
             : "check its spelling, and --base";
}

static WeirStatus check_inputs(const GlobalQuery *query, const Job *job, WeirError *error) {
  const Statement *statement = job->statement;
  VEC_EACH (stream, job->reads)
    if (!is_fed(query, *stream))
      return error_set(error, WEIR_BAD_INPUT,
                       "'%.60s' reads <%.200s>, which has no place:source in the catalogue, and "
                       "which no rule feeds; %s",
                       statement->name, term_entry(*stream)->text, source_advice(query, *stream));
  VEC_EACH (graph, job->graphs_read)
    if (!terms_have(&query->own_graphs, *graph) && !catalogue_holds(query->catalogue, *graph) &&
        (*graph != TERM_DEFAULT_GRAPH || !statement->dataset.stream_count))
      return error_set(error, WEIR_BAD_INPUT,
                       "'%.60s' reads %s, which no node holds; give it with --data, or say where "
                       "it is with place:holds",
                       statement->name, graph_label(query->arena, *graph));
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
  return splits_aggregates && query->jobs.count == count ? WEIR_STOPPED
                                                         : query_form_units(query, error);
}
