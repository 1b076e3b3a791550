/* Warns of attributes that a text in a small language names and its source never has. */
#ifndef WEIR_CLI_EXPECTED_H
#define WEIR_CLI_EXPECTED_H

#include "dialects/languages.h"

/* Notes what a batch of the stream mentions. It costs a few probes for each attribute still unseen,
 * whatever the batch's size. */
void expected_look(Expectations *expected, const WeirStream *stream, const WeirBatch *batch);

/* Streams that gave no batch are passed over. */
void expected_warn(const Expectations *expected);

#endif
