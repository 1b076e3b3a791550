/* Writing jansson's values into a Buffer. */
#ifndef WEIR_CONNECT_JSON_TEXT_H
#define WEIR_CONNECT_JSON_TEXT_H

#include <jansson.h>

#include "base/buffer.h"

/* Appends the value's compact text. */
void json_write_value(Buffer *out, const json_t *value);

#endif
