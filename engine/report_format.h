/* Reports as JSON. Each function appends to a buffer, and keeps no state. */
#ifndef WEIR_ENGINE_REPORT_FORMAT_H
#define WEIR_ENGINE_REPORT_FORMAT_H

#include "base/buffer.h"
#include "weir/engine.h"

/* {"query":…,"time":…,"window":{…},"added":[…],"removed":[…]}, on one line with no line end. */
void report_write_json(Buffer *out, const WeirReport *report);

/* Its parts, for protocols that arrange them otherwise. */

/* "time":… and, if a stepped window closed, ,"window":{"open":…,"close":…} */
void report_write_times_json(Buffer *out, const WeirReport *report);

/* An array of SPARQL JSON bindings. `rows` is the report's `added` or `removed`. */
void report_write_rows_json(Buffer *out, const WeirReport *report, const WeirTerm *rows,
                            size_t count);

/* With lineage, a comma and the member "entities": the IRIs of the rows, in their order. */
void report_write_entities_json(Buffer *out, const WeirReport *report);

#endif
