/* Parses files of statements, and prints a line for each: "ok", or the status and the message.
 *
 *   parse-script script|query|update FILE…
 *
 * The last two grammars take unknown functions, as the standard does. */
#include <stdio.h>

#include "base/error.h"
#include "sparql/parser.h"

static WeirStatus read_file(const char *path, Buffer *text, WeirError *error) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return error_set(error, WEIR_IO, "cannot open %s", path);
  while (!feof(file) && !ferror(file))
    text->length += fread(buffer_reserve(text, BUFSIZ), 1, BUFSIZ, file);
  (void)fclose(file);
  return WEIR_OK;
}

static void check_file(const char *path, Grammar grammar) {
  Buffer text = {0};
  WeirError error;
  Script *script = NULL;
  ParseOptions options = {
      .grammar = grammar, .dict = dict_new(), .allow_unknown_functions = grammar != GRAMMAR_SCRIPT};
  WeirStatus status = read_file(path, &text, &error);
  WeirSource source = {.file = path, .text = buffer_string(&text), .length = text.length};
  if (status == WEIR_OK)
    status = script_parse(&source, &options, &script, &error);
  if (status == WEIR_OK)
    printf("ok\n");
  else
    printf("%s %u:%u: %s\n", status == WEIR_BAD_SYNTAX ? "syntax" : "refused", error.line,
           error.column, error.message);
  script_free(script);
  dict_free(options.dict);
  buffer_free(&text);
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  Grammar grammar = GRAMMAR_SCRIPT;
  if (strcmp(argv[1], "script") != 0)
    grammar = strcmp(argv[1], "query") == 0 ? GRAMMAR_QUERY : GRAMMAR_UPDATE;
  for (int i = 2; i < argc; i++)
    check_file(argv[i], grammar);
  return 0;
}
