/* A file of SPARQL statements, read whole. */
#ifndef WEIR_CLI_STATEMENT_FILE_H
#define WEIR_CLI_STATEMENT_FILE_H

#include "weir/engine.h"

/* Fills in the file, text, length and base, which the source then owns. "-" is standard input.
 * Complains and returns false if the file cannot be read. */
bool statement_file_read(const char *path, WeirSource *source);
void statement_file_free(WeirSource *source);

#endif
