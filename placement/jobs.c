/* What one statement reads, writes and reports, and what it needs of a node. */
#include "placement/query.h"
#include "sparql/scope.h"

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

const Template *statement_additions(const Statement *statement) {
  return statement->kind == STATEMENT_VIEW ? &statement->construct : &statement->inserts;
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
  survey_template(&survey, statement_additions(statement));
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

bool expr_is_value_key(const Expr *expr) {
  return expr->kind == EXPR_CALL && strcmp(expr->builtin->name, NS_WEIR "canonical") == 0 &&
         expr->args[0]->kind == EXPR_VARIABLE;
}

/* Tests of BOUND only make up for what a tuple may lack. */
static bool selects(const Expr *expr) {
  if (expr->kind != EXPR_CALL || expr->builtin->kind != CALL_AND)
    return expr->kind != EXPR_CALL || expr->builtin->kind != CALL_BOUND;
  for (size_t i = 0; i < expr->arg_count; i++)
    if (selects(expr->args[i]))
      return true;
  return false;
}

static unsigned operators_of(const Op *op, bool is_in_stream) {
  unsigned operators = 0;
  if (op->kind == OP_FILTER && op->inputs[0]->kind != OP_GROUP && selects(op->expr))
    operators = CAN_FILTER;
  else if (op->kind == OP_EXTEND && op->expr->kind != EXPR_VARIABLE && !expr_is_value_key(op->expr))
    operators = CAN_MAP;
  else if (op->kind == OP_GROUP)
    operators = CAN_AGGREGATE;
  else if (op->input_count > 1 && !is_in_stream)
    operators = op->kind == OP_UNION ? CAN_UNION : CAN_JOIN;
  if (op->expr && !is_in_stream && expr_has_exists(op->expr))
    operators |= CAN_JOIN;
  for (size_t i = 0; i < op->input_count; i++)
    operators |= operators_of(op->inputs[i], is_in_stream || op->kind == OP_STREAM);
  return operators;
}

unsigned job_operators(const Job *job) {
  bool has_store = job->graphs_read.count || job->graphs_written.count;
  return operators_of(job->statement->where, false) | (has_store ? CAN_STORE : 0) |
         (job->statement->dataset.stream_count > 1 ? CAN_JOIN : 0);
}
