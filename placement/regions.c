/* Whether a unit can be split by region.
 *
 * Each region's events go to one copy of the unit. That changes no result if no row ever combines
 * events or state of two regions. So every operator is shown to be either common, with the same
 * rows in each copy, or regional, with each of its rows in just one. Regional rows may be joined,
 * grouped or compared only on a key: a variable that is bound to the region's own value. */
#include "placement/query.h"
#include "sparql/scope.h"

enum { GUESSING_ROUNDS = 4 };

typedef struct {
  enum { ROWS_COMMON, ROWS_REGIONAL, ROWS_MIXED } kind;
  VarSet keys;
} Rows;

#define COMMON ((Rows){.kind = ROWS_COMMON})
#define MIXED ((Rows){.kind = ROWS_MIXED})

typedef struct {
  const GlobalQuery *query;
  KeyedNames streams, graphs; /* the regional ones */
  const Job *job;
  VarSet owned; /* variables bound to subjects of regional state */
} Analysis;

static KeyedName *find(const KeyedNames *names, Term name) {
  VEC_EACH (each, *names)
    if (each->name == name)
      return each;
  return NULL;
}

/* The keys that the triples bind in every row. */
static VarSet keys_in(const Op *op, RegionKey key) {
  VarSet keys = {0};
  for (size_t i = 0; key && i < op->pattern_count; i++)
    if (key == KEY_IS_SUBJECT || op->patterns[i].p.term == key)
      varset_add_atom(&keys, key == KEY_IS_SUBJECT ? op->patterns[i].s : op->patterns[i].o);
  if (op->kind == OP_UNION || op->kind == OP_GROUP || op->kind == OP_SELECT)
    return keys;
  for (size_t i = 0; i < op->input_count && (!i || op->kind == OP_JOIN); i++)
    keys = varset_union(keys, keys_in(op->inputs[i], key));
  if (op->kind == OP_EXTEND && op->expr->kind == EXPR_VARIABLE && varset_has(&keys, op->expr->var))
    varset_add(&keys, op->var);
  return keys;
}

static bool meet(VarSet a, VarSet b) {
  return !varset_is_empty(varset_intersection(a, b));
}

static bool reads_regional(const Op *op, void *data) {
  return op->kind == OP_STREAM && find(&((Analysis *)data)->streams, op->source.stream.term);
}

static Rows of_block(Analysis *self, const Op *op) {
  const KeyedName *stream = find(&self->streams, op->source.stream.term);
  if (!stream)
    return op_any(op, reads_regional, self) ? MIXED : COMMON;
  const Window *window = &op->source.window;
  VarSet keys = keys_in(op->inputs[0], stream->key);
  bool counts_across =
      window->kind == WINDOW_NOW || window->kind == WINDOW_EVENTS ||
      (window->kind == WINDOW_PARTITION && !meet(keys, varset_of(window->keys, window->key_count)));
  /* A pattern with no triple that it must match has a row in every copy. */
  if (counts_across || !block_is_local(self->query, op) ||
      varset_is_empty(op_bindings(op->inputs[0]).certain))
    return MIXED;
  return (Rows){ROWS_REGIONAL, keys};
}

static bool has_one_subject(const Op *op, Var *subject) {
  for (size_t i = 0; i < op->pattern_count; i++) {
    Atom atom = op->patterns[i].s;
    if (atom.term || (*subject != VAR_NONE && *subject != atom.var))
      return false;
    *subject = atom.var;
  }
  for (size_t i = 0; i < op->input_count; i++)
    if (!has_one_subject(op->inputs[i], subject))
      return false;
  return op->kind == OP_BGP ||
         ((op->kind == OP_JOIN || op->kind == OP_LEFT_JOIN || op->kind == OP_FILTER) &&
          !(op->expr && expr_has_exists(op->expr)));
}

static Rows of_state(Analysis *self, const Op *pattern, const KeyedName *graph) {
  if (!graph->key) /* while keys are guessed; in the end, its writers are refused */
    return COMMON;
  Var subject = VAR_NONE;
  VarSet keys = keys_in(pattern, graph->key);
  if (!has_one_subject(pattern, &subject) || varset_is_empty(keys))
    return MIXED;
  varset_add(&self->owned, subject);
  return (Rows){ROWS_REGIONAL, keys};
}

static Rows of_op(Analysis *self, const Op *op, Term graph);

/* For what `rows` is only tested against. */
static bool stays_within(Rows rows, Rows tested) {
  return tested.kind == ROWS_COMMON ||
         (tested.kind == ROWS_REGIONAL && meet(rows.keys, tested.keys));
}

static bool expr_stays_within(Analysis *self, const Expr *expr, Rows rows, Term graph) {
  for (size_t i = 0; i < expr->arg_count; i++)
    if (!expr_stays_within(self, expr->args[i], rows, graph))
      return false;
  if (expr->kind == EXPR_CALL && expr->builtin->flags & BUILTIN_RANDOM)
    return rows.kind == ROWS_REGIONAL;
  return !expr->pattern || stays_within(rows, of_op(self, expr->pattern, graph));
}

static Rows of_join(Analysis *self, const Op *op, Term graph) {
  Rows *inputs = ARENA_ARRAY(self->query->arena, Rows, op->input_count), joined = COMMON;
  for (size_t i = 0; i < op->input_count; i++)
    inputs[i] = of_op(self, op->inputs[i], graph);
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (size_t i = 0; i < op->input_count; i++) {
      if (inputs[i].kind != ROWS_REGIONAL ||
          (joined.kind == ROWS_REGIONAL && !meet(joined.keys, inputs[i].keys)))
        continue;
      joined = (Rows){ROWS_REGIONAL, varset_union(joined.keys, inputs[i].keys)};
      inputs[i] = COMMON;
      has_grown = true;
    }
  }
  for (size_t i = 0; i < op->input_count; i++)
    if (inputs[i].kind != ROWS_COMMON)
      return MIXED;
  return joined;
}

static Rows of_union(Analysis *self, const Op *op, Term graph) {
  Rows all = of_op(self, op->inputs[0], graph);
  for (size_t i = 1; i < op->input_count; i++) {
    Rows branch = of_op(self, op->inputs[i], graph);
    if (branch.kind != all.kind)
      return MIXED;
    all.keys = varset_intersection(all.keys, branch.keys);
  }
  return all;
}

static Rows of_projection(const Analysis *self, const Op *op, Rows rows) {
  rows.keys = varset_intersection(rows.keys, varset_of(op->vars, op->var_count));
  bool compares = op->kind == OP_GROUP ? !self->job->is_partial : op->distinct;
  bool ranks = op->kind == OP_SELECT && (op->order_count || op->skip || op->limit != NO_LIMIT);
  return rows.kind == ROWS_REGIONAL && (ranks || (compares && varset_is_empty(rows.keys))) ? MIXED
                                                                                           : rows;
}

static Rows of_op(Analysis *self, const Op *op, Term graph) {
  if (op->kind == OP_STREAM)
    return of_block(self, op);
  if (op->kind == OP_GRAPH && find(&self->graphs, op->name.term))
    return of_state(self, op->inputs[0], find(&self->graphs, op->name.term));
  if (op->kind == OP_JOIN || op->kind == OP_UNION)
    return (op->kind == OP_JOIN ? of_join : of_union)(self, op, graph);
  if (!op->input_count)
    return (op->pattern_count || op->path) && find(&self->graphs, graph)
               ? of_state(self, op, find(&self->graphs, graph))
               : COMMON;
  Rows rows = of_op(self, op->inputs[0], op->kind == OP_GRAPH ? op->name.term : graph);
  if ((op->input_count > 1 && !stays_within(rows, of_op(self, op->inputs[1], graph))) ||
      (op->expr && !expr_stays_within(self, op->expr, rows, graph)))
    return MIXED;
  if (op->expr && op->kind == OP_EXTEND && op->expr->kind == EXPR_VARIABLE &&
      varset_has(&rows.keys, op->expr->var))
    varset_add(&rows.keys, op->var);
  return op->kind == OP_GROUP || op->kind == OP_SELECT ? of_projection(self, op, rows) : rows;
}

static bool is_key(Atom atom, const VarSet *keys) {
  return atom_is_variable(atom) && varset_has(keys, atom.var);
}

static bool goes_to(const QuadPattern *quad, Term name, bool is_stream) {
  if (is_stream || quad->stream.term)
    return is_stream && quad->stream.term == name;
  return name == (quad->graph.term ? quad->graph.term : TERM_DEFAULT_GRAPH);
}

static bool has_key_triple(const Template *template, const QuadPattern *of, KeyedName target) {
  for (const QuadPattern *quad = template->quads; quad < template->quads + template->count; quad++)
    if (goes_to(quad, target.name, false) && quad->s.var == of->s.var && quad->p.term == target.key)
      return true;
  return false;
}

/* In a graph, what is keyed by a property is a fresh subject that has it. */
static bool keeps_key(const Analysis *self, KeyedName target, bool is_stream, const VarSet *keys) {
  const Statement *statement = self->job->statement;
  const Template *added = statement_additions(statement), *deleted = &statement->deletes;
  for (const QuadPattern *quad = added->quads; quad < added->quads + added->count; quad++) {
    if (!goes_to(quad, target.name, is_stream))
      continue;
    bool is_fresh =
        atom_is_variable(quad->s) && statement->variables[quad->s.var].kind == VAR_TEMPLATE_BLANK;
    if (target.key == KEY_IS_SUBJECT
            ? !is_key(quad->s, keys)
            : !quad->p.term || (quad->p.term == target.key && !is_key(quad->o, keys)) ||
                  (!is_stream && !(is_fresh && has_key_triple(added, quad, target))))
      return false;
  }
  for (const QuadPattern *quad = deleted->quads; quad < deleted->quads + deleted->count; quad++)
    if (!is_stream && goes_to(quad, target.name, false) &&
        !is_key(quad->s, target.key == KEY_IS_SUBJECT ? keys : &self->owned))
      return false;
  return true;
}

static RegionKey guess_key(const Statement *statement, Term name, bool is_stream,
                           const VarSet *keys) {
  const Template *added = statement_additions(statement);
  for (const QuadPattern *quad = added->quads; quad < added->quads + added->count; quad++)
    if (goes_to(quad, name, is_stream) && (is_key(quad->s, keys) || is_key(quad->o, keys)))
      return is_key(quad->s, keys) ? KEY_IS_SUBJECT : quad->p.term;
  return 0;
}

static Rows of_job(Analysis *self, const Job *job) {
  const Dataset *dataset = &job->statement->dataset;
  self->job = job;
  self->owned = (VarSet){0};
  if (dataset->has_default || dataset->stream_count)
    return MIXED;
  return of_op(self, job->statement->where, TERM_DEFAULT_GRAPH);
}

static void guess_keys(Analysis *self, const Terms *written, bool is_stream, const VarSet *keys) {
  KeyedNames *names = is_stream ? &self->streams : &self->graphs;
  VEC_EACH (name, *written) {
    if (!find(names, *name))
      ARENA_PUSH(self->query->arena, *names, (KeyedName){*name, 0});
    KeyedName *known = find(names, *name);
    known->key = known->key ? known->key : guess_key(self->job->statement, *name, is_stream, keys);
  }
}

/* An event that gathers the triples of several matches could gather them from several regions. */
static bool names_events(const Job *job) {
  const Template *added = &job->statement->inserts;
  for (size_t i = 0; i < added->count; i++)
    if (added->quads[i].stream.term && atom_is_present(added->quads[i].graph))
      return !job->is_per_event;
  return false;
}

/* A stream whose key does not hold loses it, and then the unit is looked at again. */
static bool check_job(Analysis *self, const Job *job, bool *has_changed) {
  Rows rows = of_job(self, job);
  bool is_regional = rows.kind == ROWS_REGIONAL;
  if (rows.kind == ROWS_MIXED || names_events(job) ||
      (!is_regional && (job->emits.count || job_reports(job))) ||
      (job_reports(job) && !job_reports_can_travel(job)))
    return false;
  VEC_EACH (name, job->graphs_written) {
    const KeyedName *graph = find(&self->graphs, *name);
    if (!terms_have(&self->query->own_graphs, *name) || is_regional != (graph != NULL) ||
        (graph && (!graph->key || !keeps_key(self, *graph, false, &rows.keys))))
      return false;
  }
  VEC_EACH (name, job->emits) {
    KeyedName *stream = find(&self->streams, *name);
    if (!stream)
      return false;
    if (stream->key && !keeps_key(self, *stream, true, &rows.keys)) {
      stream->key = 0;
      *has_changed = true;
    }
  }
  return true;
}

bool unit_splits(const GlobalQuery *query, const Unit *unit, KeyedNames *keys) {
  Analysis self = {query, .streams = *keys};
  for (int round = 0; round < GUESSING_ROUNDS; round++) {
    VEC_EACH (job, unit->jobs) {
      Rows rows = of_job(&self, *job);
      if (rows.kind == ROWS_REGIONAL) {
        guess_keys(&self, &(*job)->emits, true, &rows.keys);
        guess_keys(&self, &(*job)->graphs_written, false, &rows.keys);
      }
    }
  }
  VEC_EACH (quad, *query->data)
    if (find(&self.graphs, quad->g))
      return false;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    VEC_EACH (job, unit->jobs)
      if (!check_job(&self, *job, &has_changed))
        return false;
  }
  *keys = self.streams;
  return true;
}
