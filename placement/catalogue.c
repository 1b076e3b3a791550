#include "placement/catalogue.h"

#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "base/suggest.h"
#include "placement/facts.h"
#include "placement/ledger.h"

enum { DECIMALS_MAX = 9, NAME_MAX_BYTES = 100, LINKS_MAX = 20000, STREAMS_MAX = 10000 };

const char *const operator_names[] = {"Filter", "Map", "Aggregate", "Join", "Union", "Store", NULL};

static const char *const classes[] = {"Node", "Link",       "Stream",      "Source", "Attribute",
                                      "Part", "Deployment", "Measurement", NULL};
static const char *const properties[] = {
    "url",      "target",    "operator",  "capacity",  "memory",  "eventCost", "holds",
    "from",     "to",        "between",   "cost",      "source",  "node",      "rate",
    "region",   "localName", "regionKey", "attribute", "minimum", "maximum",   "decimals",
    "distinct", "deliverTo", "summary",   "signature", "clock",   "load",      "fedBy",
    "part",     "stream",    "output",    NULL};

const Site *catalogue_site(const Catalogue *catalogue, const char *name) {
  VEC_EACH (site, catalogue->sites)
    if (strcmp((*site)->name, name) == 0 || strcmp(term_entry((*site)->iri)->text, name) == 0)
      return *site;
  return NULL;
}

const StreamFacts *catalogue_stream(const Catalogue *catalogue, Term iri) {
  VEC_EACH (stream, catalogue->streams)
    if ((*stream)->iri == iri)
      return *stream;
  return NULL;
}

const AttributeFacts *catalogue_attribute(const Catalogue *catalogue, Term property) {
  VEC_EACH (attribute, catalogue->attributes)
    if (attribute->property == property)
      return attribute;
  return NULL;
}

bool catalogue_holds(const Catalogue *catalogue, Term graph) {
  VEC_EACH (site, catalogue->sites)
    if (terms_have(&(*site)->graphs, graph))
      return true;
  return false;
}

bool stream_is_sink(const StreamFacts *stream) {
  return stream && (stream->destination || stream->stays);
}

const StreamFacts *catalogue_sink(const Catalogue *catalogue, const char *name) {
  VEC_EACH (stream, catalogue->streams)
    if (stream_is_sink(*stream) && strcmp(local_name((*stream)->iri), name) == 0)
      return *stream;
  return NULL;
}

static const char *attribute_at(void *data, const char *iri, size_t index) {
  const Catalogue *catalogue = data;
  const StreamFacts *stream =
      catalogue_stream(catalogue, dict_find_iri(catalogue->dict, iri, strlen(iri)));
  return stream && index < stream->attributes.count
             ? term_entry(stream->attributes.items[index])->text
             : NULL;
}

AttributeLookup catalogue_lookup(Catalogue *catalogue) {
  return (AttributeLookup){catalogue ? attribute_at : NULL, catalogue};
}

const Site *object_site(const Catalogue *catalogue, Facts *facts, const Fact *fact) {
  Term iri = object_iri(facts, fact);
  if (!iri)
    return NULL;
  Suggestion suggestion = suggestion_start(local_name(iri), strlen(local_name(iri)));
  VEC_EACH (site, catalogue->sites) {
    if ((*site)->iri == iri)
      return *site;
    suggestion_consider(&suggestion, (*site)->name);
  }
  facts_fail(facts, fact, "<%.150s> is no place:Node%s%s%s", term_entry(iri)->text,
             suggestion.best ? "; did you mean " : "", suggestion.best ? suggestion.best : "",
             suggestion.best ? "?" : "");
  return NULL;
}

static const char *read_url(Catalogue *catalogue, Facts *facts, const Fact *fact) {
  const char *url = object_text(facts, fact);
  if (!url)
    return NULL;
  size_t length = strlen(url);
  while (length && url[length - 1] == '/')
    length--;
  if ((strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0) ||
      strpbrk(url, " \t\r\n?#@") || length <= strlen("https://"))
    facts_fail(facts, fact, "expected a server's URL, such as \"http://127.0.0.1:8000\"");
  url = arena_text(&catalogue->arena, url, length);
  VEC_EACH (other, catalogue->sites)
    if ((*other)->url && strcmp((*other)->url, url) == 0)
      facts_fail(facts, fact, "the node '%s' has this URL too", (*other)->name);
  return url;
}

/* It goes into the names of files. */
bool is_plain_word(const char *name) {
  size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
  return length && length <= NAME_MAX_BYTES && !name[length] && *name != '.' && *name != '-';
}

static void read_site(Catalogue *catalogue, Facts *facts, const Fact *declaration) {
  static const char *const targets[] = {"Weir", "SQL", "C", NULL};
  Term iri = declaration->subject;
  if (term_kind(iri) != WEIR_IRI || !is_plain_word(local_name(iri))) {
    facts_fail(facts, declaration,
               "a node is an IRI that ends in its name: up to %d letters, digits, '.', '_' or '-'",
               NAME_MAX_BYTES);
    return;
  }
  const Site *namesake = catalogue_site(catalogue, local_name(iri));
  if (namesake && namesake->iri != iri)
    facts_fail(facts, declaration, "another node is named '%s' too", namesake->name);
  if (catalogue->sites.count >= SITES_MAX)
    facts_fail(facts, declaration, "a catalogue is limited to %d nodes (fixed limit catalogue)",
               SITES_MAX);
  if (namesake || facts->error->status)
    return;
  Site *site = ARENA_NEW(&catalogue->arena, Site);
  *site = (Site){.iri = iri, .index = catalogue->sites.count, .name = local_name(iri)};
  site->url = read_url(catalogue, facts, facts_one(facts, iri, "url"));
  site->kind = (SiteKind)object_choice(facts, facts_one(facts, iri, "target"), targets);
  site->capacity = object_number(facts, facts_one(facts, iri, "capacity"), 0, INFINITY);
  site->memory = object_number(facts, facts_one(facts, iri, "memory"), 0, INFINITY);
  site->event_cost = object_number(facts, facts_one(facts, iri, "eventCost"), 0, 0);
  static const char *const operators[] = {"Filter", "Map",   "Aggregate", "Join",
                                          "Union",  "Store", "None",      NULL};
  site->operators = facts_next(facts, iri, "operator", NULL) ? 0 : CAN_ALL;
  FACTS_EACH (each, facts, iri, "operator")
    site->operators |= 1U << object_choice(facts, each, operators) & CAN_ALL;
  Term default_graph = dict_iri_string(catalogue->dict, NS_PLACE "DefaultGraph");
  FACTS_EACH (each, facts, iri, "holds")
    terms_add(&catalogue->arena, &site->graphs,
              object_iri(facts, each) == default_graph ? TERM_DEFAULT_GRAPH : each->object);
  ARENA_PUSH(&catalogue->arena, catalogue->sites, site);
}

static void read_link(Catalogue *catalogue, Facts *facts, const Fact *declaration) {
  Term link = declaration->subject;
  double cost = object_number(facts, facts_one(facts, link, "cost"), 0, 1);
  const Fact *one = facts_next(facts, link, "between", NULL);
  const Fact *other = one ? facts_next(facts, link, "between", one) : NULL;
  if (one && (!other || facts_next(facts, link, "between", other)))
    facts_fail(facts, one, "place:between takes two nodes");
  const Fact *from = one ? one : facts_required(facts, link, "from", declaration);
  const Fact *to = one ? other : facts_required(facts, link, "to", declaration);
  SiteLink forth = {object_site(catalogue, facts, from), object_site(catalogue, facts, to), cost};
  if (forth.from && forth.from == forth.to)
    facts_fail(facts, to, "a link joins two different nodes");
  if (catalogue->links.count >= LINKS_MAX)
    facts_fail(facts, declaration, "a catalogue is limited to %d links (fixed limit catalogue)",
               LINKS_MAX);
  ARENA_PUSH(&catalogue->arena, catalogue->links, forth);
  if (one)
    ARENA_PUSH(&catalogue->arena, catalogue->links, (SiteLink){forth.to, forth.from, cost});
}

static void read_attribute(Catalogue *catalogue, Facts *facts, Term property) {
  if (!property || catalogue_attribute(catalogue, property))
    return;
  const Fact *minimum = facts_one(facts, property, "minimum");
  const Fact *maximum = facts_one(facts, property, "maximum");
  const Fact *decimals = facts_one(facts, property, "decimals");
  AttributeFacts attribute = {property, .has_range = minimum && maximum};
  attribute.minimum = object_number(facts, minimum, -1e15, 0);
  attribute.maximum = object_number(facts, maximum, attribute.minimum, 0);
  attribute.distinct = object_number(facts, facts_one(facts, property, "distinct"), 1, 0);
  double places = object_number(facts, decimals, 0, 0);
  if (!minimum != !maximum)
    facts_fail(facts, minimum ? minimum : maximum, "place:minimum and place:maximum go together");
  if (places > DECIMALS_MAX || places != floor(places))
    facts_fail(facts, decimals, "place:decimals takes a whole number up to %d", DECIMALS_MAX);
  else
    attribute.decimals = (unsigned)places;
  ARENA_PUSH(&catalogue->arena, catalogue->attributes, attribute);
}

static void read_origin(Catalogue *catalogue, Facts *facts, StreamFacts *stream, const Fact *fact) {
  Term source = fact->object;
  Origin origin = {.stream = stream->iri};
  origin.site = object_site(catalogue, facts, facts_required(facts, source, "node", fact));
  origin.rate = object_number(facts, facts_one(facts, source, "rate"), 0, 1);
  origin.local_name = object_text(facts, facts_one(facts, source, "localName"));
  FACTS_EACH (each, facts, source, "region") {
    if (!stream->region_key)
      facts_fail(facts, each, "a place:region needs the stream's place:regionKey");
    ARENA_PUSH(&catalogue->arena, origin.regions, each->object);
  }
  if (stream->region_key && !origin.regions.count)
    facts_fail(facts, fact, "the stream has a place:regionKey, so this needs a place:region");
  VEC_EACH (other, stream->origins)
    if (origin.site && other->site == origin.site)
      facts_fail(facts, fact, "the stream has another source at '%s'", origin.site->name);
  ARENA_PUSH(&catalogue->arena, stream->origins, origin);
}

static void read_stream(Catalogue *catalogue, Facts *facts, const Fact *first) {
  Term iri = first->subject;
  if (term_kind(iri) != WEIR_IRI)
    facts_fail(facts, first, "a stream is named by an IRI");
  if (catalogue->streams.count >= STREAMS_MAX)
    facts_fail(facts, first, "a catalogue is limited to %d streams (fixed limit catalogue)",
               STREAMS_MAX);
  if (facts->error->status || catalogue_stream(catalogue, iri))
    return;
  StreamFacts *stream = ARENA_NEW(&catalogue->arena, StreamFacts);
  stream->iri = iri;
  stream->region_key = object_iri(facts, facts_one(facts, iri, "regionKey"));
  FACTS_EACH (each, facts, iri, "attribute")
    terms_add(&catalogue->arena, &stream->attributes, object_iri(facts, each));
  VEC_EACH (property, stream->attributes)
    read_attribute(catalogue, facts, *property);
  FACTS_EACH (each, facts, iri, "source")
    read_origin(catalogue, facts, stream, each);
  const Fact *destination = facts_one(facts, iri, "deliverTo");
  stream->stays =
      destination && destination->object == dict_iri_string(catalogue->dict, NS_PLACE "Origin");
  stream->destination = stream->stays ? NULL : object_site(catalogue, facts, destination);
  ARENA_PUSH(&catalogue->arena, catalogue->streams, stream);
}

static bool is_among(const Fact *fact, const char *const *names) {
  for (; *names; names++)
    if (strcmp(fact->name, *names) == 0)
      return true;
  return false;
}

static void read_all(Catalogue *catalogue, Facts *facts) {
  VEC_EACH (fact, facts->all)
    if (fact_declares(fact, "Node"))
      read_site(catalogue, facts, fact);
  for (size_t i = 0; i < facts->all.count && !facts->error->status; i++) {
    Fact *fact = &facts->all.items[i];
    bool is_new = !fact->is_used;
    if (fact_declares(fact, "Link"))
      read_link(catalogue, facts, fact);
    else if (fact_declares(fact, "Stream") ||
             (is_new && is_among(fact, (const char *[]){"source", "attribute", "deliverTo", NULL})))
      read_stream(catalogue, facts, fact);
    else if (fact_declares(fact, "Attribute") ||
             (is_new && is_among(fact, (const char *[]){"minimum", "distinct", NULL})))
      read_attribute(catalogue, facts, fact->subject);
    else
      fact_declares(fact, "Source");
  }
  ledger_read(catalogue, facts);
  if (!facts->error->status)
    facts_check_used(facts, properties, classes);
}

static const char *ledger_path_of(Arena *arena, const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *dot = strrchr(name, '.');
  return arena_printf(arena, "%.*s.deployed.ttl",
                      (int)(dot && dot != name ? (size_t)(dot - path) : strlen(path)), path);
}

Catalogue *catalogue_read(const char *path, WeirError *error) {
  Catalogue *catalogue = MEM_NEW(Catalogue);
  catalogue->dict = dict_new_private();
  catalogue->ledger_path = ledger_path_of(&catalogue->arena, path);
  Facts facts = facts_new(catalogue->dict, error);
  facts_read(&facts, path);
  if (access(catalogue->ledger_path, F_OK) == 0)
    facts_read(&facts, catalogue->ledger_path);
  if (!error->status)
    read_all(catalogue, &facts);
  if (!error->status && !catalogue->sites.count && !catalogue->streams.count) {
    error_set(error, WEIR_BAD_INPUT,
              "this is no catalogue: it has no node and no stream in the terms of <" NS_PLACE ">");
    error_place(error, path, 0, 0);
  }
  facts_free(&facts);
  if (!error->status)
    return catalogue;
  catalogue_free(catalogue);
  return NULL;
}

void catalogue_free(Catalogue *catalogue) {
  if (!catalogue)
    return;
  dict_free(catalogue->dict);
  arena_free(&catalogue->arena);
  mem_free(catalogue);
}
