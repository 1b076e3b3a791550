#include "connect/secrets_file.h"

#include "base/error.h"
#include "rdf/input.h"

enum { FILE_BYTES_MAX = 1 << 20 };

WeirStatus secrets_file_read(const char *path, Buffer *file, SecretTaker take, void *data,
                             WeirError *error) {
  WeirStatus status = input_read_file(path, FILE_BYTES_MAX, file, error);
  Slice text = lexer_without_mark((Slice){buffer_string(file), file->length});
  for (unsigned number = 1; status == WEIR_OK && text.length; number++) {
    const char *end = memchr(text.text, '\n', text.length);
    size_t length = end ? (size_t)(end - text.text) : text.length;
    Slice line = slice_trim((Slice){text.text, length});
    text = slice_after(text, length + (end != NULL));
    const char *refusal = line.length && *line.text != '#' ? take(data, line) : NULL;
    if (refusal) {
      status = error_set(error, WEIR_BAD_INPUT, "%s", refusal);
      error_place(error, path, number, 0);
    }
  }
  return status;
}
