/* TriG and N-Quads: CONSTRUCT output as a stream that weir can read again.
 *
 * Each graph of a report is one event, after a statement of its time. Triples of the default graph
 * get a blank node for a name. */
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "cli/messages.h"
#include "cli/printer.h"
#include "engine/inspect.h"
#include "rdf/graph_writer.h"
#include "rdf/order.h"
#include "rdf/vocab.h"

/* How many events may add their names and times to the dictionary before it is renewed. */
enum { EVENTS_PER_DICTIONARY = 4096 };

typedef struct {
  GraphWriter *writer;
  Dict *terms;
  uint64_t events;
  VEC(Quad) quads;
} EventFormat;

/* Statements of other kinds are left out, so there must be one that is not. */
static bool check_statements(const WeirProgram *program) {
  bool has_graphs = false;
  const char *left_out = NULL;
  for (size_t i = 0; i < weir_program_count(program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program, i), &info);
    has_graphs |= info.has_reports && info.is_graph;
    if (info.has_reports && !info.is_graph && !left_out)
      left_out = info.name;
  }
  if (left_out && !has_graphs)
    complain("'%s' gives rows, and this format shows only CONSTRUCT output; try --format jsonl",
             left_out);
  else if (left_out)
    caution("this format shows only CONSTRUCT output, so the rows of '%s' are left out", left_out);
  return has_graphs || !left_out;
}

static bool start(void **state, Buffer *out, const WeirProgram *program, GraphFormat format) {
  if (!check_statements(program))
    return false;
  EventFormat *self = *state = MEM_NEW(EventFormat);
  self->writer = graph_writer_new(format, out);
  self->terms = dict_new_private();
  VEC(const char *) offered = {0};
  for (size_t i = 0; i < weir_program_count(program); i++) {
    VEC_EACH (prefix, statement_algebra(weir_program_statement(program, i))->script->prefixes) {
      bool is_offered = false;
      VEC_EACH (name, offered)
        is_offered |= strcmp(*name, prefix->name) == 0;
      if (is_offered)
        continue;
      VEC_PUSH(offered, prefix->name);
      graph_writer_prefix(self->writer, prefix->name, prefix->iri);
    }
  }
  VEC_FREE(offered);
  return true;
}

static bool start_trig(void **state, Buffer *out, const WeirProgram *program) {
  return start(state, out, program, GRAPH_TRIG);
}

static bool start_nquads(void **state, Buffer *out, const WeirProgram *program) {
  return start(state, out, program, GRAPH_NQUADS);
}

static void add_fact(EventFormat *self, Term name, const char *property, Term value) {
  Quad fact = {name, dict_iri_string(self->terms, property), value, 0};
  graph_writer_add(self->writer, &fact, NULL);
}

static void print_event(EventFormat *self, const ReportOut *to, const Quad *quads, size_t count,
                        WeirTime time, bool is_removed) {
  if (++self->events % EVENTS_PER_DICTIONARY == 0) {
    dict_free(self->terms);
    self->terms = dict_new_private();
  }
  Term name = quads[0].g;
  if (term_kind(name) == WEIR_UNBOUND) {
    char label[32];
    int length = snprintf(label, sizeof label, "report%" PRIu64, self->events);
    name = dict_blank(self->terms, label, (size_t)length);
  }
  if (time != WEIR_NO_TIME)
    add_fact(self, name, NS_PROV "generatedAtTime", dict_date_time(self->terms, time));
  if (is_removed)
    add_fact(self, name, NS_WEIR "removed", TERM_TRUE);
  for (size_t i = 0; i < count && report_out_has_room(to); i++)
    graph_writer_add(self->writer, &(Quad){quads[i].s, quads[i].p, quads[i].o, name}, NULL);
  graph_writer_break(self->writer);
}

static int compare_graphs(const void *a, const void *b, void *data) {
  (void)data;
  return term_compare(((const Quad *)a)->g, ((const Quad *)b)->g);
}

static void print_rows(EventFormat *self, const ReportOut *to, const Term *rows, size_t count,
                       WeirTime time, bool is_removed) {
  self->quads.count = 0;
  for (size_t i = 0; i < count; i++, rows += 4)
    VEC_PUSH(self->quads, (Quad){rows[0], rows[1], rows[2], rows[3]});
  sort_items(self->quads.items, count, sizeof(Quad), compare_graphs, NULL);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && self->quads.items[end].g == self->quads.items[first].g)
      end++;
    print_event(self, to, self->quads.items + first, end - first, time, is_removed);
  }
}

static void print(void *state, const ReportOut *to, const WeirReport *report) {
  if (!report->is_graph)
    return;
  print_rows(state, to, report->removed, report->removed_count, report->time, true);
  print_rows(state, to, report->added, report->added_count, report->time, false);
}

static void finish(void *state, Buffer *out, const WeirProgram *program) {
  (void)out;
  (void)program;
  EventFormat *self = state;
  graph_writer_finish(self->writer);
  graph_writer_free(self->writer);
  dict_free(self->terms);
  VEC_FREE(self->quads);
  mem_free(self);
}

const Format format_trig = {"trig", start_trig, print, finish};
const Format format_nquads = {"nquads", start_nquads, print, finish};
