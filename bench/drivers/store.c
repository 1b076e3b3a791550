/* Times the store and the one-shot evaluator, as bench/drivers/oxigraph.py times their peer.
 *
 *   bench-store DATA [QUERY]...
 *
 * Prints a line of JSON for the loading, then one for each query, with its CPU seconds (parsing,
 * planning and writing TSV included) and that TSV. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/drivers/stopwatch.h"
#include "rdf/write.h"
#include "sparql/eval.h"
#include "sparql/parser.h"
#include "sparql/results.h"

#define SECONDS_A_QUERY 0.2

typedef VEC(Quad) Quads;

static WeirStatus collect(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return WEIR_OK;
}

typedef struct {
  const Op *select;
  ResultWriter *writer;
} Selection;

static WeirStatus write_solution(void *data, const Term *solution) {
  const Selection *selection = data;
  Term row[STATEMENT_VARIABLES_MAX];
  for (size_t i = 0; i < selection->select->var_count; i++)
    row[i] = solution[selection->select->vars[i]];
  results_row(selection->writer, row);
  return WEIR_OK;
}

static void select_rows(const char *text, const EvalOptions *options, Buffer *out) {
  WeirError error;
  Script *script;
  require(script_parse(&(WeirSource){.text = text, .length = strlen(text)},
                       &(ParseOptions){.grammar = GRAMMAR_QUERY, .dict = options->dict}, &script,
                       &error),
          &error);
  const Statement *statement = script->statements.items[0];
  const Op *select = statement->where;
  const char *columns[STATEMENT_VARIABLES_MAX];
  for (size_t i = 0; i < select->var_count; i++)
    columns[i] = statement->variables[select->vars[i]].name;
  Selection selection = {select, results_begin(out, RESULTS_TSV, columns, select->var_count, NULL)};
  require(eval_solutions(statement, options, write_solution, &selection, &error), &error);
  results_end(selection.writer);
  script_free(script);
  dict_sweep(options->dict);
}

static void time_query(const char *text, const EvalOptions *options) {
  Buffer rows = {0}, quoted = {0};
  double start = cpu_seconds();
  unsigned runs = 0;
  do {
    buffer_free(&rows);
    select_rows(text, options, &rows);
    runs++;
  } while (cpu_seconds() - start < SECONDS_A_QUERY);
  double seconds = (cpu_seconds() - start) / runs;
  write_json_string(&quoted, rows.bytes, rows.length);
  printf("{\"seconds\":%g,\"rows\":%s}\n", seconds, buffer_string(&quoted));
  buffer_free(&rows);
  buffer_free(&quoted);
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  double start = cpu_seconds();
  Dict *dict = dict_new();
  Store *store = store_new(dict);
  Quads quads = {0};
  WeirError error;
  require(load_file(argv[1], &(LoadOptions){.dict = dict, .sink = collect, .data = &quads}, &error),
          &error);
  store_insert_all(store, quads.items, quads.count);
  VEC_FREE(quads);
  dict_sweep(dict);
  double seconds = cpu_seconds() - start;
  printf("{\"seconds\":%g,\"quads\":%zu,\"bytes\":%zu}\n", seconds, store_count(store),
         store_bytes(store));
  for (int i = 2; i < argc; i++)
    time_query(argv[i], &(EvalOptions){.store = store, .dict = dict});
  store_free(store);
  dict_free(dict);
  return 0;
}
