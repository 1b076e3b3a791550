#include "rete/hollow.h"

#include "rete/window.h"

static void do_nothing(Node *node) {
  (void)node;
}

static void no_contents(Node *node, Rows *out) {
  (void)node, (void)out;
}

static const NodeType keeper_type = {.name = "keeper", .run = do_nothing, .contents = no_contents};

static void add_windows(Node *keeper, Node *root) {
  NodeList nodes = {0};
  root->network->walk++;
  node_collect(root, &nodes);
  VEC_EACH (node, nodes) {
    const WindowNode *window = node_as_window(*node);
    if (window && window->spec.kind != WINDOW_NONE)
      node_add_input(keeper, *node);
  }
  VEC_FREE(nodes);
}

Outlet *hollow_outlet_new(Outlet *full, bool keeps_windows) {
  Node *keeper = node_new(full->node.network, &keeper_type, sizeof *keeper, 0);
  if (keeps_windows)
    add_windows(keeper, full->node.inputs.items[0]);
  node_make_private(keeper);
  uint32_t columns[ROW_WIDTH_MAX];
  for (uint32_t i = 0; i < full->news.width; i++)
    columns[i] = COLUMN_NONE;
  OutletKind kind = full->kind;
  kind.is_pulse = false;
  const Node *schedule = keeps_windows ? outlet_schedule(full) : NULL;
  return outlet_new((Source){node_add(keeper), {columns, full->news.width}}, kind,
                    schedule ? &schedule->inputs : &(NodeList){0});
}
