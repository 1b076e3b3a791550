#include "engine/program.h"

#include "engine/access/viewer.h"
#include "engine/outbox.h"
#include "engine/provenance/hooks.h"
#include "engine/remote.h"
#include "engine/rule.h"
#include "engine/service.h"
#include "engine/stream.h"
#include "rete/hollow.h"
#include "rete/plan/planner.h"
#include "rete/schedule.h"

/* What a stored row takes, about, with its indexes. */
enum { BYTES_PER_ROW = 96 };

static bool stands(const Statement *statement) {
  return statement->kind <= STATEMENT_VIEW;
}

bool statement_writes(const WeirStatement *statement) {
  const Statement *algebra = statement->algebra;
  return algebra->kind == STATEMENT_VIEW || algebra->deletes.count || algebra->inserts.count;
}

bool program_has_view(const WeirProgram *program) {
  VEC_EACH (statement, program->statements)
    if ((*statement)->algebra->kind == STATEMENT_VIEW)
      return true;
  return false;
}

static void add_statement(WeirProgram *program, const Statement *algebra) {
  WeirEngine *engine = program->engine;
  WeirStatement *statement = MEM_NEW(WeirStatement);
  statement->program = program;
  statement->algebra = algebra;
  statement->name = algebra->name;
  statement->is_graph = algebra->construct.is_present;
  statement->base = algebra->script->instans ? algebra->script->base : NULL;
  statement->number = engine->statement_number++;
  statement->last_time = statement->last_open = statement->last_close = WEIR_NO_TIME;
  engine->writers += statement_writes(statement);
  streams_count_uses(engine, algebra, 1);
  VEC_PUSH(program->statements, statement);
}

static WeirProgram *empty_program(WeirEngine *engine, const RegisterOptions *options) {
  WeirProgram *program = MEM_NEW(WeirProgram);
  program->engine = engine;
  if (options)
    program->options = *options;
  if (program->options.agent)
    program->viewer = viewer_open(engine, program->options.agent);
  VEC_PUSH(engine->programs, program);
  return program;
}

WeirProgram *program_new(WeirEngine *engine, Script **scripts, size_t count,
                         const RegisterOptions *options) {
  WeirProgram *program = empty_program(engine, options);
  for (size_t i = 0; i < count; i++) {
    VEC_PUSH(program->scripts, scripts[i]);
    terms_retain(scripts[i]->constants.items, scripts[i]->constants.count);
    VEC_EACH (statement, scripts[i]->statements)
      if (stands(*statement))
        add_statement(program, *statement);
  }
  return program;
}

static void statement_free(WeirEngine *engine, WeirStatement *statement) {
  if (statement->remote)
    engine->tap->forget(engine->tap, statement);
  provenance_statement_leaves(statement);
  services_close(statement);
  if (statement->compiled.outlet)
    node_remove(&statement->compiled.outlet->node);
  engine->writers -= statement_writes(statement);
  streams_count_uses(engine, statement->algebra, -1);
  terms_release(engine->dict, statement->last_rows.items, statement->last_rows.count);
  VEC_FREE(statement->last_rows);
  VEC_FREE(statement->given_births);
  compiled_free(&statement->compiled);
  arena_free(&statement->arena);
  mem_free(statement);
}

void program_free(WeirProgram *program) {
  WeirEngine *engine = program->engine;
  VEC_REMOVE(engine->programs, program);
  while (program->statements.count)
    statement_free(engine, VEC_POP(program->statements));
  VEC_EACH (script, program->scripts) {
    terms_release(engine->dict, (*script)->constants.items, (*script)->constants.count);
    script_free(*script);
  }
  viewer_close(program->viewer);
  engine->broken_seen = engine->broken_handled = 0;
  VEC_FREE(program->statements);
  VEC_FREE(program->scripts);
  VEC_FREE(program->births);
  mem_free(program);
}

static void name_columns(WeirStatement *statement) {
  static const char *quad_columns[] = {"subject", "predicate", "object", "graph"};
  const Compiled *compiled = &statement->compiled;
  if (compiled->outlet->kind.reader != READER_QUERY) {
    statement->columns = quad_columns;
    return;
  }
  statement->columns = ARENA_ARRAY(&statement->arena, const char *, compiled->visible);
  for (size_t i = 0; i < compiled->visible; i++)
    statement->columns[i] = statement->algebra->variables[compiled->vars[i]].name;
}

NodeLimits statement_limits(const WeirStatement *statement) {
  const RegisterOptions *options = &statement->program->options;
  NodeLimits limits = NODE_UNLIMITED;
  if (options->memory_limit)
    limits.held = (int64_t)(options->memory_limit / BYTES_PER_ROW);
  if (options->work_limit && options->work_limit < INT64_MAX)
    limits.work = (int64_t)options->work_limit;
  return limits;
}

void program_lift_view_limits(const WeirProgram *program) {
  NodeList nodes = {0};
  program->engine->network->walk++;
  VEC_EACH (statement, program->statements)
    if ((*statement)->algebra->kind == STATEMENT_VIEW)
      node_collect(&(*statement)->compiled.outlet->node, &nodes);
  VEC_EACH (node, nodes)
    node_raise_limits(*node, NODE_UNLIMITED);
  VEC_FREE(nodes);
}

WeirStatus program_compile(WeirProgram *program, const Births *inherited, bool limits_views,
                           WeirError *error) {
  WeirEngine *engine = program->engine;
  VEC_EACH (each, program->statements) {
    WeirStatement *statement = *each;
    CompileOptions options = {engine->options.retain_events, inherited, &program->births,
                              &statement->arena, statement->given_births.items};
    engine->network->new_node_limits = limits_views || statement->algebra->kind != STATEMENT_VIEW
                                           ? statement_limits(statement)
                                           : NODE_UNLIMITED;
    engine->network->new_node_lens = program->viewer ? &program->viewer->lens : NULL;
    WeirStatus status = services_check(engine, statement->algebra, error);
    if (status == WEIR_OK)
      status =
          rete_compile(engine->network, statement->algebra, &options, &statement->compiled, error);
    engine->network->new_node_lens = NULL;
    statement->is_barred =
        statement->algebra->kind == STATEMENT_VIEW && !view_is_allowed(statement);
    if (status != WEIR_OK)
      return status;
    statement->compiled.outlet->owner = statement;
    name_columns(statement);
    services_open(statement);
    bool is_query = statement->compiled.outlet->kind.reader == READER_QUERY;
    if (!is_query)
      rule_prepare(statement);
    Listener *listener = &statement->compiled.outlet->listener;
    if (listener->channels.count)
      footprint_add(&listener->footprint, statement,
                    is_query ? offsetof(WeirStatement, compiled.births) : sizeof *statement);
  }
  return WEIR_OK;
}

void statement_hand_over(WeirStatement *statement, Outlet *old) {
  Outlet *outlet = statement->compiled.outlet;
  VEC_EACH (clock, statement->program->engine->clocks) {
    AlarmState alarm;
    if (outlet_schedule(outlet) &&
        schedule_get_alarm(outlet_schedule(old), &(*clock)->timeline, &alarm))
      schedule_set_alarm(outlet_schedule(outlet), &(*clock)->timeline, alarm);
  }
  outlet->owner = statement;
  outlet->rank = old->rank;
  node_remove(&old->node);
}

void statement_give_up_nodes(WeirStatement *statement, const char *label, bool keeps_windows) {
  Network *network = statement->program->engine->network;
  Outlet *full = statement->compiled.outlet;
  network->new_node_limits = statement_limits(statement);
  Outlet *hollow = statement->compiled.outlet = hollow_outlet_new(full, keeps_windows);
  label_node(&hollow->node, "%s: %s", statement->name, label);
  label_node(hollow->node.inputs.items[0], "the windows of %s", statement->name);
  network_drop_unused(network, &hollow->node);
  statement_hand_over(statement, full);
}

static WeirStatus refuse_broken(const WeirStatement *statement, WeirError *error) {
  const Statement *algebra = statement->algebra;
  if (statement->is_starved)
    return script_error(algebra->script, algebra->offset, error, WEIR_LIMIT,
                        "'%s' ran out of memory (%s)", algebra->name, LIMIT_LABEL(LIMIT_MEMORY));
  NodeLimits limits = statement->compiled.outlet->node.limits;
  Buffer text = {0};
  if (limits.held != INT64_MAX)
    buffer_printf(&text, "hold %lld rows (query-memory)", (long long)limits.held);
  else if (limit_of(LIMIT_QUERY_MEMORY) != WEIR_NO_LIMIT)
    buffer_printf(&text, "make only so many rows at once (%s)", LIMIT_LABEL(LIMIT_QUERY_MEMORY));
  if (limits.work != INT64_MAX)
    buffer_printf(&text, "%slook at %lld rows for one change (query-work)",
                  text.length ? ", and " : "", (long long)limits.work);
  WeirStatus status = script_error(algebra->script, algebra->offset, error, WEIR_LIMIT,
                                   "'%s' passed its limit of memory or time%s%s", algebra->name,
                                   text.length ? ": one operator may " : "", buffer_string(&text));
  buffer_free(&text);
  return status;
}

WeirStatus program_check_limits(const WeirProgram *program, WeirError *error) {
  VEC_EACH (statement, program->statements)
    if ((*statement)->is_broken)
      return refuse_broken(*statement, error);
  return WEIR_OK;
}

/* What they hold would keep later inputs out. Lineage and SERVICE point into them. */
static void free_broken_nodes(WeirStatement *statement) {
  if (statement->trace || statement->services || statement->remote)
    return;
  WeirEngine *engine = statement->program->engine;
  statement_give_up_nodes(statement, "has passed a limit", false);
  node_break(&statement->compiled.outlet->node);
  engine->broken_seen = 0;
}

void program_tell_broken(WeirProgram *program) {
  VEC_EACH (statement, program->statements) {
    if (!(*statement)->is_broken || (*statement)->is_known_broken)
      continue;
    WeirError why;
    refuse_broken(*statement, &why);
    (*statement)->is_known_broken = true;
    engine_tell(program->engine, WEIR_NOTICE_FAILURE, &why);
    free_broken_nodes(*statement);
  }
}

static void list_births(WeirProgram *program) {
  program->births.count = 0;
  VEC_EACH (statement, program->statements)
    VEC_EACH (birth, (*statement)->compiled.births)
      VEC_PUSH(program->births, *birth);
}

const WeirProgram *engine_all_statements(WeirEngine *engine) {
  engine->all_statements.statements.count = 0;
  STATEMENTS_EACH (statement, engine)
    VEC_PUSH(engine->all_statements.statements, *statement);
  return &engine->all_statements;
}

WeirProgram *engine_split_program(WeirEngine *engine, WeirProgram *program, Script *script,
                                  const RegisterOptions *options) {
  WeirProgram *part = empty_program(engine, options);
  VEC_REMOVE(program->scripts, script);
  VEC_PUSH(part->scripts, script);
  size_t kept = 0;
  VEC_EACH (statement, program->statements) {
    if ((*statement)->algebra->script != script) {
      program->statements.items[kept++] = *statement;
      continue;
    }
    (*statement)->program = part;
    VEC_PUSH(part->statements, *statement);
  }
  program->statements.count = kept;
  list_births(program);
  list_births(part);
  return part;
}

size_t weir_program_count(const WeirProgram *program) {
  return program->statements.count;
}

WeirStatement *weir_program_statement(const WeirProgram *program, size_t index) {
  return program->statements.items[index];
}

const Statement *statement_algebra(const WeirStatement *statement) {
  return statement->algebra;
}

void weir_statement_info(const WeirStatement *statement, WeirStatementInfo *out) {
  WeirReport report = report_start(statement);
  ReaderKind reader = statement->compiled.outlet->kind.reader;
  bool has_reports = reader == READER_QUERY || (reader == READER_RULE && report.is_graph);
  *out = (WeirStatementInfo){.name = report.name,
                             .mode = report.mode,
                             .has_reports = has_reports,
                             .is_graph = has_reports && report.is_graph,
                             .writes = statement_writes(statement),
                             .width = has_reports ? report.width : 0,
                             .columns = report.columns,
                             .reports = statement->reports,
                             .added = statement->added,
                             .removed = statement->removed,
                             .firings = statement->firings,
                             .passed_over = statement->passed_over};
}

void engine_apply_limits(WeirEngine *engine) {
  Network *network = engine->network;
  TABLE_EACH (id, &network->nodes)
    (*(Node **)table_payload(&network->nodes, id))->limits = (NodeLimits){0};
  NodeList nodes = {0};
  STATEMENTS_EACH (statement, engine) {
    NodeLimits limits = statement_limits(*statement);
    nodes.count = 0;
    network->walk++;
    node_collect(&(*statement)->compiled.outlet->node, &nodes);
    VEC_EACH (node, nodes)
      node_raise_limits(*node, limits);
  }
  VEC_FREE(nodes);
  VEC_EACH (program, engine->programs)
    program_lift_view_limits(*program);
}

void engine_set_limits(WeirEngine *engine, size_t memory_limit, uint64_t work_limit) {
  VEC_EACH (program, engine->programs) {
    (*program)->options.memory_limit = memory_limit;
    (*program)->options.work_limit = work_limit;
  }
  engine_apply_limits(engine);
}
