#include "dialects/flow_source.h"

static const char *variable_of(const SourcePattern *pattern, const char *name) {
  return pattern->variable(pattern->data, &(Formula){.kind = FORMULA_NAME, .word.text = name});
}

static bool is_stated(const Step *source, const char *name) {
  return strcmp(name, FLOW_TIME) != 0 && !(source->filters.count && strcmp(name, FLOW_SOURCE) == 0);
}

static bool names_any(const Step *source) {
  VEC_EACH (asked, source->asked)
    if (is_stated(source, *asked))
      return true;
  return false;
}

/* A tuple may lack what only a catalogue names, unless the text names nothing. */
static bool is_required(const Step *source, const char *name) {
  return !names_any(source) || names_have(&source->asked, name);
}

/* Any one of the attributes makes a tuple. */
static void write_loose_tuple(const SourcePattern *pattern, const Names *names) {
  Draft *draft = pattern->draft;
  Scanner *scanner = draft->scanner;
  size_t number = pattern->number;
  Names iris = {0};
  VEC_EACH (name, *names)
    LIST_PUSH(scanner, iris, spell_iri(scanner, *name));
  draft_line(draft, "GRAPH ?_event%zu {", number);
  draft_line(draft, "{ SELECT DISTINCT ?_tuple%zu { ?_tuple%zu ?_has [] FILTER(?_has IN (%s)) } }",
             number, number, spell_joined(scanner, &iris, ", "));
  for (size_t i = 0; i < names->count; i++)
    draft_line(draft, "OPTIONAL { ?_tuple%zu %s %s }", number, iris.items[i],
               variable_of(pattern, names->items[i]));
  draft_line(draft, "}");
}

static void write_clauses(Draft *draft, const Clauses *clauses) {
  VEC_EACH (clause, *clauses)
    draft_line(draft, "%s", clause->text);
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
  if (pattern->names_event && !pattern->clauses.count) {
    draft_line(pattern->draft, "GRAPH ?_event%zu { %s }", pattern->number, triples);
    return;
  }
  if (pattern->names_event)
    draft_line(pattern->draft, "GRAPH ?_event%zu {", pattern->number);
  draft_line(pattern->draft, "%s", triples);
  write_clauses(pattern->draft, &pattern->clauses);
  if (pattern->names_event)
    draft_line(pattern->draft, "}");
}

/* The thesis calls a trace's temperature its value. */
static const char *spell_properties(Scanner *scanner, const char *name) {
  return scan_format(scanner, "column:%s%s", spell_local(scanner, name),
                     strcmp(name, "value") == 0 ? ", column:temperature" : "");
}

static const char *spell_sample(Scanner *scanner, const char *column) {
  return scan_format(scanner, "SAMPLE(IF(?_column = column:%s, ?_result, ?_none))", column);
}

/* The observations of one event, sensor and position make a tuple. SAMPLE passes over errors.
 * The name of a trace's sensor ends with its channel. */
static void write_observations(const SourcePattern *pattern, const Names *names) {
  Draft *draft = pattern->draft;
  Scanner *scanner = draft->scanner;
  bool is_first_edition = draft->context->is_first_edition;
  bool selects_position = is_first_edition && names_have(names, "position");
  const char *position = selects_position ? variable_of(pattern, "position") : "?_at";
  size_t measured = 0; /* of the properties, those that a trace has too */
  Names properties = {0};
  draft_line(draft, "SELECT ?_event%zu %s", pattern->number, selects_position ? position : "");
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
    } else if (strcmp(*name, "position") == 0 && !is_first_edition) {
      LIST_PUSH(scanner, properties, spell_properties(scanner, *name));
      draft_line(draft, "  (COALESCE(?_at, %s) AS %s)", spell_sample(scanner, "position"),
                 variable_of(pattern, *name));
    } else if (strcmp(*name, "value") == 0 && !is_first_edition) {
      measured++;
      LIST_PUSH(scanner, properties, spell_properties(scanner, *name));
      draft_line(draft, "  (COALESCE(%s,", spell_sample(scanner, "value"));
      draft_line(draft, "            %s) AS %s)", spell_sample(scanner, "temperature"),
                 variable_of(pattern, *name));
    } else if (strcmp(*name, "position") != 0) {
      measured++;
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
  if (measured)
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

static bool reads_only(Scanner *scanner, Formula *test, const Names *names) {
  Formulas read = {0};
  formula_names(scanner, test, &read);
  VEC_EACH (each, read)
    if (!names_have(names, (*each)->word.text))
      return false;
  return true;
}

static void write_as_tuple(const SourcePattern *pattern, const Names *names) {
  const Step *source = pattern->source;
  (source->has_unnamed && !names_any(source) ? write_loose_tuple : write_tuple)(pattern, names);
}

/* Beside the triples, a clause is worked out once, as its event comes, and the engine's index
 * passes over most events that fail a test. */
static void write_both_shapes(const SourcePattern *pattern, const Names *names) {
  Draft *draft = pattern->draft;
  draft_line(draft, "{");
  write_as_tuple(pattern, names);
  draft_line(draft, "} UNION {");
  if (pattern->clauses.count)
    draft_line(draft, "{");
  write_observations(pattern, names);
  if (pattern->clauses.count)
    draft_line(draft, "}");
  write_clauses(draft, &pattern->clauses);
  draft_line(draft, "}");
}

void flow_write_source(const Flow *flow, SourcePattern pattern) {
  Draft *draft = pattern.draft;
  const Step *source = pattern.source;
  size_t number = pattern.number;
  const char *time = variable_of(&pattern, FLOW_TIME);
  bool is_passed_on = time[1] != '_';
  bool binds_time = is_passed_on || names_have(&source->asked, FLOW_TIME);
  pattern.names_event |= binds_time;
  Names names = {0};
  VEC_EACH (each, source->attributes) {
    if (!is_stated(source, each->name))
      continue;
    LIST_PUSH(draft->scanner, names, each->name);
    if (!source->has_unnamed || names_have(&source->asked, each->name))
      draft_expect(draft, source->name.text, (Word){WORD_NAME, each->name, each->offset},
                   observed_as(each->name));
  }
  Clauses early = {0}, late = {0};
  bool may_be_early = flow->reads_loggers && !draft->context->is_first_edition;
  VEC_EACH (clause, pattern.clauses) {
    Clauses *chosen =
        may_be_early && reads_only(draft->scanner, clause->reads, &names) ? &early : &late;
    LIST_PUSH(draft->scanner, *chosen, *clause);
  }
  pattern.clauses = early;
  if (!names.count) {
    draft_line(draft, "{ SELECT DISTINCT ?_event%zu { GRAPH ?_event%zu { [] ?_any [] } } }", number,
               number);
  } else if (!flow->reads_loggers || source->has_only_tuples) {
    write_as_tuple(&pattern, &names);
  } else {
    write_both_shapes(&pattern, &names);
  }
  if (binds_time)
    draft_line(draft, "BIND(weir:time(?_event%zu) AS %s)", number, time);
  write_clauses(draft, &late);
}
