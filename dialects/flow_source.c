/* The two shapes in which a source's tuples come: as they are, or as a logger file's observations.
 *
 * The pattern is the union of both, since a statement is registered before any event shows its
 * shape. A branch that no triple matches costs next to nothing. */
#include "dialects/flow.h"

typedef struct {
  Draft *draft;
  const Step *source;
  size_t number;
  VariableOf variable;
  void *data;
  bool names_event;
} SourcePattern;

static const char *variable_of(const SourcePattern *pattern, const char *name) {
  return pattern->variable(pattern->data, &(Formula){.kind = FORMULA_NAME, .word.text = name});
}

static bool is_stated(const Step *source, const char *name) {
  return strcmp(name, FLOW_TIME) != 0 && !(source->filters.count && strcmp(name, FLOW_SOURCE) == 0);
}

/* A tuple may lack what only a catalogue names, unless the text names nothing. */
static bool is_required(const Step *source, const char *name) {
  bool names_any = false;
  VEC_EACH (asked, source->asked)
    names_any = names_any || is_stated(source, *asked);
  return !names_any || names_have(&source->asked, name);
}

static void write_tuple(const SourcePattern *pattern, const Names *names) {
  Scanner *scanner = pattern->draft->scanner;
  Names parts = {0};
  Buffer optional = {0};
  VEC_EACH (name, *names) {
    const char *part =
        scan_format(scanner, "%s %s", spell_iri(scanner, *name), variable_of(pattern, *name));
    if (is_required(pattern->source, *name))
      LIST_PUSH(scanner, parts, part);
    else
      buffer_printf(&optional, " OPTIONAL { ?_tuple%zu %s }", pattern->number, part);
  }
  const char *triples =
      scan_format(scanner, "?_tuple%zu %s%s", pattern->number, spell_joined(scanner, &parts, " ; "),
                  scan_keep(scanner, &optional));
  if (pattern->names_event)
    draft_line(pattern->draft, "GRAPH ?_event%zu { %s }", pattern->number, triples);
  else
    draft_line(pattern->draft, "%s", triples);
}

/* The thesis calls a trace's temperature its value. */
static const char *spell_properties(Scanner *scanner, const char *name) {
  return scan_format(scanner, "column:%s%s", spell_local(scanner, name),
                     strcmp(name, "value") == 0 ? ", column:temperature" : "");
}

/* The observations of one event, sensor and position make a tuple. SAMPLE passes over errors.
 * The name of a trace's sensor ends with its channel. */
static void write_observations(const SourcePattern *pattern, const Names *names) {
  Draft *draft = pattern->draft;
  Scanner *scanner = draft->scanner;
  const char *position = names_have(names, "position") ? variable_of(pattern, "position") : "?_at";
  Names properties = {0};
  draft_line(draft, "SELECT ?_event%zu %s", pattern->number,
             names_have(names, "position") ? position : "");
  VEC_EACH (name, *names) {
    if (strcmp(*name, "sensor") == 0) {
      draft_line(draft, "  (REPLACE(STR(?_sensor), \"^urn:weir:sensor:\", \"\") AS %s)",
                 variable_of(pattern, *name));
    } else if (strcmp(*name, "channel") == 0) {
      LIST_PUSH(scanner, properties, spell_properties(scanner, *name));
      draft_line(draft, "  (IF(BOUND(%s), xsd:integer(REPLACE(STR(?_sensor), \"^.*-\", \"\")),",
                 position);
      draft_line(draft, "      SAMPLE(IF(?_column = column:channel, ?_result, ?_none))) AS %s)",
                 variable_of(pattern, *name));
    } else if (strcmp(*name, "position") != 0) {
      LIST_PUSH(scanner, properties, spell_properties(scanner, *name));
      draft_line(draft, "  (SAMPLE(IF(?_column IN (%s), ?_result, ?_none)) AS %s)",
                 VEC_LAST(properties), variable_of(pattern, *name));
    }
  }
  draft_line(draft, "WHERE {");
  draft_line(draft, "GRAPH ?_event%zu {", pattern->number);
  draft_line(draft, "?_seen sosa:observedProperty ?_column ; sosa:hasSimpleResult ?_result ; "
                    "sosa:madeBySensor ?_sensor");
  draft_line(draft, "OPTIONAL { ?_seen weir:position %s }", position);
  draft_line(draft, "}");
  if (properties.count > names_have(names, "channel"))
    draft_line(draft, "FILTER(?_column IN (%s))", spell_joined(scanner, &properties, ", "));
  draft_line(draft, "} GROUP BY ?_event%zu ?_sensor %s", pattern->number, position);
}

/* The IRI that stands for the attribute in observations, where that is not its column's. */
static const char *observed_as(const char *name) {
  return strcmp(name, "value") == 0                                      ? NS_COLUMN "temperature"
         : strcmp(name, "position") == 0 || strcmp(name, "channel") == 0 ? NS_WEIR "position"
         : strcmp(name, "sensor") == 0                                   ? NS_SOSA "madeBySensor"
                                                                         : NULL;
}

void flow_write_source(Flow *flow, const Step *source, size_t number, bool names_event,
                       VariableOf variable, void *data) {
  Draft *draft = flow->draft;
  SourcePattern pattern = {draft, source, number, variable, data, false};
  const char *time = variable_of(&pattern, FLOW_TIME);
  bool is_passed_on = time[1] != '_';
  bool binds_time = is_passed_on || names_have(&source->asked, FLOW_TIME);
  pattern.names_event = names_event || binds_time;
  Names names = {0};
  VEC_EACH (each, source->attributes) {
    if (!is_stated(source, each->name))
      continue;
    LIST_PUSH(draft->scanner, names, each->name);
    draft_expect(draft, source->name.text, (Word){WORD_NAME, each->name, each->offset},
                 observed_as(each->name));
  }
  if (!names.count) {
    scan_warn(draft->scanner, source->name.offset,
              "a stream has no schema, and no attribute of '%s' is named, so its tuples have "
              "only '" FLOW_TIME "'",
              source->name.text);
    draft_line(draft, "{ SELECT DISTINCT ?_event%zu { GRAPH ?_event%zu { [] ?_any [] } } }", number,
               number);
  } else if (!flow->reads_loggers) {
    write_tuple(&pattern, &names);
  } else {
    draft_line(draft, "{");
    write_tuple(&pattern, &names);
    draft_line(draft, "} UNION {");
    write_observations(&pattern, &names);
    draft_line(draft, "}");
  }
  if (binds_time)
    draft_line(draft, "BIND(weir:time(?_event%zu) AS %s)", number, time);
}
