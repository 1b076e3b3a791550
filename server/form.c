#include "server/form.h"

#include <ctype.h>
#include <openssl/crypto.h>

#include "rdf/percent.h"

void form_add(Form *form, const char *name, const char *value) {
  VEC_PUSH(*form, (Field){mem_string(name), mem_string(value)});
}

void form_free(Form *form) {
  VEC_EACH (field, *form) {
    mem_free(field->name);
    mem_free(field->value);
  }
  VEC_FREE(*form);
}

void percent_decode(Buffer *out, const char *text, size_t length, bool plus_is_space) {
  for (size_t i = 0; i < length; i++) {
    char byte = text[i];
    if (byte == '%' && length - i > 2 && isxdigit((unsigned char)text[i + 1]) &&
        isxdigit((unsigned char)text[i + 2])) {
      byte = (char)(OPENSSL_hexchar2int((unsigned char)text[i + 1]) * 16 +
                    OPENSSL_hexchar2int((unsigned char)text[i + 2]));
      i += 2;
    } else if (byte == '+' && plus_is_space) {
      byte = ' ';
    }
    buffer_add_char(out, byte);
  }
}

void percent_encode(Buffer *out, const char *string) {
  percent_encode_bytes(out, string, strlen(string));
}

/* NULL if it would hold a zero byte. */
static char *decoded(const char *text, const char *end) {
  Buffer out = {0};
  percent_decode(&out, text, (size_t)(end - text), true);
  if (strlen(buffer_string(&out)) != out.length)
    buffer_free(&out);
  return out.bytes;
}

bool form_parse(Form *form, const char *text, size_t length, Problem *problem) {
  for (size_t at = 0; at < length;) {
    const char *first = text + at;
    const char *end = memchr(first, '&', length - at);
    end = end ? end : text + length;
    at += (size_t)(end - first) + 1;
    if (end == first)
      continue;
    if (form->count == FORM_FIELDS_MAX)
      return problem_set(problem, HTTP_TOO_LARGE, "a request has at most %d parameters",
                         FORM_FIELDS_MAX);
    const char *equals = memchr(first, '=', (size_t)(end - first));
    Field field = {decoded(first, equals ? equals : end), decoded(equals ? equals + 1 : end, end)};
    if (!field.name || !field.value) {
      mem_free(field.name);
      mem_free(field.value);
      return problem_set(problem, HTTP_BAD_REQUEST, "a parameter holds a zero byte");
    }
    VEC_PUSH(*form, field);
  }
  return true;
}

const char *form_get(const Form *form, const char *name) {
  VEC_EACH (field, *form)
    if (strcmp(field->name, name) == 0)
      return field->value;
  return NULL;
}

size_t form_count(const Form *form, const char *name) {
  size_t count = 0;
  VEC_EACH (field, *form)
    count += strcmp(field->name, name) == 0;
  return count;
}

void form_copy(Form *to, const char *new_name, const Form *from, const char *name) {
  VEC_EACH (field, *from)
    if (strcmp(field->name, name) == 0 && field->value[0])
      form_add(to, new_name, field->value);
}
