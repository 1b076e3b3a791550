/* Times updates under a standing query.
 *
 *   bench-updates DATA QUERY UPDATES
 *
 * Each line of the file UPDATES is one request. Prints a line of JSON: the mean CPU seconds of a
 * request, the number of reports that the requests caused, and the final result as TSV. */
#include "bench/drivers/stopwatch.h"
#include "rdf/write.h"
#include "sparql/results.h"

enum { REQUEST_SIZE = 1024 };

static void count_report(void *count, const WeirReport *report) {
  (void)report;
  ++*(size_t *)count;
}

static void write_rows(void *out, const WeirReport *report) {
  ResultWriter *writer = results_begin(out, RESULTS_TSV, report->columns, report->width, NULL);
  for (size_t i = 0; i < report->added_count; i++)
    results_row(writer, report->added + i * report->width);
  results_end(writer);
}

static WeirSource source_of(const char *text) {
  return (WeirSource){.name = "bench", .text = text, .length = strlen(text)};
}

int main(int argc, char **argv) {
  FILE *updates = argc == 4 ? fopen(argv[3], "r") : NULL;
  if (!updates)
    return 2;
  size_t reports = 0, requests = 0;
  WeirEngine *engine =
      weir_engine_new(&(WeirEngineOptions){.on_report = count_report, .data = &reports});
  WeirError error;
  WeirProgram *program;
  WeirSource source = source_of(argv[2]);
  require(weir_engine_load(engine, argv[1], NULL, &error), &error);
  require(weir_engine_register(engine, &source, 1, NULL, &program, &error), &error);
  reports = 0;
  double start = cpu_seconds();
  for (char request[REQUEST_SIZE]; fgets(request, sizeof request, updates); requests++) {
    source = source_of(request);
    require(weir_engine_update(engine, &source, &error), &error);
  }
  double seconds = (cpu_seconds() - start) / (double)requests;
  Buffer rows = {0}, quoted = {0};
  weir_statement_result(weir_program_statement(program, 0), write_rows, &rows);
  write_json_string(&quoted, rows.bytes, rows.length);
  printf("{\"seconds\":%g,\"reports\":%zu,\"rows\":%s}\n", seconds, reports,
         buffer_string(&quoted));
  buffer_free(&rows);
  buffer_free(&quoted);
  weir_engine_free(engine);
  return fclose(updates);
}
