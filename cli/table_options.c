#include "cli/table_options.h"

#include "cli/messages.h"
#include "cli/setup.h"
#include "cli/statement_file.h"
#include "connect/tables/mapping.h"

static const char *take_mapping(void *field, const char *value) {
  WeirSource *mapping = field;
  if (mapping->text)
    return "there can be only one mapping";
  if (!statement_file_read(value, mapping))
    return "it cannot be read";
  WeirError error;
  if (mapping_check(mapping, &error) == WEIR_OK)
    return NULL;
  print_error(&error);
  return "it is no mapping";
}

#define AT(member) offsetof(TableOptions, member)

const Option table_options[] = {
    {"--date-order", "ORDER", "of a table's dates like 01/02/03: dmy, mdy or ymd", date_order_take,
     AT(spelling.dates), 0},
    {"--decimal", "MARK", "of a table's numbers like 1,234: point or comma", decimal_take,
     AT(spelling.decimal), 0},
    {"--time-column", "NAME", "the column that gives a row's time", option_text, AT(time_column),
     0},
    {"--text-column", "NAME", "a column whose values are text, even if they are digits",
     option_list, AT(text_columns), 0},
    {"--missing", "VALUE", "a value that stands for none, such as -9999", option_list, AT(missing),
     0},
    {"--keep-marks", NULL, "take TOA5's 7999 and a trace's -273.15 as values", option_flag,
     AT(keeps_marks), 0},
    {"--sensor", "NAME|IRI", "the sensor of a table's observations", option_text, AT(sensor), 0},
    {"--property-prefix", "IRI", "a column's property is this and its name (weir:property:)",
     option_iri, AT(vocabulary), 0},
    {"--mapping", "FILE", "a CONSTRUCT that shapes each row, in place of SOSA", take_mapping,
     AT(mapping), 0},
    {0}};

void table_options_free(TableOptions *options) {
  mem_free((char *)options->vocabulary);
  VEC_FREE(options->missing);
  VEC_FREE(options->text_columns);
  if (options->mapping.text)
    statement_file_free(&options->mapping);
}
