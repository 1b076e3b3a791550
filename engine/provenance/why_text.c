/* An answer as text, and for Graphviz. */
#include <inttypes.h>

#include "base/error.h"
#include "base/sort.h"
#include "engine/provenance/why_graph.h"
#include "rdf/calendar.h"
#include "rdf/write.h"

enum { DRAWN_LINE_MAX = 80 };

static const char *kind_of(const Why *why, Term node) {
  static const struct {
    Word type;
    const char *name;
  } kinds[] = {{W_A_EVENT, "event"},   {W_A_ROW, "row"},       {W_A_STATE, "state"},
               {W_A_FIRING, "firing"}, {W_A_SPAN, "span"},     {W_A_QUERY, "query"},
               {W_A_RULE, "rule"},     {W_A_VIEW, "view"},     {W_A_WINDOW, "window"},
               {W_A_STREAM, "stream"}, {W_A_SOURCE, "source"}, {W_A_SINK, "sink"},
               {W_A_LOAD, "load"},     {W_A_OUTPUT, "output"}, {W_AN_EXECUTION, "statement"},
               {W_PLAN, "plan"}};
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (why_is_a(why, node, kinds[i].type))
      return kinds[i].name;
  return NULL;
}

static void add_time(Buffer *out, const char *before, WeirTime time) {
  char text[TIME_TEXT_SIZE];
  if (time != WEIR_NO_TIME && time_format(time, text))
    buffer_printf(out, "%s%s", before, text);
}

static void add_term(Buffer *out, const char *before, Term term) {
  if (!term)
    return;
  buffer_add_string(out, before);
  write_term_short(out, term);
}

static void add_heading(const Why *why, Term node, Buffer *out) {
  const char *kind = kind_of(why, node);
  if (kind)
    buffer_printf(out, "%s ", kind);
  add_term(out, "", node);
  add_term(out, " ", why_value(why, node, W_LABEL));
  add_term(out, " named ", why_value(why, node, W_NAME));
  add_term(out, " on ", why_value(why, node, W_STREAM));
  if (why_is_a(why, node, W_A_FIRING))
    return;
  bool lasts = !why_number(why, node, W_SEQUENCE) && !why_is_a(why, node, W_A_ROW);
  add_time(out, lasts ? " from " : " at ", why_start(why, node));
  add_time(out, " from ", why_time(why, node, W_FROM));
  add_time(out, " to ", why_time(why, node, W_TO));
  add_time(out, " until ", why_time(why, node, W_ENDED_AT));
  add_time(out, " until ", why_time(why, node, W_INVALIDATED_AT));
}

static void add_text_of(Buffer *out, Term literal) {
  WeirTermText text;
  weir_term_text(literal, &text);
  buffer_add_char(out, '\n');
  for (size_t i = 0; i < text.length; i++)
    if (text.text[i] && text.text[i] != '\r')
      buffer_add_char(out, text.text[i] == '\t' ? ' ' : text.text[i]);
}

/* Each starts with a line feed. */
static void add_details(const Why *why, const WhyStep *step, Buffer *out) {
  QuadList said = {0};
  Term value = why_value(why, step->node, W_VALUE);
  if (value)
    add_text_of(out, value);
  why_find(why, step->node, W_PARAMETER, 0, &said);
  why_sort_ends(why, &said, false);
  VEC_EACH (parameter, said)
    add_text_of(out, parameter->o);
  said.count = 0;
  /* Of a version of its parent, only what no later version has changed. */
  if (step->parent && why_value(why, step->node, W_SPECIALIZATION_OF) == step->parent)
    why_settings(why, step->parent, step->time, &said);
  else
    why_annotations(why, step->node, &said);
  VEC_EACH (annotation, said) {
    if (annotation->s != step->node || annotation->o == step->parent)
      continue;
    add_term(out, "\n", annotation->p);
    add_term(out, " ", annotation->o);
  }
  VEC_FREE(said);
}

/* Returns the next line of the text, which it changes; NULL after the last. */
static char *take_line(char **rest) {
  char *line = *rest, *end = line ? strchr(line, '\n') : NULL;
  *rest = end ? end + 1 : NULL;
  if (end)
    *end = '\0';
  return line;
}

static void describe_step(const Why *why, const WhyStep *step, bool has_children, Buffer *text) {
  text->length = 0;
  if (step->relation)
    buffer_printf(text, "%s ", step->relation);
  add_heading(why, step->node, text);
  if (step->account && step->account != why->engine_account)
    add_term(text, ", says ", step->account);
  if (step->is_cut)
    buffer_add_string(text, " (ask about it to go on)");
  if (step->is_repeat && !has_children && kind_of(why, step->node))
    buffer_add_string(text, " (see above)");
  if (!step->is_repeat || !kind_of(why, step->node))
    add_details(why, step, text);
}

static void write_tree(const Why *why, Buffer *out) {
  size_t count = why->steps.count;
  const WhyStep *steps = why->steps.items;
  bool *has_sibling = mem_zalloc(count, sizeof(bool)), is_open[WHY_DEPTH_MAX + 2] = {false};
  for (size_t i = count; i--;) {
    has_sibling[i] = is_open[steps[i].depth];
    is_open[steps[i].depth] = true;
    is_open[steps[i].depth + 1] = false;
  }
  Buffer text = {0};
  for (size_t i = 0; i < count; i++) {
    unsigned depth = steps[i].depth;
    is_open[depth] = has_sibling[i];
    is_open[depth + 1] = i + 1 < count && steps[i + 1].depth > depth;
    describe_step(why, &steps[i], is_open[depth + 1], &text);
    char *rest = (char *)buffer_string(&text);
    for (char *line = take_line(&rest); line; line = take_line(&rest)) {
      bool is_first = line == text.bytes;
      for (unsigned level = 1; level <= depth + !is_first; level++)
        buffer_add_string(out, is_first && level == depth ? (is_open[level] ? "├─ " : "└─ ")
                                                          : (is_open[level] ? "│  " : "   "));
      add_printable(out, line);
      buffer_add_char(out, '\n');
    }
  }
  buffer_free(&text);
  mem_free(has_sibling);
}

static int compare_times(const void *a, const void *b, void *context) {
  (void)context;
  WeirTime first = ((const WhyStep *)a)->time, second = ((const WhyStep *)b)->time;
  return (first > second) - (first < second);
}

static void write_list(const Why *why, Buffer *out) {
  VEC(WhyStep) steps = {0};
  VEC_EACH (step, why->steps)
    if (step->depth && !why_is_a(why, step->node, W_A_SPAN) &&
        !why_is_a(why, step->node, W_A_FIRING))
      VEC_PUSH(steps, *step);
  sort_items(steps.items, steps.count, sizeof(WhyStep), compare_times, NULL);
  Buffer text = {0};
  VEC_EACH (step, steps) {
    Term firing = why_value(why, step->node, W_GENERATED_BY);
    Term value = why_value(why, step->node, W_VALUE);
    text.length = 0;
    buffer_add_string(&text, step->is_unsure ? "perhaps " : "");
    add_heading(why, step->node, &text);
    add_term(&text, " by ", why_value(why, why_value(why, firing, W_STATEMENT), W_LABEL));
    if (term_has_entry(value))
      buffer_printf(&text, ": %s", term_entry(value)->text);
    add_printable(out, buffer_string(&text));
    buffer_add_char(out, '\n');
  }
  buffer_free(&text);
  VEC_FREE(steps);
}

void why_write_text(Why *why, Buffer *out) {
  (why->question.is_forward ? write_list : write_tree)(why, out);
  if (why->is_cut)
    buffer_printf(out, "There is more: an answer stops at %d nodes, or at a depth of %d.\n",
                  WHY_NODES_MAX, WHY_DEPTH_MAX);
}

/* Long lines are broken, at the start of a character. */
static void add_label(Buffer *out, Buffer *text) {
  Buffer printable = {0};
  char *rest = (char *)buffer_string(text);
  for (char *line = take_line(&rest); line; line = take_line(&rest)) {
    printable.length = 0;
    add_printable(&printable, line);
    for (size_t i = 0, width = 0; i < printable.length; i++, width++) {
      char byte = printable.bytes[i];
      bool can_break =
          byte == ' ' || (width >= 2 * (size_t)DRAWN_LINE_MAX && (byte & 0xC0) != 0x80);
      if (width >= DRAWN_LINE_MAX / 2 && can_break) {
        buffer_add_string(out, "\\n");
        width = 0;
      }
      if (byte == '"' || byte == '\\')
        buffer_add_char(out, '\\');
      buffer_add_string(out, byte == '&' ? "&amp;" : (char[]){byte, '\0'});
    }
    buffer_add_string(out, "\\n");
  }
  buffer_free(&printable);
}

static void draw_node(const Why *why, const WhyStep *step, uint32_t id, Buffer *out) {
  Buffer text = {0};
  add_heading(why, step->node, &text);
  if (!why_is_a(why, step->node, W_PLAN))
    add_details(why, step, &text);
  QuadList events = {0};
  why_find(why, step->parent ? step->parent : step->node, W_SENSOR, step->node, &events);
  const char *style = why_is_a(why, step->node, W_ACTIVITY) ? "shape=box, fillcolor=\"#cfdcff\""
                      : events.count || why_is_a(why, step->node, W_AGENT)
                          ? "shape=hexagon, fillcolor=\"#fed9a6\""
                          : "shape=ellipse, fillcolor=\"#fffccc\"";
  buffer_printf(out, "  n%" PRIu32 " [%s, label=\"", id, style);
  add_label(out, &text);
  buffer_add_string(out, "\"];\n");
  buffer_free(&text);
  VEC_FREE(events);
}

void why_write_dot(Why *why, Buffer *out) {
  Table nodes;
  table_init(&nodes, 1, 0);
  buffer_add_string(out, "strict digraph why {\n  rankdir=BT;\n"
                         "  node [style=filled, fontname=\"sans-serif\", fontsize=10];\n"
                         "  edge [fontname=\"sans-serif\", fontsize=9];\n");
  size_t count = why->steps.count < WHY_DRAWN_MAX ? why->steps.count : WHY_DRAWN_MAX;
  for (size_t i = 0; i < count; i++) {
    const WhyStep *step = &why->steps.items[i];
    bool is_new = false, is_forward = why->question.is_forward;
    uint32_t id = table_insert(&nodes, &step->node, &is_new);
    uint32_t parent = table_find(&nodes, &step->parent);
    if (is_new)
      draw_node(why, step, id, out);
    if (parent)
      buffer_printf(out, "  n%" PRIu32 " -> n%" PRIu32 " [label=\"%s\"];\n",
                    is_forward ? id : parent, is_forward ? parent : id, step->relation);
  }
  if (count < why->steps.count)
    buffer_printf(out, "  label=\"The first %zu of %zu steps\";\n", count, why->steps.count);
  buffer_add_string(out, "}\n");
  table_free(&nodes);
}
