/* Embeds weir: registers one query, and prints its rows as TriG arrives on standard input. */
#include <stdio.h>
#include <string.h>
#include <weir/weir.h>

static const char query[] = "PREFIX : <http://example.org/>\n"
                            "SELECT ?sensor (MAX(?celsius) AS ?highest) {\n"
                            "  STREAM :readings [RANGE 1m STEP 1m] {\n"
                            "    ?reading :by ?sensor ; :celsius ?celsius }\n"
                            "} GROUP BY ?sensor ORDER BY ?sensor";

static void on_report(void *data, const WeirReport *report) {
  (void)data;
  for (size_t row = 0; row < report->added_count; row++) {
    for (size_t column = 0; column < report->width; column++) {
      WeirTermText term;
      weir_term_text(report->added[row * report->width + column], &term);
      printf("%s%s=%s", column ? " " : "", report->columns[column],
             term.kind == WEIR_UNBOUND ? "" : term.text);
    }
    putchar('\n');
  }
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  *(bool *)data |= kind == WEIR_NOTICE_FAILURE;
  (void)fprintf(stderr, "%s:%u:%u: %s\n", notice->file, notice->line, notice->column,
                notice->message);
}

static void feed(WeirReader *reader, WeirStream *stream, WeirClock *clock) {
  WeirBatch *batch = weir_reader_take(reader);
  if (batch)
    weir_stream_feed(stream, clock, batch, 0, weir_batch_count(batch));
  weir_batch_free(batch);
}

static void run(WeirEngine *engine) {
  WeirStream *stream = weir_engine_stream(engine, "http://example.org/readings");
  WeirClock *clock = weir_clock_new(engine, &(WeirClockOptions){0});
  WeirReader *reader = weir_reader_new(&(WeirReaderOptions){.name = "stdin"});
  for (char text[4096]; fgets(text, sizeof text, stdin);) {
    weir_reader_push(reader, text, strlen(text));
    feed(reader, stream, clock);
  }
  weir_reader_end(reader);
  feed(reader, stream, clock);
  weir_clock_finish(clock);
  weir_reader_free(reader);
}

int main(void) {
  bool failed = false;
  WeirEngine *engine = weir_engine_new(
      &(WeirEngineOptions){.on_report = on_report, .on_notice = on_notice, .data = &failed});
  WeirSource source = {.file = "highest.rq", .text = query, .length = strlen(query)};
  WeirError error;
  if (weir_engine_register(engine, &source, 1, NULL, NULL, &error) == WEIR_OK)
    run(engine);
  else
    on_notice(&failed, WEIR_NOTICE_FAILURE, &error);
  weir_engine_free(engine);
  return failed;
}
