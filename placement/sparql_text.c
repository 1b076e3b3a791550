#include "placement/sparql_text.h"

#include <inttypes.h>

#include "rdf/write.h"
#include "sparql/print.h"
#include "sparql/scope.h"

typedef struct {
  const Op *graph;
  const EventFact *fact;
} FactOwner;

typedef struct {
  Arena arena;
  Buffer *out;
  const Statement *statement;
  const Naming *naming;
  PrintStyle style;
  const char **names; /* by variable; NULL until it is first written */
  FactOwner *facts;   /* by variable */
  size_t named;
  unsigned depth;
  bool is_in_stream;
} Writer;

static void write_group(Writer *self, const Op *op);
static void write_sequence(Writer *self, const Op *op);

static void add(Writer *self, const char *text) {
  buffer_add_string(self->out, text);
}

static void new_line(Writer *self) {
  buffer_printf(self->out, "\n%*s", (int)(2 * self->depth), "");
}

static void open_block(Writer *self) {
  add(self, "{");
  self->depth++;
}

static void close_block(Writer *self) {
  self->depth--;
  new_line(self);
  add(self, "}");
}

static bool is_taken(const Writer *self, const char *name) {
  for (Var var = 0; var < self->statement->variable_count; var++)
    if (self->names[var] && strcmp(self->names[var], name) == 0)
      return true;
  return false;
}

/* The parser has told apart variables of one name, and made up others. */
static const char *name_of(Writer *self, Var var) {
  if (self->names[var])
    return self->names[var];
  const Variable *variable = &self->statement->variables[var];
  bool is_own = variable->kind == VAR_NAMED && !self->naming->is_canonical;
  const char *name = is_own ? variable->name : NULL;
  while (!name || is_taken(self, name))
    name = arena_printf(&self->arena, "%s_%zu", is_own ? variable->name : "", ++self->named);
  return self->names[var] = name;
}

static void write_variable(void *data, Buffer *out, Var var) {
  static const char *const calls[] = {
      [EVENT_TIME] = "time", [EVENT_MILLIS] = "millis", [EVENT_META] = "meta"};
  Writer *self = data;
  const FactOwner *owner = &self->facts[var];
  if (!owner->fact) {
    bool is_blank = self->statement->variables[var].kind == VAR_TEMPLATE_BLANK;
    buffer_printf(out, "%s%s", is_blank ? "_:b" : "?", name_of(self, var));
    return;
  }
  buffer_printf(out, "weir:%s(?%s", calls[owner->fact->kind],
                name_of(self, owner->graph->name.var));
  if (owner->fact->property) {
    buffer_add_string(out, ", ");
    print_term(out, owner->fact->property, &self->style);
  }
  buffer_add_char(out, ')');
}

/* The parser passes an event's facts up by itself. */
static size_t write_variables(Writer *self, const Var *vars, size_t count) {
  size_t written = 0;
  for (size_t i = 0; i < count; i++) {
    if (self->facts[vars[i]].fact)
      continue;
    add(self, " ");
    write_variable(self, self->out, vars[i]);
    written++;
  }
  return written;
}

static void write_block(Writer *self, const Op *op) {
  open_block(self);
  write_group(self, op);
  close_block(self);
}

static void write_exists(void *data, Buffer *out, const Op *pattern) {
  (void)out;
  write_block(data, pattern);
}

static void write_filter(Writer *self, const Expr *expr) {
  new_line(self);
  add(self, "FILTER(");
  print_expr(self->out, expr, &self->style);
  add(self, ")");
}

static void write_graph_name(Writer *self, Term graph) {
  self->naming->graph(self->naming->data, self->out, graph);
}

static void write_source(Writer *self, const StreamSource *source) {
  add(self, "STREAM ");
  self->naming->stream(self->naming->data, self->out, source->stream.term);
  add(self, source->window.kind == WINDOW_NONE ? "" : " ");
  print_window(self->out, &source->window, &self->style);
}

static void write_from(Writer *self, const char *keyword, const Term *graphs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    new_line(self);
    add(self, keyword);
    write_graph_name(self, graphs[i]);
  }
}

static void write_dataset(Writer *self, const Job *job) {
  const Dataset *dataset = &self->statement->dataset;
  bool moves = !dataset->has_default && self->naming->moves_default &&
               terms_have(&job->graphs_read, TERM_DEFAULT_GRAPH);
  write_from(self, "FROM ", dataset->defaults, dataset->default_count);
  write_from(self, "FROM ", &(Term){TERM_DEFAULT_GRAPH}, moves);
  write_from(self, "FROM NAMED ", dataset->named, dataset->named_count);
  /* Where no stream is read, a FROM would hide the named graphs. */
  if ((moves || dataset->default_count) && !dataset->has_named && !job->reads.count)
    VEC_EACH (graph, job->graphs_read)
      write_from(self, "FROM NAMED ", graph, *graph != TERM_DEFAULT_GRAPH);
  for (size_t i = 0; i < dataset->stream_count; i++) {
    new_line(self);
    add(self, "FROM ");
    write_source(self, &dataset->streams[i]);
  }
}

static void write_where(Writer *self, const Op *pattern) {
  new_line(self);
  add(self, "WHERE ");
  write_block(self, pattern);
}

/* `job` is NULL for a subquery. */
static void write_select(Writer *self, const Op *op, const Job *job) {
  add(self, op->distinct ? "SELECT DISTINCT" : "SELECT");
  if (!write_variables(self, op->vars, op->var_count))
    add(self, " ?_nothing");
  if (job)
    write_dataset(self, job);
  write_where(self, op->inputs[0]);
  for (size_t i = 0; i < op->order_count; i++) {
    add(self, i ? " " : " ORDER BY ");
    add(self, op->order[i].descending ? "DESC(" : "ASC(");
    write_variable(self, self->out, op->order[i].var);
    add(self, ")");
  }
  if (op->limit != NO_LIMIT)
    buffer_printf(self->out, " LIMIT %" PRIu64, op->limit);
  if (op->skip)
    buffer_printf(self->out, " OFFSET %" PRIu64, op->skip);
}

static void write_grouping(Writer *self, const Op *op) {
  add(self, "SELECT");
  size_t keys = write_variables(self, op->vars, op->var_count);
  for (size_t i = 0; i < op->aggregate_count; i++) {
    add(self, " (");
    print_aggregate(self->out, &op->aggregates[i], &self->style);
    add(self, " AS ");
    write_variable(self, self->out, op->aggregates[i].result);
    add(self, ")");
  }
  if (!keys && !op->aggregate_count)
    add(self, " (COUNT(*) AS ?_nothing)");
  write_where(self, op->inputs[0]);
  add(self, keys ? " GROUP BY" : "");
  write_variables(self, op->vars, op->var_count);
}

static void write_values(Writer *self, const Op *op) {
  add(self, "VALUES (");
  write_variables(self, op->vars, op->var_count);
  add(self, " ) {");
  for (size_t row = 0; row < op->row_count; row++) {
    add(self, " (");
    for (size_t i = 0; i < op->var_count; i++) {
      Term term = op->rows[row * op->var_count + i];
      add(self, term ? " " : " UNDEF");
      print_atom(self->out, atom_constant(term), &self->style);
    }
    add(self, " )");
  }
  add(self, " }");
}

static void write_named_block(Writer *self, const Op *op) {
  bool was_in_stream = self->is_in_stream;
  add(self, op->kind == OP_STREAM ? "" : "GRAPH ");
  if (op->kind == OP_STREAM)
    write_source(self, &op->source);
  else if (op->name.term && !was_in_stream)
    write_graph_name(self, op->name.term);
  else
    print_atom(self->out, op->name, &self->style);
  add(self, " ");
  self->is_in_stream |= op->kind == OP_STREAM;
  write_block(self, op->inputs[0]);
  self->is_in_stream = was_in_stream;
}

/* As something that joins with what stands before it. */
static void write_element(Writer *self, const Op *op) {
  for (size_t i = 0; i < op->pattern_count; i++) {
    new_line(self);
    print_triple(self->out, &op->patterns[i], &self->style);
    add(self, " .");
  }
  if (op->kind == OP_BGP)
    return;
  new_line(self);
  if (op->kind == OP_PATH) {
    print_atom(self->out, op->subject, &self->style);
    add(self, " ");
    print_path(self->out, op->path, &self->style);
    add(self, " ");
    print_atom(self->out, op->object, &self->style);
    add(self, " .");
  } else if (op->kind == OP_VALUES) {
    write_values(self, op);
  } else if (op->kind == OP_GRAPH || op->kind == OP_STREAM) {
    write_named_block(self, op);
  } else if (op->kind == OP_UNION) {
    for (size_t i = 0; i < op->input_count; i++) {
      add(self, i ? " UNION " : "");
      write_block(self, op->inputs[i]);
    }
  } else {
    write_block(self, op);
  }
}

/* A group's parts apply from left to right, so a left operand needs no braces. */
static void write_sequence(Writer *self, const Op *op) {
  if (op->kind != OP_JOIN && op->kind != OP_LEFT_JOIN && op->kind != OP_MINUS &&
      op->kind != OP_EXTEND) {
    write_element(self, op);
    return;
  }
  write_sequence(self, op->inputs[0]);
  if (op->kind == OP_JOIN) {
    for (size_t i = 1; i < op->input_count; i++)
      write_element(self, op->inputs[i]);
    return;
  }
  new_line(self);
  if (op->kind == OP_EXTEND) {
    add(self, "BIND(");
    print_expr(self->out, op->expr, &self->style);
    add(self, " AS ");
    write_variable(self, self->out, op->var);
    add(self, ")");
    return;
  }
  add(self, op->kind == OP_MINUS ? "MINUS " : "OPTIONAL ");
  open_block(self);
  write_sequence(self, op->inputs[1]);
  if (op->expr)
    write_filter(self, op->expr);
  close_block(self);
}

static void write_filtered(Writer *self, const Op *op) {
  if (op->kind != OP_FILTER) {
    write_sequence(self, op);
    return;
  }
  write_filtered(self, op->inputs[0]);
  write_filter(self, op->expr);
}

/* What stands between a pair of braces. */
static void write_group(Writer *self, const Op *op) {
  if (op->kind != OP_SELECT && op->kind != OP_GROUP) {
    write_filtered(self, op);
    return;
  }
  new_line(self);
  if (op->kind == OP_SELECT)
    write_select(self, op, NULL);
  else
    write_grouping(self, op);
}

static bool is_same_atom(Atom a, Atom b) {
  return a.term == b.term && (a.term || a.var == b.var);
}

/* Returns how many blocks it opened. */
static unsigned open_quad_blocks(Writer *self, const QuadPattern *quad, bool is_stored) {
  unsigned depth = self->depth;
  if (quad->stream.term) {
    new_line(self);
    write_source(self, &(StreamSource){.stream = quad->stream});
    add(self, " ");
    open_block(self);
  }
  is_stored = is_stored && !quad->stream.term;
  if (atom_is_present(quad->graph) || (is_stored && self->naming->moves_default)) {
    new_line(self);
    add(self, "GRAPH ");
    if (is_stored)
      write_graph_name(self, quad->graph.term ? quad->graph.term : TERM_DEFAULT_GRAPH);
    else
      print_atom(self->out, quad->graph, &self->style);
    add(self, " ");
    open_block(self);
  }
  return self->depth - depth;
}

static void write_template(Writer *self, const char *keyword, const Template *template) {
  if (!template->is_present && !template->count)
    return;
  new_line(self);
  add(self, keyword);
  open_block(self);
  unsigned opened = 0;
  for (size_t i = 0; i < template->count; i++) {
    const QuadPattern *quad = &template->quads[i];
    bool starts = !i || !is_same_atom(quad->graph, quad[-1].graph) ||
                  !is_same_atom(quad->stream, quad[-1].stream);
    for (; starts && opened; opened--)
      close_block(self);
    if (starts && self->statement->kind != STATEMENT_VIEW)
      opened = open_quad_blocks(self, quad, template != &self->statement->construct);
    new_line(self);
    print_triple(self->out, &(TriplePattern){quad->s, quad->p, quad->o}, &self->style);
    add(self, " .");
  }
  for (opened++; opened; opened--)
    close_block(self);
}

static void write_registration(Writer *self, const char *name) {
  static const char *const modes[] = {[WEIR_RSTREAM] = "RSTREAM",
                                      [WEIR_ISTREAM] = "ISTREAM",
                                      [WEIR_DSTREAM] = "DSTREAM",
                                      [WEIR_CHANGES] = "CHANGES"};
  const Statement *statement = self->statement;
  if (modes[statement->mode]) {
    buffer_printf(self->out, "REGISTER %s ", modes[statement->mode]);
    write_json_string(self->out, name, strlen(name));
    add(self, " AS");
    return;
  }
  add(self, "# @name ");
  for (; *name; name++)
    buffer_add_char(self->out, (char)((unsigned char)*name <= ' ' ? '_' : *name));
  if (statement->kind != STATEMENT_VIEW)
    return;
  Term graph = statement->construct.count ? statement->construct.quads->graph.term : 0;
  add(self, "\nREGISTER VIEW ");
  if (graph || self->naming->moves_default)
    write_graph_name(self, graph ? graph : TERM_DEFAULT_GRAPH);
  else
    add(self, "DEFAULT");
  add(self, " AS");
}

static bool note_facts(const Op *op, void *data) {
  for (size_t i = 0; i < op->fact_count; i++)
    ((Writer *)data)->facts[op->facts[i].var] = (FactOwner){op, &op->facts[i]};
  return false;
}

/* A text that gives `weir:` another meaning has its IRIs written in full. */
static bool has_usable_prefixes(const Script *script) {
  VEC_EACH (prefix, script->prefixes)
    if (strcmp(prefix->name, "weir") == 0 && strcmp(prefix->iri, NS_WEIR) != 0)
      return false;
  return true;
}

static void writer_start(Writer *self, Buffer *out, const Statement *statement,
                         const Naming *naming) {
  *self = (Writer){.out = out, .statement = statement, .naming = naming};
  bool is_short = !naming->is_canonical && has_usable_prefixes(statement->script);
  self->style =
      (PrintStyle){is_short ? statement->script : NULL, write_variable, self, write_exists};
  self->names = ARENA_ARRAY(&self->arena, const char *, statement->variable_count + 1);
  self->facts = ARENA_ARRAY(&self->arena, FactOwner, statement->variable_count + 1);
  op_any(statement->where, note_facts, self);
}

void write_prologue(Buffer *out, const Script *script) {
  for (size_t i = 0; has_usable_prefixes(script) && i < script->prefixes.count; i++) {
    const Prefix *prefix = &script->prefixes.items[i];
    buffer_printf(out, "PREFIX %s: ", prefix->name);
    write_iri(out, prefix->iri, strlen(prefix->iri));
    buffer_add_char(out, '\n');
  }
}

static Term base_of_expr(const Expr *expr) {
  Term base = expr->kind == EXPR_CALL && expr->builtin->kind == CALL_IRI ? expr->term : 0;
  for (size_t i = 0; !base && i < expr->arg_count; i++)
    base = base_of_expr(expr->args[i]);
  return base;
}

static bool find_base(const Op *op, void *base) {
  return op->expr && (*(Term *)base = base_of_expr(op->expr));
}

void write_statement(Buffer *out, const Job *job, const char *name, const Naming *naming) {
  const Statement *statement = job->statement;
  Writer self;
  writer_start(&self, out, statement, naming);
  Term base = 0;
  if (op_any(statement->where, find_base, &base)) {
    add(&self, "BASE ");
    write_term(out, base);
    add(&self, "\n");
  }
  write_registration(&self, name);
  if (statement->kind == STATEMENT_SELECT) {
    new_line(&self);
    write_select(&self, statement->where, job); /* whose columns are named first */
  } else {
    add(&self, statement->kind == STATEMENT_ASK ? "\nASK" : "");
    write_template(&self, "DELETE ", &statement->deletes);
    write_template(&self, "INSERT ", &statement->inserts);
    write_template(&self, "CONSTRUCT ", &statement->construct);
    write_dataset(&self, job);
    write_where(&self, statement->where);
  }
  arena_free(&self.arena);
}

void write_data(Buffer *out, const Quad *quads, size_t count, const Naming *naming) {
  buffer_add_string(out, "INSERT DATA {");
  for (size_t i = 0; i < count; i++) {
    if (!i || quads[i].g != quads[i - 1].g) {
      buffer_add_string(out, i ? "\n  }\n  GRAPH " : "\n  GRAPH ");
      naming->graph(naming->data, out, quads[i].g);
      buffer_add_string(out, " {");
    }
    const Term terms[] = {quads[i].s, quads[i].p, quads[i].o};
    buffer_add_string(out, "\n   ");
    for (size_t j = 0; j < COUNT_OF(terms); j++) {
      buffer_add_char(out, ' ');
      write_term_short(out, terms[j]);
    }
    buffer_add_string(out, " .");
  }
  buffer_add_string(out, "\n  }\n}");
}

static void write_own_name(void *data, Buffer *out, Term name) {
  (void)data;
  write_term(out, name);
}

void write_pattern(Buffer *out, const Statement *statement, const Op *op) {
  Writer self;
  Naming naming = {write_own_name, write_own_name, .is_canonical = true};
  writer_start(&self, out, statement, &naming);
  write_group(&self, op);
  arena_free(&self.arena);
}
