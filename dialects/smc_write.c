/* A state component as SPARQL: a rule for each transition, and a query that reports its events.
 *
 * A component is active at a location while its state graph holds that location's ingress. Other
 * components never read that graph. They read the events, so a topic may as well be fed from
 * another file or from outside.
 *
 * A predicate is a union of alternatives, split at its outermost ||. An alternative joins only the
 * data elements that it, or a computation, names. */
#include "dialects/smc.h"

enum { ATTRIBUTES_MAX = 100 };

typedef struct {
  bool is_used;
  size_t place;     /* elements whose locations are equal have the same, and share a variable */
  Names attributes; /* other than the location */
} Use;

typedef struct {
  Draft *draft;
  const Component *component;
  Use *uses; /* by element */
} Alternative;

static bool is_location(const Formula *formula) {
  return formula->kind == FORMULA_NAME && formula->owner.text &&
         strcmp(formula->word.text, "location") == 0;
}

static bool is_element(const Formula *formula) {
  return formula->kind == FORMULA_NAME && !formula->owner.text;
}

static bool is_static(const char *attribute) {
  return !strcmp(attribute, "location") || !strcmp(attribute, "time") ||
         !strcmp(attribute, "class");
}

/* An element whose name could run together with the attribute goes by its number. */
static const char *variable_at(const Alternative *self, size_t index, const char *attribute) {
  index = strcmp(attribute, "location") == 0 ? self->uses[index].place : index;
  const char *name = self->component->elements.items[index].name.text;
  Scanner *scanner = self->draft->scanner;
  return strchr(name, '_') ? scan_format(scanner, "?_%zu_%s", index + 1, attribute)
                           : scan_format(scanner, "?_%s_%s", name, attribute);
}

static const char *variable_of(void *data, const Formula *name) {
  const Alternative *self = data;
  if (is_element(name))
    scan_fail(self->draft->scanner, WEIR_UNSUPPORTED, name->word.offset,
              "a data element stands alone only between && or ||; did you mean %s.value1?",
              name->word.text);
  return variable_at(self, name->side, name->word.text);
}

static void use_attribute(Alternative *self, size_t index, const char *attribute) {
  Use *use = &self->uses[index];
  use->is_used = true;
  if (use->attributes.count >= ATTRIBUTES_MAX)
    scan_fail(self->draft->scanner, WEIR_LIMIT, self->component->elements.items[index].name.offset,
              "a tuple is limited to %d attributes (fixed limit language-parts)", ATTRIBUTES_MAX);
  else if (strcmp(attribute, "location") != 0 && !names_have(&use->attributes, attribute))
    LIST_PUSH(self->draft->scanner, use->attributes, attribute);
}

static void use_names(Alternative *self, Formula *formula) {
  Formulas names = {0};
  formula_names(self->draft->scanner, formula, &names);
  VEC_EACH (name, names)
    use_attribute(self, (*name)->side, is_element(*name) ? "location" : (*name)->word.text);
}

static void share_place(Alternative *self, size_t one, size_t other) {
  size_t kept = self->uses[one].place;
  size_t dropped = self->uses[other].place;
  for (size_t i = 0; i < self->component->elements.count; i++)
    self->uses[i].place = self->uses[i].place == dropped ? kept : self->uses[i].place;
}

static const char *state_graph(Scanner *scanner, const Component *component) {
  return scan_format(scanner, "%s%s%s\\/state", spell_iri(scanner, component->topic.text),
                     component->minor ? "." : "", component->minor ? component->minor : "");
}

static void write_event(const Alternative *self, size_t index, const char *window,
                        bool aggregates) {
  Draft *draft = self->draft;
  Scanner *scanner = draft->scanner;
  const Element *element = &self->component->elements.items[index];
  const Names *attributes = &self->uses[index].attributes;
  const char *each = aggregates ? "_each" : "";
  size_t number = index + 1;
  draft_line(draft, "STREAM %s %s{", spell_iri(scanner, element->topic), window);
  draft_line(draft, "GRAPH ?_event%zu {", number);
  draft_line(draft, "?_tuple%zu :location %s .", number, variable_at(self, index, "location"));
  if (element->minor)
    draft_line(draft, "?_tuple%zu :minor \"%s\" .", number, element->minor);
  if (element->class && (aggregates || element->kind == ELEMENT_MOMENT))
    draft_line(draft, "?_tuple%zu :class \"%s\" .", number, element->class);
  draft_expect(draft, element->topic, (Word){WORD_NAME, "location", element->name.offset}, NULL);
  VEC_EACH (name, *attributes)
    if (!is_static(*name))
      draft_expect(draft, element->topic, (Word){WORD_NAME, *name, element->name.offset}, NULL);
  /* An egress must displace its ingress, whichever attributes it has. */
  bool may_end = !aggregates && element->kind != ELEMENT_MOMENT;
  VEC_EACH (name, *attributes)
    if (strcmp(*name, "time") != 0)
      draft_line(draft, may_end ? "OPTIONAL { ?_tuple%zu %s %s%s }" : "?_tuple%zu %s %s%s .",
                 number, spell_iri(scanner, *name), variable_at(self, index, *name), each);
  draft_line(draft, "}");
  if (names_have(attributes, "time"))
    draft_line(draft, "BIND(weir:time(?_event%zu) AS %s%s)", number,
               variable_at(self, index, "time"), each);
  draft_line(draft, "}");
}

static void write_aggregate(const Alternative *self, size_t index) {
  Draft *draft = self->draft;
  Scanner *scanner = draft->scanner;
  const Element *element = &self->component->elements.items[index];
  const char *location = variable_at(self, index, "location");
  Names columns = {0};
  LIST_PUSH(scanner, columns, location);
  VEC_EACH (name, self->uses[index].attributes) {
    const char *variable = variable_at(self, index, *name);
    LIST_PUSH(scanner, columns,
              scan_format(scanner, "(%s(%s_each) AS %s)",
                          is_static(*name) ? "MAX" : element->function, variable, variable));
  }
  draft_line(draft, "{ SELECT %s {", spell_joined(scanner, &columns, " "));
  write_event(self, index,
              scan_format(scanner, "[RANGE %s] ", spell_duration(scanner, element->range)), true);
  draft_line(draft, "} GROUP BY %s }", location);
}

static void write_state(const Alternative *self, size_t index) {
  Draft *draft = self->draft;
  draft_line(draft, "GRAPH %s {", state_graph(draft->scanner, self->component));
  draft_line(draft, "?_tuple%zu :location %s", index + 1, variable_at(self, index, "location"));
  VEC_EACH (name, self->uses[index].attributes)
    draft_line(draft, "OPTIONAL { ?_tuple%zu %s %s }", index + 1, spell_iri(draft->scanner, *name),
               variable_at(self, index, *name));
  draft_line(draft, "}");
}

static void write_element(Alternative *self, size_t index) {
  Draft *draft = self->draft;
  const Element *element = &self->component->elements.items[index];
  if (element->kind == ELEMENT_STATE) {
    write_state(self, index);
  } else if (element->kind == ELEMENT_AGGREGATE) {
    write_aggregate(self, index);
  } else if (element->kind == ELEMENT_MOMENT) {
    write_event(self, index, "", false);
  } else {
    use_attribute(self, index, "class");
    write_event(self, index,
                element->kind == ELEMENT_LOCAL
                    ? "[NOW] "
                    : scan_format(draft->scanner, "[PARTITION BY %s EVENTS 1] ",
                                  variable_at(self, index, "location")),
                false);
    draft_line(draft,
               element->class ? "FILTER(%s = \"ingress\")"
                              : "FILTER(COALESCE(%s, \"\") != \"egress\")",
               variable_at(self, index, "class"));
  }
}

/* The location of the state that an exit names, or else of the most recent knowledge. Of two that
 * are as recent, the first. */
static const char *plan_location(Alternative *self, const Formula *predicate) {
  Scanner *scanner = self->draft->scanner;
  VEC(size_t) used = {0};
  bool is_one_place = true;
  for (size_t i = 0; i < self->component->elements.count; i++) {
    if (!self->uses[i].is_used)
      continue;
    if (self->component->elements.items[i].kind == ELEMENT_STATE)
      return variable_at(self, i, "location");
    LIST_PUSH(scanner, used, i);
    is_one_place = is_one_place && self->uses[i].place == self->uses[used.items[0]].place;
  }
  if (!used.count) {
    scan_fail(scanner, WEIR_BAD_INPUT, predicate->word.offset,
              "this predicate names no data element, so it has no location");
    return "";
  }
  const char *location = variable_at(self, VEC_LAST(used), "location");
  for (size_t i = used.count; !is_one_place && i--;) {
    use_attribute(self, used.items[i], "time");
    Names tests = {0};
    for (size_t later = i + 1; later < used.count; later++)
      LIST_PUSH(scanner, tests,
                scan_format(scanner, "%s >= %s", variable_at(self, used.items[i], "time"),
                            variable_at(self, used.items[later], "time")));
    if (tests.count)
      location = scan_format(scanner, "IF(%s, %s, %s)", spell_joined(scanner, &tests, " && "),
                             variable_at(self, used.items[i], "location"), location);
  }
  return location;
}

static void write_alternative(Alternative self, const Transition *transition, Formula *predicate,
                              const char *suffix) {
  Draft *draft = self.draft;
  Scanner *scanner = draft->scanner;
  size_t count = self.component->elements.count;
  self.uses = ARENA_ARRAY(&scanner->arena, Use, count);
  for (size_t i = 0; i < count; i++)
    self.uses[i].place = i;
  use_names(&self, predicate);
  VEC_EACH (computation, transition->computations)
    use_names(&self, computation->formula);
  Formulas parts = {0};
  Formulas tests = {0};
  formula_split(scanner, predicate, "&&", &parts);
  VEC_EACH (each, parts) {
    Formula *part = *each;
    if (formula_is(part, "=") && is_location(part->left) && is_location(part->right))
      share_place(&self, part->left->side, part->right->side);
    else if (!is_element(part))
      LIST_PUSH(scanner, tests, part);
  }
  const char *location = plan_location(&self, predicate);
  for (size_t i = 0; i < count; i++)
    if (self.uses[i].is_used)
      write_element(&self, i);
  VEC_EACH (test, tests)
    draft_line(draft, "FILTER(%s)", formula_spell(scanner, *test, variable_of, &self));
  draft_line(draft, "BIND(%s AS ?location)", location);
  VEC_EACH (computation, transition->computations)
    draft_line(draft, "BIND(%s AS %s%s)",
               formula_spell(scanner, computation->formula, variable_of, &self),
               spell_variable(scanner, computation->name.text), suffix);
}

static void write_predicate(Alternative self, const Transition *transition, const char *suffix) {
  Formulas alternatives = {0};
  formula_split(self.draft->scanner, transition->predicate, "||", &alternatives);
  for (size_t i = 0; i < alternatives.count; i++) {
    if (alternatives.count > 1)
      draft_line(self.draft, i ? "} UNION {" : "{");
    write_alternative(self, transition, alternatives.items[i], suffix);
  }
  if (alternatives.count > 1)
    draft_line(self.draft, "}");
}

/* With no computations, the event adopts the attributes that the predicate reads, unless it has
 * alternatives. */
static Transition with_adopted(Scanner *scanner, Transition transition) {
  if (transition.computations.count || formula_is(transition.predicate, "||"))
    return transition;
  Formulas names = {0};
  Names adopted = {0};
  formula_names(scanner, transition.predicate, &names);
  VEC_EACH (each, names) {
    Word name = (*each)->word;
    if (is_element(*each) || is_static(name.text) || !strcmp(name.text, "minor") ||
        names_have(&adopted, name.text) || adopted.count == ATTRIBUTES_MAX)
      continue;
    LIST_PUSH(scanner, adopted, name.text);
    LIST_PUSH(scanner, transition.computations, (Computation){name, *each});
  }
  return transition;
}

static const char *spell_event(Scanner *scanner, const Component *component,
                               const Transition *transition, const char *class) {
  Buffer text = {0};
  buffer_printf(&text, "[] :class \"%s\" ; :location ?location", class);
  if (component->minor)
    buffer_printf(&text, " ; :minor \"%s\"", component->minor);
  VEC_EACH (each, transition->computations)
    buffer_printf(&text, " ; %s %s", spell_iri(scanner, each->name.text),
                  spell_variable(scanner, each->name.text));
  return scan_keep(scanner, &text);
}

/* One row for each location, however many combinations of knowledge satisfy the predicate. */
static void write_by_location(Alternative self, const Transition *transition) {
  Scanner *scanner = self.draft->scanner;
  Buffer columns = {0};
  VEC_EACH (each, transition->computations) {
    const char *variable = spell_variable(scanner, each->name.text);
    buffer_printf(&columns, " (SAMPLE(%s__each) AS %s)", variable, variable);
  }
  draft_line(self.draft, "{ SELECT ?location%s {", scan_keep(scanner, &columns));
  write_predicate(self, transition, "__each");
  draft_line(self.draft, "} GROUP BY ?location }");
}

static void write_entrance(Draft *draft, const Component *component, const Transition *entrance,
                           bool lasts) {
  Scanner *scanner = draft->scanner;
  Alternative self = {.draft = draft, .component = component};
  const char *event = spell_event(scanner, component, entrance, lasts ? "ingress" : "atomic");
  const char *state = state_graph(scanner, component);
  draft_statement(draft, scan_format(scanner, "%s.entrance", component->name));
  draft_line(draft, "INSERT {");
  if (lasts)
    draft_line(draft, "GRAPH %s { %s ; :time ?time }", state, event);
  draft_line(draft, "STREAM %s { %s }", spell_iri(scanner, component->topic.text), event);
  draft_line(draft, "}");
  draft_line(draft, "WHERE {");
  if (lasts) {
    write_by_location(self, entrance);
    draft_line(draft, "FILTER NOT EXISTS { GRAPH %s { [] :location ?location } }", state);
    draft_line(draft, "BIND(NOW() AS ?time)");
  } else {
    write_predicate(self, entrance, "");
  }
  draft_line(draft, "}");
}

static void write_exit(Draft *draft, const Component *component, const Transition *entrance,
                       const Transition *exit) {
  Scanner *scanner = draft->scanner;
  const char *state = state_graph(scanner, component);
  Buffer kept = {0};
  for (size_t i = 0; i < entrance->computations.count; i++)
    buffer_printf(&kept, " ; %s ?_kept%zu",
                  spell_iri(scanner, entrance->computations.items[i].name.text), i + 1);
  if (component->minor)
    buffer_printf(&kept, " ; :minor \"%s\"", component->minor);
  draft_statement(draft, scan_format(scanner, "%s.exit", component->name));
  draft_line(draft,
             "DELETE { GRAPH %s { ?_state :class \"ingress\" ; :location ?location ; "
             ":time ?_since%s } }",
             state, scan_keep(scanner, &kept));
  draft_line(draft, "INSERT { STREAM %s { %s } }", spell_iri(scanner, component->topic.text),
             spell_event(scanner, component, exit, "egress"));
  draft_line(draft, "WHERE {");
  write_by_location((Alternative){.draft = draft, .component = component}, exit);
  draft_line(draft, "GRAPH %s {", state);
  draft_line(draft, "?_state :location ?location");
  draft_line(draft, "OPTIONAL { ?_state :time ?_since }"); /* events may have no time */
  for (size_t i = 0; i < entrance->computations.count; i++)
    draft_line(draft, "OPTIONAL { ?_state %s ?_kept%zu }",
               spell_iri(scanner, entrance->computations.items[i].name.text), i + 1);
  draft_line(draft, "}");
  draft_line(draft, "}");
}

void smc_list_attributes(Scanner *scanner, const Component *component, Names *names) {
  for (size_t i = 0; i < 2; i++) {
    Transition transition = with_adopted(scanner, i ? component->exit : component->entrance);
    VEC_EACH (each, transition.computations)
      if (!names_have(names, each->name.text))
        LIST_PUSH(scanner, *names, each->name.text);
  }
}

static const char *attribute_variable(void *scanner, const Formula *name) {
  return spell_variable(scanner, name->word.text);
}

/* A component's own report leaves out events with no class, which others have published. */
void smc_write_topic(Draft *draft, const TopicReport *report) {
  Scanner *scanner = draft->scanner;
  bool has_class = !names_have(&report->attributes, "class");
  Buffer columns = {0};
  VEC_EACH (name, report->attributes)
    if (strcmp(*name, "class") != 0)
      buffer_printf(&columns, " %s", spell_variable(scanner, *name));
  draft_statement(draft, report->name);
  draft_line(draft, "SELECT ?class ?location%s", scan_keep(scanner, &columns));
  draft_line(draft, "WHERE {");
  draft_line(draft, "STREAM %s {", spell_iri(scanner, report->topic));
  draft_line(draft, "?_tuple %s:location ?location .", has_class ? ":class ?class ; " : "");
  if (report->minor)
    draft_line(draft, "?_tuple :minor \"%s\" .", report->minor);
  VEC_EACH (name, report->attributes)
    draft_line(draft, "OPTIONAL { ?_tuple %s %s }", spell_iri(scanner, *name),
               spell_variable(scanner, *name));
  VEC_EACH (test, report->tests)
    draft_line(draft, "FILTER(%s)", formula_spell(scanner, *test, attribute_variable, scanner));
  draft_line(draft, "}");
  draft_line(draft, "}");
}

void smc_write_report(Draft *draft, const Component *component) {
  TopicReport report = {component->name, component->topic.text, component->minor, {0}, {0}};
  smc_list_attributes(draft->scanner, component, &report.attributes);
  smc_write_topic(draft, &report);
}

void smc_write_rules(Draft *draft, const Component *component) {
  Transition transitions[2] = {with_adopted(draft->scanner, component->entrance),
                               with_adopted(draft->scanner, component->exit)};
  bool lasts = !formula_is(component->exit.predicate, "true");
  if (!lasts && component->exit.computations.count)
    scan_fail(draft->scanner, WEIR_BAD_INPUT, component->exit.computations.items->name.offset,
              "with the exit 'true' there is no egress; compute this at the entrance");
  write_entrance(draft, component, &transitions[0], lasts);
  if (lasts && !formula_is(component->exit.predicate, "false"))
    write_exit(draft, component, &transitions[0], &transitions[1]);
}
