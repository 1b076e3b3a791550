/* Parses a TriG file with serd and does nothing else, not even expand its prefixed names. Prints
 * the number of statements. */
#include <serd/serd.h>
#include <stdio.h>

static SerdStatus count(void *total, SerdStatementFlags flags, const SerdNode *graph,
                        const SerdNode *subject, const SerdNode *predicate, const SerdNode *object,
                        const SerdNode *datatype, const SerdNode *language) {
  (void)flags, (void)graph, (void)subject, (void)predicate, (void)object;
  (void)datatype, (void)language;
  ++*(size_t *)total;
  return SERD_SUCCESS;
}

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    (void)fputs("usage: bench-serd FILE\n", stderr);
    return 2;
  }
  size_t total = 0;
  SerdReader *reader = serd_reader_new(SERD_TRIG, &total, NULL, NULL, NULL, count, NULL);
  SerdStatus status = serd_reader_read_file_handle(reader, file, (const uint8_t *)argv[1]);
  serd_reader_free(reader);
  (void)fclose(file);
  printf("%zu\n", total);
  return status > SERD_FAILURE;
}
