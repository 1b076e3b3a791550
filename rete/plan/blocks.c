#include "rete/plan/blocks.h"

#include <string.h>

#include "base/hash.h"
#include "sparql/builtin.h"

typedef struct {
  SourceVisit visit;
  void *data;
} Visitor;

static bool visit_stream(const Op *op, void *data) {
  const Visitor *visitor = data;
  if (op->kind == OP_STREAM)
    visitor->visit(visitor->data, &op->source, op->inputs[0]);
  return false;
}

void statement_each_source(const Statement *statement, SourceVisit visit, void *data) {
  for (size_t i = 0; i < statement->dataset.stream_count; i++)
    visit(data, &statement->dataset.streams[i], NULL);
  if (statement->where)
    op_any_local(statement->where, visit_stream, &(Visitor){visit, data});
}

typedef struct {
  uint64_t hash;
  bool covers_filters;
  VEC(Var) vars; /* in order of first use, so that their names do not matter */
} Signature;

static void sign(Signature *signature, uint64_t word) {
  signature->hash = hash_combine(signature->hash, word);
}

static void sign_atom(Signature *signature, Atom atom) {
  size_t number = 0;
  while (!atom.term && number < signature->vars.count && signature->vars.items[number] != atom.var)
    number++;
  if (!atom.term && number == signature->vars.count)
    VEC_PUSH(signature->vars, atom.var);
  sign(signature, atom.term ? term_content_hash(atom.term) : number);
}

static void sign_expr(Signature *signature, const Expr *expr) {
  sign(signature, expr->kind);
  if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_VARIABLE)
    sign_atom(signature, (Atom){expr->term, expr->var});
  if (expr->kind != EXPR_CALL)
    return;
  sign(signature, hash_bytes(expr->builtin->name, strlen(expr->builtin->name), 0));
  for (size_t i = 0; i < expr->arg_count; i++)
    sign_expr(signature, expr->args[i]);
}

static bool sign_op(const Op *op, void *data) {
  Signature *signature = data;
  if (op->kind == OP_FILTER && !signature->covers_filters)
    return false;
  sign(signature, op->kind);
  for (size_t i = 0; i < op->pattern_count; i++) {
    sign_atom(signature, op->patterns[i].s);
    sign_atom(signature, op->patterns[i].p);
    sign_atom(signature, op->patterns[i].o);
  }
  for (size_t i = 0; i < op->fact_count; i++)
    sign(signature, term_content_hash(op->facts[i].property) + op->facts[i].kind);
  if (op->expr && signature->covers_filters)
    sign_expr(signature, op->expr);
  return false;
}

/* Filters matter only where they decide which events count. */
static uint64_t signature_of(const StreamSource *source, const Op *pattern) {
  const Window *window = &source->window;
  Signature signature = {.covers_filters = window->kind == WINDOW_NOW ||
                                           window->kind == WINDOW_EVENTS ||
                                           window->kind == WINDOW_PARTITION};
  const int64_t traits[] = {window->kind,  window->size, window->step,
                            window->delay, window->from, window->to};
  sign(&signature, hash_bytes(traits, sizeof traits, term_content_hash(source->stream.term)));
  if (pattern)
    op_any(pattern, sign_op, &signature);
  VEC_FREE(signature.vars);
  return signature.hash;
}

static void add_block(void *data, const StreamSource *source, const Op *pattern) {
  Planner *planner = data;
  Channel *channel = network_channel(planner->network, source->stream.term);
  Birth birth = {signature_of(source, pattern), channel->events, 0};
  const Births *inherited = planner->options->inherited;
  for (size_t i = 0; inherited && i < inherited->count; i++)
    if (inherited->items[i].signature == birth.signature)
      birth = inherited->items[i];
  const Birth *given = planner->options->given;
  if (given)
    birth = (Birth){birth.signature, given[planner->blocks.count].events,
                    given[planner->blocks.count].past};
  VEC_PUSH(*planner->options->births, birth);
  VEC_PUSH(planner->compiled->births, birth);
  Block block = {source, pattern, channel, birth, planner->blocks.count};
  VEC_PUSH(planner->blocks, arena_copy(&planner->arena, &block, sizeof block));
  planner->streaming.is_per_event |= source->window.kind == WINDOW_NONE;
  planner->streaming.has_window |= source->window.kind != WINDOW_NONE;
  planner->streaming.is_stepped |= source->window.step != 0;
}

void planner_find_blocks(Planner *planner) {
  static const StreamSource any_tick = {.stream = {0, VAR_NONE}, .window.kind = WINDOW_NONE};
  planner->tick_block = (Block){.source = &any_tick, .channel = &planner->network->every_stream};
  statement_each_source(planner->statement, add_block, planner);
}
