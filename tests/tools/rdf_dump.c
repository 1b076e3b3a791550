/* Shows what the readers make of a file, for the tests.
 *
 *   rdf-dump FORMAT FILE [BASE]   loads it as static data, and writes it in a graph format
 *   rdf-dump each [FILE BASE]...  N-Quads, each followed by its error between form feeds
 *   rdf-dump events FILE          reads it as a stream, and writes N-Quads under a line an event
 *   rdf-dump count FILE           reads it as a stream, and counts its events and triples */
#include <stdio.h>

#include "base/error.h"
#include "rdf/batch.h"
#include "rdf/calendar.h"
#include "rdf/graph_writer.h"
#include "rdf/input.h"
#include "rdf/load.h"
#include "rdf/write.h"

typedef struct {
  Buffer out;
  GraphWriter *writer;
  WeirError error;
  bool only_counts, has_failed;
  size_t events, triples;
} Dump;

static void flush(Buffer *out, FILE *file) {
  if (out->length)
    fwrite(out->bytes, 1, out->length, file);
  out->length = 0;
}

static void report(Dump *dump, const WeirError *error) {
  Buffer text = {0};
  error_format(&text, error, NULL);
  flush(&text, stderr);
  buffer_free(&text);
  dump->has_failed = true;
}

static WeirStatus add_quad(void *data, const Quad *quad) {
  Dump *dump = data;
  WeirStatus status = graph_writer_add(dump->writer, quad, &dump->error);
  flush(&dump->out, stdout);
  return status;
}

static WeirStatus dump_graph(Dump *dump, GraphFormat format, const char *path, const char *base) {
  LoadOptions options = {.base = base, .dict = dict_new_private(), .sink = add_quad, .data = dump};
  dump->writer = graph_writer_new(format, &dump->out);
  graph_writer_prefix(dump->writer, "ex", "http://example.org/");
  graph_writer_prefix(dump->writer, "", "http://a.example/");
  graph_writer_prefix(dump->writer, "xsd", "http://www.w3.org/2001/XMLSchema#");
  WeirStatus status = load_file(path, &options, &dump->error);
  graph_writer_finish(dump->writer);
  graph_writer_free(dump->writer);
  dict_free(options.dict);
  return status;
}

static void write_event(Buffer *out, const WeirBatch *batch, const BatchItem *item) {
  char time[TIME_TEXT_SIZE] = "no time";
  if (item->time != WEIR_NO_TIME)
    time_format(item->time, time);
  buffer_printf(out, "# %s\n", time);
  for (size_t i = 0; i < item->count + item->meta_count; i++) {
    bool is_meta = i >= item->count;
    Triple triple =
        batch->triples.items[is_meta ? item->meta_first + i - item->count : item->first + i];
    write_quad(out, &(Quad){triple.s, triple.p, triple.o, is_meta ? 0 : item->name});
  }
}

static void dump_batch(Dump *dump, WeirBatch *batch) {
  if (!batch)
    return;
  VEC_EACH (item, batch->items) {
    dump->events += !item->error;
    dump->triples += item->count + item->meta_count;
    if (item->error)
      report(dump, &batch->errors.items[item->error - 1]);
    else if (!dump->only_counts)
      write_event(&dump->out, batch, item);
  }
  flush(&dump->out, stdout);
  weir_batch_free(batch);
}

static WeirStatus dump_events(Dump *dump, const char *path) {
  WeirReader *reader =
      weir_reader_new(&(WeirReaderOptions){.syntax = syntax_of_path(path), .name = path});
  Input *input = NULL;
  WeirStatus status = input_open(path, &input, &dump->error);
  while (status == WEIR_OK && !input_has_ended(input)) {
    const char *bytes = NULL;
    size_t length = 0;
    status = input_read(input, &bytes, &length, &dump->error);
    weir_reader_push(reader, bytes, length);
    if (input_has_ended(input))
      weir_reader_end(reader);
    dump_batch(dump, weir_reader_take(reader));
  }
  if (dump->only_counts)
    printf("%zu events, %zu triples\n", dump->events, dump->triples);
  input_close(input);
  weir_reader_free(reader);
  return status;
}

static int dump_each(char **pairs) {
  for (; pairs[0] && pairs[1]; pairs += 2) {
    Dump dump = {0};
    WeirStatus status = dump_graph(&dump, GRAPH_NQUADS, pairs[0], pairs[1]);
    printf("\f%s\f", status == WEIR_OK ? "" : dump.error.message);
    buffer_free(&dump.out);
  }
  return 0;
}

int main(int count, char **arguments) {
  if (count > 1 && strcmp(arguments[1], "each") == 0)
    return dump_each(arguments + 2);
  GraphFormat format = GRAPH_NQUADS;
  Dump dump = {.only_counts = count > 1 && strcmp(arguments[1], "count") == 0};
  bool is_stream = dump.only_counts || (count > 1 && strcmp(arguments[1], "events") == 0);
  if (count < 3 ||
      (!is_stream && !graph_format_find(arguments[1], strlen(arguments[1]), &format))) {
    fputs("usage: rdf-dump FORMAT|events|count FILE [BASE]\n", stderr);
    return 2;
  }
  WeirStatus status = is_stream ? dump_events(&dump, arguments[2])
                                : dump_graph(&dump, format, arguments[2], arguments[3]);
  flush(&dump.out, stdout);
  buffer_free(&dump.out);
  if (status != WEIR_OK)
    report(&dump, &dump.error);
  return dump.has_failed;
}
