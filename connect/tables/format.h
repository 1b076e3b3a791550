/* What reads one kind of file from a queue of lines. */
#ifndef WEIR_CONNECT_TABLES_FORMAT_H
#define WEIR_CONNECT_TABLES_FORMAT_H

#include "connect/tables/emitter.h"

typedef struct {
  void *(*open)(Emitter *emitter);

  /* Drops the lines that it is done with. It keeps at most about HELD_BYTES_MAX of them. */
  void (*read)(void *state, Lines *lines, Flow flow);
  void (*close)(void *state);
} Format;

extern const Format separated_format; /* CSV, TSV and TOA5 */
extern const Format json_format;
extern const Format tra_format;
extern const Format ddf_format;

#define DDF_FIRST_WORDS "DTS Sentinel"

#endif
