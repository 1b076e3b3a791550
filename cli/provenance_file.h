/* The file of `weir run --provenance`, written as the run goes on. */
#ifndef WEIR_CLI_PROVENANCE_FILE_H
#define WEIR_CLI_PROVENANCE_FILE_H

#include "cli/output.h"
#include "engine/provenance/provenance.h"

/* All zero is no file. */
typedef struct {
  Output out;
  GraphWriter *writer;
  WeirError failure; /* of the first triple that the syntax cannot spell */
} ProvenanceFile;

/* Complains and returns false if the name has no known extension, or cannot be written. */
bool provenance_file_is_possible(const char *path);

/* Writes what the engine has on record, and then all that it records. Complains on failure. */
bool provenance_file_open(ProvenanceFile *file, const char *path, WeirEngine *engine);

/* Returns false once writing has failed. */
bool provenance_file_flush(ProvenanceFile *file);

/* As output_close. */
int provenance_file_close(ProvenanceFile *file, WeirEngine *engine, int status);

/* Posts an argument of the form [IRI=]FILE. Complains on failure. */
bool provenance_post_file(WeirEngine *engine, const char *argument);

#endif
