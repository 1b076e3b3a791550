#include "dialects/draft.h"

#include "base/error.h"
#include "base/sha.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/write.h"

enum { DRAFT_BYTES_MAX = 16 << 20, EXPECTATIONS_MAX = 1000 };

void draft_line(Draft *draft, const char *format, ...) {
  Buffer *text = &draft->text;
  if (text->length > DRAFT_BYTES_MAX) {
    scan_fail(draft->scanner, WEIR_LIMIT, 0,
              "the translation is limited to %d MiB (fixed limit language-size)",
              DRAFT_BYTES_MAX >> 20);
    return;
  }
  draft->depth -= format[0] == '}';
  buffer_printf(text, "%*s", 2 * (int)draft->depth, "");
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(text, format, arguments);
  va_end(arguments);
  draft->depth += text->bytes[text->length - 1] == '{';
  buffer_add_char(text, '\n');
}

void draft_statement(Draft *draft, const char *name) {
  if (!draft->statements)
    draft->prologue_length = draft->text.length;
  if (draft->statements++) {
    draft->text.length--;
    buffer_add_string(&draft->text, " ;\n");
  }
  draft_line(draft, "\n# @name %s", name);
}

Draft draft_begin_part(Draft *draft) {
  Draft before = *draft;
  if (!draft->context->splits_parts)
    return before;
  draft->text = (Buffer){0};
  draft->statements = 0;
  buffer_add(&draft->text, before.text.bytes,
             before.statements ? before.prologue_length : before.text.length);
  return before;
}

static const char *name_by_digest(Draft *draft) {
  unsigned char digest[SHA256_BYTES];
  sha256_of(buffer_string(&draft->text), draft->text.length, digest);
  Buffer name = {0};
  buffer_add_hex(&name, digest, (strlen(OWN_DIGEST) + 1) / 2);
  char *own = strstr(draft->text.bytes + draft->prologue_length, OWN_DIGEST);
  if (own)
    memcpy(own, name.bytes, name.length);
  return scan_keep(draft->scanner, &name);
}

const char *draft_end_part(Draft *draft, const Draft *before, const char *kind, const char *name) {
  if (!draft->context->splits_parts)
    return NULL;
  name = name ? name : name_by_digest(draft);
  SharedPart part = {mem_string(scan_format(draft->scanner, "%s.%s", kind, name)), draft->text};
  VEC_PUSH(draft->context->parts, part);
  *draft = *before;
  return name;
}

static const char *keep_iri(Draft *draft, const char *start, const char *name) {
  const char *iri = scan_format(draft->scanner, "%s%s", start, spell_encoded(draft->scanner, name));
  return arena_text(&draft->expected->arena, iri, strlen(iri));
}

void draft_expect(Draft *draft, const char *stream, Word attribute, const char *other) {
  if (!draft->expected || draft->expected->attributes.count >= EXPECTATIONS_MAX)
    return;
  Expectation expectation = {.stream = keep_iri(draft, draft->names, stream),
                             .iris = {keep_iri(draft, draft->names, attribute.text),
                                      keep_iri(draft, NS_COLUMN, attribute.text), other}};
  VEC_EACH (each, draft->expected->attributes)
    if (!strcmp(each->stream, expectation.stream) && !strcmp(each->iris[0], expectation.iris[0]))
      return;
  const WeirSource *source = draft->scanner->source;
  error_set(&expectation.warning, WEIR_OK,
            "no tuple of '%.60s' had the attribute '%.60s' (<%s>); check its spelling, and --base",
            stream, attribute.text, expectation.iris[0]);
  error_locate(&expectation.warning, source->file, source->text, source->length, attribute.offset);
  VEC_PUSH(draft->expected->attributes, expectation);
}

/* The length of the character at `at` if a variable's name may hold it, else 0. */
static size_t plain_length(const char *at) {
  uint32_t code = 0;
  size_t length = utf8_decode(at, strnlen(at, UTF8_LENGTH_MAX), &code);
  return length && (char_is_pn_start(code) || char_is_digit(code)) ? length : 0;
}

const char *spell_encoded(Scanner *scanner, const char *name) {
  Buffer text = {0};
  for (const char *at = name; *at;) {
    size_t length = plain_length(at);
    if (length || *at == '-' || *at == '.')
      buffer_add(&text, at, length ? length : 1);
    else
      buffer_printf(&text, "%%%02X", (unsigned char)*at);
    at += length ? length : 1;
  }
  return scan_keep(scanner, &text);
}

const char *spell_local(Scanner *scanner, const char *name) {
  Buffer text = {0};
  for (const char *at = spell_encoded(scanner, name); *at; at++) {
    buffer_add_string(&text, *at == '.' || (*at == '-' && !text.length) ? "\\" : "");
    buffer_add_char(&text, *at);
  }
  return scan_keep(scanner, &text);
}

const char *spell_iri(Scanner *scanner, const char *name) {
  return scan_format(scanner, ":%s", spell_local(scanner, name));
}

const char *spell_variable(Scanner *scanner, const char *name) {
  Buffer text = {0};
  buffer_add_string(&text, *name == '_' ? "?x" : "?");
  bool has_gap = false;
  for (const char *at = name; *at;) {
    size_t length = plain_length(at);
    if (length && has_gap && text.length > 1)
      buffer_add_char(&text, '_');
    buffer_add(&text, at, length);
    has_gap = !length;
    at += length ? length : 1;
  }
  buffer_add_string(&text, text.length > 1 ? "" : "x");
  return scan_keep(scanner, &text);
}

const char *spell_string(Scanner *scanner, const char *text) {
  Buffer quoted = {0};
  write_json_string(&quoted, text, strlen(text));
  return scan_keep(scanner, &quoted);
}

/* A closed interval is a microsecond longer than an open one, which reads best as a sum. */
const char *spell_duration(Scanner *scanner, WeirDuration duration) {
  bool is_sum = duration > WEIR_MILLISECOND && duration % WEIR_MILLISECOND == 1;
  char text[TIME_TEXT_SIZE];
  duration_format(duration - is_sum, text);
  return scan_format(scanner, "%s%s", text, is_sum ? " 0.001ms" : "");
}

const char *spell_time(Scanner *scanner, WeirTime time) {
  char text[TIME_TEXT_SIZE];
  time_format(time < TIME_MAX ? time : TIME_MAX, text);
  return scan_format(scanner, "\"%s\"", text);
}

const char *spell_joined(Scanner *scanner, const Names *parts, const char *separator) {
  Buffer text = {0};
  for (size_t i = 0; i < parts->count; i++)
    buffer_printf(&text, "%s%s", i ? separator : "", parts->items[i]);
  return scan_keep(scanner, &text);
}

const char *spell_aggregate(Scanner *scanner, Word function) {
  static const char *const words[] = {"avg",   "min",    "max",    "sum",
                                      "count", "median", "stddev", NULL};
  static const char *const native[] = {"AVG",   "MIN",         "MAX",        "SUM",
                                       "COUNT", "weir:median", "weir:stddev"};
  return native[scan_choose(scanner, function, words, "aggregate")];
}

bool names_have(const Names *names, const char *name) {
  VEC_EACH (each, *names)
    if (strcmp(*each, name) == 0)
      return true;
  return false;
}
