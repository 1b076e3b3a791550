/* Named values: the query of a URL, a form, or the parameters of a command. */
#ifndef WEIR_SERVER_FORM_H
#define WEIR_SERVER_FORM_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "server/problem.h"

#define FORM_TYPE "application/x-www-form-urlencoded"

enum { FORM_FIELDS_MAX = 1000 };

typedef struct {
  char *name, *value; /* owned; neither holds a zero byte */
} Field;

/* All zero is an empty form. A name may come more than once. */
typedef VEC(Field) Form;

void form_add(Form *form, const char *name, const char *value);
void form_free(Form *form);

/* Adds the fields of application/x-www-form-urlencoded text. */
bool form_parse(Form *form, const char *text, size_t length, Problem *problem);

/* The first value of that name, or NULL. */
const char *form_get(const Form *form, const char *name);
size_t form_count(const Form *form, const char *name);

/* Adds each field of `from` that is called `name`, as `new_name`. Empty ones, which
 * a form sends for a box that was left blank, are left out. */
void form_copy(Form *to, const char *new_name, const Form *from, const char *name);

/* A '%' that no two hexadecimal digits follow stays as it is. */
void percent_decode(Buffer *out, const char *text, size_t length, bool plus_is_space);
void percent_encode(Buffer *out, const char *string);

#endif
