/* Each derived quad counts its derivations. A count from views that are not recursive is proof. A
 * count from recursive ones may be circular, so a quad that loses a derivation and has only such
 * counts left is removed, with all that follows from it, before whatever still has a count is put
 * back. This is delete-and-rederive, with the counts standing in for the search. */
#include "engine/view.h"

#include <string.h>

#include "base/hash.h"
#include "engine/provenance/hooks.h"
#include "engine/rule.h"
#include "engine/tick.h"
#include "engine/transaction.h"
#include "sparql/template.h"

typedef struct {
  int64_t plain, recursive;
  int64_t is_asserted;
} Support;

enum { QUAD_WORDS = 4, SUPPORT_WORDS = sizeof(Support) / sizeof(uint64_t) };

/* What counting a new quad takes, about. */
enum { BYTES_PER_QUAD = 128 };

#define KEY_OF(quad) ((const Term[]){(quad)->s, (quad)->p, (quad)->o, (quad)->g})

/* The table retains no term: between transactions, each of its quads is in the store. */
void views_init(Views *views) {
  table_init(&views->supports, QUAD_WORDS, sizeof(Support));
}

void views_free(Views *views) {
  table_free(&views->supports);
  VEC_FREE(views->suspects);
  VEC_FREE(views->candidates);
}

void views_roll_back(Views *views) {
  views->suspects.count = views->candidates.count = 0;
  views_shrink(views);
}

void views_shrink(Views *views) {
  if (views->suspects.count || views->candidates.count)
    return;
  VEC_FREE(views->suspects);
  VEC_FREE(views->candidates);
  Table swollen = views->supports;
  if (swollen.capacity < NODE_MANY_ROWS || swollen.count > swollen.capacity / 4)
    return;
  views_init(views);
  TABLE_EACH (id, &swollen) {
    uint32_t copy = table_insert(&views->supports, table_key(&swollen, id), &(bool){false});
    memcpy(table_payload(&views->supports, copy), table_payload(&swollen, id), sizeof(Support));
  }
  table_free(&swollen);
}

static void restore_support(void *supports, const uint64_t *words) {
  bool created = false;
  uint32_t id = table_insert(supports, words, &created);
  Support *support = table_payload(supports, id);
  memcpy(support, words + QUAD_WORDS, sizeof *support);
  if (!support->plain && !support->recursive)
    table_remove(supports, id);
}

static Support *edit(WeirEngine *engine, uint32_t id) {
  Table *supports = &engine->views.supports;
  Undo *undo = &engine->network->undo;
  if (undo->is_on)
    words_copy(undo_add(undo, restore_support, supports, QUAD_WORDS + SUPPORT_WORDS),
               table_key(supports, id), QUAD_WORDS + SUPPORT_WORDS);
  return table_payload(supports, id);
}

static uint32_t find(const WeirEngine *engine, const Quad *quad) {
  const Table *supports = &engine->views.supports;
  return supports->count ? table_find(supports, KEY_OF(quad)) : 0;
}

void views_assert(WeirEngine *engine, const Quad *quad) {
  uint32_t id = find(engine, quad);
  if (id)
    edit(engine, id)->is_asserted = true;
  network_insert(engine->network, quad);
}

void views_retract(WeirEngine *engine, const Quad *quad) {
  uint32_t id = find(engine, quad);
  if (!id) {
    network_remove(engine->network, quad);
    return;
  }
  edit(engine, id)->is_asserted = false;
  VEC_PUSH(engine->views.suspects, *quad);
}

/* Returns whether the store lacks the quad, and nothing else has derived it. */
static bool count(WeirEngine *engine, const WeirStatement *view, const Quad *quad, int64_t weight) {
  Views *views = &engine->views;
  bool created = false;
  Support *support = edit(engine, table_insert(&views->supports, KEY_OF(quad), &created));
  if (created)
    support->is_asserted = store_contains(engine->store, quad);
  if (weight < 0)
    VEC_PUSH(views->suspects, *quad);
  else if (!support->plain && !support->recursive)
    VEC_PUSH(views->candidates, *quad);
  *(view->is_recursive ? &support->recursive : &support->plain) += weight;
  return created && !support->is_asserted;
}

/* The store changes only once all is counted, by when an explosion would have filled the memory. */
static bool may_derive(WeirEngine *engine, size_t new_quads) {
  if (new_quads > limit_of(LIMIT_QUERY_MEMORY) / BYTES_PER_QUAD &&
      new_quads > tick_changes_left(engine))
    tick_count_changes(engine, new_quads);
  transaction_check_growth(engine);
  return engine->transaction.status == WEIR_OK;
}

/* With `may_stop`, it ends the transaction if the rows are too many. */
static void count_rows(WeirEngine *engine, WeirStatement *view, const Rows *rows, int64_t sign,
                       bool may_stop) {
  size_t new_quads = 0;
  const Template *template = &view->algebra->construct;
  if (UNLIKELY(view->is_barred))
    return;
  view->fired_round = engine->stats.rounds + 1;
  ROWS_EACH (row, rows) {
    if (UNLIKELY(new_quads >= NODE_MANY_ROWS) && may_stop && !may_derive(engine, new_quads))
      return;
    int64_t weight = row_weight(rows, row) * sign;
    view->firings += weight > 0;
    rule_load(view, row);
    /* A solution must name the same nodes when it is retracted. */
    if (view->makes_blanks)
      template_bind_blanks(view->algebra, engine->dict,
                           hash_combine(hash_combine(engine->options.seed, view->salt),
                                        row_content_hash(row, rows->width)),
                           view->solution);
    if (UNLIKELY(view->trace != NULL) && weight > 0)
      lineage_view_row(engine, view, row);
    Quad quad;
    for (size_t i = 0; i < template->count; i++)
      if (template_quad(&template->quads[i], view->solution, &quad))
        new_quads += count(engine, view, &quad, weight);
  }
}

void view_count_all(WeirEngine *engine, WeirStatement *view, int64_t sign) {
  Rows rows = {.width = view->compiled.visible};
  node_contents(&view->compiled.outlet->node, &rows);
  count_rows(engine, view, &rows, sign, false);
  rows_free(&rows);
}

static void count_news(WeirEngine *engine) {
  NodeList *ready = &engine->network->ready[READER_VIEW];
  VEC_EACH (node, *ready) {
    Outlet *outlet = (Outlet *)*node;
    WeirStatement *view = outlet->owner;
    if (!view->is_muted && !engine->views.must_recount && engine->transaction.status == WEIR_OK)
      count_rows(engine, view, &outlet->news, 1, engine->network->undo.is_on);
    outlet_discard(outlet);
  }
  ready->count = 0;
}

static void count_every_view(WeirEngine *engine) {
  STATEMENTS_EACH (statement, engine) {
    uint64_t firings = (*statement)->firings;
    if ((*statement)->algebra->kind == STATEMENT_VIEW && !(*statement)->is_muted &&
        (*statement)->compiled.outlet)
      view_count_all(engine, *statement, 1);
    (*statement)->firings = firings;
  }
}

/* A broken view can no longer say what it has derived, but the others can. */
static void withdraw_broken(WeirEngine *engine) {
  Views *views = &engine->views;
  undo_set(&engine->network->undo, &views->must_recount, false);
  TABLE_EACH (id, &views->supports) {
    Support *support = edit(engine, id);
    support->plain = support->recursive = 0;
    const Term *key = table_key(&views->supports, id);
    VEC_PUSH(views->suspects, (Quad){key[0], key[1], key[2], key[3]});
  }
  count_every_view(engine);
}

static size_t remove_suspects(WeirEngine *engine) {
  Views *views = &engine->views;
  size_t removed = 0;
  VEC_EACH (quad, views->suspects) {
    uint32_t id = find(engine, quad);
    if (!id)
      continue;
    const Support *support = table_payload(&views->supports, id);
    if (support->plain)
      continue;
    if (!support->is_asserted && network_remove(engine->network, quad)) {
      removed++;
      VEC_PUSH(views->candidates, *quad);
    }
    if (!support->recursive) {
      edit(engine, id);
      table_remove(&views->supports, id);
    }
  }
  views->suspects.count = 0;
  return removed;
}

static size_t insert_candidates(WeirEngine *engine) {
  size_t inserted = 0;
  VEC_EACH (quad, engine->views.candidates) {
    inserted += find(engine, quad) && network_insert(engine->network, quad);
    if (UNLIKELY(inserted >= NODE_MANY_ROWS) && !may_derive(engine, 0))
      break;
  }
  engine->views.candidates.count = 0;
  return inserted;
}

void views_update(WeirEngine *engine) {
  for (size_t passes = 0; engine->transaction.status == WEIR_OK; passes++) {
    if (UNLIKELY(engine->network->broken_count != engine->broken_seen))
      tick_find_broken(engine);
    count_news(engine);
    if (UNLIKELY(engine->views.must_recount))
      transaction_check_memory(engine);
    if (UNLIKELY(engine->transaction.status != WEIR_OK))
      return;
    if (UNLIKELY(engine->views.must_recount))
      withdraw_broken(engine);
    size_t changes = remove_suspects(engine);
    if (!changes)
      changes = insert_candidates(engine);
    if (!changes)
      return;
    tick_count_changes(engine, changes);
    if (passes == limit_of(LIMIT_VIEW_PASSES))
      transaction_run_away(engine, engine->stats.rounds + 1, "views were still changing (%s)",
                           LIMIT_LABEL(LIMIT_VIEW_PASSES));
    network_pass(engine->network);
  }
}

void views_list_asserted(const WeirEngine *engine, Quads *out) {
  const Table *supports = &engine->views.supports;
  TABLE_EACH (id, supports) {
    const Term *key = table_key(supports, id);
    if (((const Support *)table_payload(supports, id))->is_asserted)
      VEC_PUSH(*out, (Quad){key[0], key[1], key[2], key[3]});
  }
}

void views_recount(WeirEngine *engine, const Quads *asserted) {
  Views *views = &engine->views;
  count_every_view(engine);
  TABLE_EACH (id, &views->supports)
    ((Support *)table_payload(&views->supports, id))->is_asserted = false;
  VEC_EACH (quad, *asserted)
    views_assert(engine, quad);
  network_discard_news(engine->network);
  views_update(engine);
}
