/* Expands the rules, and writes the parts that must know which variables are in scope. */
#include "tests/tools/random/grammar.h"

#include "base/memory.h"
#include "tests/tools/random/rules.h"

/* Past these, every choice is the simplest. They keep results to some thousands of rows. */
enum { DEPTH_MAX = 12, ELEMENTS_MAX = 9 };

/* Sets of variables are masks. Spare ones are only ever bound by AS. */
enum { NODES = 0x7, VALUES = 0x18, GRAPH = 0x20, COMMON = 0x3f };

typedef struct {
  Buffer *out;
  Choices *choices;
  size_t used;
  bool portable;
  unsigned places;
  unsigned rotation; /* renames variables, so that equal plans differ in their names */
  unsigned depth, elements;
  uint32_t scope;   /* of the group being written */
  uint32_t outside; /* in scope in the groups around it */
  uint32_t renamed; /* written in capitals */
  uint32_t spares;  /* already used */
} Writer;

static void expand(Writer *writer, const char *text);

/* Whether to do without something that is not portable in these places. */
static bool is_avoided(const Writer *writer, unsigned places) {
  return writer->portable && writer->places & places;
}

static unsigned choose(Writer *writer, unsigned options) {
  if (options < 2 || writer->used == writer->choices->count)
    return 0;
  uint8_t *choice = &writer->choices->items[writer->used++];
  *choice %= options;
  return *choice;
}

static bool one_in(Writer *writer, unsigned times) {
  return choose(writer, times) == times - 1;
}

static uint32_t choose_variable(Writer *writer, uint32_t among) {
  if (is_avoided(writer, IN_GRAPH_VARIABLE))
    among = among & ~(uint32_t)GRAPH ? among & ~(uint32_t)GRAPH : NODES;
  for (unsigned skipped = choose(writer, (unsigned)__builtin_popcount(among)); skipped; skipped--)
    among &= among - 1;
  return among & -among;
}

static void write_variable(Writer *writer, uint32_t variable) {
  unsigned index = (unsigned)__builtin_ctz(variable);
  const char *names = variable & writer->renamed ? "ABCXYG" : "abcxyg";
  if (variable & COMMON)
    buffer_printf(writer->out, "?%c",
                  names[variable & NODES ? (index + writer->rotation) % 3 : index]);
  else
    buffer_printf(writer->out, "?n%u", index);
}

/* Writes each variable between the two texts. */
static void write_variables(Writer *writer, const char *before, uint32_t variables,
                            const char *after) {
  for (; variables; variables &= variables - 1) {
    expand(writer, before);
    write_variable(writer, variables & -variables);
    expand(writer, after);
  }
}

static void write_bound(Writer *writer, uint32_t usual, uint32_t unusual) {
  uint32_t variable = choose_variable(writer, one_in(writer, 12) ? unusual : usual);
  write_variable(writer, variable);
  writer->scope |= variable;
}

static void write_read(Writer *writer, uint32_t usual) {
  uint32_t known = writer->scope | (one_in(writer, 3) ? writer->outside : 0);
  uint32_t among = known & usual ? known & usual : known;
  write_variable(writer, choose_variable(writer, !among || one_in(writer, 12) ? COMMON : among));
}

/* A common one if it can be, so that other patterns join with it. But the standard does not say
 * what it means for an EXISTS to assign an outer variable. */
static uint32_t new_variable(Writer *writer, uint32_t taken) {
  uint32_t free = (one_in(writer, 3) ? NODES | VALUES : VALUES) & ~taken;
  if (free && !is_avoided(writer, IN_EXISTS))
    return choose_variable(writer, free);
  uint32_t spares = ~(writer->spares | taken | COMMON);
  writer->spares |= spares & -spares;
  return spares & -spares;
}

/* Returns the variables that it brings into scope. */
static uint32_t write_group(Writer *writer, unsigned place) {
  const Writer before = *writer;
  /* Oxigraph lets an EXISTS see variables that are bound elsewhere but are not in scope. */
  if (place == IN_EXISTS && writer->portable && !(writer->places & IN_EXISTS))
    writer->renamed = ~writer->scope;
  writer->outside |= writer->scope;
  writer->scope = 0;
  writer->places |= place;
  expand(writer, "{");
  for (unsigned count = 0; count < 4; count++) {
    if (count
            ? writer->elements >= ELEMENTS_MAX || choose(writer, count + 3) < count + !!before.depth
            : one_in(writer, 40) && !is_avoided(writer, IN_GRAPH))
      break;
    expand(writer, writer->elements++ >= ELEMENTS_MAX                           ? " %T"
                   : count || (writer->places & IN_EXISTS && !writer->portable) ? " %e"
                                                                                : " %1");
  }
  expand(writer, " }");
  uint32_t scope = writer->scope;
  writer->scope = before.scope;
  writer->outside = before.outside;
  writer->places = before.places;
  writer->renamed = before.renamed;
  return scope;
}

/* Writes " (expression AS ?new)". */
static uint32_t write_alias(Writer *writer, const char *expression, uint32_t taken) {
  expand(writer, " (");
  expand(writer, expression);
  uint32_t variable = new_variable(writer, writer->scope | taken);
  write_variables(writer, " AS ", variable, ")");
  return variable;
}

static uint32_t some_of(Writer *writer, uint32_t variables) {
  uint32_t some = 0;
  for (; variables; variables &= variables - 1)
    some |= choose(writer, 2) ? variables & -variables : 0;
  return some;
}

/* A portable slice is ordered by every column, so that it has one right answer. */
static void write_slice(Writer *writer, uint32_t columns, bool sees_only_columns) {
  if (sees_only_columns)
    writer->scope = columns;
  if (writer->portable || choose(writer, 4)) {
    expand(writer, " ORDER BY");
    if (!sees_only_columns)
      expand(writer, "%O");
    if (writer->portable || sees_only_columns)
      write_variables(writer, choose(writer, 2) ? " DESC(" : " ASC(", columns, ")");
  }
  expand(writer, "%L");
}

/* The pattern is chosen first, so queries whose choices start alike share it. Returns the
 * columns. */
static uint32_t write_select(Writer *writer, bool is_outermost) {
  const Writer before = *writer;
  Buffer pattern = {0};
  writer->out = &pattern;
  writer->scope = write_group(writer, 0);
  writer->out = before.out;
  bool is_grouped = one_in(writer, is_outermost ? 4 : 2);
  bool is_distinct = one_in(writer, 4);
  bool keeps_all = !is_grouped && writer->scope && !choose(writer, 2);
  uint32_t keys = keeps_all ? writer->scope : some_of(writer, writer->scope);
  uint32_t columns = is_grouped && one_in(writer, 4) ? some_of(writer, keys) : keys;
  expand(writer, is_distinct ? "SELECT DISTINCT" : "SELECT");
  if (keeps_all && choose(writer, 2)) {
    expand(writer, " *");
  } else {
    write_variables(writer, " ", columns, "");
    for (unsigned count = is_grouped ? 1 + one_in(writer, 3) : !columns || one_in(writer, 6); count;
         count--)
      columns |= write_alias(writer, is_grouped ? "%c" : "%y", columns);
  }
  expand(writer, is_outermost ? " %F" : " ");
  /* Oxigraph loses the one group of a pattern that its optimiser knows to be empty. */
  bool is_padded = writer->portable && is_grouped && !keys;
  expand(writer, is_padded ? "{ " : "");
  buffer_add(writer->out, pattern.bytes, pattern.length);
  expand(writer, is_padded ? " UNION { :no :such :triple } }" : "");
  buffer_free(&pattern);
  if (is_grouped && keys) {
    expand(writer, " GROUP BY");
    write_variables(writer, " ", keys, "");
    if (one_in(writer, 8))
      expand(writer, " (isIRI(%y))");
  }
  if (is_grouped)
    expand(writer, "%h");
  if (one_in(writer, 4))
    write_slice(writer, columns, is_grouped || (is_distinct && writer->portable));
  else if (writer->portable && !is_outermost)
    expand(writer,
           " LIMIT 99999"); /* or Oxigraph moves a filter in, where it sees hidden variables */
  writer->scope = before.scope;
  return columns;
}

static const Rule *choose_rule(Writer *writer, char symbol) {
  const Rule *first = rules;
  while (first->symbol != symbol)
    first++;
  unsigned total = 0;
  for (const Rule *rule = first; rule->symbol == symbol; rule++)
    total += is_avoided(writer, rule->unportable) ? 0 : rule->weight;
  unsigned choice = writer->depth < DEPTH_MAX ? choose(writer, total) : 0;
  for (const Rule *rule = first;; rule++) {
    unsigned weight = is_avoided(writer, rule->unportable) ? 0 : rule->weight;
    if (choice < weight)
      return rule;
    choice -= weight;
  }
}

static void write_symbol(Writer *writer, char symbol) {
  unsigned places = writer->places;
  uint32_t added = 0;
  switch (symbol) {
  case 'A':
  case 'B':
    write_bound(writer, NODES, symbol == 'A' ? COMMON : NODES);
    break;
  case 'X':
    write_bound(writer, VALUES, VALUES);
    break;
  case 'G':
    write_bound(writer, GRAPH, writer->portable ? GRAPH : NODES);
    break;
  case 'a':
  case 'x':
    write_read(writer, symbol == 'a' ? NODES : ~(uint32_t)(NODES | GRAPH));
    break;
  case 'N':
    added = new_variable(writer, writer->scope);
    write_variable(writer, added);
    break;
  case '{':
  case 'J':
    added = write_group(writer, symbol == 'J' ? IN_OPTIONAL : 0);
    break;
  case 'C':
  case 'W':
    added = write_group(writer, symbol == 'W' ? IN_GRAPH | IN_GRAPH_VARIABLE : IN_GRAPH);
    break;
  case 'M':
  case 'E':
    write_group(writer, symbol == 'E' ? IN_EXISTS : 0);
    break;
  case 'Q':
    added = write_select(writer, false);
    break;
  case 'R':
  case 'K':
    writer->places = symbol == 'R' ? places & ~(unsigned)UNREPEATED : places | AT_CONSTANT;
    write_symbol(writer, 'P');
    writer->places = places;
    break;
  default:
    expand(writer, choose_rule(writer, symbol)->text);
  }
  writer->scope |= added;
}

static void expand(Writer *writer, const char *text) {
  for (; *text; text++) {
    if (*text != '%') {
      buffer_add_char(writer->out, *text);
      continue;
    }
    writer->depth++;
    write_symbol(writer, *++text);
    writer->depth--;
  }
}

void grammar_write(Buffer *out, TextKind kind, Choices *choices, bool portable) {
  Writer writer = {
      .out = out, .choices = choices, .portable = portable, .places = ANYWHERE | UNREPEATED};
  if (kind != TEXT_QUERY) {
    expand(&writer, kind == TEXT_DATA ? "%I" : "%U");
  } else {
    writer.rotation = choose(&writer, 3);
    if (one_in(&writer, 25))
      expand(&writer, "ASK %{");
    else
      write_select(&writer, true);
  }
  choices->count = writer.used;
}
