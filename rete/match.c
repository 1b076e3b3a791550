/* OPTIONAL, EXISTS and MINUS.
 *
 * The tally of each left row is the total weight of the right rows that match it, and what the
 * row gives on its own changes when that leaves or reaches zero. Gains on the right are taken
 * first and losses last, so that replacing a match does not show the row unmatched. */
#include "rete/join.h"

static Term *left_slots(const Match *self) {
  return self->chain.slots + SLOT_FIRST;
}

static Term *right_slots(const Match *self) {
  return left_slots(self) + self->left.columns.count;
}

/* For OPTIONAL it emits the pair too. */
static bool pair_matches(const Match *self, Run *run, int64_t weight) {
  size_t before = run->out->count;
  run->budget--;
  return !chain_run(&self->chain, run, weight) || run->out->count != before;
}

static void emit_left(const Match *self, bool is_matched, int64_t weight, Rows *out) {
  if (self->kind == MATCH_EXISTS) {
    Term *row = rows_add(out, weight);
    words_copy(row, left_slots(self), self->left.columns.count);
    row[self->left.columns.count] = term_boolean(is_matched);
  } else if (!is_matched && self->kind == MATCH_MINUS) {
    rows_add_copy(out, left_slots(self), weight);
  } else if (!is_matched) {
    row_gather(rows_add(out, weight), self->chain.slots, self->bare);
  }
}

enum { BY_KEY, EVERY_ROW }; /* the indexes of a side; the second only if the key is loose */

/* The rows of the other side that may match a row: one list, or two if the key is loose. */
typedef struct {
  const Bag *rows;
  size_t index;
  uint32_t id, then;
} Partners;

static Partners partners_of(const Match *self, const MatchSide *own, const Term *row,
                            const MatchSide *other) {
  const Bag *rows = &other->rows;
  ROW_BUFFER(key);
  row_gather(key, row, own->key);
  if (self->has_loose_key && !key[0])
    return (Partners){rows, EVERY_ROW, bag_first(rows, EVERY_ROW, key), 0};
  uint32_t equal = bag_first(rows, BY_KEY, key);
  uint32_t unbound = self->has_loose_key ? bag_first(rows, BY_KEY, &(Term){0}) : 0;
  return (Partners){rows, BY_KEY, equal ? equal : unbound, equal ? unbound : 0};
}

/* 0 past the last. */
static uint32_t next_partner(Partners *partners) {
  uint32_t id = partners->id;
  partners->id = id ? bag_next(partners->rows, partners->index, id) : 0;
  if (!partners->id) {
    partners->id = partners->then;
    partners->then = 0;
  }
  return id;
}

/* Emits all that the left row in the slots gives, and returns its tally. */
static int64_t match_left(const Match *self, Run *run, int64_t weight) {
  const Bag *right = &self->right.rows;
  int64_t tally = 0;
  Partners partners = partners_of(self, &self->left, left_slots(self), &self->right);
  for (uint32_t id = next_partner(&partners); id && run->budget >= 0;
       id = next_partner(&partners)) {
    int64_t right_weight = bag_entry(right, id)->weight;
    words_copy(right_slots(self), bag_row(right, id), self->right.columns.count);
    if (pair_matches(self, run, (int64_t)((uint64_t)weight * (uint64_t)right_weight)))
      tally += right_weight;
  }
  emit_left(self, tally != 0, weight, run->out);
  return tally;
}

static void change_left(Match *self, Run *run, int64_t weight) {
  Bag *left = &self->left.rows;
  uint32_t known = self->kind == MATCH_OPTIONAL ? 0 : table_find(&left->rows, left_slots(self));
  int64_t tally = known ? bag_entry(left, known)->tally : match_left(self, run, weight);
  if (known)
    emit_left(self, tally != 0, weight, run->out);
  uint32_t id = bag_add(left, left_slots(self), weight);
  if (id)
    bag_entry(left, id)->tally = tally;
}

static void change_right(Match *self, Run *run, int64_t weight) {
  const Bag *left = &self->left.rows;
  Partners partners = partners_of(self, &self->right, right_slots(self), &self->left);
  for (uint32_t id = next_partner(&partners); id && run->budget >= 0;
       id = next_partner(&partners)) {
    BagEntry *entry = bag_entry(left, id);
    words_copy(left_slots(self), bag_row(left, id), self->left.columns.count);
    if (!pair_matches(self, run, (int64_t)((uint64_t)weight * (uint64_t)entry->weight)))
      continue;
    bool was_matched = entry->tally != 0;
    entry->tally += weight;
    if (was_matched != (entry->tally != 0) || (self->echoes && weight < 0)) {
      emit_left(self, was_matched, -entry->weight, run->out);
      emit_left(self, entry->tally != 0, entry->weight, run->out);
    }
  }
  bag_add(&self->right.rows, right_slots(self), weight);
}

static void take_right(Match *self, Run *run, bool gains) {
  const Rows *in = &self->node.inputs.items[1]->out;
  NODE_ROWS_EACH (row, in, &self->node) {
    if ((row_weight(in, row) > 0) != gains)
      continue;
    row_gather(right_slots(self), row, self->right.columns);
    change_right(self, run, row_weight(in, row));
  }
}

static void run(Node *node) {
  Match *self = (Match *)node;
  const Rows *in = &node->inputs.items[0]->out;
  Run run = run_start(node, &node->out);
  take_right(self, &run, true);
  NODE_ROWS_EACH (row, in, &self->node) {
    row_gather(left_slots(self), row, self->left.columns);
    change_left(self, &run, row_weight(in, row));
  }
  take_right(self, &run, false);
  run_finish(node, &run);
}

static void contents(Node *node, Rows *out) {
  const Match *self = (Match *)node;
  const Bag *left = &self->left.rows;
  Run run = run_start(node, out);
  TABLE_EACH (id, &left->rows) {
    words_copy(left_slots(self), bag_row(left, id), self->left.columns.count);
    match_left(self, &run, bag_entry(left, id)->weight);
  }
  run_finish(node, &run);
}

static size_t size(const Node *node) {
  const Match *self = (const Match *)node;
  return self->left.rows.rows.count + self->right.rows.rows.count;
}

static void release(Node *node) {
  bag_free(&((Match *)node)->left.rows);
  bag_free(&((Match *)node)->right.rows);
}

static const NodeType match_types[] = {
    [MATCH_OPTIONAL] = {"optional", run, contents, run, size, release},
    [MATCH_EXISTS] = {"exists", run, contents, run, size, release},
    [MATCH_MINUS] = {"minus", run, contents, run, size, release},
};

static void init_side(Node *node, MatchSide *side, Source source, Columns key) {
  node_add_input(node, source.node);
  side->columns = node_keep_columns(node, source.columns);
  side->key = node_keep_columns(node, key);
  bag_init(&side->rows, node->network->dict, source.columns.count);
  bag_index(&side->rows, side->key);
}

Match *match_new(MatchKind kind, Source left, Source right, Columns left_key, Columns right_key,
                 bool echoes) {
  size_t width = left.columns.count + (kind == MATCH_EXISTS);
  Match *self = node_new(left.node->network, &match_types[kind], sizeof *self, width);
  self->kind = kind;
  self->echoes = echoes;
  node_note(&self->node, echoes);
  init_side(&self->node, &self->left, left, left_key);
  init_side(&self->node, &self->right, right, right_key);
  return self;
}

void match_loosen_key(Match *match) {
  match->has_loose_key = true;
  node_note(&match->node, true);
  bag_index(&match->left.rows, (Columns){0});
  bag_index(&match->right.rows, (Columns){0});
}
