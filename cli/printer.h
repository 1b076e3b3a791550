/* Reports in the format of --format.
 *
 * Headers depend on all the statements, and those report while they are still being registered. So
 * reports are held until printer_start. */
#ifndef WEIR_CLI_PRINTER_H
#define WEIR_CLI_PRINTER_H

#include "engine/report_format.h"

/* One layout. Any function may be NULL. */
typedef struct {
  const char *name;
  /* Sets *state. Complains and returns false if the format cannot show these statements. */
  bool (*start)(void **state, Buffer *out, const WeirProgram *program);
  void (*print)(void *state, const ReportOut *to, const WeirReport *report);
  /* Frees the state. */
  void (*finish)(void *state, Buffer *out, const WeirProgram *program);
} Format;

extern const Format format_table, format_jsonl, format_csv, format_tsv, format_trig, format_nquads,
    format_count;

/* PASN-QL's shows in their own formats. Its `start` finds in *state the name of the only one to
 * print, or NULL. It is wanted if all that report are shows, and one asks for a format. */
extern const Format format_shown;
bool format_shown_is_wanted(const WeirProgram *program);
bool format_shown_has_failed(const void *state);

typedef struct {
  const WeirTerm *terms;
  bool is_removed;
} ReportRow;

/* The removed rows come first, so that a changed value reads as the old one, then the new. */
static inline ReportRow report_row(const WeirReport *report, size_t index) {
  bool is_removed = index < report->removed_count;
  const WeirTerm *rows = is_removed ? report->removed : report->added;
  index -= is_removed ? 0 : report->removed_count;
  return (ReportRow){&rows[index * report->width], is_removed};
}

/* A taker for a const Format *. */
const char *option_format(void *format, const char *value);

typedef struct Printer Printer;

/* The text is borrowed, and may also be drained between calls. */
Printer *printer_new(const Format *format, ReportOut out);

/* Before the start: changes to format_shown. */
void printer_choose_shown(Printer *printer, const char *only);
bool printer_start(Printer *printer, const WeirProgram *program);
void printer_print(Printer *printer, const WeirReport *report);

/* Ends the output, and frees the printer. False if a part could not be made. */
bool printer_finish(Printer *printer);

#endif
