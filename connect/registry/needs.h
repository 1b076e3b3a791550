/* What a source must have to answer a pattern: every term of one of several shapes.
 *
 * Needs never ask for too much: a source that does not meet them has no solution that comes from
 * its data. One that meets them may still have none. */
#ifndef WEIR_CONNECT_REGISTRY_NEEDS_H
#define WEIR_CONNECT_REGISTRY_NEEDS_H

#include "connect/registry/shape.h"
#include "sparql/algebra.h"

enum { NEEDS_SHAPES_MAX = 32 };

/* All zero is met by every source. */
typedef VEC(Shape) Needs;

/* Each of these adds to what is needed already. */
void needs_add_shape(Needs *needs, const Shape *shape);
void needs_add_pattern(Needs *needs, const Op *pattern); /* for a SERVICE, pass its inputs[0] */

/* `text` is a query, or a group's inside after any PREFIX lines. */
WeirStatus needs_add_text(Needs *needs, const char *text, const char *name, WeirError *error);

bool needs_are_met(const Needs *needs, const Shape *offered);
void needs_free(Needs *needs);

/* As a list of shapes. The caller owns the text. */
char *needs_to_json(const Needs *needs);
WeirStatus needs_add_json(Needs *needs, const char *text, WeirError *error);

#endif
