#include "cli/answer.h"

#include <unistd.h>

#include "cli/messages.h"
#include "rdf/graph_writer.h"
#include "sparql/results.h"

/* Nothing is written before the first row, so a refused query leaves no head behind. */
typedef struct {
  const Statement *statement;
  Output *out;
  WeirError *error;
  ResultFormat format;
  const char **columns;
  Term *row;
  size_t width;
  ResultWriter *rows;
  size_t inexact_rows;
  GraphWriter *graph;
} Answer;

const char *answer_take_format(void *name, const char *value) {
  ResultFormat rows;
  GraphFormat graph;
  *(const char **)name = value;
  if (result_format_by_name(value, &rows) || graph_format_find(value, strlen(value), &graph))
    return NULL;
  return "expected table, json, xml, csv, tsv or spreadsheet; or for a graph, turtle, trig, "
         "ntriples, nquads, rdfxml or jsonld";
}

static bool gives_rows(const Statement *statement) {
  return statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_ASK;
}

WeirStatus answer_check(const Statement *statement, const char *format, WeirError *error) {
  ResultFormat rows;
  if (!format || !gives_rows(statement) || result_format_by_name(format, &rows))
    return WEIR_OK;
  return script_error(statement->script, statement->offset, error, WEIR_BAD_INPUT,
                      "%s is a format for graphs; for this query choose table, json, xml, csv, tsv "
                      "or spreadsheet",
                      format);
}

static void begin_rows(Answer *answer) {
  if (!answer->rows)
    answer->rows = results_begin(&answer->out->text, answer->format, answer->columns, answer->width,
                                 answer->statement->script);
}

static WeirStatus add_row(Answer *answer, const Term *row) {
  begin_rows(answer);
  answer->inexact_rows += !results_row(answer->rows, row);
  return output_spill(answer->out) ? WEIR_OK : WEIR_IO;
}

static WeirStatus end_rows(Answer *answer, WeirStatus status) {
  if (status != WEIR_OK) {
    results_abandon(answer->rows);
    return status;
  }
  begin_rows(answer);
  results_end(answer->rows);
  if (answer->inexact_rows)
    caution("XML cannot hold some characters in %zu of the rows, so U+FFFD stands for them; "
            "--format json keeps them",
            answer->inexact_rows);
  return WEIR_OK;
}

static WeirStatus add_solution(void *data, const Term *solution) {
  Answer *answer = data;
  for (size_t i = 0; i < answer->width; i++)
    answer->row[i] = solution[answer->statement->where->vars[i]];
  return add_row(answer, answer->row);
}

static WeirStatus write_solutions(Answer *answer, const EvalOptions *options) {
  const Statement *statement = answer->statement;
  answer->width = statement->where->var_count;
  answer->columns = mem_zalloc(answer->width + 1, sizeof(const char *));
  answer->row = mem_zalloc(answer->width + 1, sizeof(Term));
  for (size_t i = 0; i < answer->width; i++)
    answer->columns[i] = statement->variables[statement->where->vars[i]].name;
  WeirStatus status =
      end_rows(answer, eval_solutions(statement, options, add_solution, answer, answer->error));
  mem_free((void *)answer->columns);
  mem_free(answer->row);
  return status;
}

static WeirStatus add_quad_row(void *answer, const Quad *quad) {
  return add_row(answer, (Term[]){quad->s, quad->p, quad->o, quad->g});
}

static WeirStatus write_quad_rows(Answer *answer, const EvalOptions *options) {
  const char *columns[] = {"subject", "predicate", "object", "graph"};
  answer->columns = columns;
  answer->width = template_names_graphs(&answer->statement->construct) ? 4 : 3;
  WeirStatus status =
      end_rows(answer, eval_graph(answer->statement, options, add_quad_row, answer, answer->error));
  answer->columns = NULL;
  return status;
}

static WeirStatus add_quad(void *data, const Quad *quad) {
  Answer *answer = data;
  WeirStatus status = graph_writer_add(answer->graph, quad, answer->error);
  return output_spill(answer->out) ? status : WEIR_IO;
}

static WeirStatus write_graph(Answer *answer, const EvalOptions *options, GraphFormat format) {
  const Statement *statement = answer->statement;
  if (template_names_graphs(&statement->construct) && !graph_format_has_graphs(format))
    caution("this format has no named graphs, so they are merged; trig and nquads keep them");
  answer->graph = graph_writer_new(format, &answer->out->text);
  VEC_EACH (prefix, statement->script->prefixes) {
    graph_writer_prefix(answer->graph, prefix->name, prefix->iri);
  }
  WeirStatus status = eval_graph(statement, options, add_quad, answer, answer->error);
  if (status == WEIR_OK)
    graph_writer_finish(answer->graph);
  graph_writer_free(answer->graph);
  return status;
}

WeirStatus answer_write(const Statement *statement, const EvalOptions *options, const char *format,
                        Output *out, WeirError *error) {
  Answer answer = {.statement = statement, .out = out, .error = error};
  answer.format = isatty(out->descriptor) ? RESULTS_TABLE : RESULTS_JSON;
  bool is_row_format = format && result_format_by_name(format, &answer.format);
  if (statement->kind == STATEMENT_SELECT)
    return write_solutions(&answer, options);
  if (statement->kind == STATEMENT_ASK) {
    bool is_true;
    WeirStatus status = eval_ask(statement, options, &is_true, error);
    if (status == WEIR_OK)
      results_boolean(&out->text, answer.format, is_true);
    return status;
  }
  GraphFormat syntax = template_names_graphs(&statement->construct) ? GRAPH_TRIG : GRAPH_TURTLE;
  if (is_row_format && answer.format == RESULTS_JSON)
    syntax = GRAPH_JSONLD;
  else if (format && !graph_format_find(format, strlen(format), &syntax))
    return write_quad_rows(&answer, options);
  return write_graph(&answer, options, syntax);
}
