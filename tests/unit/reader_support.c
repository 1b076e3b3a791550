#include "tests/unit/reader_support.h"

#include "base/error.h"
#include "rdf/batch.h"
#include "rdf/write.h"
#include "tests/unit/harness.h"

static void describe_term(Term term, Buffer *out) {
  if (term_kind(term) == WEIR_IRI) {
    const char *iri = term_entry(term)->text;
    const char *name = iri + strlen(iri);
    while (name > iri && !strchr(":/#", name[-1]))
      name--;
    buffer_add_string(out, name);
  } else if (term_datatype(term) == TYPE_DATE_TIME) {
    buffer_add_char(out, 'T');
  } else {
    write_term_short(out, term);
  }
}

static void describe_triples(const WeirBatch *batch, size_t first, size_t count, Buffer *out) {
  for (size_t i = 0; i < count; i++) {
    Triple triple = batch->triples.items[first + i];
    const Term terms[] = {triple.s, triple.p, triple.o};
    for (size_t place = 0; place < COUNT_OF(terms); place++) {
      buffer_add_string(out, place ? " " : i ? ", " : "");
      describe_term(terms[place], out);
    }
  }
}

static void describe_event(const WeirBatch *batch, const BatchItem *item, Buffer *out) {
  describe_term(item->name, out);
  if (item->time != WEIR_NO_TIME)
    buffer_printf(out, "@%.10g", (double)item->time / WEIR_SECOND);
  buffer_add_string(out, " {");
  describe_triples(batch, item->first, item->count, out);
  buffer_add_string(out, item->meta_count ? "} " : "}");
  describe_triples(batch, item->meta_first, item->meta_count, out);
  buffer_add_char(out, '\n');
}

void describe_items(WeirReader *reader, bool is_verbose, Buffer *out) {
  WeirBatch *batch = weir_reader_take(reader);
  for (size_t i = 0; batch && i < weir_batch_count(batch); i++) {
    const WeirError *error = weir_batch_error(batch, i);
    if (!error)
      describe_event(batch, &batch->items.items[i], out);
    else if (is_verbose)
      error_format(out, error, NULL);
    else
      buffer_printf(out, "!%u:%u\n", error->line, error->column);
  }
  weir_batch_free(batch);
}

const char *read_events(const char *text, size_t length, Reading reading, Buffer *out) {
  WeirReader *reader = weir_reader_new(&reading.options);
  out->length = 0;
  for (size_t done = 0, size = length; done < length; done += size) {
    if (reading.longest_chunk)
      size = 1 + harness_random(&reading.seed, reading.longest_chunk);
    size = size < length - done ? size : length - done;
    weir_reader_push(reader, text + done, size);
    describe_items(reader, reading.is_verbose, out);
  }
  weir_reader_end(reader);
  describe_items(reader, reading.is_verbose, out);
  weir_reader_free(reader);
  return buffer_string(out);
}
