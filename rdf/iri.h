/* IRI references (RFC 3986, section 5). */
#ifndef WEIR_RDF_IRI_H
#define WEIR_RDF_IRI_H

#include <stdbool.h>

#include "base/buffer.h"

bool iri_is_absolute(const char *iri, size_t length);

/* False if it holds a space, a control character or one of <>"{}|^`\ */
bool iri_has_valid_characters(const char *iri, size_t length);

/* Appends the reference resolved against `base`. An absolute one, or any if `base` is NULL, is
 * appended as it is. */
void iri_resolve(Buffer *out, const char *base, const char *reference, size_t length);

/* Appends the absolute file: IRI of a path. */
void iri_from_path(Buffer *out, const char *path);

/* Appends the path of a local file: IRI; false for any other. */
bool iri_to_path(Buffer *out, const char *iri);

#endif
