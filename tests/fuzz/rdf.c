/* RDF. Any split into chunks gives the same events, and what is loaded can be written and read
 * back. The first byte picks the syntax, the base and the size of chunks. */
#include "rdf/load.h"
#include "rdf/write.h"
#include "tests/fuzz/target.h"

static void read_events(Slice text, const WeirReaderOptions *options, size_t longest, bool pauses,
                        Buffer *out) {
  WeirReader *reader = weir_reader_new(options);
  uint64_t random = text.length;
  while (text.length) {
    Buffer chunk = take_chunk(&text, &random, longest);
    weir_reader_push(reader, chunk.bytes, chunk.length);
    buffer_free(&chunk);
    if (pauses && weir_reader_is_waiting(reader))
      weir_reader_pause(reader);
    if (pauses && random % 8 == 0)
      weir_reader_end(reader);
    if (random % 2)
      describe_batch(weir_reader_take(reader), out);
  }
  weir_reader_end(reader);
  describe_batch(weir_reader_take(reader), out);
  weir_reader_free(reader);
}

static WeirStatus write_line(void *out, const Quad *quad) {
  write_quad(out, quad);
  return WEIR_OK;
}

static WeirStatus load(Slice text, WeirSyntax syntax, Buffer *out) {
  Dict *dict = dict_new();
  WeirError error;
  LoadOptions options = {syntax, "in", "http://e/a/b?c", 1, dict, write_line, out, NULL};
  WeirStatus status = load_text(text.text, text.length, &options, &error);
  dict_free(dict);
  return status;
}

void fuzz_rdf(Slice input) {
  static const size_t chunk_sizes[] = {1, 7, 40, 300};
  unsigned choice = take_choice(&input);
  WeirReaderOptions options = {.syntax = (WeirSyntax)(choice % 8 % (WEIR_RDFA + 1)),
                               .name = "in",
                               .base = choice & 8 ? NULL : "http://e/a/b?c"};
  size_t longest = chunk_sizes[choice >> 4 & 3];
  Buffer one = {0}, other = {0};
  if (choice & 64) {
    if (load(input, options.syntax, &one) == WEIR_OK && options.syntax < WEIR_RDFXML)
      REQUIRE(load((Slice){buffer_string(&one), one.length}, WEIR_NQUADS, &other) == WEIR_OK);
  } else if (choice & 128) {
    read_events(input, &options, longest, true, &one);
  } else {
    read_events(input, &options, SIZE_MAX, false, &one);
    read_events(input, &options, longest, false, &other);
    require_same(&one, &other);
  }
  buffer_free(&one);
  buffer_free(&other);
}
