#include "connect/registry/shape.h"

#include <string.h>

#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/iri.h"

const char *const shape_kind_names[SHAPE_KINDS] = {"class", "property", "stream"};
static const char *const shape_kind_plurals[SHAPE_KINDS] = {"classes", "properties", "streams"};

const char *shape_iri_refusal(const char *iri) {
  size_t length = strlen(iri);
  if (length > SHAPE_IRI_BYTES_MAX)
    return "is longer than 2000 bytes";
  if (!iri_is_absolute(iri, length) || !iri_has_valid_characters(iri, length) ||
      utf8_valid_length(iri, length) != length)
    return "is no absolute IRI";
  return NULL;
}

/* Whether the term is there. `place` is where it is or belongs. */
static bool search(const Shape *shape, ShapeKind kind, const char *iri, size_t *place) {
  size_t low = 0;
  for (size_t high = shape->count; low < high;) {
    *place = low + (high - low) / 2;
    const ShapeTerm *term = &shape->items[*place];
    int order = term->kind != kind ? (int)term->kind - (int)kind : strcmp(term->iri, iri);
    if (order == 0)
      return true;
    if (order < 0)
      low = *place + 1;
    else
      high = *place;
  }
  *place = low;
  return false;
}

bool shape_has(const Shape *shape, ShapeKind kind, const char *iri) {
  size_t place = 0;
  return search(shape, kind, iri, &place);
}

bool shape_add(Shape *shape, ShapeKind kind, const char *iri) {
  size_t place = 0;
  if (shape->count == SHAPE_TERMS_MAX || search(shape, kind, iri, &place) || shape_iri_refusal(iri))
    return false;
  VEC_RESERVE(*shape, 1);
  ShapeTerm *term = &shape->items[place];
  memmove(term + 1, term, (shape->count++ - place) * sizeof *term);
  *term = (ShapeTerm){kind, mem_string(iri)};
  return true;
}

WeirStatus shape_add_checked(Shape *shape, ShapeKind kind, const char *iri, WeirError *error) {
  const char *refusal = shape_iri_refusal(iri);
  if (refusal)
    return error_set(error, WEIR_BAD_INPUT, "the %s '%.200s' %s", shape_kind_names[kind], iri,
                     refusal);
  if (shape_add(shape, kind, iri) || shape_has(shape, kind, iri))
    return WEIR_OK;
  return error_set(error, WEIR_LIMIT,
                   "a shape has at most %d classes, properties and streams (fixed limit registry)",
                   SHAPE_TERMS_MAX);
}

bool shape_add_all(Shape *shape, const Shape *other) {
  bool is_new = false;
  VEC_EACH (term, *other)
    is_new |= shape_add(shape, term->kind, term->iri);
  return is_new;
}

bool shape_includes(const Shape *shape, const Shape *part) {
  VEC_EACH (term, *part)
    if (!shape_has(shape, term->kind, term->iri))
      return false;
  return true;
}

void shape_free(Shape *shape) {
  VEC_EACH (term, *shape)
    mem_free(term->iri);
  VEC_FREE(*shape);
}

void shape_to_json(const Shape *shape, json_t *object) {
  for (ShapeKind kind = 0; kind < SHAPE_KINDS; kind++) {
    json_t *iris = json_array();
    VEC_EACH (term, *shape)
      if (term->kind == kind)
        json_array_append_new(iris, json_string(term->iri));
    json_object_set_new(object, shape_kind_plurals[kind], iris);
  }
}

WeirStatus shape_from_json(Shape *shape, const json_t *object, WeirError *error) {
  for (ShapeKind kind = 0; kind < SHAPE_KINDS; kind++) {
    const json_t *iris = json_object_get(object, shape_kind_plurals[kind]);
    bool is_list = !iris || json_is_array(iris);
    for (size_t i = 0; is_list && i < json_array_size(iris); i++) {
      const char *iri = json_string_value(json_array_get(iris, i));
      is_list = iri;
      WeirStatus status = iri ? shape_add_checked(shape, kind, iri, error) : WEIR_OK;
      if (status != WEIR_OK)
        return status;
    }
    if (!is_list)
      return error_set(error, WEIR_BAD_INPUT, "\"%s\" must be a list of IRIs",
                       shape_kind_plurals[kind]);
  }
  return WEIR_OK;
}
