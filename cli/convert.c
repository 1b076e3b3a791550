/* weir convert: writes the events of tables, traces or RDF streams as TriG. */
#include "cli/commands.h"
#include "cli/merge.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "rdf/batch.h"
#include "rdf/graph_writer.h"
#include "rdf/vocab.h"
#include "rdf/write.h"

typedef struct {
  Timing timing;
  Strings files;
} Settings;

typedef struct {
  Output out;
  GraphWriter *writer;
  bool has_failed;
} Conversion;

static void write_triples(Conversion *conversion, const Triple *triples, size_t count, Term graph) {
  for (size_t i = 0; i < count && output_spill(&conversion->out); i++)
    graph_writer_add(conversion->writer, &(Quad){triples[i].s, triples[i].p, triples[i].o, graph},
                     NULL);
}

/* The time comes first, so that a reader acts at the closing brace. */
static void write_item(Conversion *conversion, WeirBatch *batch, const BatchItem *item) {
  Term generated = dict_iri_string(batch->terms, NS_PROV "generatedAtTime");
  if (item->time != WEIR_NO_TIME)
    write_triples(conversion,
                  &(Triple){item->name, generated, dict_date_time(batch->terms, item->time)}, 1, 0);
  for (size_t i = 0; i < item->meta_count; i++)
    if (batch->triples.items[item->meta_first + i].p != generated)
      write_triples(conversion, &batch->triples.items[item->meta_first + i], 1, 0);
  if (item->count)
    write_triples(conversion, &batch->triples.items[item->first], item->count, item->name);
  graph_writer_break(conversion->writer);
  if (!item->count) {
    write_term(&conversion->out.text, item->name);
    buffer_add_string(&conversion->out.text, " {}\n");
  }
}

static void fail(Conversion *conversion, const WeirError *error) {
  output_flush(&conversion->out);
  print_error(error);
  conversion->has_failed = true;
}

static void write_parcel(Conversion *conversion, const Parcel *parcel) {
  VEC_EACH (slice, parcel->slices) {
    for (size_t i = slice->first; i < slice->first + slice->count; i++) {
      if (weir_batch_error(slice->batch, i))
        fail(conversion, weir_batch_error(slice->batch, i));
      else
        write_item(conversion, slice->batch, &slice->batch->items.items[i]);
    }
  }
  if (parcel->failure)
    fail(conversion, parcel->failure);
  if (parcel->is_stalled)
    output_flush(&conversion->out);
}

static int convert(const Settings *settings, Merge *merge) {
  const char *vocabulary = settings->timing.tables.vocabulary;
  const char *const prefixes[][2] = {{"", vocabulary ? vocabulary : NS_WEIR "property:"},
                                     {"sensor", NS_WEIR "sensor:"},
                                     {"weir", NS_WEIR},
                                     {"prov", NS_PROV},
                                     {"sosa", NS_SOSA},
                                     {"xsd", NS_XSD}};
  VEC_EACH (path, settings->files)
    if (!merge_add(merge, *path, &settings->timing))
      return STATUS_REFUSED;
  Conversion conversion = {.out = output_standard()};
  conversion.writer = graph_writer_new(GRAPH_TRIG, &conversion.out.text);
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    graph_writer_prefix(conversion.writer, prefixes[i][0], prefixes[i][1]);
  Parcel parcel = {0};
  while (!parcel.is_last && !conversion.out.failure) {
    parcel_clear(&parcel);
    merge_next(merge, WEIR_NEVER, &parcel);
    write_parcel(&conversion, &parcel);
  }
  parcel_free(&parcel);
  graph_writer_finish(conversion.writer);
  graph_writer_free(conversion.writer);
  return output_close(&conversion.out, conversion.has_failed ? STATUS_FAILED : STATUS_OK);
}

int command_convert(int argc, char **argv) {
  Settings settings = {.timing = timing_defaults()};
  CommandLine line = {
      .usage = "[OPTION]... FILE|-...",
      .about = "Writes the events of CSV, TSV, TOA5, .tra, .ddf or JSON lines as TriG.\n"
               "Several files are merged by time.\n",
      .examples = "  weir convert --timezone +01:00 station.dat\n"
                  "  weir convert --date-order dmy --mapping gauges.rq levels.csv\n",
      .groups = OPTION_GROUPS({table_options, &settings.timing.tables},
                              {event_time_options, &settings.timing}),
      .take_operand = option_list,
      .operands = &settings.files};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    Merge *merge = merge_new(false);
    if (settings.files.count)
      status = convert(&settings, merge);
    else
      complain("there is nothing to convert: give a file, or '-' for standard input");
    merge_free(merge);
  }
  VEC_FREE(settings.files);
  timing_free(&settings.timing);
  return status;
}
