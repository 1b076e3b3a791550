#include "tests/unit/scripts.h"

#include <stdio.h>

#include "sparql/print.h"

static const char prologue[] = "PREFIX : <urn:x:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> "
                               "PREFIX f: <" CSPARQL_FUNCTIONS ">\n";

/* Later variables of one name get primes. */
static void print_name(void *data, Buffer *out, Var var) {
  const Variable *variables = ((const Statement *)data)->variables;
  buffer_printf(out, "?%s", variables[var].name);
  for (Var other = 0; other < var; other++)
    if (strcmp(variables[other].name, variables[var].name) == 0)
      buffer_add_char(out, '\'');
}

static void add_template(Buffer *out, const char *label, Template template,
                         const PrintStyle *style) {
  for (size_t i = 0; i < template.count; i++) {
    const QuadPattern *quad = &template.quads[i];
    buffer_printf(out, " %s(", label);
    print_triple(out, &(TriplePattern){quad->s, quad->p, quad->o}, style);
    buffer_add_string(out, atom_is_present(quad->graph) ? " in " : "");
    print_atom(out, quad->graph, style);
    buffer_add_string(out, atom_is_present(quad->stream) ? " on " : "");
    print_atom(out, quad->stream, style);
    buffer_add_char(out, ')');
  }
}

static void add_graphs(Buffer *out, const char *label, const Term *graphs, size_t count,
                       const PrintStyle *style) {
  buffer_printf(out, " %s(", label);
  for (size_t i = 0; i < count; i++)
    print_term(out, graphs[i], style);
  buffer_add_char(out, ')');
}

static void add_statement(Buffer *out, const Statement *statement) {
  static const char *const modes[] = {"", "", " RSTREAM", " ISTREAM", " DSTREAM", " CHANGES"};
  PrintStyle style = {statement->script, print_name, (void *)statement, NULL};
  const Dataset *dataset = &statement->dataset;
  buffer_printf(out, "%s%s%s", out->length ? "\n" : "", statement->name, modes[statement->mode]);
  add_template(out, "delete", statement->deletes, &style);
  add_template(out, "insert", statement->inserts, &style);
  add_template(out, statement->kind == STATEMENT_VIEW ? "view" : "construct", statement->construct,
               &style);
  if (dataset->has_default)
    add_graphs(out, "from", dataset->defaults, dataset->default_count, &style);
  if (dataset->has_named)
    add_graphs(out, "named", dataset->named, dataset->named_count, &style);
  for (size_t i = 0; i < dataset->stream_count; i++) {
    buffer_add_string(out, " merge ");
    print_atom(out, dataset->streams[i].stream, &style);
    print_window(out, &dataset->streams[i].window, &style);
  }
  if (statement->where) {
    buffer_add_char(out, ' ');
    print_op(out, statement->where, &style);
  }
}

const char *script_summary(const char *text, WeirSource source, ParseOptions options) {
  static char summary[4096];
  Buffer input = {0};
  Buffer out = {0};
  buffer_printf(&input, "%s%s", prologue, text);
  source.file = "rules/q.rq";
  source.text = input.bytes;
  source.length = input.length;
  options.dict = dict_new();
  Script *script = NULL;
  WeirError error;
  if (script_parse(&source, &options, &script, &error) == WEIR_OK) {
    VEC_EACH (statement, script->statements)
      add_statement(&out, *statement);
    VEC_EACH (note, script->notes)
      if (note->is_warning)
        buffer_printf(&out, "\nwarning: %s", note->message);
  } else {
    buffer_printf(&out, "%u:%u: %s", error.line - 1, error.column, error.message);
  }
  (void)snprintf(summary, sizeof summary, "%s", buffer_string(&out));
  script_free(script);
  dict_free(options.dict);
  buffer_free(&input);
  buffer_free(&out);
  return summary;
}

void assert_holds(const char *actual, const char *part, const char *file, unsigned line) {
  harness_assert_text(strstr(actual, part) ? part : actual, part, file, line);
}
