#include "tests/tools/random/oracle.h"

#include "rdf/write.h"
#include "sparql/parser.h"
#include "sparql/update.h"

void lines_add(Lines *lines, const char *const *columns, const Term *row, size_t width) {
  Buffer line = {0};
  for (size_t i = 0; i < width; i++) {
    if (!row[i])
      continue;
    buffer_add_char(&line, '?');
    buffer_add_string(&line, columns[i]);
    buffer_add_char(&line, '=');
    write_term(&line, row[i]);
    buffer_add_char(&line, '\t');
  }
  buffer_add_char(&line, '\0');
  VEC_PUSH(*lines, line.bytes);
}

void lines_free(Lines *lines) {
  VEC_EACH (line, *lines)
    mem_free(*line);
  VEC_FREE(*lines);
}

Oracle oracle_new(void) {
  Dict *dict = dict_new();
  return (Oracle){dict, store_new(dict)};
}

void oracle_free(Oracle *oracle) {
  store_free(oracle->store);
  dict_free(oracle->dict);
}

static WeirStatus parse(const Oracle *oracle, const Buffer *text, Grammar grammar, Script **out,
                        WeirError *error) {
  const WeirSource source = {.file = "random", .text = text->bytes, .length = text->length};
  return script_parse(&source, &(ParseOptions){.grammar = grammar, .dict = oracle->dict}, out,
                      error);
}

static void insert_quad(void *store, const Quad *quad) {
  store_insert(store, quad);
}

static void remove_quad(void *store, const Quad *quad) {
  store_remove(store, quad);
}

WeirStatus oracle_update(const Oracle *oracle, const Buffer *text, WeirError *error) {
  const EvalOptions options = {.store = oracle->store, .dict = oracle->dict};
  const UpdateTarget target = {.insert = insert_quad, .remove = remove_quad, .data = oracle->store};
  Script *script = NULL;
  WeirStatus status = parse(oracle, text, GRAMMAR_UPDATE, &script, error);
  for (size_t i = 0; status == WEIR_OK && i < script->statements.count; i++)
    status = update_run(script->statements.items[i], &options, &target, error);
  script_free(script);
  return status;
}

typedef struct {
  const Statement *statement;
  Lines *rows;
} Collector;

static WeirStatus collect(void *data, const Term *row) {
  enum { COLUMNS_MAX = 32 };
  const Collector *collector = data;
  const Statement *statement = collector->statement;
  const char *columns[COLUMNS_MAX];
  Term values[COLUMNS_MAX];
  size_t width = statement->kind == STATEMENT_SELECT ? statement->where->var_count : 0;
  for (size_t i = 0; i < width; i++) {
    columns[i] = statement->variables[statement->where->vars[i]].name;
    values[i] = row[statement->where->vars[i]];
  }
  if (statement->kind == STATEMENT_SELECT || !collector->rows->count)
    lines_add(collector->rows, columns, values, width);
  return collector->rows->count > LINES_MAX ? WEIR_LIMIT : WEIR_OK;
}

WeirStatus oracle_query(const Oracle *oracle, const Buffer *text, Lines *rows, WeirError *error) {
  const EvalOptions options = {.store = oracle->store, .dict = oracle->dict};
  Script *script = NULL;
  WeirStatus status = parse(oracle, text, GRAMMAR_QUERY, &script, error);
  if (status == WEIR_OK) {
    Collector collector = {script->statements.items[0], rows};
    status = eval_solutions(collector.statement, &options, collect, &collector, error);
  }
  script_free(script);
  return status;
}
