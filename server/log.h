/* The log: one JSON object a line, on standard error. Any thread may write.
 *
 * It never holds up a stream. A line is dropped, and counted in the next one, if standard error
 * would block or if clients cause more than a thousand lines in a second. */
#ifndef WEIR_SERVER_LOG_H
#define WEIR_SERVER_LOG_H

#include <stdbool.h>

#include "server/problem.h"
#include "server/text.h"

typedef enum { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG } LogLevel;

extern const char *const log_level_names[]; /* ends with NULL */

/* Before any other thread starts. Returns the level as it was. */
LogLevel log_set_level(LogLevel level);

/* Opens a line for json_add_text and the like. False if the level is off: skip the rest. */
bool log_begin(Buffer *line, LogLevel level, const char *event);
void log_end(Buffer *line);

/* A line with one member, or none if `name` is NULL. */
void log_text(LogLevel level, const char *event, const char *name, const char *value);

void log_notice(LogLevel level, const char *event, const WeirError *notice);

#endif
