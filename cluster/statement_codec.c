/* One function for each part both writes and reads it, so that the two cannot drift apart. When it
 * writes, it stores nothing through the pointers that it is given. */
#include "cluster/statement_codec.h"

#include "sparql/builtin.h"

typedef struct {
  RecordWriter *writer; /* or NULL, and then */
  RecordReader *reader;
  Script *script;
} Codec;

#define NUMBER(codec, field)                                                                       \
  ((codec)->writer ? put_signed((codec)->writer, (int64_t)(field))                                 \
                   : (void)((field) = (__typeof__(field))get_signed((codec)->reader)))

/* Gives the items, for which it has made room if it reads. */
#define ARRAY(codec, Type, items, count)                                                           \
  ((codec)->writer ? (put_count((codec)->writer, count), (Type *)(items))                          \
                   : ((count) = get_length((codec)->reader),                                       \
                      (Type *)((items) = ARENA_ARRAY(&(codec)->script->arena, Type, count))))

/* Gives what the pointer points to, or NULL. */
#define OPTIONAL(codec, Type, pointer)                                                               \
  ((codec)->writer              ? (put_count((codec)->writer, (pointer) != NULL), (Type *)(pointer)) \
   : get_count((codec)->reader) ? (Type *)((pointer) = ARENA_NEW(&(codec)->script->arena, Type))     \
                                : NULL)

static void code_text(Codec *codec, const char **text) {
  if (codec->writer) {
    put_string(codec->writer, *text);
    return;
  }
  RecordBytes bytes = get_bytes(codec->reader);
  *text = bytes.length ? arena_text(&codec->script->arena, bytes.bytes, bytes.length - 1) : NULL;
}

static void code_term(Codec *codec, Term *term) {
  if (codec->writer) {
    put_term(codec->writer, *term);
    return;
  }
  *term = get_term(codec->reader);
  if (term_has_entry(*term))
    VEC_PUSH(codec->script->constants, *term);
}

static void code_terms(Codec *codec, Term *terms, size_t count) {
  for (size_t i = 0; i < count; i++)
    code_term(codec, &terms[i]);
}

static void code_vars(Codec *codec, Var *vars, size_t count) {
  for (size_t i = 0; i < count; i++)
    NUMBER(codec, vars[i]);
}

static void code_atom(Codec *codec, Atom *atom) {
  code_term(codec, &atom->term);
  NUMBER(codec, atom->var);
}

static void code_path(Codec *codec, const Path **place) {
  Path *path = OPTIONAL(codec, Path, *place);
  if (!path)
    return;
  NUMBER(codec, path->kind);
  NUMBER(codec, path->ends_at_blank);
  Term *iris = ARRAY(codec, Term, path->iris, path->iri_count);
  code_terms(codec, iris, path->iri_count);
  code_path(codec, &path->left);
  code_path(codec, &path->right);
}

static void code_builtin(Codec *codec, const Builtin **builtin) {
  size_t index = 0;
  while (codec->writer && builtin_at(NULL, index) && builtin_at(NULL, index) != *builtin)
    index++;
  const char *name = codec->writer ? (*builtin)->name : NULL;
  NUMBER(codec, index);
  code_text(codec, &name);
  if (codec->writer)
    return;
  *builtin = builtin_at(NULL, index) ? builtin_at(NULL, index) : builtin_unknown();
  if (!name || strcmp(name, (*builtin)->name) != 0)
    record_damaged(codec->reader);
}

static void code_op(Codec *codec, Op **place);

static void code_expr(Codec *codec, Expr **place) {
  Expr *expr = OPTIONAL(codec, Expr, *place);
  if (!expr)
    return;
  NUMBER(codec, expr->kind);
  NUMBER(codec, expr->var);
  NUMBER(codec, expr->offset);
  code_term(codec, &expr->term);
  if (expr->kind == EXPR_CALL)
    code_builtin(codec, &expr->builtin);
  Expr **args = ARRAY(codec, Expr *, expr->args, expr->arg_count);
  for (size_t i = 0; i < expr->arg_count; i++)
    code_expr(codec, &args[i]);
  code_op(codec, &expr->pattern);
}

static void code_source(Codec *codec, StreamSource *source) {
  Window *window = &source->window;
  code_atom(codec, &source->stream);
  NUMBER(codec, source->offset);
  NUMBER(codec, window->kind);
  NUMBER(codec, window->size);
  NUMBER(codec, window->step);
  NUMBER(codec, window->delay);
  NUMBER(codec, window->from);
  NUMBER(codec, window->to);
  Var *keys = ARRAY(codec, Var, window->keys, window->key_count);
  code_vars(codec, keys, window->key_count);
}

static void code_patterns(Codec *codec, Op *op) {
  TriplePattern *patterns = ARRAY(codec, TriplePattern, op->patterns, op->pattern_count);
  for (size_t i = 0; i < op->pattern_count; i++) {
    code_atom(codec, &patterns[i].s);
    code_atom(codec, &patterns[i].p);
    code_atom(codec, &patterns[i].o);
  }
  code_atom(codec, &op->subject);
  code_atom(codec, &op->object);
  code_path(codec, &op->path);
  code_atom(codec, &op->name);
  EventFact *facts = ARRAY(codec, EventFact, op->facts, op->fact_count);
  for (size_t i = 0; i < op->fact_count; i++) {
    NUMBER(codec, facts[i].kind);
    NUMBER(codec, facts[i].var);
    code_term(codec, &facts[i].property);
  }
  code_source(codec, &op->source);
}

static void code_modifiers(Codec *codec, Op *op) {
  Aggregate *aggregates = ARRAY(codec, Aggregate, op->aggregates, op->aggregate_count);
  for (size_t i = 0; i < op->aggregate_count; i++) {
    NUMBER(codec, aggregates[i].kind);
    NUMBER(codec, aggregates[i].distinct);
    NUMBER(codec, aggregates[i].argument);
    NUMBER(codec, aggregates[i].result);
    code_term(codec, &aggregates[i].parameter);
  }
  SortKey *order = ARRAY(codec, SortKey, op->order, op->order_count);
  for (size_t i = 0; i < op->order_count; i++) {
    NUMBER(codec, order[i].var);
    NUMBER(codec, order[i].descending);
  }
  NUMBER(codec, op->distinct);
  NUMBER(codec, op->skip);
  NUMBER(codec, op->limit);
}

/* What a SERVICE has is left out: no statement with one is sent. */
static void code_op(Codec *codec, Op **place) {
  Op *op = OPTIONAL(codec, Op, *place);
  if (!op)
    return;
  NUMBER(codec, op->kind);
  NUMBER(codec, op->offset);
  NUMBER(codec, op->var);
  Op **inputs = ARRAY(codec, Op *, op->inputs, op->input_count);
  for (size_t i = 0; i < op->input_count; i++)
    code_op(codec, &inputs[i]);
  code_expr(codec, &op->expr);
  Var *vars = ARRAY(codec, Var, op->vars, op->var_count);
  code_vars(codec, vars, op->var_count);
  NUMBER(codec, op->row_count);
  size_t cells = op->row_count * op->var_count;
  Term *rows = ARRAY(codec, Term, op->rows, cells);
  code_terms(codec, rows, cells);
  code_patterns(codec, op);
  code_modifiers(codec, op);
}

static void code_template(Codec *codec, Template *template) {
  NUMBER(codec, template->is_present);
  QuadPattern *quads = ARRAY(codec, QuadPattern, template->quads, template->count);
  for (size_t i = 0; i < template->count; i++) {
    Atom *atoms[] = {&quads[i].s, &quads[i].p, &quads[i].o, &quads[i].graph, &quads[i].stream};
    for (size_t j = 0; j < COUNT_OF(atoms); j++)
      code_atom(codec, atoms[j]);
  }
}

static void code_dataset(Codec *codec, Dataset *dataset) {
  NUMBER(codec, dataset->has_default);
  NUMBER(codec, dataset->has_named);
  Term *defaults = ARRAY(codec, Term, dataset->defaults, dataset->default_count);
  code_terms(codec, defaults, dataset->default_count);
  Term *named = ARRAY(codec, Term, dataset->named, dataset->named_count);
  code_terms(codec, named, dataset->named_count);
  StreamSource *streams = ARRAY(codec, StreamSource, dataset->streams, dataset->stream_count);
  for (size_t i = 0; i < dataset->stream_count; i++)
    code_source(codec, &streams[i]);
}

static void code_statement(Codec *codec, Statement *statement) {
  NUMBER(codec, statement->kind);
  NUMBER(codec, statement->mode);
  NUMBER(codec, statement->offset);
  NUMBER(codec, statement->length);
  code_text(codec, &statement->name);
  code_text(codec, &statement->dialect);
  Variable *variables = ARRAY(codec, Variable, statement->variables, statement->variable_count);
  for (size_t i = 0; i < statement->variable_count; i++) {
    code_text(codec, &variables[i].name);
    NUMBER(codec, variables[i].kind);
  }
  code_dataset(codec, &statement->dataset);
  code_op(codec, &statement->where);
  code_template(codec, &statement->deletes);
  code_template(codec, &statement->inserts);
  code_template(codec, &statement->construct);
}

static void code_head(Codec *codec, Script *script) {
  code_text(codec, &script->file);
  code_text(codec, &script->base);
  NUMBER(codec, script->instans);
}

/* The text goes along for the places in errors. */
void put_script(RecordWriter *writer, const Statement *const *statements, size_t count) {
  Script *script = (Script *)statements[0]->script;
  Codec codec = {.writer = writer, .script = script};
  code_head(&codec, script);
  put_bytes(writer, script->text, script->length);
  put_count(writer, count);
  for (size_t i = 0; i < count; i++)
    code_statement(&codec, (Statement *)statements[i]);
}

Script *get_script(RecordReader *reader) {
  Script *script = MEM_NEW(Script);
  Codec codec = {.reader = reader, .script = script};
  code_head(&codec, script);
  RecordBytes text = get_bytes(reader);
  script->text = arena_text(&script->arena, text.bytes, text.length);
  script->length = text.length;
  for (size_t left = get_length(reader); left && !reader->is_damaged; left--) {
    Statement *statement = ARENA_NEW(&script->arena, Statement);
    statement->script = script;
    code_statement(&codec, statement);
    VEC_PUSH(script->statements, statement);
  }
  return script;
}
