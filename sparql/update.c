/* Every operation first works out what it removes and what it adds, and only then changes the
 * store, which cannot fail. That is what makes it atomic. */
#include "sparql/update.h"

#include "base/breach.h"
#include "base/hash.h"
#include "sparql/template.h"

typedef struct {
  VEC(Quad) quads;
  Term graph; /* if not 0, the quads go to this graph */
} QuadList;

typedef struct {
  const Statement *statement;
  const EvalOptions *options;
  const UpdateTarget *target;
  WeirError *error;
  QuadList removed, added;
} Update;

static WeirStatus collect(void *data, const Quad *quad) {
  QuadList *list = data;
  VEC_PUSH(list->quads, (Quad){quad->s, quad->p, quad->o, list->graph ? list->graph : quad->g});
  return WEIR_OK;
}

static bool collect_stored(void *list, const Quad *quad) {
  return collect(list, quad) == WEIR_OK;
}

static Term graph_of(GraphTarget target) {
  return target.kind == TARGET_GRAPH ? target.name : TERM_DEFAULT_GRAPH;
}

static void collect_graphs(const Update *update, GraphTarget target, QuadList *list) {
  if (target.kind != TARGET_NAMED)
    store_scan(update->options->store, &(Quad){.g = graph_of(target)}, collect_stored, list);
  if (target.kind == TARGET_NAMED || target.kind == TARGET_ALL)
    store_scan(update->options->store, &(Quad){0}, collect_stored, list);
}

static void collect_data(const Template *data, QuadList *list) {
  for (size_t i = 0; i < data->count; i++) {
    Quad quad;
    if (template_quad(&data->quads[i], NULL, &quad))
      collect(list, &quad);
  }
}

static WeirStatus refuse(const Statement *statement, WeirError *error, const char *reason) {
  return script_error(statement->script, statement->offset, error, WEIR_UNSUPPORTED, "%s", reason);
}

WeirStatus update_check(const Statement *statement, WeirError *error) {
  if (statement->kind == STATEMENT_VIEW)
    return refuse(statement, error, "a view cannot run once; it must be left standing");
  if (statement->kind < STATEMENT_RULE ||
      (statement->kind == STATEMENT_RULE && !statement->deletes.is_present &&
       !statement->inserts.is_present))
    return refuse(statement, error, "expected an update, but this is a query");
  if (statement->construct.is_present)
    return refuse(statement, error, "only a standing rule can both update and CONSTRUCT");
  for (size_t i = 0; i < statement->inserts.count; i++)
    if (atom_is_present(statement->inserts.quads[i].stream))
      return refuse(statement, error, "only a standing rule can insert into a STREAM");
  return WEIR_OK;
}

static WeirStatus refuse_graph(const Update *update, Term graph, const char *reason) {
  return script_error(update->statement->script, update->statement->offset, update->error,
                      WEIR_BAD_INPUT, "the graph <%s> %s", term_entry(graph)->text, reason);
}

static WeirStatus plan_modify(Update *update) {
  const Statement *statement = update->statement;
  /* Equal operations in one request must not make the same blank nodes. */
  EvalOptions options = *update->options;
  options.seed = hash_combine(options.seed, statement->offset);
  Filling fillings[] = {{&statement->deletes, collect, &update->removed},
                        {&statement->inserts, collect, &update->added}};
  return eval_templates(statement, &options, fillings, COUNT_OF(fillings), update->error);
}

static WeirStatus plan_load(Update *update) {
  const Statement *statement = update->statement;
  if (!update->target->fetch)
    return refuse(statement, update->error, "LOAD is not allowed here");
  update->added.graph = statement->to.kind == TARGET_GRAPH ? statement->to.name : 0;
  return update->target->fetch(update->target->data, term_entry(statement->from.name)->text,
                               collect, &update->added, update->error);
}

/* ADD, COPY and MOVE. */
static WeirStatus plan_transfer(Update *update) {
  const Statement *statement = update->statement;
  Term from = graph_of(statement->from), to = graph_of(statement->to);
  if (from == to)
    return WEIR_OK;
  /* A mistyped source must not empty the destination. */
  if (from != TERM_DEFAULT_GRAPH && !store_has_graph(update->options->store, from))
    return refuse_graph(update, from, "does not exist");
  if (statement->kind != STATEMENT_ADD)
    collect_graphs(update, statement->to, &update->removed);
  if (statement->kind == STATEMENT_MOVE)
    collect_graphs(update, statement->from, &update->removed);
  update->added.graph = to;
  collect_graphs(update, statement->from, &update->added);
  return WEIR_OK;
}

static WeirStatus plan_changes(Update *update) {
  const Statement *statement = update->statement;
  switch (statement->kind) {
  case STATEMENT_RULE:
    return plan_modify(update);
  case STATEMENT_INSERT_DATA:
    collect_data(&statement->inserts, &update->added);
    return WEIR_OK;
  case STATEMENT_DELETE_DATA:
    collect_data(&statement->deletes, &update->removed);
    return WEIR_OK;
  case STATEMENT_LOAD:
    return plan_load(update);
  case STATEMENT_CLEAR:
  case STATEMENT_DROP:
    /* An empty graph cannot be told from an absent one, so clearing either succeeds. */
    collect_graphs(update, statement->to, &update->removed);
    return WEIR_OK;
  case STATEMENT_CREATE:
    return store_has_graph(update->options->store, statement->to.name)
               ? refuse_graph(update, statement->to.name, "already exists")
               : WEIR_OK;
  default:
    return plan_transfer(update);
  }
}

WeirStatus update_run(const Statement *statement, const EvalOptions *options,
                      const UpdateTarget *target, WeirError *error) {
  Update update = {.statement = statement, .options = options, .target = target, .error = error};
  BreachMark mark = breach_mark();
  WeirStatus status = update_check(statement, error);
  if (status == WEIR_OK)
    status = plan_changes(&update);
  bool is_out_of_memory = breach_of_memory(mark, error) != WEIR_OK;
  status = is_out_of_memory ? WEIR_LIMIT : status;
  if (status == WEIR_OK) {
    VEC_EACH (quad, update.removed.quads) {
      target->remove(target->data, quad);
    }
    VEC_EACH (quad, update.added.quads) {
      target->insert(target->data, quad);
    }
  }
  VEC_FREE(update.removed.quads);
  VEC_FREE(update.added.quads);
  return statement->silent && status != WEIR_STOPPED && !is_out_of_memory ? WEIR_OK : status;
}
