#include "cli/statement_file.h"

#include "cli/messages.h"
#include "rdf/input.h"
#include "rdf/iri.h"

enum { STATEMENT_FILE_MAX = 256 << 20 };

bool statement_file_read(const char *path, WeirSource *source) {
  Buffer text = {0};
  WeirError error;
  if (input_read_file(path, STATEMENT_FILE_MAX, &text, &error) != WEIR_OK) {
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
