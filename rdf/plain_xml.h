/* Rewrites markup as plain XML: UTF-8, well formed, of bounded depth, with no DOCTYPE or entity.
 *
 * That is all raptor is ever given. Its own options do not stop an external parameter entity from
 * reading a file, or repeated entities from filling memory, and it cannot read HTML that is not
 * XML. Each element starts on the line that it had, so raptor's errors keep their place. */
#ifndef WEIR_RDF_PLAIN_XML_H
#define WEIR_RDF_PLAIN_XML_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

enum { XML_DEPTH_MAX = 1000, XML_EXPANSION_MAX = 20, XML_EXPANSION_ALLOWANCE = 8 << 20 };

/* raptor gives a property attribute no language. So one that has a language is rewritten as this
 * mark (noncharacters, which Unicode keeps for such use), the tag, a space, and its value. */
#define LANGUAGE_MARK "\xef\xb7\x90\xef\xb7\x91"

/* An error has a line and a column, but no file. */
WeirStatus plain_xml_from_rdfxml(const char *text, size_t length, Buffer *out, WeirError *error);

/* Needs xmlInitParser. `base` is the page's absolute IRI, which a base element in it changes. */
WeirStatus plain_xml_from_html(const char *text, size_t length, Buffer *out, Buffer *base,
                               WeirError *error);

/* Within a tag: adds line ends until the output's `*line` is the input's. */
static inline void plain_xml_catch_up(Buffer *out, unsigned long *line, unsigned long input_line) {
  for (; *line < input_line; ++*line)
    buffer_add_char(out, '\n');
}

#endif
