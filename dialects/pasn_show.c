/* PASN-QL's show(): of a definition's tuples, or of what it is made from. */
#include <inttypes.h>

#include "dialects/display.h"
#include "dialects/pasn.h"

enum { SHOWS_MAX = 1000, PAGE_SIZE = 25, EVENTS_KEPT = 10000 };

static void parse_dress(Pasn *pasn, Showing *showing, const char *option) {
  Scanner *scanner = pasn->scanner;
  for (Word key = {0}; pasn_next_entry(scanner, &key);) {
    flow_need(pasn->flow, showing->step, key);
    Column *column = NULL;
    VEC_EACH (each, showing->columns)
      column = strcmp(each->attribute, key.text) == 0 ? each : column;
    if (!column) {
      LIST_PUSH(scanner, showing->columns, (Column){.attribute = key.text});
      column = &VEC_LAST(showing->columns);
    }
    *(strcmp(option, "labels") == 0     ? &column->label
      : strcmp(option, "prefixes") == 0 ? &column->prefix
                                        : &column->postfix) =
        scan_word(scanner, WORD_STRING, "a text in quotes").text;
  }
}

static const char *parse_format(Scanner *scanner, const char *const *formats) {
  return formats[scan_choose(scanner, scan_name(scanner, "a format in quotes"), formats, "format")];
}

/* A step with no window has no result to look at, unless what it has given is kept. A server
 * runs on, so it keeps only the latest. */
static Step *kept(Flow *flow, Step *step) {
  if (step->inputs.items[0].span.kind != SPAN_NONE)
    return step;
  Step *all = flow_step(flow, STEP_SELECT, step->name);
  flow_connect(flow, all, step);
  const LanguageContext *context = flow->draft->context;
  all->inputs.items[0].span = context->is_served && !context->is_first_edition
                                  ? (Span){.kind = SPAN_COUNT, .count = EVENTS_KEPT}
                                  : (Span){.kind = SPAN_ALL};
  return all;
}

static void parse_data_options(Pasn *pasn, Showing showing) {
  static const char *const options[] = {"labels",  "prefixes", "postfixes", "page",
                                        "perPage", "format",   NULL};
  Scanner *scanner = pasn->scanner;
  const char *format = NULL;
  Names given = {0};
  for (const char *option; (option = pasn_next_option(scanner, options, &given)) != NULL;) {
    if (strcmp(option, "page") == 0)
      showing.page = pasn_positive(scanner);
    else if (strcmp(option, "perPage") == 0)
      showing.page_size = pasn_positive(scanner);
    else if (strcmp(option, "format") == 0)
      format = parse_format(scanner, (const char *const[]){"csv", "html", NULL});
    else
      parse_dress(pasn, &showing, option);
  }
  const LanguageContext *context = pasn->flow->draft->context;
  bool is_looked_at = format && context->is_served && !context->is_subscription;
  if (showing.page || showing.page_size) {
    showing.page += !showing.page;
    showing.page_size = showing.page_size ? showing.page_size : PAGE_SIZE;
  }
  if (showing.page || is_looked_at)
    showing.step = kept(pasn->flow, showing.step);
  showing.display =
      scan_format(scanner, "# @show data%s%s", format ? " " : "", format ? format : "");
  /* A server has the whole result, so that its reader can turn the pages. */
  if (showing.page && is_looked_at) {
    showing.display = scan_format(scanner, "%s\n# @page %" PRIu64 " %" PRIu64, showing.display,
                                  showing.page, showing.page_size);
    showing.page = 0;
  }
  if (!pasn->outer)
    LIST_PUSH(scanner, pasn->flow->showings, showing);
}

/* A row for each input of each definition that these depend on, the latest first. */
static const char *spell_lineage(Scanner *scanner, Definitions wanted) {
  Names rows = {0};
  size_t place = 1;
  for (size_t i = 0; i < wanted.count; i++) {
    const Definition *each = wanted.items[i];
    const char *start = scan_format(scanner, "(\"%s\" \"%s\"", each->step->name.text, each->method);
    if (each->source)
      LIST_PUSH(
          scanner, rows,
          scan_format(scanner, "%s %s %zu)", start, spell_string(scanner, each->source), place++));
    VEC_EACH (input, each->inputs) {
      LIST_PUSH(scanner, rows,
                scan_format(scanner, "%s \"%s\" %zu)", start, (*input)->step->name.text, place++));
      bool is_wanted = false;
      VEC_EACH (other, wanted)
        is_wanted |= *other == *input;
      if (!is_wanted)
        LIST_PUSH(scanner, wanted, *input);
    }
  }
  return spell_joined(scanner, &rows, "\n  ");
}

static void parse_lineage_options(Pasn *pasn, const char *name, Definition *shown) {
  static const char *const formats[] = {"text", "image", "png", "svg", "dot", NULL};
  Scanner *scanner = pasn->scanner;
  const char *format = "";
  Names given = {0};
  while (pasn_next_option(scanner, (const char *const[]){"format", NULL}, &given))
    format = parse_format(scanner, formats);
  Definitions wanted = {0};
  LIST_PUSH(scanner, wanted, shown);
  if (!pasn->outer)
    LIST_PUSH(scanner, pasn->lineages,
              (Lineage){name, shown, strcmp(format, "image") == 0 ? "png" : format,
                        spell_lineage(scanner, wanted)});
}

void pasn_parse_show(Pasn *pasn, Definition *shown) {
  static const char *const views[] = {"data", "provenance_graph", NULL};
  Scanner *scanner = pasn->scanner;
  size_t offset = scanner->next.offset;
  if (++pasn->shows > SHOWS_MAX)
    scan_fail(scanner, WEIR_LIMIT, offset,
              "a text is limited to %d shows (fixed limit language-parts)", SHOWS_MAX);
  if (!scan_accept(scanner, ","))
    scan_expected(scanner, scan_format(scanner, "',' and a view, as in show(%.60s, 'data')",
                                       shown->step->name.text));
  bool is_lineage =
      scan_choose(scanner, scan_name(scanner, "'data' or 'provenance_graph'"), views, "view");
  const char *name = shown->step->name.text;
  if (shown->shows++)
    name = scan_format(scanner, "%s.%zu", name, shown->shows);
  size_t showings = pasn->flow->showings.count;
  size_t lineages = pasn->lineages.count;
  if (is_lineage)
    parse_lineage_options(pasn, name, shown);
  else
    parse_data_options(pasn, (Showing){.name = name, .step = shown->step});
  if (!pasn->outer && pasn->flow->draft->context->is_subscription && showings + lineages) {
    scan_warn(scanner, offset,
              "a subscription follows the first show alone; give the text a name "
              "to have them all");
    pasn->flow->showings.count = showings;
    pasn->lineages.count = lineages;
  }
}

static void write_lineage(Draft *draft, const Lineage *lineage) {
  draft_statement(draft, lineage->name);
  draft_line(draft, "# @show provenance_graph%s%s", *lineage->format ? " " : "", lineage->format);
  draft_line(draft, "SELECT ?definition ?operator ?input");
  draft_line(draft, "WHERE { VALUES (?definition ?operator ?input ?_place) {");
  draft_line(draft, "%s", lineage->rows);
  draft_line(draft, "} } ORDER BY ?_place");
}

void pasn_write_lineages(Pasn *pasn) {
  Draft *draft = pasn->flow->draft;
  VEC_EACH (each, pasn->lineages)
    if (each->shown)
      write_lineage(draft, each);
  /* A set on a server needs a statement. */
  if (!draft->statements && pasn->definitions.count && draft->context->is_served &&
      !draft->context->is_subscription)
    write_lineage(draft, &(Lineage){"definitions", NULL, "",
                                    spell_lineage(pasn->scanner, pasn->definitions)});
}
