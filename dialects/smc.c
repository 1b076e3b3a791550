/* Reading state components, and subscriptions to their topics. */
#include "dialects/smc.h"

#include <strings.h>

#include "base/hash.h"
#include "base/suggest.h"
#include "dialects/pasn.h"

enum { COMPONENTS_MAX = 1000, ELEMENTS_MAX = 26, COMPUTATIONS_MAX = 100 };

static bool word_is(Word word, const char *keyword) {
  return strcasecmp(word.text, keyword) == 0;
}

static void parse_aggregation(Scanner *scanner, Element *element) {
  element->kind = ELEMENT_AGGREGATE;
  scan_expect(scanner, "[");
  size_t offset = scanner->next.offset;
  element->range = scan_duration(scanner);
  if (!element->range)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "a range must be longer than zero");
  scan_expect(scanner, ",");
  element->function =
      spell_aggregate(scanner, scan_word(scanner, WORD_NAME, "an aggregate, such as avg"));
  scan_expect(scanner, "]");
}

/* A word that is no selector is the minor name, if it comes first. */
static void parse_selector(Scanner *scanner, Element *element, bool is_first) {
  static const char *const selectors[] = {"agg", "local", "ingress", "egress", "atomic", NULL};
  Word word = scan_word(scanner, WORD_NAME, "agg, local, ingress, egress or atomic");
  bool is_selector = scan_sees(scanner, "[");
  for (size_t i = 0; selectors[i]; i++)
    is_selector = is_selector || word_is(word, selectors[i]);
  if (is_first && !is_selector) {
    Suggestion suggestion = suggestion_start(word.text, strlen(word.text));
    for (size_t i = 0; selectors[i]; i++)
      suggestion_consider(&suggestion, selectors[i]);
    if (suggestion.best)
      scan_warn(scanner, word.offset, "'%s' is taken as a minor name; did you mean '%s'?",
                word.text, suggestion.best);
    element->minor = word.text;
    return;
  }
  const char *selector = selectors[scan_choose(scanner, word, selectors, "selector")];
  if (word_is(word, "agg")) {
    parse_aggregation(scanner, element);
  } else if (word_is(word, "local")) {
    element->kind = element->kind == ELEMENT_LATEST ? ELEMENT_LOCAL : element->kind;
  } else {
    element->class = selector;
    if (element->kind != ELEMENT_AGGREGATE && !word_is(word, "ingress"))
      element->kind = ELEMENT_MOMENT;
  }
}

static void parse_element(Scanner *scanner, Component *component) {
  Element element = {.name = scan_word(scanner, WORD_NAME, "a data element, such as A=Car")};
  VEC_EACH (other, component->elements)
    if (strcmp(other->name.text, element.name.text) == 0)
      scan_fail(scanner, WEIR_BAD_INPUT, element.name.offset, "'%s' is a data element already",
                element.name.text);
  if (component->elements.count >= ELEMENTS_MAX)
    scan_fail(scanner, WEIR_LIMIT, element.name.offset,
              "a component is limited to %d data elements (fixed limit language-parts)",
              ELEMENTS_MAX);
  scan_expect(scanner, "=");
  Word topic = scan_word(scanner, WORD_NAME, "a topic, or local");
  element.topic = topic.text;
  element.kind = word_is(topic, "local") ? ELEMENT_STATE : ELEMENT_LATEST;
  for (bool is_first = true; scan_accept(scanner, "."); is_first = false)
    if (word_is(topic, "local"))
      scan_expect(scanner, "local");
    else
      parse_selector(scanner, &element, is_first);
  LIST_PUSH(scanner, component->elements, element);
}

static void resolve(Scanner *scanner, const Component *component, Formula *formula, bool is_exit) {
  Formulas names = {0};
  Names known = {0};
  formula_check_time(scanner, formula, "time");
  formula_names(scanner, formula, &names);
  VEC_EACH (element, component->elements)
    LIST_PUSH(scanner, known, element->name.text);
  VEC_EACH (each, names) {
    Formula *name = *each;
    Word owner = name->owner.text ? name->owner : name->word;
    while (name->side < known.count && strcmp(known.items[name->side], owner.text) != 0)
      name->side++;
    if (name->side == known.count && known.count && !name->owner.text)
      scan_fail(
          scanner, WEIR_BAD_INPUT, owner.offset,
          "there is no data element '%.60s'; for an attribute, say whose it is, as in %.60s.%.60s",
          owner.text, known.items[0], owner.text);
    else if (name->side == known.count)
      scan_unknown(scanner, owner, "there is no data element", known.items, known.count);
    else if (!is_exit && component->elements.items[name->side].kind == ELEMENT_STATE)
      scan_fail(scanner, WEIR_BAD_INPUT, owner.offset,
                "'%s' is the component's own ingress, which only the exit can read", owner.text);
  }
}

static void parse_computation(Scanner *scanner, const Component *component,
                              Transition *transition) {
  Computation computation = {.name = scan_word(scanner, WORD_NAME, "an attribute, such as value1")};
  const char *name = computation.name.text;
  bool is_taken = !strcmp(name, "class") || !strcmp(name, "time") || !strcmp(name, "minor") ||
                  !strcmp(name, "location");
  VEC_EACH (other, transition->computations)
    is_taken = is_taken || strcmp(other->name.text, name) == 0;
  if (is_taken)
    scan_fail(scanner, WEIR_BAD_INPUT, computation.name.offset,
              "the event has '%s' already; choose another name", name);
  if (transition->computations.count >= COMPUTATIONS_MAX)
    scan_fail(scanner, WEIR_LIMIT, computation.name.offset,
              "a tuple is limited to %d attributes (fixed limit language-parts)", COMPUTATIONS_MAX);
  scan_expect(scanner, "=");
  computation.formula = formula_parse(scanner);
  resolve(scanner, component, computation.formula, transition == &component->exit);
  LIST_PUSH(scanner, transition->computations, computation);
}

static void parse_transition(Scanner *scanner, const Component *component, Transition *transition) {
  transition->predicate = formula_parse(scanner);
  resolve(scanner, component, transition->predicate, transition == &component->exit);
  if (scan_accept(scanner, "|"))
    do
      parse_computation(scanner, component, transition);
    while (scan_accept(scanner, ",") || scan_accept(scanner, ";"));
}

static void parse_component(Scanner *scanner, Component *component) {
  component->topic = scan_word(scanner, WORD_NAME, "the component's name");
  component->name = component->topic.text;
  if (scan_accept(scanner, ".")) {
    component->minor = scan_word(scanner, WORD_NAME, "a minor name").text;
    component->name = scan_format(scanner, "%.90s.%.90s", component->name, component->minor);
  }
  scan_expect(scanner, ":");
  scan_expect(scanner, "{");
  do
    parse_element(scanner, component);
  while (scan_accept(scanner, ";") && !scan_sees(scanner, "}"));
  if (!scan_accept(scanner, "}"))
    scan_expected(scanner, "';' or '}'");
  scan_expect(scanner, "[");
  parse_transition(scanner, component, &component->entrance);
  if (!scan_accept(scanner, "\u00a2") && !scan_accept(scanner, ";;"))
    scan_expected(scanner, "'\u00a2' or ';;', and then the exit predicate");
  parse_transition(scanner, component, &component->exit);
  scan_expect(scanner, "]");
  scan_accept(scanner, ";");
}

/* Components are equal if their translations are. Returns whether this one is new. */
static bool remember(Draft *draft, KnownComponents *known, const Component *component) {
  Draft alone = {.scanner = draft->scanner};
  smc_write_rules(&alone, component);
  uint64_t digest = hash_bytes(alone.text.bytes, alone.text.length, 0);
  uint64_t name = hash_bytes(component->name, strlen(component->name), 0);
  buffer_free(&alone.text);
  VEC_EACH (other, *known) {
    if (other->name != name)
      continue;
    if (other->content != digest)
      scan_fail(draft->scanner, WEIR_BAD_INPUT, component->topic.offset,
                "a different component is named '%s'; give this one a minor name, as in %s.b",
                component->name, component->topic.text);
    return false;
  }
  if (known->count >= COMPONENTS_MAX)
    scan_fail(draft->scanner, WEIR_LIMIT, component->topic.offset,
              "a registration is limited to %d components (fixed limit language-parts)",
              COMPONENTS_MAX);
  VEC_PUSH(*known, (KnownComponent){name, digest});
  return true;
}

typedef struct {
  VEC(Component) components;
  VEC(TopicReport) subscriptions;
} SmcText;

static void add_attribute(Scanner *scanner, TopicReport *report, Word name) {
  if (report->attributes.count >= COMPUTATIONS_MAX)
    scan_fail(scanner, WEIR_LIMIT, name.offset,
              "a tuple is limited to %d attributes (fixed limit language-parts)", COMPUTATIONS_MAX);
  else if (strcmp(name.text, "location") != 0 && !names_have(&report->attributes, name.text))
    LIST_PUSH(scanner, report->attributes, name.text);
}

/* TOPIC [IN REGION] [| ATTRIBUTE, ...]. A region is written as PASN-QL's conditions are. */
static void parse_subscription(Draft *draft, TopicReport *report, bool is_own) {
  Scanner *scanner = draft->scanner;
  Word topic = scan_word(scanner, WORD_NAME, "a topic");
  Word location = {WORD_NAME, "location", topic.offset};
  report->name = report->topic = topic.text;
  if (scan_accept(scanner, ".")) {
    report->minor = scan_word(scanner, WORD_NAME, "a minor name").text;
    report->name = scan_format(scanner, "%.90s.%.90s", report->topic, report->minor);
  }
  if (is_own)
    draft_expect(draft, topic.text, location, NULL);
  add_attribute(scanner, report, (Word){WORD_NAME, "class", topic.offset});
  bool has_region = scan_accept(scanner, "IN");
  if (has_region && !scan_sees(scanner, "{")) {
    LIST_PUSH(scanner, report->tests, pasn_condition(scanner, location));
  } else if (has_region) {
    for (Word key = {0}; pasn_next_entry(scanner, &key);) {
      add_attribute(scanner, report, key);
      LIST_PUSH(scanner, report->tests, pasn_condition(scanner, key));
    }
  }
  if (scan_accept(scanner, "|"))
    do
      add_attribute(scanner, report, scan_word(scanner, WORD_NAME, "an attribute"));
    while (scan_accept(scanner, ","));
  scan_accept(scanner, ";");
}

static SmcText parse_text(Draft *draft, bool is_own) {
  static const char *const starts[] = {"SMC", "SUBSCRIBE", NULL};
  Scanner *scanner = draft->scanner;
  SmcText text = {0};
  do {
    if (text.components.count + text.subscriptions.count >= 2 * (size_t)COMPONENTS_MAX)
      scan_fail(scanner, WEIR_LIMIT, scanner->next.offset,
                "a text is limited to %d components and subscriptions (fixed limit language-parts)",
                2 * COMPONENTS_MAX);
    if (scan_choose(scanner, scan_word(scanner, WORD_NAME, "SMC or SUBSCRIBE"), starts, "word")) {
      LIST_PUSH(scanner, text.subscriptions, (TopicReport){0});
      parse_subscription(draft, &VEC_LAST(text.subscriptions), is_own);
    } else {
      LIST_PUSH(scanner, text.components, (Component){0});
      parse_component(scanner, &VEC_LAST(text.components));
    }
  } while (scan_goes_on(scanner));
  return text;
}

/* Returns whether the text has a component that feeds the report. */
static bool take_attributes(Scanner *scanner, const SmcText *text, TopicReport *report) {
  bool is_fed = false;
  VEC_EACH (component, text->components) {
    if (strcmp(component->topic.text, report->topic) != 0 ||
        (report->minor && strcmp(component->name, report->name) != 0))
      continue;
    is_fed = true;
    if (component->minor && !report->minor)
      add_attribute(scanner, report, (Word){WORD_NAME, "minor", 0});
    smc_list_attributes(scanner, component, &report->attributes);
  }
  return is_fed;
}

static void write_subscriptions(Draft *draft, const SmcText *text) {
  Scanner *scanner = draft->scanner;
  VEC_EACH (known, draft->context->library) {
    if (!text->subscriptions.count || language_of(&known->source) != LANGUAGE_SMC)
      continue;
    Scanner before = scan_enter(scanner, &known->source);
    SmcText other = parse_text(draft, false);
    scan_leave(scanner, &before);
    VEC_EACH (report, text->subscriptions)
      known->is_used |= scanner->status == WEIR_OK && take_attributes(scanner, &other, report);
  }
  for (size_t i = 0; i < text->subscriptions.count && scanner->status == WEIR_OK; i++) {
    TopicReport report = text->subscriptions.items[i];
    take_attributes(scanner, text, &report);
    report.name = i ? scan_format(scanner, "%s.subscription.%zu", report.name, i + 1)
                    : scan_format(scanner, "%s.subscription", report.name);
    if (!i || !draft->context->is_subscription)
      smc_write_topic(draft, &report);
  }
}

void smc_translate(Draft *draft, KnownComponents *known) {
  Scanner *scanner = draft->scanner;
  SmcText text = parse_text(draft, true);
  /* A subscription to the text follows its first SUBSCRIBE, or else its first component. */
  bool reports_all = !draft->context->is_subscription;
  VEC_EACH (component, text.components) {
    if (scanner->status != WEIR_OK || !remember(draft, known, component))
      continue;
    Draft before = draft_begin_part(draft);
    smc_write_rules(draft, component);
    draft_end_part(draft, &before, "smc", component->name);
    if (reports_all || (component == text.components.items && !text.subscriptions.count))
      smc_write_report(draft, component);
  }
  write_subscriptions(draft, &text);
}
