/* A plan for people, and as JSON. */

#include "base/error.h"
#include "placement/plan.h"
#include "rdf/write.h"

enum { COLUMNS_MAX = 8 };

void write_rate(Buffer *out, double rate) {
  buffer_printf(out, rate >= 100 ? "%.0f" : "%.3g", rate);
}

static size_t width_of(const char *cell, size_t length) {
  size_t width = 0;
  for (size_t i = 0; i < length; i++)
    width += (cell[i] & 0xc0) != 0x80;
  return width;
}

void write_columns(Buffer *out, const char *rows) {
  size_t widths[COLUMNS_MAX] = {0};
  for (int pass = 0; pass < 2; pass++) {
    size_t column = 0, gap = 0;
    for (const char *at = rows; *at; at++) {
      size_t length = strcspn(at, "\t\n"), width = width_of(at, length);
      widths[column] = width > widths[column] ? width : widths[column];
      if (pass && length) {
        buffer_printf(out, "%*s%.*s", (int)gap, "", (int)length, at);
        gap = 0;
      }
      gap += widths[column] - width + 2;
      at += length;
      column += column + 1 < COLUMNS_MAX;
      if (*at == '\t')
        continue;
      buffer_add_string(out, pass ? "\n" : "");
      column = gap = 0;
      at -= !*at;
    }
  }
}

/* Names come from users, and must not start a cell or a row. */
static void add_cell(Buffer *rows, const char *text) {
  size_t start = rows->length;
  add_printable(rows, text);
  for (size_t i = start; i < rows->length; i++)
    rows->bytes[i] =
        (char)(rows->bytes[i] == '\t' || rows->bytes[i] == '\n' ? ' ' : rows->bytes[i]);
  buffer_add_char(rows, '\t');
}

static void write_parts(const Plan *plan, Buffer *out) {
  static const char *const targets[] = {[SITE_WEIR] = "", [SITE_SQL] = " (SQL)", [SITE_C] = " (C)"};
  Buffer rows = {0};
  buffer_add_string(&rows, "part\tnode\truns\toperators\tin/s\tout/s\n");
  VEC_EACH (each, plan->parts) {
    const PlanPart *part = *each;
    double in = 0, made = 0;
    bool is_measured = false;
    VEC_EACH (input, part->inputs)
      in += input->rate;
    VEC_EACH (output, part->outputs) {
      made += output->rate;
      is_measured |= output->is_measured;
    }
    buffer_printf(&rows, "%zu\t%s%s\t", part->number, part->site->name, targets[part->site->kind]);
    add_cell(&rows, part->label);
    for (unsigned bit = 0; operator_names[bit]; bit++)
      if (part->operators >> bit & 1)
        buffer_printf(&rows, "%s%s", part->operators & ((1U << bit) - 1) ? " " : "",
                      operator_names[bit]);
    buffer_add_char(&rows, '\t');
    write_rate(&rows, in);
    buffer_add_char(&rows, '\t');
    write_rate(&rows, part->outputs.count ? made : in);
    buffer_printf(&rows, "\t%s%s%s\n", is_measured ? "measured" : "",
                  is_measured && part->is_running ? ", " : "",
                  part->is_shared    ? "reused"
                  : part->is_running ? "running"
                                     : "");
  }
  write_columns(out, buffer_string(&rows));
  buffer_free(&rows);
}

static bool crosses(const PlanPart *part, const PlanInput *input) {
  return input->from && input->from->site != part->site;
}

static void write_links(const Plan *plan, Buffer *out) {
  Buffer rows = {0};
  VEC_EACH (part, plan->parts) {
    VEC_EACH (input, (*part)->inputs) {
      if (!crosses(*part, input))
        continue;
      buffer_add_string(&rows, rows.length ? "" : "\nlink\tparts\tcarries\tevents/s\tcost/s\n");
      buffer_printf(&rows, "%s -> %s\t%zu -> %zu\t", input->from->site->name, (*part)->site->name,
                    input->from->number, (*part)->number);
      add_cell(&rows, input->label);
      write_rate(&rows, input->rate);
      buffer_add_char(&rows, '\t');
      write_rate(&rows, input->cost);
      buffer_printf(&rows, "\t%s\n", (*part)->is_shared ? "reused" : "");
    }
  }
  write_columns(out, buffer_string(&rows));
  buffer_free(&rows);
}

static void write_ends(const PlanPart *part, Buffer *out) {
  VEC_EACH (input, part->inputs) {
    if (!crosses(part, input))
      continue;
    const PlanPart *from = input->from;
    if (from->site->kind != SITE_WEIR && part->site->kind == SITE_WEIR)
      buffer_printf(out, "Publish what part %zu gives on %s, as the stream <%s>.\n", from->number,
                    part->site->name, input->stream);
    else if (from->site->kind == SITE_WEIR && part->site->kind != SITE_WEIR)
      buffer_printf(out, "Feed part %zu from a subscription to <%s> on %s.\n", part->number,
                    input->stream, from->site->name);
  }
  VEC_EACH (name, part->queries) {
    buffer_add_string(out, "The query ");
    add_printable(out, *name);
    buffer_printf(out, " reports on %s.\n", part->site->name);
  }
  if (part->public_stream && !part->queries.count)
    buffer_printf(out, "The stream <%s> is on %s.\n", part->public_stream, part->site->name);
}

void plan_write_text(const Plan *plan, Buffer *out) {
  write_parts(plan, out);
  write_links(plan, out);
  buffer_add_string(out, "\nThe sources give ");
  write_rate(out, plan->source_rate);
  buffer_add_string(out, " events a second. The plan sends ");
  write_rate(out, plan->traffic);
  buffer_add_string(out, " over links, and costs ");
  write_rate(out, plan->cost);
  buffer_add_string(out, ".\n");
  VEC_EACH (part, plan->parts)
    write_ends(*part, out);
}

static void add_member(Buffer *out, const char *name, const char *text) {
  buffer_printf(out, ",\"%s\":", name);
  if (text)
    write_json_string(out, text, strlen(text));
  else
    buffer_add_string(out, "null");
}

static void write_part_json(const PlanPart *part, Buffer *out) {
  static const char *const targets[] = {[SITE_WEIR] = "weir", [SITE_SQL] = "sql", [SITE_C] = "c"};
  buffer_printf(out, "{\"part\":\"%s\"", part->id);
  add_member(out, "node", part->site->name);
  add_member(out, "target", targets[part->site->kind]);
  add_member(out, "label", part->label);
  buffer_printf(out, ",\"running\":%s,\"reused\":%s,\"memory\":%.0f,\"inputs\":[",
                part->is_running ? "true" : "false", part->is_shared ? "true" : "false",
                part->memory);
  VEC_EACH (input, part->inputs) {
    buffer_printf(out, "%s{\"rate\":%g,\"cost\":%g", input == part->inputs.items ? "" : ",",
                  input->rate, input->cost);
    add_member(out, "from", input->from ? input->from->id : NULL);
    add_member(out, "stream", input->stream);
    buffer_add_char(out, '}');
  }
  buffer_add_string(out, "],\"outputs\":[");
  VEC_EACH (output, part->outputs) {
    buffer_printf(out, "%s{\"rate\":%g,\"measured\":%s", output == part->outputs.items ? "" : ",",
                  output->rate, output->is_measured ? "true" : "false");
    add_member(out, "stream", output->stream);
    buffer_add_char(out, '}');
  }
  buffer_add_string(out, "],\"queries\":[");
  VEC_EACH (name, part->queries) {
    buffer_add_string(out, name == part->queries.items ? "" : ",");
    write_json_string(out, *name, strlen(*name));
  }
  buffer_add_char(out, ']');
  add_member(out, "delivers", part->public_stream);
  add_member(out, "text", part->text);
  buffer_add_char(out, '}');
}

void plan_write_json(const Plan *plan, Buffer *out) {
  buffer_printf(out, "{\"sources\":%g,\"traffic\":%g,\"cost\":%g,\"parts\":[", plan->source_rate,
                plan->traffic, plan->cost);
  VEC_EACH (part, plan->parts) {
    buffer_add_string(out, part == plan->parts.items ? "\n" : ",\n");
    write_part_json(*part, out);
  }
  buffer_add_string(out, "]}\n");
}
