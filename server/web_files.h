/* The console's files, compiled into the program by web/embed. */
#ifndef WEIR_SERVER_WEB_FILES_H
#define WEIR_SERVER_WEB_FILES_H

#include <stddef.h>

typedef struct {
  const char *name; /* NULL ends the list */
  const unsigned char *bytes;
  size_t length;
} WebFile;

extern const WebFile web_files[];

#endif
