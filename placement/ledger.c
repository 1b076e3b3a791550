/* The half of a catalogue that weir writes: deployments, their parts, and measured rates. */
#include "placement/ledger.h"

#include "rdf/write.h"

DeployedPart *catalogue_part(const Catalogue *catalogue, const char *id) {
  VEC_EACH (part, catalogue->parts)
    if (strcmp((*part)->id, id) == 0)
      return *part;
  return NULL;
}

Deployment *catalogue_deployment(const Catalogue *catalogue, const char *name) {
  VEC_EACH (deployment, catalogue->deployments)
    if (strcmp((*deployment)->name, name) == 0)
      return *deployment;
  return NULL;
}

bool ledger_uses(const Catalogue *catalogue, const char *id, const char *except) {
  VEC_EACH (deployment, catalogue->deployments) {
    if (except && strcmp((*deployment)->name, except) == 0)
      continue;
    VEC_EACH (part, (*deployment)->parts)
      if (strcmp(*part, id) == 0)
        return true;
  }
  return false;
}

Measurement *ledger_measurement(const Catalogue *catalogue, const Measurement *subject) {
  VEC_EACH (each, catalogue->measurements)
    if (each->stream == subject->stream &&
        (each->stream
             ? each->site == subject->site
             : each->output == subject->output && strcmp(each->signature, subject->signature) == 0))
      return each;
  return NULL;
}

void ledger_measure(Catalogue *catalogue, Measurement measurement) {
  Measurement *known = ledger_measurement(catalogue, &measurement);
  if (known)
    *known = measurement;
  else
    ARENA_PUSH(&catalogue->arena, catalogue->measurements, measurement);
}

static const char *name_in(Facts *facts, const Fact *at, Term iri, const char *start) {
  const char *text = term_kind(iri) == WEIR_IRI ? term_entry(iri)->text : "";
  if (strncmp(text, start, strlen(start)) == 0 && is_plain_word(text + strlen(start)))
    return text + strlen(start);
  facts_fail(facts, at, "expected an IRI of the form <%sNAME>", start);
  return "";
}

static void read_part(Catalogue *catalogue, Facts *facts, const Fact *declaration) {
  Term iri = declaration->subject;
  DeployedPart *part = ARENA_NEW(&catalogue->arena, DeployedPart);
  part->id = name_in(facts, declaration, iri, NS_PART);
  part->site = object_site(catalogue, facts, facts_required(facts, iri, "node", declaration));
  part->label = object_text(facts, facts_required(facts, iri, "summary", declaration));
  part->signature = object_text(facts, facts_required(facts, iri, "signature", declaration));
  part->clock = object_text(facts, facts_one(facts, iri, "clock"));
  part->load = object_number(facts, facts_one(facts, iri, "load"), 0, 0);
  part->memory = object_number(facts, facts_one(facts, iri, "memory"), 0, 0);
  FACTS_EACH (each, facts, iri, "fedBy") {
    const char *feeder = name_in(facts, each, each->object, NS_PART);
    ARENA_PUSH(&catalogue->arena, part->feeders, feeder);
  }
  ARENA_PUSH(&catalogue->arena, catalogue->parts, part);
}

static void read_deployment(Catalogue *catalogue, Facts *facts, const Fact *declaration) {
  Deployment *deployment = ARENA_NEW(&catalogue->arena, Deployment);
  deployment->name = name_in(facts, declaration, declaration->subject, NS_DEPLOYMENT);
  FACTS_EACH (each, facts, declaration->subject, "part") {
    const char *id = name_in(facts, each, each->object, NS_PART);
    if (!catalogue_part(catalogue, id))
      facts_fail(facts, each, "this is no place:Part");
    ARENA_PUSH(&catalogue->arena, deployment->parts, id);
  }
  ARENA_PUSH(&catalogue->arena, catalogue->deployments, deployment);
}

/* One of a node that has left the catalogue is forgotten. */
static void read_measurement(Catalogue *catalogue, Facts *facts, const Fact *declaration) {
  Term subject = declaration->subject;
  Measurement measurement = {.stream = object_iri(facts, facts_one(facts, subject, "stream"))};
  measurement.rate =
      object_number(facts, facts_required(facts, subject, "rate", declaration), 0, 0);
  if (measurement.stream) {
    Term site = object_iri(facts, facts_required(facts, subject, "node", declaration));
    measurement.site = site ? catalogue_site(catalogue, term_entry(site)->text) : NULL;
  } else {
    measurement.signature =
        object_text(facts, facts_required(facts, subject, "signature", declaration));
    measurement.output = (size_t)object_number(facts, facts_one(facts, subject, "output"), 0, 0);
  }
  if (measurement.site || measurement.signature)
    ledger_measure(catalogue, measurement);
}

void ledger_read(Catalogue *catalogue, Facts *facts) {
  VEC_EACH (fact, facts->all)
    if (fact_declares(fact, "Part"))
      read_part(catalogue, facts, fact);
  VEC_EACH (fact, facts->all) {
    if (fact_declares(fact, "Deployment"))
      read_deployment(catalogue, facts, fact);
    else if (fact_declares(fact, "Measurement"))
      read_measurement(catalogue, facts, fact);
  }
}

/* JSON's escapes are among Turtle's. */
static void write_text(Buffer *out, const char *property, const char *text) {
  buffer_printf(out, " ;\n  place:%s ", property);
  write_json_string(out, text, strlen(text));
}

static void write_link(Buffer *out, const char *property, Term iri) {
  buffer_printf(out, " ;\n  place:%s ", property);
  write_term(out, iri);
}

static void write_part(Buffer *out, const DeployedPart *part) {
  buffer_printf(out, "\n<" NS_PART "%s> a place:Part", part->id);
  write_link(out, "node", part->site->iri);
  write_text(out, "summary", part->label);
  write_text(out, "signature", part->signature);
  if (part->clock)
    write_text(out, "clock", part->clock);
  buffer_printf(out, " ;\n  place:load %g", part->load < 1e15 ? part->load : 1e15);
  if (part->memory > 0)
    buffer_printf(out, " ;\n  place:memory %.0f", part->memory);
  VEC_EACH (feeder, part->feeders)
    buffer_printf(out, " ;\n  place:fedBy <" NS_PART "%s>", *feeder);
  buffer_add_string(out, " .\n");
}

void ledger_write(const Catalogue *catalogue, Buffer *out) {
  buffer_add_string(out, "# Written by weir deploy and weir status.\n"
                         "PREFIX place: <" NS_PLACE ">\n");
  VEC_EACH (deployment, catalogue->deployments) {
    buffer_printf(out, "\n<" NS_DEPLOYMENT "%s> a place:Deployment", (*deployment)->name);
    VEC_EACH (id, (*deployment)->parts)
      buffer_printf(out, " ;\n  place:part <" NS_PART "%s>", *id);
    buffer_add_string(out, " .\n");
  }
  VEC_EACH (part, catalogue->parts)
    if (ledger_uses(catalogue, (*part)->id, NULL))
      write_part(out, *part);
  VEC_EACH (each, catalogue->measurements) {
    buffer_add_string(out, "\n[] a place:Measurement");
    if (each->stream) {
      write_link(out, "stream", each->stream);
      write_link(out, "node", each->site->iri);
    } else {
      write_text(out, "signature", each->signature);
      buffer_printf(out, " ;\n  place:output %zu", each->output);
    }
    buffer_printf(out, " ;\n  place:rate %g .\n", each->rate);
  }
}
