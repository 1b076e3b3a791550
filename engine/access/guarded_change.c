/* An agent's changes to the store: worked out on what it may read, and made only if all of them are
 * allowed. Whether a quad is there plays no part in the verdict, so a refusal tells nothing. */
#include "engine/access/grants.h"

typedef struct {
  VEC(Quad) removed, added;
  const UpdateTarget *target;
} Notes;

static void note_insert(void *notes, const Quad *quad) {
  VEC_PUSH(((Notes *)notes)->added, *quad);
}

static void note_remove(void *notes, const Quad *quad) {
  VEC_PUSH(((Notes *)notes)->removed, *quad);
}

static WeirStatus fetch(void *notes, const char *iri, QuadSink sink, void *sink_data,
                        WeirError *error) {
  const UpdateTarget *target = ((Notes *)notes)->target;
  return target->fetch(target->data, iri, sink, sink_data, error);
}

WeirStatus grants_change(Grants *grants, GuardedChange change, void *data,
                         const UpdateTarget *target, WeirError *error) {
  Notes notes = {.target = target};
  Store *visible = grants_restrict(grants);
  WeirStatus status = change(
      data, visible,
      &(UpdateTarget){note_insert, note_remove, target->fetch ? fetch : NULL, &notes}, error);
  store_free(visible);
  if (status == WEIR_OK)
    status = grants_check_changes(grants, notes.removed.items, notes.removed.count,
                                  notes.added.items, notes.added.count, error);
  for (size_t i = 0; status == WEIR_OK && i < notes.removed.count; i++)
    target->remove(target->data, &notes.removed.items[i]);
  for (size_t i = 0; status == WEIR_OK && i < notes.added.count; i++)
    target->insert(target->data, &notes.added.items[i]);
  VEC_FREE(notes.removed);
  VEC_FREE(notes.added);
  return status;
}

typedef struct {
  const Statement *statement;
  EvalOptions options;
} Operation;

static WeirStatus run_operation(void *data, const Store *visible, const UpdateTarget *target,
                                WeirError *error) {
  Operation *operation = data;
  operation->options.store = visible;
  return update_run(operation->statement, &operation->options, target, error);
}

WeirStatus grants_run_update(Grants *grants, const Statement *statement, const EvalOptions *options,
                             const UpdateTarget *target, WeirError *error) {
  if (!grants)
    return update_run(statement, options, target, error);
  return grants_change(grants, run_operation, &(Operation){statement, *options}, target, error);
}
