/* Parses a large file on several threads, with the very items that one reader would give.
 *
 * The text is cut where an event seems to end, and each part is given to a fork of the reader.
 * A fork's work is used only if the reader, on reaching that part, proves its guess right. */
#ifndef WEIR_CLI_SPLITTER_H
#define WEIR_CLI_SPLITTER_H

#include "weir/reader.h"

typedef struct Splitter Splitter;

/* Takes over a reader that has been given no text. The caller's thread parses too. */
Splitter *splitter_new(WeirReader *reader, unsigned more_threads);
void splitter_free(Splitter *splitter);

/* The text is copied. */
void splitter_push(Splitter *splitter, const char *bytes, size_t length);
void splitter_end(Splitter *splitter);

/* As weir_reader_take, but it stays some parts behind. After the end, NULL means that no more
 * will come. */
WeirBatch *splitter_take(Splitter *splitter);

#endif
