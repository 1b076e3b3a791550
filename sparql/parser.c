/* The parser's entry: it owns what a refusal would otherwise leak. The grammar is in parse/. */
#include "sparql/parser.h"

#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/vocab.h"
#include "sparql/parse/state.h"

static const char *keep_string(Script *script, const char *string) {
  return string ? arena_text(&script->arena, string, strlen(string)) : NULL;
}

static Script *script_new(const WeirSource *source, const ParseOptions *options) {
  Script *script = MEM_NEW(Script);
  Slice text = lexer_without_mark((Slice){source->text, source->length});
  script->text = arena_text(&script->arena, text.text, text.length);
  script->length = text.length;
  script->file = keep_string(script, source->file);
  script->base = keep_string(script, source->base);
  script->instans = options->instans;
  return script;
}

static void check_encoding(Parser *parser) {
  Slice text = parser->text;
  if (text.length >= 2 && (!text.text[0] || !text.text[1] || !memcmp(text.text, "\xff\xfe", 2) ||
                           !memcmp(text.text, "\xfe\xff", 2)))
    PARSER_FAIL(parser, 0, "the text is not UTF-8; it looks like UTF-16");
  size_t valid = utf8_valid_length(text.text, text.length);
  if (valid < text.length)
    PARSER_FAIL(parser, valid, "byte 0x%02X is not UTF-8; save the text in that encoding",
                (unsigned char)text.text[valid]);
}

/* Apart from its caller, so that no local variable is live across the jump. */
static WeirStatus parse_guarded(Parser *parser) {
  if (setjmp(parser->refusal))
    return parser->status;
  check_encoding(parser);
  if (parser->options->grammar == GRAMMAR_SCRIPT || parser->source->parameter_count) {
    WeirStatus status = declarations_read(parser->source, &parser->declarations, parser->error);
    if (status != WEIR_OK)
      return status;
  }
  parser_declare_prefix(parser, slice_of("weir"), NS_WEIR);
  parser_check_arguments(parser);
  parser_seek(parser, 0);
  parse_statements(parser);
  parser_finish_arguments(parser);
  parser_check_memory(parser);
  return WEIR_OK;
}

static void override_modes(Script *script, WeirMode mode) {
  VEC_EACH (each, script->statements) {
    Statement *statement = *each;
    bool only_constructs = statement->kind == STATEMENT_RULE && !statement->inserts.is_present &&
                           !statement->deletes.is_present;
    if (statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_ASK || only_constructs)
      statement->mode = mode;
  }
}

WeirStatus script_parse(const WeirSource *source, const ParseOptions *options, Script **out,
                        WeirError *error) {
  *out = NULL;
  if (source->length > limit_of(LIMIT_QUERY_SIZE)) {
    error_set(error, WEIR_LIMIT, "the text is too long (%s)", LIMIT_LABEL(LIMIT_QUERY_SIZE));
    error_place(error, source->file, 0, 0);
    return WEIR_LIMIT;
  }
  BreachMark mark = breach_mark();
  Script *script = script_new(source, options);
  Parser parser = {.source = source,
                   .options = options,
                   .script = script,
                   .dict = options->dict,
                   .error = error,
                   .memory_mark = mark,
                   .text = {script->text, script->length}};
  Table *tables[] = {&parser.prefixes, &parser.variables, &parser.labels, &parser.data_labels,
                     &parser.names};
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    table_init(tables[i], ENTRY_KEY_WORDS, ENTRY_BYTES);

  WeirStatus status = parse_guarded(&parser);
  if (status == WEIR_OK && source->mode != WEIR_MODE_DEFAULT)
    override_modes(script, source->mode);

  for (size_t i = 0; i < COUNT_OF(tables); i++)
    table_free(tables[i]);
  declarations_free(&parser.declarations);
  buffer_free(&parser.scratch);
  buffer_free(&parser.resolved);
  buffer_free(&parser.duration);
  buffer_free(&parser.remote_text);
  VEC_FREE(parser.quads);
  VEC_FREE(parser.rows);
  if (status == WEIR_OK)
    *out = script;
  else
    script_free(script);
  return status;
}
