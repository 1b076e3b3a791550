#include "cli/messages.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

#define ERASE_LINE "\r\033[K"

static atomic_bool status_is_shown;

static void print_labelled(const WeirError *error, const char *label) {
  Buffer text = {0};
  if (atomic_exchange(&status_is_shown, false))
    buffer_add_string(&text, ERASE_LINE);
  if (!error->file[0] && !error->line)
    buffer_add_string(&text, "weir: ");
  error_format(&text, error, label);
  (void)fwrite(text.bytes, 1, text.length, stderr);
  buffer_free(&text);
}

void print_error(const WeirError *error) {
  print_labelled(error, NULL);
}

bool succeeds(WeirStatus status, const WeirError *error) {
  if (status != WEIR_OK)
    print_error(error);
  return status == WEIR_OK;
}

void print_warning(const WeirError *warning) {
  print_labelled(warning, "warning: ");
}

void print_line(const char *text) {
  show_status("");
  Buffer line = {0};
  add_printable(&line, text);
  (void)fprintf(stderr, "%s\n", buffer_string(&line));
  buffer_free(&line);
}

void complain(const char *format, ...) {
  WeirError error;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  print_error(&error);
}

void caution(const char *format, ...) {
  WeirError warning;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&warning, WEIR_OK, format, arguments);
  va_end(arguments);
  print_warning(&warning);
}

void show_status(const char *line) {
  if (atomic_exchange(&status_is_shown, line[0] != '\0') || line[0])
    (void)fprintf(stderr, ERASE_LINE "%s", line);
}

void print_warning_to(void *unused, const WeirError *warning) {
  (void)unused;
  print_warning(warning);
}
