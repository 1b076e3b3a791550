/* weir in process, through its public API. Stream n is <http://example.org/stream{n}>. */
#include <stdio.h>

#include "base/vec.h"
#include "bench/drivers/driver.h"
#include "rdf/input.h"
#include "weir/weir.h"

static WeirEngine *engine;
static WeirClock *recorded;
static VEC(WeirStream *) streams;

static void on_report(void *data, const WeirReport *report) {
  Trial *trial = data;
  trial->rows += report->added_count;
  for (size_t i = 0; trial->prints_rows && i < report->added_count * report->width; i++) {
    WeirTermText term;
    weir_term_text(report->added[i], &term);
    printf("%s%c", term.text, (i + 1) % report->width ? '\t' : '\n');
  }
}

static void on_notice(void *data, WeirNoticeKind kind, const WeirError *notice) {
  (void)data;
  if (kind != WEIR_NOTICE_WARNING)
    driver_fail(notice);
}

void contestant_start(Trial *trial) {
  engine = weir_engine_new(
      &(WeirEngineOptions){.on_report = on_report, .on_notice = on_notice, .data = trial});
  recorded = weir_clock_new(engine, &(WeirClockOptions){0});
  Buffer text = {0};
  WeirError error;
  if (weir_engine_load(engine, trial->data, NULL, &error) != WEIR_OK ||
      input_read_file(trial->rules, SIZE_MAX, &text, &error) != WEIR_OK)
    driver_fail(&error);
  WeirSource source = {.file = trial->rules, .text = text.bytes, .length = text.length};
  if (weir_engine_register(engine, &source, 1, NULL, NULL, &error) != WEIR_OK)
    driver_fail(&error);
  for (size_t i = 0; i < trial->stream_count; i++) {
    text.length = 0;
    buffer_printf(&text, "http://example.org/stream%zu", i);
    VEC_PUSH(streams, weir_engine_stream(engine, buffer_string(&text)));
  }
  buffer_free(&text);
}

void contestant_feed(WeirBatch *batch, size_t first, size_t count, size_t stream) {
  weir_stream_feed(streams.items[stream], recorded, batch, first, count);
}

void contestant_release(WeirBatch *batch) {
  weir_batch_free(batch);
}

void contestant_stop(void) {
  VEC_FREE(streams);
  weir_engine_free(engine);
}
