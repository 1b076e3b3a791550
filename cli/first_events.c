#include "cli/first_events.h"

#include <unistd.h>

#include "cli/messages.h"
#include "connect/system_time.h"

/* A live run has a time to end, or other inputs to serve. */
#define LIVE_PATIENCE (2 * WEIR_SECOND)

/* The statements, whose prefixes say which stream a feed means, are not there yet. */
static bool may_feed(const Feed *feed, const char *stream) {
  if (!feed->file.iri || !*stream)
    return true;
  const char *name = iri_last_name(stream), *own = iri_last_name(feed->file.iri);
  own += *own == '<';
  return strcspn(own, ">") == strlen(name) && strncmp(name, own, strlen(name)) == 0;
}

static void look(const FirstEvents *first, SourceSchema *source) {
  RunSettings *settings = first->settings;
  if (!settings->feeds.count && !run_settings_standard_inputs(settings) && !isatty(STDIN_FILENO) &&
      merge_add(first->merge, "-", &settings->timing))
    feeds_take_file(&settings->feeds, "-");
  bool is_pressed =
      settings->timing.clock.live && (settings->feeds.count > 1 || settings->until != WEIR_NEVER);
  WeirTime deadline = is_pressed ? steady_time() + LIVE_PATIENCE : WEIR_NEVER;
  for (size_t i = 0; i < settings->feeds.count; i++) {
    const WeirBatch *batch = may_feed(&settings->feeds.items[i], source->stream)
                                 ? merge_peek(first->merge, i, deadline)
                                 : NULL;
    if (batch)
      schema_learn(&source->schema, batch);
  }
  source->first_count = source->schema.attributes.count;
}

static const char *attribute_at(void *data, const char *stream, size_t index) {
  FirstEvents *first = data;
  SourceSchema *source = NULL;
  VEC_EACH (each, first->sources)
    source = strcmp(each->stream, stream) == 0 ? each : source;
  if (!source) {
    VEC_PUSH(first->sources, (SourceSchema){.stream = mem_string(stream)});
    look(first, source = &VEC_LAST(first->sources));
  }
  return index < source->first_count ? source->schema.attributes.items[index] : NULL;
}

AttributeLookup first_events_lookup(FirstEvents *first) {
  return (AttributeLookup){attribute_at, first};
}

void first_events_follow(FirstEvents *first, const Feed *feed, const WeirBatch *batch) {
  VEC_EACH (source, first->sources)
    if (may_feed(feed, source->stream))
      schema_learn(&source->schema, batch);
}

void first_events_warn(const FirstEvents *first) {
  VEC_EACH (source, first->sources)
    for (size_t i = source->first_count; i < source->schema.attributes.count; i++)
      caution("the first events had no attribute <%s>, so it is not shown; name it in "
              "attributes => ...",
              source->schema.attributes.items[i]);
}

void first_events_free(FirstEvents *first) {
  VEC_EACH (source, first->sources) {
    mem_free(source->stream);
    schema_free(&source->schema);
  }
  VEC_FREE(first->sources);
}
