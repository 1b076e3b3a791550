#include "sparql/template.h"

#include "base/hash.h"

void template_bind_blanks(const Statement *statement, Dict *dict, uint64_t entropy, Term *row) {
  for (Var var = 0; var < statement->variable_count; var++)
    if (statement->variables[var].kind == VAR_TEMPLATE_BLANK)
      row[var] = dict_fresh_blank(dict, entropy, hash_combine(entropy, var));
}

static Term atom_value(Atom atom, const Term *row) {
  return atom.term ? atom.term : row[atom.var];
}

static bool is_resource(Term term) {
  WeirTermKind kind = term_kind(term);
  return kind == WEIR_IRI || kind == WEIR_BLANK;
}

bool template_quad(const QuadPattern *pattern, const Term *row, Quad *out) {
  bool has_graph = atom_is_present(pattern->graph);
  *out =
      (Quad){atom_value(pattern->s, row), atom_value(pattern->p, row), atom_value(pattern->o, row),
             has_graph ? atom_value(pattern->graph, row) : TERM_DEFAULT_GRAPH};
  return is_resource(out->s) && term_kind(out->p) == WEIR_IRI && out->o &&
         (out->g == TERM_DEFAULT_GRAPH || is_resource(out->g));
}
