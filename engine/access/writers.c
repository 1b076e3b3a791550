/* Rules and views write with their agent's rights. */
#include "base/error.h"
#include "engine/access/viewer.h"
#include "engine/view.h"

/* Each stream's triples are taken as one event. */
static bool may_emit(Grants *grants, const EmittedTriple *emitted, size_t count) {
  VEC(Triple) triples = {0};
  bool is_allowed = true;
  for (size_t first = 0, end = 0; is_allowed && emitted && first < count; first = end) {
    Term stream = emitted[first].stream;
    while (end < count && emitted[end].stream == stream)
      end++;
    if (grants_extent(grants, MAY_CREATE, (Place){.stream = stream}, 0) == EXTENT_ALL ||
        grants_own_stream(grants, stream))
      continue;
    triples.count = 0;
    for (size_t i = first; i < end; i++)
      VEC_PUSH(triples, emitted[i].triple);
    Event event = {.stream = stream, .triples = triples.items, .count = triples.count};
    is_allowed = grants_check_event(grants, &event, NULL) == WEIR_OK;
  }
  VEC_FREE(triples);
  return is_allowed;
}

#define SINCE(list, first) ((list).items ? (list).items + (first) : NULL), (list).count - (first)

/* To fail the input would let one agent's rule hold up everyone's streams. */
void access_check_match(WeirEngine *engine, WeirStatement *rule, RoundMark before) {
  Grants *grants = rule->program->viewer->grants;
  Round *round = &engine->round;
  if (!grants || (grants_check_changes(grants, SINCE(round->deletes, before.deletes),
                                       SINCE(round->inserts, before.inserts), NULL) == WEIR_OK &&
                  may_emit(grants, SINCE(round->emitted, before.emitted))))
    return;
  round->deletes.count = before.deletes;
  round->inserts.count = before.inserts;
  round->emitted.count = before.emitted;
  /* Whoever caused the tick is told too, so the warning holds none of the data. */
  if (!rule->has_warned_of_rights)
    engine_notify(engine, WEIR_NOTICE_WARNING,
                  "the policy forbids what the rule '%s' would write: such matches write nothing",
                  rule->name);
  rule->has_warned_of_rights = true;
}

bool view_is_allowed(const WeirStatement *view) {
  const Template *template = &view->algebra->construct;
  Grants *grants = view->program->viewer ? view->program->viewer->grants : NULL;
  for (size_t i = 0; grants && i < template->count; i++) {
    Atom graph = template->quads[i].graph;
    Place place = {.graph = graph.term ? graph.term : TERM_DEFAULT_GRAPH};
    Term predicate = template->quads[i].p.term;
    if (atom_is_variable(graph) ||
        grants_extent(grants, MAY_CREATE, place, predicate) != EXTENT_ALL ||
        grants_extent(grants, MAY_DELETE, place, predicate) != EXTENT_ALL)
      return false;
  }
  return true;
}

WeirStatus program_check_views(const WeirProgram *program, WeirError *error) {
  VEC_EACH (statement, program->statements)
    if ((*statement)->is_barred)
      return script_error((*statement)->algebra->script, (*statement)->algebra->offset, error,
                          WEIR_FORBIDDEN,
                          "a view needs acl:Write on its graph, with no condition but on "
                          "properties, and the policy does not give this agent that");
  return WEIR_OK;
}

static void review_view(WeirEngine *engine, WeirStatement *view) {
  bool is_barred = !view_is_allowed(view);
  if (is_barred == (view->is_barred != 0))
    return;
  if (is_barred && !view->is_muted)
    view_count_all(engine, view, -1);
  undo_set(&engine->network->undo, &view->is_barred, is_barred);
  if (!is_barred && !view->is_muted)
    view_count_all(engine, view, 1);
}

/* The last report of a stepped window is what a new subscriber would be given. */
static void forget_last_report(WeirEngine *engine, WeirStatement *statement) {
  terms_release(engine->dict, statement->last_rows.items, statement->last_rows.count);
  statement->last_rows.count = statement->last_count = 0;
}

void access_review_statements(Viewer *viewer) {
  STATEMENTS_EACH (each, viewer->engine) {
    WeirStatement *statement = *each;
    if (statement->program->viewer != viewer || !statement->compiled.outlet)
      continue;
    statement->has_warned_of_rights = false;
    if (statement->algebra->kind == STATEMENT_VIEW)
      review_view(viewer->engine, statement);
    else
      forget_last_report(viewer->engine, statement);
  }
}
