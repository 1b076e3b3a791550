/* Asking one query once, and writing its answer in the format that --format names. */
#ifndef WEIR_CLI_ANSWER_H
#define WEIR_CLI_ANSWER_H

#include "cli/output.h"
#include "sparql/eval.h"

/* The taker of --format, for a const char *. */
const char *answer_take_format(void *name, const char *value);

/* Refuses a format that cannot hold the statement's answer. NULL is the default format. */
WeirStatus answer_check(const Statement *statement, const char *format, WeirError *error);

/* WEIR_IO means that the output failed; output_close tells how. */
WeirStatus answer_write(const Statement *statement, const EvalOptions *options, const char *format,
                        Output *out, WeirError *error);

#endif
