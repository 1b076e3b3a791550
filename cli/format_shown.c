/* PASN-QL's shows, each as it asks: CSV, an HTML page, or a provenance graph.
 *
 * The first is written as its rows come, and the others follow it at the end. If any asks for HTML,
 * all are parts of one page. */
#include <unistd.h>

#include "cli/messages.h"
#include "cli/printer.h"
#include "connect/graphviz.h"
#include "dialects/display.h"
#include "engine/inspect.h"
#include "rdf/write_xml.h"
#include "sparql/results.h"

typedef struct {
  const WeirStatement *statement;
  const char *name;
  Display display;
  Buffer held; /* its text, unless it is the first */
} Shown;

typedef struct {
  VEC(Shown) shows;
  bool is_page, has_failed;
} Document;

static void add_html(Buffer *out, const char *before, const char *text, const char *after) {
  buffer_add_string(out, before);
  write_xml_text(out, text, strlen(text));
  buffer_add_string(out, after);
}

static void add_headings(const Document *document, const Shown *shown, Buffer *out) {
  WeirStatementInfo info;
  weir_statement_info(shown->statement, &info);
  if (document->is_page)
    add_html(out, "<h2>", shown->name,
             shown->display.is_graph ? "</h2>\n" : "</h2>\n<table>\n<tr>");
  if (shown->display.is_graph)
    return;
  for (size_t i = 0; i < info.width; i++) {
    const char *label = display_label(&shown->display, info.columns[i]);
    if (document->is_page) {
      add_html(out, "<th scope=\"col\">", label, "</th>");
    } else {
      buffer_add_string(out, i ? "," : "");
      results_spreadsheet_text(out, label, strlen(label));
    }
  }
  buffer_add_string(out, document->is_page ? "</tr>\n" : "\r\n");
}

static bool is_picture(const Display *display) {
  return display->format == DISPLAY_PNG || display->format == DISPLAY_SVG;
}

static void document_free(Document *document) {
  VEC_EACH (shown, document->shows) {
    display_free(&shown->display);
    buffer_free(&shown->held);
  }
  VEC_FREE(document->shows);
  mem_free(document);
}

static Document *document_of(const WeirProgram *program, const char *only) {
  Document *document = MEM_NEW(Document);
  for (size_t i = 0; i < weir_program_count(program); i++) {
    const WeirStatement *statement = weir_program_statement(program, i);
    WeirStatementInfo info;
    weir_statement_info(statement, &info);
    if (!info.has_reports || (only && strcmp(info.name, only) != 0))
      continue;
    VEC_PUSH(document->shows,
             (Shown){statement, info.name, display_of(statement_algebra(statement)), {0}});
    document->is_page |= VEC_LAST(document->shows).display.format == DISPLAY_HTML;
  }
  return document;
}

bool format_shown_is_wanted(const WeirProgram *program) {
  Document *document = document_of(program, NULL);
  bool are_shows = true;
  bool has_format = false;
  VEC_EACH (shown, document->shows) {
    are_shows &= shown->display.is_show;
    has_format |= shown->display.format != DISPLAY_ANY;
  }
  document_free(document);
  return are_shows && has_format;
}

static bool start(void **state, Buffer *out, const WeirProgram *program) {
  const char *only = *state;
  Document *document = document_of(program, only);
  if (!document->shows.count || !document->shows.items->display.is_show) {
    complain("--view '%s': no show has this name. The second show of x is x.2", only);
    document_free(document);
    return false;
  }
  *state = document;
  if (document->is_page)
    add_html(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>",
             document->shows.items->name,
             "</title>\n<style>body{font:16px/1.5 system-ui,sans-serif}table{border-collapse:"
             "collapse}td,th{border-top:1px solid #8884;padding:.3rem .6rem;text-align:left}"
             "</style>\n");
  VEC_EACH (shown, document->shows) {
    Display *display = &shown->display;
    if (is_picture(display) && (document->shows.count > 1 || isatty(STDOUT_FILENO))) {
      caution("%s is printed as text; for the image, add --view %s >FILE.%s", shown->name,
              shown->name, display_format_names[display->format]);
      display->format = DISPLAY_TEXT;
    }
    add_headings(document, shown, shown == document->shows.items ? out : &shown->held);
  }
  return true;
}

static void add_graph(Document *document, const Display *display, const WeirReport *report,
                      Buffer *out) {
  Buffer text = {0};
  bool is_text = display->format == DISPLAY_TEXT || display->format == DISPLAY_ANY;
  (is_text ? display_graph_text : display_graph_dot)(&text, report->added, report->added_count);
  WeirError error;
  if (document->is_page) {
    add_html(out, "<pre>", buffer_string(&text), "</pre>\n");
  } else if (!is_picture(display)) {
    buffer_add(out, text.bytes, text.length);
  } else if (graphviz_draw(&text, display_format_names[display->format], out, &error) != WEIR_OK) {
    print_error(&error);
    out->length = 0;
    document->has_failed = true;
  }
  buffer_free(&text);
}

static void add_row(const Document *document, const WeirTerm *row, size_t width, Buffer *out) {
  buffer_add_string(out, document->is_page ? "<tr>" : "");
  for (size_t i = 0; i < width; i++) {
    WeirTermText text = {.text = ""};
    if (!document->is_page) {
      buffer_add_string(out, i ? "," : "");
      results_spreadsheet_term(out, row[i]);
      continue;
    }
    if (row[i])
      weir_term_text(row[i], &text);
    add_html(out, "<td>", text.text, "</td>");
  }
  buffer_add_string(out, document->is_page ? "</tr>\n" : "\r\n");
}

static void print(void *state, const ReportOut *to, const WeirReport *report) {
  Document *document = state;
  VEC_EACH (shown, document->shows) {
    if (shown->statement != report->statement)
      continue;
    Buffer *out = shown == document->shows.items ? to->text : &shown->held;
    if (shown->display.is_graph)
      add_graph(document, &shown->display, report, out);
    else
      for (size_t i = 0; i < report->added_count && report_out_has_room(to); i++)
        add_row(document, report->added + i * report->width, report->width, out);
  }
}

static void finish(void *state, Buffer *out, const WeirProgram *program) {
  (void)program;
  Document *document = state;
  VEC_EACH (shown, document->shows) {
    if (shown != document->shows.items && !document->is_page)
      buffer_add_string(out, "\r\n");
    buffer_add(out, shown->held.bytes, shown->held.length);
    if (document->is_page && !shown->display.is_graph)
      buffer_add_string(out, "</table>\n");
  }
  document_free(document);
}

bool format_shown_has_failed(const void *state) {
  return ((const Document *)state)->has_failed;
}

const Format format_shown = {"shown", start, print, finish};
