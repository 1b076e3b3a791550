#include "cli/statement_file.h"

#include "base/error.h"
#include "base/limit.h"
#include "cli/messages.h"
#include "rdf/input.h"
#include "rdf/iri.h"

bool statement_file_read(const char *path, WeirSource *source) {
  Buffer text = {0};
  WeirError error;
  if (input_read_file(path, limit_of(LIMIT_QUERY_SIZE), &text, &error) != WEIR_OK) {
    if (text.length > limit_of(LIMIT_QUERY_SIZE)) {
      error_set(&error, WEIR_LIMIT, "the file is too long (%s)", LIMIT_LABEL(LIMIT_QUERY_SIZE));
      error_place(&error, path, 0, 0);
    }
    print_error(&error);
    buffer_free(&text);
    return false;
  }
  bool is_standard_input = strcmp(path, "-") == 0;
  Buffer base = {0};
  if (!is_standard_input)
    iri_from_path(&base, path);
  source->file = mem_string(is_standard_input ? "stdin" : path);
  source->text = buffer_string(&text);
  source->length = text.length;
  source->base = is_standard_input ? NULL : buffer_string(&base);
  return true;
}

void statement_file_free(WeirSource *source) {
  mem_free((char *)source->file);
  mem_free((char *)source->text);
  mem_free((char *)source->base);
  source->file = source->text = source->base = NULL;
}
