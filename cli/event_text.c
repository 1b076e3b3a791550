#include "cli/event_text.h"

#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "rdf/write.h"

#define GENERATED_AT NS_PROV "generatedAtTime"

static bool states_time(const BatchItem *item, const Triple *triple) {
  return triple->s == item->name && strcmp(term_entry(triple->p)->text, GENERATED_AT) == 0;
}

void write_event(Buffer *out, const WeirBatch *batch, const BatchItem *item, WeirTime time) {
  if (time != WEIR_NO_TIME) {
    char text[TIME_TEXT_SIZE];
    time_format(time, text);
    write_term(out, item->name);
    buffer_printf(out, " <" GENERATED_AT "> \"%s\"^^<" NS_XSD "dateTime> .\n", text);
  }
  for (size_t i = 0; i < item->meta_count; i++) {
    const Triple *fact = &batch->triples.items[item->meta_first + i];
    if (!states_time(item, fact))
      write_quad(out, &(Quad){fact->s, fact->p, fact->o, 0});
  }
  write_term(out, item->name);
  buffer_add_string(out, " {\n");
  for (size_t i = 0; i < item->count; i++) {
    const Triple *triple = &batch->triples.items[item->first + i];
    /* A recorded time inside the graph could outvote the new one. */
    if (time != item->time && states_time(item, triple))
      continue;
    buffer_add_string(out, "  ");
    write_quad(out, &(Quad){triple->s, triple->p, triple->o, 0});
  }
  buffer_add_string(out, "}\n");
}
