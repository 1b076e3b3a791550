/* Nested loops whose inner step, the body, has a SERVICE somewhere in it.
 *
 * The body is attempted on each row. If it needs an answer that has not come, the attempt is given
 * up and the row is deferred. Once many rows wait, all that they want is asked for together, and
 * they are attempted again. So a SERVICE is batched wherever it stands: in OPTIONAL, UNION or
 * EXISTS too. An attempt's solutions are held until it ends, as none could be taken back.
 *
 * Saved rows are laid over the trail above `top`, so the outer step finds the row as it left it. */
#include "sparql/exec/steps.h"

/* The first answers come early, and later requests are full even with many endpoints. */
enum { DEFERRED_ROWS_MAX = 32 * SERVICE_BATCH };

typedef struct {
  VEC(Term) terms;
  size_t taken;
} Queue;

typedef struct {
  Step step;
  Step *outer, *body;
  size_t width, top;
  size_t patience; /* rows that may be deferred before the next requests */
  Queue deferred, retried, ready;
  bool is_drained;
} Batch;

static void queue_clear(Queue *queue) {
  queue->terms.count = queue->taken = 0;
}

static bool save_row(Batch *batch, Run *run, Queue *queue) {
  VEC_RESERVE(queue->terms, batch->width);
  words_copy(queue->terms.items + queue->terms.count, run->row, batch->width);
  queue->terms.count += batch->width;
  size_t terms =
      batch->deferred.terms.count + batch->retried.terms.count + batch->ready.terms.count;
  return run_hold(run, &batch->step, terms * sizeof(Term));
}

/* False if the queue has no more. */
static bool restore_row(const Batch *batch, Run *run, Queue *queue) {
  if (queue->taken == queue->terms.count)
    return false;
  run_undo(run, batch->top);
  for (Var var = 0; var < batch->width; var++, queue->taken++)
    if (run->row[var] != queue->terms.items[queue->taken])
      run_set(run, var, queue->terms.items[queue->taken]);
  return true;
}

static void attempt(Batch *batch, Run *run) {
  queue_clear(&batch->ready);
  run->attempts++;
  step_open(batch->body, run);
  while (step_next(batch->body, run) && run_tick(run))
    save_row(batch, run, &batch->ready);
  run->attempts--;
  if (!run->is_deferring)
    return;
  run->is_deferring = false;
  run->status = WEIR_OK;
  run_undo(run, batch->body->mark);
  queue_clear(&batch->ready);
  save_row(batch, run, &batch->deferred);
}

static void attempt_new_row(Batch *batch, Run *run) {
  run_undo(run, batch->top);
  batch->is_drained = !step_next(batch->outer, run) || run->status != WEIR_OK;
  batch->top = run->trail.count;
  if (!batch->is_drained)
    attempt(batch, run);
}

static void ask_and_retry(Batch *batch, Run *run) {
  services_ask(run);
  Queue spent = batch->retried;
  batch->retried = batch->deferred;
  batch->deferred = spent;
  queue_clear(&batch->deferred);
  if (batch->patience < DEFERRED_ROWS_MAX)
    batch->patience *= 2;
}

static void batch_open(Step *step, Run *run) {
  Batch *batch = (Batch *)step;
  queue_clear(&batch->deferred);
  queue_clear(&batch->retried);
  queue_clear(&batch->ready);
  batch->is_drained = false;
  step_open(batch->outer, run);
  batch->top = run->trail.count;
}

static bool batch_next(Step *step, Run *run) {
  Batch *batch = (Batch *)step;
  while (run_tick(run)) {
    if (restore_row(batch, run, &batch->ready))
      return true;
    if (restore_row(batch, run, &batch->retried))
      attempt(batch, run);
    else if (!batch->is_drained && batch->deferred.terms.count < batch->patience * batch->width)
      attempt_new_row(batch, run);
    /* The last few rows leave it to an enclosing batch, which has more to add. */
    else if (!batch->deferred.terms.count || (batch->is_drained && run_defer(run)))
      return false;
    else
      ask_and_retry(batch, run);
  }
  return false;
}

static void batch_free(Step *step) {
  Batch *batch = (Batch *)step;
  VEC_FREE(batch->deferred.terms);
  VEC_FREE(batch->retried.terms);
  VEC_FREE(batch->ready.terms);
}

Step *step_batch(Run *run, Step *outer, Step *body) {
  static const StepType type = {batch_open, batch_next, batch_free};
  Batch *batch = NEW_STEP(run, Batch, &type);
  batch->outer = outer;
  batch->body = body;
  batch->width = run->statement->variable_count + 1;
  batch->patience = SERVICE_BATCH;
  return &batch->step;
}
