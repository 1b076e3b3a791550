/* While each event has subjects of its own, as observations do, a part is all that is known of its
 * subject, and the star keeps nothing. From the first repeat on, each subject has an entry.
 * When a second, different part comes, the subject spills: its values are counted one by one, and
 * a value that comes or goes is combined with those of the other arms. */
#include "rete/star.h"

#include "rete/window.h"

/* How many of the latest parts are searched for a triple's subject. Any split into parts is
 * correct, and a subject's triples are nearly always written together. */
enum { PARTS_SEARCHED = 4 };

/* Past this many parts in one event, indexing them is quicker than comparing each pair. */
enum { PARTS_COMPARED = 64 };

typedef struct {
  int64_t parts; /* how many the window holds; negated once the subject has spilled */
  Term values[]; /* of its only part, until then; retained */
} Subject;

struct Spill {
  Bag values; /* (key, arm, value), indexed by key and arm */
  uint32_t index_columns[3];
};

static Term *part_with_room(const StarShape *shape, const Event *event, Term subject, size_t column,
                            Rows *out, size_t first) {
  for (size_t i = out->count; i > first && i + PARTS_SEARCHED > out->count; i--) {
    Term *part = rows_at(out, i - 1);
    if (part[0] == subject && !part[column])
      return part;
  }
  Term *part = rows_add(out, 1);
  for (size_t i = 0; i < out->width; i++)
    part[i] = i == 0 ? subject : i < shape->key_width ? event->stream : 0;
  return part;
}

void star_split(const StarShape *shape, const Event *event, Rows *out) {
  size_t first = out->count;
  for (size_t i = 0; i < event->count; i++) {
    const Triple *triple = &event->triples[i];
    for (size_t a = 0; a < shape->arm_count; a++) {
      const Arm *arm = &shape->arms[a];
      size_t column = shape->key_width + a;
      if (arm->predicate == triple->p && (!arm->object || arm->object == triple->o))
        part_with_room(shape, event, triple->s, column, out, first)[column] = triple->o;
    }
  }
}

bool star_parts_differ(const Rows *parts) {
  for (size_t i = 1; i < parts->count; i++)
    for (size_t earlier = 0; earlier < i; earlier++)
      if (i == PARTS_COMPARED || *rows_at(parts, earlier) == *rows_at(parts, i))
        return false;
  return true;
}

/* Fills in the arms from `arm` on, all but `fixed`, in every way. */
static void emit_products(Star *self, Term *row, size_t arm, size_t fixed, int64_t weight,
                          Rows *out) {
  arm += arm == fixed;
  if (arm == self->arm_count) {
    rows_add_copy(out, row, weight);
    if ((int64_t)out->count > node_budget(&self->node) || !node_may_go_on(&self->node, out->count))
      node_break(&self->node);
    return;
  }
  const Bag *values = &self->spill->values;
  Term key[3] = {row[0], row[1]};
  key[self->key_width] = term_inline_integer((int64_t)arm);
  for (uint32_t id = bag_first(values, 0, key); id && !self->node.is_broken;
       id = bag_next(values, 0, id)) {
    row[self->key_width + arm] = bag_row(values, id)[self->key_width + 1];
    emit_products(self, row, arm + 1, fixed, weight, out);
  }
}

static void change_spilled(Star *self, const Term *key, const Term *values, int64_t weight,
                           bool emits) {
  Bag *bag = &self->spill->values;
  Term row[2 + STAR_ARMS_MAX] = {0}, counted[4] = {0};
  words_copy(row, key, self->key_width);
  words_copy(counted, key, self->key_width);
  for (size_t arm = 0; arm < self->arm_count; arm++) {
    if (!values[arm])
      continue;
    counted[self->key_width] = term_inline_integer((int64_t)arm);
    counted[self->key_width + 1] = row[self->key_width + arm] = values[arm];
    uint32_t id = bag_add(bag, counted, weight);
    if (emits && (!id || bag_entry(bag, id)->weight == weight))
      emit_products(self, row, 0, arm, id ? 1 : -1, &self->node.out);
  }
}

static bool is_whole(const Star *self, const Term *values) {
  for (size_t arm = 0; arm < self->arm_count; arm++)
    if (!values[arm])
      return false;
  return true;
}

static void change(Star *self, const Term *part, int64_t weight) {
  Dict *dict = self->node.network->dict;
  const Term *values = part + self->key_width;
  bool created = false;
  uint32_t id = table_insert(&self->subjects, part, &created);
  Subject *subject = table_payload(&self->subjects, id);
  if (created) {
    words_copy(subject->values, values, self->arm_count);
    terms_retain(part, self->node.out.width);
  } else if (subject->parts > 0 && !words_equal(subject->values, values, self->arm_count)) {
    change_spilled(self, part, subject->values, subject->parts, false);
    terms_release(dict, subject->values, self->arm_count);
    for (size_t arm = 0; arm < self->arm_count; arm++)
      subject->values[arm] = 0;
    subject->parts = -subject->parts;
  }
  if (subject->parts < 0) {
    subject->parts -= weight;
    change_spilled(self, part, values, weight, true);
  } else {
    subject->parts += weight;
    if ((created || !subject->parts) && is_whole(self, values))
      rows_add_copy(&self->node.out, part, created ? 1 : -1);
  }
  if (!subject->parts) {
    terms_release(dict, part, self->key_width);
    terms_release(dict, subject->values, self->arm_count);
    table_remove(&self->subjects, id);
  }
}

static const Term *without_failing_values(const Star *self, const Term *part, Term *copy) {
  words_copy(copy, part, self->node.out.width);
  for (size_t arm = 0; arm < self->arm_count; arm++)
    if (self->tests[arm] && part[self->key_width + arm] &&
        !expr_test(self->tests[arm], part, &self->node.network->expr))
      copy[self->key_width + arm] = 0;
  return copy;
}

static void change_all(Star *self, const Rows *parts) {
  Term copy[2 + STAR_ARMS_MAX];
  NODE_ROWS_EACH (part, parts, &self->node)
    change(self, self->tests ? without_failing_values(self, part, copy) : part,
           row_weight(parts, part));
}

static void pass_whole_parts(const Star *self, const Rows *parts, Rows *out) {
  Term copy[2 + STAR_ARMS_MAX];
  ROWS_EACH (part, parts)
    if (is_whole(self,
                 (self->tests ? without_failing_values(self, part, copy) : part) + self->key_width))
      rows_add_copy(out, part, row_weight(parts, part));
}

/* The window has already changed, so what it held before is its contents less its changes. */
static void index_earlier_parts(Star *self) {
  Node *window = self->node.inputs.items[0];
  Rows earlier = {.width = window->out.width};
  node_contents(window, &earlier);
  ROWS_EACH (part, &window->out)
    rows_add_copy(&earlier, part, -row_weight(&window->out, part));
  rows_consolidate(&earlier);
  change_all(self, &earlier);
  rows_free(&earlier);
  rows_clear(&self->node.out);
  self->is_indexed = true;
}

static void run(Node *node) {
  Star *self = (Star *)node;
  const WindowNode *window = (WindowNode *)node->inputs.items[0];
  if (window->has_no_repeats) {
    pass_whole_parts(self, &window->node.out, &node->out);
    return;
  }
  if (!self->is_indexed)
    index_earlier_parts(self);
  change_all(self, &window->node.out);
}

static void contents(Node *node, Rows *out) {
  Star *self = (Star *)node;
  if (!self->is_indexed) {
    Rows parts = {.width = out->width};
    node_contents(node->inputs.items[0], &parts);
    pass_whole_parts(self, &parts, out);
    rows_free(&parts);
    return;
  }
  Term row[2 + STAR_ARMS_MAX] = {0};
  TABLE_EACH (id, &self->subjects) {
    const Subject *subject = table_payload(&self->subjects, id);
    words_copy(row, table_key(&self->subjects, id), self->key_width);
    words_copy(row + self->key_width, subject->values, self->arm_count);
    if (subject->parts < 0)
      emit_products(self, row, 0, SIZE_MAX, 1, out);
    else if (is_whole(self, subject->values))
      rows_add_copy(out, row, 1);
  }
}

static size_t size(const Node *node) {
  const Star *self = (const Star *)node;
  return self->subjects.count + self->spill->values.rows.count;
}

static void release(Node *node) {
  Star *self = (Star *)node;
  TABLE_EACH (id, &self->subjects) {
    const Subject *subject = table_payload(&self->subjects, id);
    terms_release(node->network->dict, table_key(&self->subjects, id), self->key_width);
    terms_release(node->network->dict, subject->values, self->arm_count);
  }
  table_free(&self->subjects);
  bag_free(&self->spill->values);
}

static const NodeType star_type = {"star", run, contents, run, size, release};

Star *star_new(Node *parts, const StarShape *shape) {
  Star *self = node_new(parts->network, &star_type, sizeof *self, parts->out.width);
  node_add_input(&self->node, parts);
  self->arm_count = shape->arm_count;
  self->key_width = shape->key_width;
  table_init(&self->subjects, shape->key_width, sizeof(Subject) + shape->arm_count * sizeof(Term));
  self->spill = ARENA_NEW(&self->node.arena, struct Spill);
  *self->spill = (struct Spill){.index_columns = {0, 1, 2}};
  bag_init(&self->spill->values, parts->network->dict, shape->key_width + 2);
  bag_index(&self->spill->values, (Columns){self->spill->index_columns, shape->key_width + 1});
  return self;
}
