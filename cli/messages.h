/* Messages on standard error. Control characters never reach the terminal. Any thread may call. */
#ifndef WEIR_CLI_MESSAGES_H
#define WEIR_CLI_MESSAGES_H

#include <stdbool.h>

#include "base/memory.h"
#include "weir/status.h"

/* "weir: MESSAGE" and "weir: warning: MESSAGE". */
PRINTF_LIKE(1, 2) void complain(const char *format, ...);
PRINTF_LIKE(1, 2) void caution(const char *format, ...);

/* "file:line:column: message", the line and a caret; "weir: message" if it has no place. */
void print_error(const WeirError *error);
void print_warning(const WeirError *warning);
void print_warning_to(void *unused, const WeirError *warning); /* the same, as a sink */

/* Prints the error unless the status is WEIR_OK, and returns whether it is. */
bool succeeds(WeirStatus status, const WeirError *error);

/* The text alone. */
void print_line(const char *text);

/* Shows a line of progress, which the next message or status replaces. "" takes it away. */
void show_status(const char *line);

#endif
