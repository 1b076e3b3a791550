/* Statements on their way to a worker. They travel as algebra, so that a worker needs none of the
 * files, parameters and dialects that they were made from. */
#ifndef WEIR_CLUSTER_STATEMENT_CODEC_H
#define WEIR_CLUSTER_STATEMENT_CODEC_H

#include "engine/record.h"
#include "sparql/algebra.h"

/* Writes a script that has just these standing statements, which are all of one script. */
void put_script(RecordWriter *writer, const Statement *const *statements, size_t count);

/* The caller owns it. It is fit only to be freed if the record is damaged. */
Script *get_script(RecordReader *reader);

#endif
