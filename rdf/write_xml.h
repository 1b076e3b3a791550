/* Text inside XML 1.0, which has no way to write most control characters, U+FFFE or U+FFFF. */
#ifndef WEIR_RDF_WRITE_XML_H
#define WEIR_RDF_WRITE_XML_H

#include <stdbool.h>

#include "base/buffer.h"

bool is_xml_text(const char *text, size_t length);

/* Escaped for an element's content or an attribute's value. A character that XML cannot hold
 * becomes U+FFFD, and the result is then false. */
bool write_xml_text(Buffer *out, const char *text, size_t length);

/* A space, the name and the quoted value. */
bool write_xml_attribute(Buffer *out, const char *name, const char *value, size_t length);

#endif
