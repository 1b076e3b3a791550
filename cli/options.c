#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/limit_options.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "rdf/calendar.h"
#include "rdf/iri.h"
#include "rdf/vocab.h"

enum { HELP_COLUMN = 26 };

static void add_option_help(Buffer *out, const Option *option) {
  size_t start = out->length;
  buffer_add_string(out, "  ");
  if (option->letter)
    buffer_printf(out, "-%c, ", option->letter);
  buffer_printf(out, "%s %s", option->name, option->value ? option->value : "");
  int padding = HELP_COLUMN - (int)(out->length - start);
  buffer_printf(out, "%*s%s\n", padding > 1 ? padding : 1, "", option->help);
}

static int print_help(const CommandLine *line, const char *command) {
  Output out = output_standard();
  buffer_printf(&out.text, "Usage: weir %s %s\n\n%s\nOptions:\n", command, line->usage,
                line->about);
  for (const OptionGroup *group = line->groups; group->options; group++)
    for (const Option *option = group->options; option->name; option++)
      if (option->help)
        add_option_help(&out.text, option);
  add_option_help(&out.text, &limit_option);
  add_option_help(&out.text, &(Option){.name = "--help", .help = "show this text", .letter = 'h'});
  buffer_printf(&out.text, "\nExamples:\n%s", line->examples);
  return output_close(&out, STATUS_OK);
}

static bool spells(const Option *option, const char *word, size_t length) {
  if (length == 2 && option->letter == word[1])
    return true;
  return strlen(option->name) == length && memcmp(option->name, word, length) == 0;
}

/* Complains and returns NULL if there is no such option. */
static const Option *find_option(const CommandLine *line, const char *command, const char *word,
                                 size_t length, void **field) {
  size_t dashes = strspn(word, "-");
  Suggestion suggestion = suggestion_start(word + dashes, length - dashes);
  if (spells(&limit_option, word, length))
    return &limit_option;
  suggestion_consider(&suggestion, "help");
  suggestion_consider(&suggestion, "limit");
  for (const OptionGroup *group = line->groups; group->options; group++) {
    for (const Option *option = group->options; option->name; option++) {
      if (spells(option, word, length)) {
        *field = (char *)group->settings + option->offset;
        return option;
      }
      if (option->help)
        suggestion_consider(&suggestion, option->name + 2);
    }
  }
  if (suggestion.best)
    complain("there is no option '%.*s'; did you mean '--%s'?", (int)length, word, suggestion.best);
  else
    complain("there is no option '%.*s'; 'weir %s --help' lists them", (int)length, word, command);
  return NULL;
}

/* Takes the option at argv[*at], and moves *at past a value that follows it. */
static bool take_option(const CommandLine *line, int argc, char **argv, int *at) {
  const char *word = argv[*at];
  size_t length = strcspn(word, "=");
  void *field = NULL;
  const Option *option = find_option(line, argv[0], word, length, &field);
  if (!option)
    return false;
  const char *value = word[length] ? word + length + 1 : NULL;
  if (value && !option->value) {
    complain("%s takes no value", option->name);
    return false;
  }
  if (!value && option->value) {
    if (*at + 1 == argc || strncmp(argv[*at + 1], "--", 2) == 0) {
      complain("%s needs a value: %s %s", option->name, option->name, option->value);
      return false;
    }
    value = argv[++*at];
  }
  const char *refusal = option->take(field, value);
  if (refusal)
    complain("%s '%s': %s", option->name, value ? value : "", refusal);
  return !refusal;
}

static bool take_operand(const CommandLine *line, const char *word) {
  const char *refusal =
      line->take_operand ? line->take_operand(line->operands, word) : "only options are expected";
  if (refusal)
    complain("'%s': %s", word, refusal);
  return !refusal;
}

bool options_parse(const CommandLine *line, int argc, char **argv, int *status) {
  bool options_ended = false;
  for (int at = 1; at < argc; at++) {
    const char *word = argv[at];
    bool is_taken = true;
    if (options_ended || word[0] != '-' || !word[1]) {
      is_taken = take_operand(line, word);
    } else if (strcmp(word, "--") == 0) {
      options_ended = true;
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
      *status = print_help(line, argv[0]);
      return false;
    } else {
      is_taken = take_option(line, argc, argv, &at);
    }
    if (!is_taken) {
      *status = STATUS_REFUSED;
      return false;
    }
  }
  return true;
}

const char *option_flag(void *boolean, const char *value) {
  (void)value;
  *(bool *)boolean = true;
  return NULL;
}

const char *option_text(void *string, const char *value) {
  *(const char **)string = value;
  return NULL;
}

const char *option_list(void *strings, const char *value) {
  VEC_PUSH(*(Strings *)strings, value);
  return NULL;
}

const char *option_uint64(void *number, const char *value) {
  char *end = NULL;
  errno = 0;
  *(uint64_t *)number = strtoull(value, &end, 10);
  if (!isdigit((unsigned char)value[0]) || *end)
    return "expected a whole number, 0 or more";
  return errno ? "the number is too large" : NULL;
}

const char *option_positive(void *real, const char *value) {
  char *end = NULL;
  double number = strtod(value, &end);
  *(double *)real = number;
  return *end || !isfinite(number) || number <= 0 ? "expected a number above 0" : NULL;
}

int option_choice(const char *value, const char *const *names) {
  for (int i = 0; names[i]; i++)
    if (strcmp(value, names[i]) == 0)
      return i;
  return -1;
}

char *iri_argument(const char *text, size_t length) {
  static const char prefix[] = "weir:";
  if (length >= 2 && text[0] == '<' && text[length - 1] == '>')
    return mem_text(text + 1, length - 2);
  if (length < strlen(prefix) || memcmp(text, prefix, strlen(prefix)) != 0)
    return mem_text(text, length);
  Buffer iri = {0};
  buffer_printf(&iri, NS_WEIR "%.*s", (int)(length - strlen(prefix)), text + strlen(prefix));
  return iri.bytes;
}

const char *iri_argument_refusal(const char *iri) {
  if (!iri_has_valid_characters(iri, strlen(iri)))
    return "an IRI holds no space, and none of <>\"{}|^`\\";
  if (!iri_is_absolute(iri, strlen(iri)))
    return "expected a whole IRI, such as http://example.org/name";
  return NULL;
}

bool argument_names_file(const char *path) {
  return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

NamedFile named_file_split(const char *argument) {
  const char *split = NULL;
  if (!argument_names_file(argument))
    for (const char *at = argument; (at = strchr(at, '=')); at++)
      if (!split || !argument_names_file(split + 1))
        split = at;
  if (!split)
    return (NamedFile){.path = argument};
  return (NamedFile){iri_argument(argument, (size_t)(split - argument)), split + 1};
}

const char *option_size(void *bytes, const char *value) {
  static const char *const units[] = {"", "K", "M", "G", NULL};
  size_t digits = strspn(value, "0123456789");
  int unit = option_choice(value + digits, units);
  char *number = mem_text(value, digits);
  bool is_size = unit >= 0 && !option_uint64(bytes, number) && *(uint64_t *)bytes &&
                 *(uint64_t *)bytes <= INT32_MAX;
  mem_free(number);
  if (!is_size)
    return "expected a number of bytes above 0, with K, M or G after it if you like";
  *(uint64_t *)bytes <<= 10 * unit;
  return NULL;
}

const char *option_iri(void *field, const char *value) {
  char **iri = field;
  mem_free(*iri);
  *iri = iri_argument(value, strlen(value));
  return iri_argument_refusal(*iri);
}

const char *option_duration(void *duration, const char *value) {
  return duration_parse(value, strlen(value), duration);
}

const char *option_time_limit(void *duration, const char *value) {
  const char *refusal = option_duration(duration, value);
  return refusal || *(WeirDuration *)duration ? refusal : "expected a duration above 0";
}
