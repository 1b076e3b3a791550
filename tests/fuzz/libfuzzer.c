/* libFuzzer's entry points. The variable WEIR_FUZZ names the target. */
#include <stdlib.h>

#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  static FuzzTarget target;
  if (!target)
    target = target_start(getenv("WEIR_FUZZ"));
  target((Slice){length ? (const char *)bytes : "", length});
  return 0;
}
