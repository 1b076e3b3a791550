/* Logger files, in any encoding. The first byte picks the options and the size of chunks. A mapping
 * may follow the file, after a byte 0x1e. */
#include "connect/event_reader.h"
#include "rdf/decoder.h"
#include "tests/fuzz/target.h"

static void read_rows(Slice text, const TableOptions *tables, size_t longest, Buffer *out) {
  EventReader *reader =
      event_reader_new(&(WeirReaderOptions){.name = "in", .base = "http://e/"}, tables);
  Decoder decoder = {0};
  uint64_t random = text.length;
  for (bool is_refused = false; text.length && !is_refused;) {
    Buffer chunk = take_chunk(&text, &random, longest);
    const char *bytes = chunk.bytes;
    size_t length = chunk.length;
    is_refused = decoder_convert(&decoder, &bytes, &length, !text.length);
    if (!is_refused)
      event_reader_push(reader, bytes, length);
    buffer_free(&chunk);
    if (random % 16 == 0 && event_reader_is_waiting(reader))
      event_reader_pause(reader);
    describe_batch(event_reader_take(reader), out);
  }
  event_reader_end(reader);
  describe_batch(event_reader_take(reader), out);
  event_reader_free(reader);
  decoder_free(&decoder);
}

void fuzz_tables(Slice input) {
  unsigned choice = take_choice(&input);
  Slice file = take_part(&input);
  TableOptions tables = {.spelling = {(DateOrder)(choice & 3), choice & 4 ? ',' : 0},
                         .is_expected = choice & 8,
                         .time_column = choice & 16 ? "t" : NULL,
                         .old_lines = choice & 32 ? 3 : 0};
  if (input.length)
    tables.mapping = (WeirSource){.file = "mapping", .text = input.text, .length = input.length};
  Buffer out = {0}, start = {0};
  read_rows(file, &tables, choice & 64 ? 30 : SIZE_MAX, &out);
  buffer_add(&start, file.text, file.length);
  if (choice & 128)
    rows_shape("in.csv", &start, &tables);
  buffer_free(&start);
  buffer_free(&out);
}
