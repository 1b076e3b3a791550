/* weir rules: the library's rule sets, and what one of them declares. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/library.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/setup.h"
#include "cli/statement_file.h"
#include "sparql/parameters.h"
#include "sparql/parse/lexer.h"

enum { LINE_WIDTH = 100, NAME_WIDTH = 20, DECLARATION_WIDTH = 44 };

typedef struct {
  Setup setup;
  bool source;
} Settings;

static const Option options[] = {{"--source", NULL, "print the set's file, to read or to copy",
                                  option_flag, offsetof(Settings, source), 0},
                                 {0}};

/* Adds `head`, then the words of `text` in a column that starts at `indent`. */
static void add_entry(Buffer *out, const char *head, const char *text, size_t indent) {
  add_printable(out, head);
  size_t column = strlen(head);
  for (Slice rest = slice_of(text ? text : ""); rest.length;) {
    Slice word = slice_take_word(&rest);
    bool is_first = word.text == text;
    if (column && (is_first ? column + 2 > indent : column + 1 + word.length > LINE_WIDTH)) {
      buffer_add_char(out, '\n');
      column = 0;
    }
    size_t gap = column < indent ? indent - column : column > 0;
    char *whole = mem_text(word.text, word.length);
    buffer_printf(out, "%*s", (int)gap, "");
    add_printable(out, whole);
    mem_free(whole);
    column += gap + word.length;
    rest = slice_trim(rest);
  }
  buffer_add_char(out, '\n');
}

/* Complains on failure. The declarations are to be freed either way. */
static bool read_declarations(const WeirSource *source, Declarations *declarations) {
  WeirError error;
  if (declarations_read(source, declarations, &error) == WEIR_OK)
    return true;
  print_error(&error);
  return false;
}

static bool add_summary(Buffer *out, const RuleSet *set) {
  WeirSource source = {0};
  Declarations declarations = {0};
  bool is_read =
      statement_file_read(set->path, &source) && read_declarations(&source, &declarations);
  if (is_read)
    add_entry(out, set->name, declarations.summary, NAME_WIDTH);
  declarations_free(&declarations);
  statement_file_free(&source);
  return is_read;
}

static int list(Buffer *out) {
  Library library = library_list();
  int status = library.count ? STATUS_OK : STATUS_FAILED;
  if (!library.count)
    complain("the rule library is missing or empty; WEIR_LIBRARY names its folder");
  VEC_EACH (set, library)
    if (!add_summary(out, set))
      status = STATUS_FAILED;
  library_free(&library);
  return status;
}

static void add_parameter(Buffer *out, const ParameterDeclaration *parameter,
                          const char *fallback) {
  Buffer head = {0};
  buffer_printf(&head, "  %s (%s", parameter->name, parameter_type_name(parameter->type));
  if (parameter->default_value)
    buffer_printf(&head, ") = %s", parameter->default_value);
  else
    buffer_add_string(&head, ", required)");
  add_entry(out, buffer_string(&head), *parameter->description ? parameter->description : fallback,
            DECLARATION_WIDTH);
  buffer_free(&head);
}

/* Marks the parameters that it shows. */
static void add_ports(Buffer *out, const char *heading, const PortDeclaration *ports, size_t count,
                      const Declarations *declarations, bool *is_shown) {
  buffer_add_string(out, count ? heading : "");
  for (const PortDeclaration *port = ports; port < ports + count; port++) {
    const ParameterDeclaration *parameter =
        port->name[0] == '$'
            ? declarations_find(declarations, port->name + 1, strlen(port->name + 1))
            : NULL;
    if (parameter) {
      is_shown[parameter - declarations->parameters.items] = true;
      add_parameter(out, parameter, port->description);
      continue;
    }
    Buffer head = {0};
    buffer_printf(&head, "  %s", port->name);
    add_entry(out, buffer_string(&head), port->description, DECLARATION_WIDTH);
    buffer_free(&head);
  }
}

static void collect_example(void *example, Slice tag, Slice rest) {
  if (slice_is(tag, "@example"))
    buffer_printf(example, " %.*s", (int)rest.length, rest.text);
}

static void add_example(Buffer *out, const WeirSource *source) {
  Buffer example = {0};
  lexer_each_annotation(lexer_without_mark((Slice){source->text, source->length}), collect_example,
                        &example);
  if (example.length) {
    buffer_add_string(out, "\nExample, from the file's folder:\n  weir run");
    add_printable(out, buffer_string(&example));
    buffer_add_char(out, '\n');
  }
  buffer_free(&example);
}

static bool describe(Buffer *out, const WeirSource *source) {
  Declarations declared;
  bool is_read = read_declarations(source, &declared);
  if (is_read) {
    add_entry(out, "", declared.summary ? declared.summary : "This file has no @summary.", 0);
    bool is_shown[PARAMETERS_MAX] = {0};
    add_ports(out, "\nInputs:\n", declared.inputs.items, declared.inputs.count, &declared,
              is_shown);
    add_ports(out, "\nOutputs:\n", declared.outputs.items, declared.outputs.count, &declared,
              is_shown);
    const char *heading = "\nParameters:\n";
    for (size_t i = 0; i < declared.parameters.count; i++) {
      if (is_shown[i])
        continue;
      buffer_add_string(out, heading);
      heading = "";
      add_parameter(out, &declared.parameters.items[i], NULL);
    }
    buffer_add_string(out, "\nFile: ");
    add_entry(out, source->file, NULL, 0);
    add_example(out, source);
  }
  declarations_free(&declared);
  return is_read;
}

static int show(Buffer *out, const Settings *settings) {
  if (settings->setup.statements.count != 1) {
    complain("name one rule set; 'weir rules' lists them");
    return STATUS_REFUSED;
  }
  Sources sources = {0};
  bool is_shown = setup_read_statements(&settings->setup, &sources);
  if (is_shown && settings->source)
    buffer_add(out, sources.items->text, sources.items->length);
  else if (is_shown)
    is_shown = describe(out, sources.items);
  sources_free(&sources);
  return is_shown ? STATUS_OK : STATUS_REFUSED;
}

int command_rules(int argc, char **argv) {
  Settings settings = {0};
  CommandLine line = {
      .usage = "[--source] [NAME|FILE]",
      .about = "Lists the rule sets of the library. Given one, shows its inputs, outputs and\n"
               "parameters, and an example.\n",
      .examples = "  weir rules threshold\n"
                  "  weir rules --source threshold > mine.ru\n"
                  "  weir run --rules threshold --set limit=20 readings.trig\n",
      .groups = OPTION_GROUPS({options, &settings}),
      .take_operand = setup_take_statements,
      .operands = &settings.setup};
  int status = STATUS_REFUSED;
  if (options_parse(&line, argc, argv, &status)) {
    Output out = output_standard();
    bool is_listing = !settings.setup.statements.count && !settings.source;
    status = output_close(&out, is_listing ? list(&out.text) : show(&out.text, &settings));
  }
  setup_free(&settings.setup);
  return status;
}
