#include "cli/config_file.h"

#include <jansson.h>

#include "base/error.h"
#include "cli/messages.h"
#include "rdf/input.h"

enum { CONFIG_BYTES_MAX = 1 << 20 };

static bool add_members(Arguments *arguments, const char *path, json_t *object);

static bool add_limits(Arguments *arguments, const char *path, json_t *limits) {
  for (void *at = json_object_iter(limits); at; at = json_object_iter_next(limits, at)) {
    const char *name = json_object_iter_key(at);
    json_t *value = json_object_iter_value(at);
    Buffer option = {0};
    if (json_is_string(value)) {
      buffer_printf(&option, "--limit=%s=%s", name, json_string_value(value));
    } else if (json_is_integer(value)) {
      buffer_printf(&option, "--limit=%s=%" JSON_INTEGER_FORMAT, name, json_integer_value(value));
    } else {
      complain("%s: the limit '%s' must be a string or a whole number", path, name);
      return false;
    }
    VEC_PUSH(*arguments, option.bytes);
  }
  return true;
}

static bool add_option(Arguments *arguments, const char *path, const char *name, json_t *value) {
  if (json_is_false(value))
    return true;
  if (json_is_object(value) && strcmp(name, "limit") == 0)
    return add_limits(arguments, path, value);
  if (json_is_object(value))
    return add_members(arguments, path, value);
  if (json_is_array(value)) {
    for (size_t i = 0; i < json_array_size(value); i++)
      if (!add_option(arguments, path, name, json_array_get(value, i)))
        return false;
    return true;
  }
  if (json_is_null(value) || json_is_real(value) || strcmp(name, "config") == 0) {
    complain("%s: '%s' %s", path, name,
             strcmp(name, "config") == 0 ? "cannot be given in a file"
                                         : "must be a string, a whole number, true or false");
    return false;
  }
  Buffer option = {0};
  buffer_printf(&option, "--%s", name);
  if (json_is_string(value))
    buffer_printf(&option, "=%s", json_string_value(value));
  if (json_is_integer(value))
    buffer_printf(&option, "=%" JSON_INTEGER_FORMAT, json_integer_value(value));
  VEC_PUSH(*arguments, option.bytes);
  return true;
}

static bool add_members(Arguments *arguments, const char *path, json_t *object) {
  for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
    if (!add_option(arguments, path, json_object_iter_key(at), json_object_iter_value(at)))
      return false;
  return true;
}

static json_t *read_object(const char *path, WeirError *error) {
  Buffer text = {0};
  json_t *root = NULL;
  if (input_read_file(path, CONFIG_BYTES_MAX, &text, error) == WEIR_OK) {
    json_error_t cause = {.line = 1, .column = 1, .text = "expected an object"};
    json_error_t parsing;
    root = json_loadb(buffer_string(&text), text.length, JSON_REJECT_DUPLICATES, &parsing);
    if (!root)
      cause = parsing;
    error_set(error, WEIR_BAD_SYNTAX, "%s", cause.text);
    error_place(error, path, (unsigned)cause.line, (unsigned)cause.column);
  }
  buffer_free(&text);
  if (json_is_object(root))
    return root;
  json_decref(root);
  return NULL;
}

static bool add_file(Arguments *arguments, const char *path) {
  WeirError error;
  json_t *root = read_object(path, &error);
  if (!root)
    print_error(&error);
  bool is_added = root && add_members(arguments, path, root);
  json_decref(root);
  return is_added;
}

bool config_expand(int argc, char **argv, Arguments *arguments) {
  static const char joined[] = "--config=";
  VEC_PUSH(*arguments, mem_string(argv[0]));
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--config") == 0 && i + 1 < argc && !add_file(arguments, argv[i + 1]))
      return false;
    if (strncmp(argv[i], joined, strlen(joined)) == 0 &&
        !add_file(arguments, argv[i] + strlen(joined)))
      return false;
  }
  for (int i = 1; i < argc; i++)
    VEC_PUSH(*arguments, mem_string(argv[i]));
  return true;
}

void arguments_free(Arguments *arguments) {
  VEC_EACH (argument, *arguments)
    mem_free(*argument);
  VEC_FREE(*arguments);
}
