#include "dialects/languages.h"

#include <strings.h>

#include "dialects/aql.h"
#include "dialects/pasn.h"
#include "dialects/smc.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "rdf/write.h"

enum { TEXT_BYTES_MAX = 1 << 18 };

Language language_of_path(const char *path) {
  static const char *const extensions[] = {
      [LANGUAGE_PASN] = ".pasn", [LANGUAGE_SMC] = ".smc", [LANGUAGE_AQL] = ".aql"};
  const char *dot = path ? strrchr(path, '.') : NULL;
  for (Language each = LANGUAGE_PASN; dot && each <= LANGUAGE_AQL; each++)
    if (strcasecmp(dot, extensions[each]) == 0)
      return each;
  return LANGUAGE_SPARQL;
}

/* No statement of SPARQL starts as one of these does. */
static Language language_of_words(Scanner *scanner) {
  if (scan_accept(scanner, "SMC"))
    return LANGUAGE_SMC;
  if (scan_accept(scanner, "show") || (scan_accept(scanner, "remove") && scan_sees(scanner, "(")))
    return LANGUAGE_PASN;
  scan_range(scanner, 0, scanner->source->length);
  if (scan_accept(scanner, "SUBSCRIBE") && !scan_sees(scanner, "=") && !scan_sees(scanner, ":"))
    return LANGUAGE_SMC;
  scan_range(scanner, 0, scanner->source->length);
  if (scanner->next.kind != WORD_NAME)
    return LANGUAGE_SPARQL;
  scan_take(scanner);
  if (scan_sees(scanner, "="))
    return LANGUAGE_PASN;
  if (scan_sees(scanner, ","))
    return LANGUAGE_AQL;
  return scan_accept(scanner, ":") && aql_sees_operator(scanner) ? LANGUAGE_AQL : LANGUAGE_SPARQL;
}

Language language_of(const WeirSource *source) {
  Language language = language_of_path(source->file);
  if (language != LANGUAGE_SPARQL)
    return language;
  Scanner scanner = {.source = source};
  scan_range(&scanner, 0, source->length);
  language = language_of_words(&scanner);
  arena_free(&scanner.arena);
  return language;
}

/* A name goes after a base that ends in '#' or ':', and is resolved against any other. */
static void write_base(Draft *draft, const char *base) {
  size_t length = base ? strlen(base) : 0;
  Buffer names = {0};
  if (length && strchr("#:", base[length - 1])) {
    buffer_add_string(&names, base);
  } else if (length) {
    iri_resolve(&names, base, "x", 1);
    names.length--;
  }
  Buffer iri = {0};
  write_iri(&iri, buffer_string(&names), names.length);
  if (length)
    draft_line(draft, "BASE %s", buffer_string(&iri));
  draft_line(draft, "PREFIX : %s", buffer_string(&iri));
  buffer_free(&iri);
  draft->names = scan_keep(draft->scanner, &names);
}

static const char *scope_of(const WeirSource *source) {
  if (source->name || !source->file)
    return source->name ? source->name : "";
  const char *slash = strrchr(source->file, '/');
  return slash ? slash + 1 : source->file;
}

static void check_text(Scanner *scanner) {
  const WeirSource *source = scanner->source;
  size_t valid = utf8_valid_length(source->text, source->length);
  if (source->length > TEXT_BYTES_MAX)
    scan_fail(scanner, WEIR_LIMIT, 0,
              "a text in this language is limited to %d KiB (fixed limit language-size)",
              TEXT_BYTES_MAX >> 10);
  if (valid < source->length)
    scan_fail(scanner, WEIR_BAD_SYNTAX, valid, "this is not UTF-8; save the file as UTF-8");
  if (source->parameter_count)
    scan_fail(scanner, WEIR_BAD_INPUT, 0, "this language has no parameters, and '%.60s' is given",
              source->parameters->name);
}

WeirStatus language_translate(const WeirSource *source, LanguageContext *context, Buffer *out,
                              WeirError *error) {
  Scanner scanner = {
      .source = source, .error = error, .warn = context->warn, .warn_data = context->data};
  Draft draft = {.scanner = &scanner, .expected = context->expected, .context = context};
  check_text(&scanner);
  scan_range(&scanner, 0, source->length);
  write_base(&draft, context->base ? context->base : source->base);
  Language language = language_of(source);
  if (language == LANGUAGE_SMC)
    smc_translate(&draft, &context->components);
  else if (language == LANGUAGE_AQL)
    aql_translate(&draft, scope_of(source));
  else
    pasn_translate(&draft, scope_of(source));
  if (scanner.status == WEIR_OK)
    buffer_add(out, draft.text.bytes, draft.text.length);
  buffer_free(&draft.text);
  arena_free(&scanner.arena);
  return scanner.status;
}

void language_context_free(LanguageContext *context) {
  VEC_FREE(context->components);
  VEC_FREE(context->library);
  VEC_EACH (part, context->parts) {
    mem_free(part->name);
    buffer_free(&part->text);
  }
  VEC_FREE(context->parts);
  VEC_EACH (stream, context->awaited)
    mem_free(*stream);
  VEC_FREE(context->awaited);
}
