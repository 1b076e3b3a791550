/* Property paths. A node that a repetition reaches has the clues of one shortest way to it. */
#include "engine/provenance/search.h"

typedef struct {
  Term node;
  const Clue *clue;
} Reached;

typedef VEC(Reached) Frontier;

typedef struct {
  Search *search;
  const Site *site;
} Walk;

static void follow(const Walk *walk, const Path *path, bool is_forward, Reached from,
                   Frontier *out);

static void step(const Walk *walk, const Path *path, bool is_forward, Reached from, Frontier *out) {
  Search *search = walk->search;
  Term predicate = path->kind == PATH_LINK ? path->iris[0] : 0;
  size_t first = search->found.count;
  search_scan(search, walk->site,
              is_forward ? (Triple){from.node, predicate, 0} : (Triple){0, predicate, from.node});
  for (size_t i = first; i < search->found.count; i++) {
    const Found *found = &search->found.items[i];
    bool is_excluded = path->ends_at_blank && term_kind(found->triple.o) != WEIR_BLANK;
    for (size_t at = 0; !predicate && at < path->iri_count; at++)
      is_excluded |= path->iris[at] == found->triple.p;
    if (!is_excluded)
      VEC_PUSH(*out, (Reached){is_forward ? found->triple.o : found->triple.s,
                               clue_both(search, from.clue, found->clue)});
  }
  search->found.count = first;
}

static bool is_first_visit(Table *seen, Term node) {
  bool is_new = false;
  table_insert(seen, &node, &is_new);
  return is_new;
}

static void repeat(const Walk *walk, const Path *path, bool is_forward, Reached from,
                   Frontier *out) {
  Table seen;
  Frontier queue = {0};
  table_init(&seen, 1, 0);
  if (path->kind != PATH_ONE_OR_MORE && is_first_visit(&seen, from.node))
    VEC_PUSH(*out, from);
  follow(walk, path->left, is_forward, from, &queue);
  for (size_t next = 0; next < queue.count; next++) {
    Reached reached = queue.items[next];
    if (!is_first_visit(&seen, reached.node))
      continue;
    VEC_PUSH(*out, reached);
    if (path->kind != PATH_ZERO_OR_ONE)
      follow(walk, path->left, is_forward, reached, &queue);
  }
  VEC_FREE(queue);
  table_free(&seen);
}

static void follow(const Walk *walk, const Path *path, bool is_forward, Reached from,
                   Frontier *out) {
  Frontier middle = {0};
  switch (path->kind) {
  case PATH_LINK:
  case PATH_NEGATED:
    step(walk, path, is_forward, from, out);
    break;
  case PATH_INVERSE:
    follow(walk, path->left, !is_forward, from, out);
    break;
  case PATH_ALTERNATIVE:
    follow(walk, path->left, is_forward, from, out);
    follow(walk, path->right, is_forward, from, out);
    break;
  case PATH_SEQUENCE:
    follow(walk, is_forward ? path->left : path->right, is_forward, from, &middle);
    VEC_EACH (reached, middle)
      follow(walk, is_forward ? path->right : path->left, is_forward, *reached, out);
    VEC_FREE(middle);
    break;
  default:
    repeat(walk, path, is_forward, from, out);
  }
}

/* The triple that shows a node to be in the graph, or a clue of NULL with no node. */
static Reached find_node(const Walk *walk, Term node) {
  Search *search = walk->search;
  size_t first = search->found.count;
  search_scan(search, walk->site, (Triple){.s = node});
  if (search->found.count == first)
    search_scan(search, walk->site, (Triple){.o = node});
  Reached reached = {0};
  if (search->found.count > first)
    reached = (Reached){node, search->found.items[first].clue};
  search->found.count = first;
  return reached;
}

static void solve_from(const Walk *walk, const Op *op, Term start, bool is_forward,
                       const Term *hints, Solutions *out) {
  Frontier ends = {0};
  follow(walk, op->path, is_forward, (Reached){start, NULL}, &ends);
  VEC_EACH (end, ends) {
    /* Between two variables, a path of length zero needs its node to be in the graph. */
    if (!end->clue && !op->subject.term && !op->object.term && !walk->site->outer)
      *end = find_node(walk, start);
    if (!end->node)
      continue;
    Solution *solution = search_solution(walk->search, walk->site->outer, end->clue);
    if (atom_bind(op->subject, solution->row, is_forward ? start : end->node) &&
        atom_bind(op->object, solution->row, is_forward ? end->node : start) &&
        search_agree(walk->search, solution->row, hints))
      solutions_add(out, solution);
  }
  VEC_FREE(ends);
}

Solution *solve_path(Search *search, const Op *op, const Site *site, const Term *hints) {
  Walk walk = {search, site};
  Solutions out = {0};
  Term subject = atom_value(op->subject, hints), object = atom_value(op->object, hints);
  if (subject || object) {
    solve_from(&walk, op, subject ? subject : object, subject != 0, hints, &out);
    return out.first;
  }
  Table seen;
  table_init(&seen, 1, 0);
  size_t first = search->found.count;
  search_scan(search, site, (Triple){0});
  for (size_t i = first; i < search->found.count; i++) {
    Triple triple = search->found.items[i].triple;
    if (is_first_visit(&seen, triple.s))
      solve_from(&walk, op, triple.s, true, hints, &out);
    if (is_first_visit(&seen, triple.o))
      solve_from(&walk, op, triple.o, true, hints, &out);
  }
  search->found.count = first;
  table_free(&seen);
  return out.first;
}
