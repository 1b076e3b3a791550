/* The network as text, as a Graphviz graph, or as JSON with its present counts. Nodes are numbered
 * so that inputs come first. */
#include "base/buffer.h"
#include "engine/program.h"
#include "rdf/write.h"

typedef struct {
  const WeirEngine *engine;
  const WeirProgram *only;
  NodeList nodes;
  size_t *users; /* by number: how many of the engine's statements need the node */
  Buffer text;
} Picture;

static bool is_shown(const Picture *picture, const WeirStatement *statement) {
  return !picture->only || statement->program == picture->only;
}

static void number_nodes(Picture *picture) {
  Network *network = picture->engine->network;
  TABLE_EACH (id, &network->nodes)
    (*(Node **)table_payload(&network->nodes, id))->number = 0;
  network->walk++;
  STATEMENTS_EACH (statement, picture->engine)
    if (is_shown(picture, *statement))
      node_collect(&(*statement)->compiled.outlet->node, &picture->nodes);
  for (size_t i = 0; i < picture->nodes.count; i++)
    picture->nodes.items[i]->number = i + 1;
  picture->users = mem_zalloc(picture->nodes.count + 1, sizeof(size_t));
  NodeList own = {0};
  STATEMENTS_EACH (statement, picture->engine) {
    own.count = 0;
    network->walk++;
    node_collect(&(*statement)->compiled.outlet->node, &own);
    VEC_EACH (node, own)
      picture->users[(*node)->number]++;
  }
  VEC_FREE(own);
}

static const char *role_of(const WeirStatement *statement) {
  static const char *const queries[] = {[WEIR_PER_EVENT] = "query, read at each event",
                                        [WEIR_RSTREAM] = "query, RSTREAM",
                                        [WEIR_ISTREAM] = "query, ISTREAM",
                                        [WEIR_DSTREAM] = "query, DSTREAM",
                                        [WEIR_CHANGES] = "query, CHANGES"};
  const Compiled *compiled = &statement->compiled;
  if (compiled->outlet->kind.reader == READER_QUERY)
    return queries[compiled->mode];
  if (compiled->outlet->kind.reader == READER_VIEW)
    return statement->is_recursive ? "recursive view" : "view";
  return compiled->streaming.is_per_event ? "rule, fired at each event"
         : compiled->streaming.is_stepped ? "rule, fired at each close"
                                          : "rule, fired on new matches";
}

/* Names and literals are users' text: it must neither drive a terminal nor end a quoted string. */
static void add_text(Buffer *out, const char *text, bool is_quoted) {
  for (const unsigned char *at = (const unsigned char *)text; at && *at; at++) {
    bool is_wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    at += is_wide_control;
    if (*at < 0x20 || *at == 0x7f || is_wide_control) {
      buffer_add_char(out, '?');
    } else if (is_quoted && *at == '&') {
      buffer_add_string(out, "&amp;");
    } else {
      buffer_add_string(out, is_quoted && (*at == '"' || *at == '\\') ? "\\" : "");
      buffer_add_char(out, (char)*at);
    }
  }
}

static void add_node_line(Picture *picture, const Node *node) {
  Buffer *out = &picture->text;
  buffer_printf(out, "  %3zu  %-8s ", node->number, node->type->name);
  add_text(out, node->label, false);
  for (size_t i = 0; i < node->inputs.count; i++)
    buffer_printf(out, "%s%zu", i ? ", " : "  <- ", node->inputs.items[i]->number);
  if (picture->users[node->number] > 1)
    buffer_printf(out, "  (shared by %zu statements)", picture->users[node->number]);
  buffer_add_char(out, '\n');
}

static void add_statement_text(Picture *picture, const WeirStatement *statement) {
  const Statement *algebra = statement->algebra;
  Buffer *out = &picture->text;
  add_text(out, algebra->name, false);
  buffer_printf(out, ": %s", role_of(statement));
  if (algebra->dialect)
    buffer_printf(out, ", written in %s", algebra->dialect);
  buffer_add_char(out, '\n');
  VEC_EACH (note, algebra->script->notes) {
    bool is_own =
        algebra->script->statements.count == 1 ||
        (note->offset >= algebra->offset && note->offset < algebra->offset + algebra->length);
    if (note->is_warning || !is_own)
      continue;
    buffer_add_string(out, "  note: ");
    add_text(out, note->message, false);
    buffer_add_char(out, '\n');
  }
  NodeList own = {0};
  picture->engine->network->walk++;
  node_collect(&statement->compiled.outlet->node, &own);
  VEC_EACH (node, own)
    add_node_line(picture, *node);
  buffer_add_char(out, '\n');
  VEC_FREE(own);
}

static void draw_text(Picture *picture) {
  size_t shared = 0;
  STATEMENTS_EACH (statement, picture->engine)
    if (is_shown(picture, *statement))
      add_statement_text(picture, *statement);
  VEC_EACH (node, picture->nodes)
    shared += picture->users[(*node)->number] > 1;
  buffer_printf(&picture->text, "%zu nodes, %zu of them shared\n", picture->nodes.count, shared);
}

static void draw_dot(Picture *picture) {
  Buffer *out = &picture->text;
  buffer_add_string(out, "digraph weir {\n  node [shape=box, fontname=\"sans-serif\"];\n");
  VEC_EACH (each, picture->nodes) {
    const Node *node = *each;
    size_t users = picture->users[node->number];
    buffer_printf(out, "  n%zu [label=\"%s\\n", node->number,
                  node->consumers.count ? node->type->name
                                        : role_of(((const Outlet *)node)->owner));
    add_text(out, node->label, true);
    if (users > 1)
      buffer_printf(out, "\\nshared by %zu statements\", style=filled, fillcolor=lightblue];\n",
                    users);
    else
      buffer_add_string(out, node->consumers.count ? "\"];\n" : "\", shape=ellipse];\n");
    VEC_EACH (input, node->inputs)
      buffer_printf(out, "  n%zu -> n%zu;\n", (*input)->number, node->number);
  }
  buffer_add_string(out, "}\n");
}

static void add_json_member(Buffer *out, const char *name, const char *text) {
  buffer_printf(out, ",\"%s\":", name);
  write_json_string(out, text ? text : "", text ? strlen(text) : 0);
}

static void draw_json(Picture *picture) {
  Buffer *out = &picture->text;
  buffer_add_string(out, "{\"nodes\":[");
  VEC_EACH (each, picture->nodes) {
    const Node *node = *each;
    buffer_printf(out, "%s{\"id\":%zu,\"users\":%zu", node->number > 1 ? "," : "", node->number,
                  picture->users[node->number]);
    add_json_member(out, "type", node->type->name);
    add_json_member(out, "label", node->label);
    if (node->type->size && !node->is_broken)
      buffer_printf(out, ",\"rows\":%zu", node->type->size(node));
    if (!node->consumers.count) {
      const WeirStatement *statement = ((const Outlet *)node)->owner;
      add_json_member(out, "statement", statement->algebra->name);
      add_json_member(out, "role", role_of(statement));
    }
    buffer_add_string(out, ",\"inputs\":[");
    for (size_t i = 0; i < node->inputs.count; i++)
      buffer_printf(out, "%s%zu", i ? "," : "", node->inputs.items[i]->number);
    buffer_add_string(out, "]}");
  }
  buffer_add_string(out, "]}\n");
}

void weir_engine_explain(const WeirEngine *engine, const WeirProgram *only,
                         WeirExplainFormat format,
                         void (*write)(void *data, const char *text, size_t length), void *data) {
  Picture picture = {.engine = engine, .only = only};
  number_nodes(&picture);
  (format == WEIR_EXPLAIN_DOT    ? draw_dot
   : format == WEIR_EXPLAIN_JSON ? draw_json
                                 : draw_text)(&picture);
  write(data, picture.text.bytes, picture.text.length);
  buffer_free(&picture.text);
  mem_free(picture.users);
  VEC_FREE(picture.nodes);
}
