#include "engine/query.h"

#include "base/sort.h"
#include "engine/outbox.h"
#include "engine/provenance/hooks.h"
#include "engine/remote.h"

static int compare_rows(const void *a, const void *b, void *order) {
  return row_order_compare(order, a, b);
}

void rows_sort(Rows *rows, const RowOrder *order) {
  if (rows->count > 1)
    sort_items(rows->words, rows->count, (rows->width + 1) * sizeof(Term), compare_rows,
               (void *)order);
}

static int64_t *tally_of(Table *tallies, const Term *row) {
  bool created = false;
  return table_payload(tallies, table_insert(tallies, row, &created));
}

/* A row whose hidden sort keys alone have changed is neither gained nor lost. */
static void cancel_by_visible_columns(Rows *rows, size_t visible) {
  Table net;
  table_init(&net, visible, sizeof(int64_t));
  ROWS_EACH (row, rows)
    *tally_of(&net, row) += row_weight(rows, row);
  ROWS_EACH (row, rows) {
    int64_t *left = tally_of(&net, row), weight = row_weight(rows, row);
    int64_t low = *left < 0 ? *left : 0, high = *left > 0 ? *left : 0;
    weight = weight < low ? low : weight > high ? high : weight;
    *left -= weight;
    row[rows->width] = (uint64_t)weight;
  }
  table_free(&net);
}

static void keep_first_copies(Rows *rows, size_t visible) {
  Table seen;
  table_init(&seen, visible, sizeof(int64_t));
  ROWS_EACH (row, rows)
    row[rows->width] = (*tally_of(&seen, row))++ == 0;
  table_free(&seen);
}

static void keep_slice(Rows *rows, uint64_t skip, uint64_t limit) {
  ROWS_EACH (row, rows) {
    uint64_t *weight = &row[rows->width];
    uint64_t skipped = *weight < skip ? *weight : skip;
    skip -= skipped;
    *weight = *weight - skipped < limit ? *weight - skipped : limit;
    limit -= *weight;
  }
}

void query_report(WeirEngine *engine, WeirStatement *statement) {
  const Compiled *compiled = &statement->compiled;
  Rows *rows = &compiled->outlet->news;
  if (UNLIKELY(engine->transaction.is_silent) && compiled->mode != WEIR_CHANGES)
    return;
  Showing showing = showing_of(statement);
  if (rows->count > 1 && compiled->visible < rows->width && !compiled->outlet->kind.is_whole) {
    /* Which copies cancel decides where the others stand, so it must not follow the plan. */
    rows_sort(rows, &compiled->order);
    cancel_by_visible_columns(rows, compiled->visible);
  }
  if (!showing.losses)
    rows_drop_losses(rows);
  rows_sort(rows, &compiled->order);
  if (compiled->distinct && (rows->count > 1 || row_weight(rows, rows->words) > 1))
    keep_first_copies(rows, compiled->visible);
  if (compiled->skip || compiled->limit != NO_LIMIT)
    keep_slice(rows, compiled->skip, compiled->limit);
  outbox_add_report(engine, statement, rows, compiled->visible, showing,
                    compiled->mode == WEIR_RSTREAM && !compiled->streaming.is_per_event);
}

void weir_statement_result(WeirStatement *statement,
                           void (*sink)(void *data, const WeirReport *report), void *data) {
  const Compiled *compiled = &statement->compiled;
  WeirReport report = report_start(statement);
  VEC(Term) terms = {0};
  VEC_RESERVE(terms, 1);
  report.time = statement->last_time;
  if (report.mode == WEIR_RSTREAM && !compiled->streaming.is_per_event) {
    report.added_count = statement->last_count;
    report.open = statement->last_open;
    report.close = statement->last_close;
  } else if (!report.is_graph && !compiled->streaming.is_per_event &&
             compiled->outlet->kind.reader == READER_QUERY) {
    Rows rows = {.width = compiled->order.width};
    EngineTap *tap = statement->program->engine->tap;
    if (statement->remote)
      tap->contents(tap, statement, &rows);
    else
      node_contents(&compiled->outlet->node, &rows);
    rows_consolidate(&rows);
    rows_sort(&rows, &compiled->order);
    ROWS_EACH (row, &rows)
      for (int64_t copy = 0; copy < row_weight(&rows, row); copy++, report.added_count++)
        for (size_t i = 0; i < report.width; i++)
          VEC_PUSH(terms, row[i]);
    rows_free(&rows);
  }
  report.added = report.removed =
      statement->last_rows.count ? statement->last_rows.items : terms.items;
  if (statement->trace)
    lineage_recall(statement->program->engine, statement, &report);
  sink(data, &report);
  VEC_FREE(terms);
}
