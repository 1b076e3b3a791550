#include "cli/printer.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"
#include "rdf/dict.h"

struct Printer {
  const Format *format;
  ReportOut out;
  const WeirProgram *program; /* NULL until the start */
  void *state;
  VEC(WeirReport) held; /* their rows lie in `arena`, with terms of `terms` */
  Arena arena;
  Dict *terms;
};

static void print_json_line(void *state, const ReportOut *to, const WeirReport *report) {
  (void)state;
  report_write_json(to, report);
  buffer_add_char(to->text, '\n');
}

const Format format_jsonl = {.name = "jsonl", .print = print_json_line};

static void print_counts(void *state, Buffer *out, const WeirProgram *program) {
  (void)state;
  for (size_t i = 0; i < weir_program_count(program); i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program, i), &info);
    if (!info.has_reports)
      continue;
    add_printable(out, info.name);
    buffer_printf(out, "\t%" PRIu64 "\n", info.added);
  }
}

const Format format_count = {.name = "count", .finish = print_counts};

const char *option_format(void *format, const char *value) {
  static const Format *const formats[] = {&format_table, &format_jsonl,  &format_csv,  &format_tsv,
                                          &format_trig,  &format_nquads, &format_count};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (strcmp(value, formats[i]->name) == 0) {
      *(const Format **)format = formats[i];
      return NULL;
    }
  }
  return "expected table, jsonl, csv, tsv, trig, nquads or count";
}

Printer *printer_new(const Format *format, ReportOut out) {
  Printer *printer = MEM_NEW(Printer);
  printer->format = format;
  printer->out = out;
  printer->terms = dict_new_private();
  return printer;
}

static const Term *copy_terms(Printer *printer, const Term *terms, size_t count) {
  Term *copy = ARENA_ARRAY(&printer->arena, Term, count);
  for (size_t i = 0; i < count; i++)
    copy[i] = dict_import(printer->terms, terms[i]);
  return copy;
}

static void hold(Printer *printer, WeirReport report) {
  report.added = copy_terms(printer, report.added, report.added_count * report.width);
  report.removed = copy_terms(printer, report.removed, report.removed_count * report.width);
  report.name = arena_text(&printer->arena, report.name, strlen(report.name));
  if (report.entities)
    report.entities = arena_copy(&printer->arena, report.entities,
                                 (report.added_count + report.removed_count) * sizeof(uint64_t));
  VEC_PUSH(printer->held, report);
}

static void release_held(Printer *printer) {
  VEC_FREE(printer->held);
  arena_free(&printer->arena);
  dict_free(printer->terms);
  printer->terms = NULL;
}

void printer_print(Printer *printer, const WeirReport *report) {
  if (!printer->format->print)
    return;
  if (printer->program)
    printer->format->print(printer->state, &printer->out, report);
  else
    hold(printer, *report);
}

void printer_choose_shown(Printer *printer, const char *only) {
  printer->format = &format_shown;
  printer->state = (void *)only;
}

/* A report of the past came from a twin of the statement, which is gone. */
static const WeirStatement *statement_of(const WeirProgram *program, const WeirReport *report) {
  const WeirStatement *found = NULL;
  for (size_t i = 0; i < weir_program_count(program) && found != report->statement; i++) {
    WeirStatementInfo info;
    weir_statement_info(weir_program_statement(program, i), &info);
    if (info.has_reports && info.width == report->width && strcmp(info.name, report->name) == 0)
      found = weir_program_statement(program, i);
  }
  return found;
}

bool printer_start(Printer *printer, const WeirProgram *program) {
  if (printer->format->start &&
      !printer->format->start(&printer->state, printer->out.text, program))
    return false;
  printer->program = program;
  VEC_EACH (report, printer->held) {
    report->statement = statement_of(program, report);
    if (!report->statement)
      continue;
    /* The report's own strings were only lent. */
    WeirStatementInfo info;
    weir_statement_info(report->statement, &info);
    report->name = info.name;
    report->columns = info.columns;
    printer_print(printer, report);
  }
  release_held(printer);
  return true;
}

bool printer_finish(Printer *printer) {
  bool is_whole = !printer->program || printer->format != &format_shown ||
                  !format_shown_has_failed(printer->state);
  if (printer->program && printer->format->finish)
    printer->format->finish(printer->state, printer->out.text, printer->program);
  release_held(printer);
  mem_free(printer);
  return is_whole;
}
