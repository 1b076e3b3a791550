/* Input through a pipe that gets one byte before each read, the hardest way for it to arrive. */
#include <unistd.h>
#include <zlib.h>

#include "rdf/input.h"
#include "tests/unit/harness.h"

#define CHECK(bytes, expected) check(bytes, sizeof(bytes) - 1, expected, __LINE__)

/* `expected` is the text, then '!' and the message of any error. */
static void check(const char *bytes, size_t length, const char *expected, unsigned line) {
  int ends[2];
  CU_ASSERT_FATAL(pipe(ends) == 0);
  Input *input = input_from_descriptor(ends[0], "pipe");
  Buffer text = {0};
  size_t written = 0;
  while (!input_has_ended(input)) {
    if (!input_has_buffered(input) && written++ < length)
      CU_ASSERT(write(ends[1], bytes + written - 1, 1) == 1);
    if (written > length && ends[1] >= 0)
      ends[1] = close(ends[1]) - 1;
    const char *chunk = NULL;
    size_t size = 0;
    WeirError error;
    if (input_read(input, &chunk, &size, &error) != WEIR_OK)
      buffer_printf(&text, "!%s", error.message);
    buffer_add(&text, chunk, size);
  }
  harness_assert_text(buffer_string(&text), expected, __FILE__, line);
  buffer_free(&text);
  input_close(input);
  close(ends[0]);
  if (ends[1] >= 0)
    close(ends[1]);
}

TEST(input, encodings) {
  CHECK("", "");
  CHECK("\x1f", "\x1f");
  CHECK("PREFIX", "PREFIX");
  CHECK("\xef\xbb\xbfok", "ok");
  CHECK("\xff\xfeo\0\xe9\0\x3d\xd8\x00\xde", "o\xc3\xa9\xf0\x9f\x98\x80");
  CHECK("\xfe\xff\0o\0k", "ok");
  CHECK("o\0k\0", "ok");
  CHECK("\xff\xfeo\0k", "o!the UTF-16 text ends within a character");
  CHECK("PK\3\4...", "!this is a zip archive; unpack it first");
}

static void add_gzip_member(Buffer *out, char *text) {
  enum { ROOM = 100 };
  z_stream stream = {.next_in = (unsigned char *)text,
                     .avail_in = (unsigned)strlen(text),
                     .next_out = (unsigned char *)buffer_reserve(out, ROOM),
                     .avail_out = ROOM};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  CU_ASSERT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  out->length += stream.total_out;
  deflateEnd(&stream);
}

TEST(input, gzip) {
  Buffer packed = {0};
  add_gzip_member(&packed, "\xef\xbb\xbfone ");
  add_gzip_member(&packed, "two");
  check(packed.bytes, packed.length, "one two", __LINE__);
  check(packed.bytes, packed.length - 1, "one two!the gzip data is cut short", __LINE__);
  buffer_add(&packed, "\0\0", 2);
  check(packed.bytes, packed.length, "one two", __LINE__);
  packed.bytes[packed.length - 8] ^= 1;
  check(packed.bytes, packed.length, "one two!the gzip data is damaged: incorrect data check",
        __LINE__);
  buffer_free(&packed);
}
