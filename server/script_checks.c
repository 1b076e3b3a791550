#include "server/script_checks.h"

#include "base/hash.h"

bool script_check_subscription(const Script *script, Problem *problem) {
  VEC_EACH (each, script->statements)
    if (!statement_only_reads(*each))
      return problem_check(problem,
                           script_error(script, (*each)->offset, &problem->error, WEIR_BAD_INPUT,
                                        "a subscription cannot change the store or emit "
                                        "events; PUT a rule to /queries/NAME"));
  return script->statements.count == 1 ||
         problem_set(problem, HTTP_BAD_REQUEST, "a subscription is one query, and this holds %zu",
                     script->statements.count);
}

static uint64_t add_term(uint64_t hash, Term term) {
  return hash_combine(hash, term_kind(term) == WEIR_UNBOUND ? 0 : term_content_hash(term));
}

static uint64_t add_data(uint64_t hash, const Template *data) {
  for (size_t i = 0; i < data->count; i++) {
    const QuadPattern *quad = &data->quads[i];
    const Atom atoms[] = {quad->s, quad->p, quad->o, quad->graph, quad->stream};
    for (size_t j = 0; j < COUNT_OF(atoms); j++)
      hash = add_term(hash, atoms[j].term);
  }
  return hash;
}

uint64_t script_setup_hash(const Script *script) {
  uint64_t hash = 0;
  VEC_EACH (each, script->statements) {
    const Statement *statement = *each;
    if (statement->kind < STATEMENT_INSERT_DATA)
      continue;
    hash = hash_combine(hash, statement->kind);
    hash = add_term(hash_combine(hash, statement->from.kind), statement->from.name);
    hash = add_term(hash_combine(hash, statement->to.kind), statement->to.name);
    hash = add_data(add_data(hash, &statement->inserts), &statement->deletes);
  }
  return hash;
}
