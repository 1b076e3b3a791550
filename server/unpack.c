#include "server/unpack.h"

#include <limits.h>
#include <zlib.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, STEP_BYTES = 1 << 16 };

bool is_packed(const Buffer *text) {
  return text->length >= 2 && memcmp(text->bytes, "\x1f\x8b", 2) == 0;
}

bool unpack(Buffer *text, size_t limit, Problem *problem) {
  if (!is_packed(text))
    return true;
  z_stream stream = {.next_in = (Bytef *)text->bytes, .avail_in = (uInt)text->length};
  int status = text->length <= UINT_MAX ? inflateInit2(&stream, GZIP_WINDOW_BITS) : Z_DATA_ERROR;
  Buffer content = {0};
  while (status == Z_OK && content.length <= limit) {
    stream.next_out = (Bytef *)buffer_reserve(&content, STEP_BYTES);
    stream.avail_out = STEP_BYTES;
    status = inflate(&stream, Z_NO_FLUSH);
    content.length += STEP_BYTES - stream.avail_out;
    if (status == Z_STREAM_END && stream.avail_in) /* another member follows */
      status = inflateReset(&stream);
  }
  inflateEnd(&stream);
  buffer_free(text);
  *text = content;
  if (content.length > limit)
    return problem_set(problem, HTTP_TOO_LARGE,
                       "unpacked, the body is larger than the limit of %zu bytes (message-size)",
                       limit);
  return status == Z_STREAM_END ||
         problem_set(problem, HTTP_BAD_REQUEST, "the gzip data is damaged or cut short");
}
