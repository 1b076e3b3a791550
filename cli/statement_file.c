#include "cli/statement_file.h"

#include <errno.h>
#include <stdio.h>

#include "base/buffer.h"
#include "cli/messages.h"

bool statement_file_read(const char *path, WeirSource *source) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
  Buffer text = {0};
  while (file && !feof(file) && !ferror(file))
    text.length += fread(buffer_reserve(&text, BUFSIZ), 1, BUFSIZ, file);
  bool is_read = file && !ferror(file);
  if (!is_read)
    complain("cannot read %s: %s", path, strerror(errno));
  if (file && file != stdin)
    (void)fclose(file);
  source->file = mem_string(path);
  source->text = buffer_string(&text);
  source->length = text.length;
  source->base = NULL;
  if (!is_read)
    statement_file_free(source);
  return is_read;
}

void statement_file_free(WeirSource *source) {
  mem_free((char *)source->file);
  mem_free((char *)source->text);
  mem_free((char *)source->base);
  source->file = source->text = source->base = NULL;
}
