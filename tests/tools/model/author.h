/* Writes random plays over a tiny vocabulary, so that patterns often match. */
#ifndef WEIR_TESTS_MODEL_AUTHOR_H
#define WEIR_TESTS_MODEL_AUTHOR_H

#include <stdint.h>

#include "base/buffer.h"

/* These enclose each part of a play that can be left out. Parts nest. */
enum { PART_OPEN = '~', PART_CLOSE = '$' };

void author_write(Buffer *out, uint64_t seed);

#endif
