/* Reports as JSON. Each function appends to a buffer, and keeps no state. */
#ifndef WEIR_ENGINE_REPORT_FORMAT_H
#define WEIR_ENGINE_REPORT_FORMAT_H

#include "base/buffer.h"
#include "weir/engine.h"

/* Rows share their terms, so a report's text can be far larger than the report. */
typedef struct {
  Buffer *text;
  size_t full_at;            /* bytes */
  void (*drain)(void *data); /* empties the text if it can; if NULL, further rows are left out */
  void *data;
} ReportOut;

/* To be asked before each row. */
static inline bool report_out_has_room(const ReportOut *out) {
  if (LIKELY(out->text->length < out->full_at))
    return true;
  if (out->drain)
    out->drain(out->data);
  return out->drain != NULL;
}

/* {"query":…,"time":…,"window":{…},"added":[…],"removed":[…]}, on one line with no line end. */
void report_write_json(const ReportOut *to, const WeirReport *report);

/* Its parts, for protocols that arrange them otherwise. */

/* "time":… and, if a stepped window closed, ,"window":{"open":…,"close":…} */
void report_write_times_json(Buffer *out, const WeirReport *report);

/* An array of SPARQL JSON bindings. `rows` is the report's `added` or `removed`. */
void report_write_rows_json(const ReportOut *to, const WeirReport *report, const WeirTerm *rows,
                            size_t count);

/* With lineage, a comma and the member "entities": the IRIs of the rows, in their order. */
void report_write_entities_json(Buffer *out, const WeirReport *report);

#endif
