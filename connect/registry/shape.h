/* A shape: the classes, properties and streams that a source has, or that a pattern needs. */
#ifndef WEIR_CONNECT_REGISTRY_SHAPE_H
#define WEIR_CONNECT_REGISTRY_SHAPE_H

#include <jansson.h>
#include <stdbool.h>

#include "base/vec.h"
#include "weir/status.h"

enum { SHAPE_TERMS_MAX = 10000, SHAPE_IRI_BYTES_MAX = 2000 };

typedef enum { SHAPE_CLASS, SHAPE_PROPERTY, SHAPE_STREAM, SHAPE_KINDS } ShapeKind;

/* "class" and "classes", and so on. */
extern const char *const shape_kind_names[SHAPE_KINDS];

typedef struct {
  ShapeKind kind;
  char *iri; /* owned */
} ShapeTerm;

/* Sorted by kind and IRI, with no two alike. All zero is an empty one. */
typedef VEC(ShapeTerm) Shape;

/* NULL if the text may stand in a shape, else why not. */
const char *shape_iri_refusal(const char *iri);

/* Returns whether the term is new. One that is refused, or is one too many, is left out. */
bool shape_add(Shape *shape, ShapeKind kind, const char *iri);

/* The same for input, which is told why. */
WeirStatus shape_add_checked(Shape *shape, ShapeKind kind, const char *iri, WeirError *error);

/* Returns whether any term is new. */
bool shape_add_all(Shape *shape, const Shape *other);

bool shape_has(const Shape *shape, ShapeKind kind, const char *iri);
bool shape_includes(const Shape *shape, const Shape *part);
void shape_free(Shape *shape);

/* As the members "classes", "properties" and "streams" of an object. Reading adds to the shape. */
void shape_to_json(const Shape *shape, json_t *object);
WeirStatus shape_from_json(Shape *shape, const json_t *object, WeirError *error);

#endif
