/* Runs a fuzz target without libFuzzer, and makes seeds that are not text.
 *
 *   fuzz-replay TARGET FILE...
 *   fuzz-replay record RULES EVENTS >SEED     a seed for the target "stored" */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/target.h"

static Slice read_bytes(const char *path) {
  FILE *file = fopen(path, "rb");
  REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
  size_t length = (size_t)ftell(file);
  char *bytes = mem_alloc(length);
  REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fread(bytes, 1, length, file) == length);
  (void)fclose(file);
  return (Slice){bytes, length};
}

static void record(Slice rules, Slice events) {
  Buffer seed = {0};
  target_start("stored");
  stored_record(rules, events, &seed);
  REQUIRE(fwrite(seed.bytes, 1, seed.length, stdout) == seed.length);
  buffer_free(&seed);
  mem_free((void *)rules.text);
  mem_free((void *)events.text);
}

int main(int argc, char **argv) {
  if (argc == 4 && strcmp(argv[1], "record") == 0) {
    record(read_bytes(argv[2]), read_bytes(argv[3]));
    return 0;
  }
  FuzzTarget target = target_start(argv[1]);
  for (int i = 2; i < argc; i++) {
    Slice input = read_bytes(argv[i]);
    target(input);
    mem_free((void *)input.text);
  }
  return 0;
}
