#include "server/sent_streams.h"

#include "server/topic.h"

static void keep(State *state, Topic *topic) {
  topic->is_sent = true;
  topic->attaches = 1;
  VEC_PUSH(state->sent_streams, topic);
}

static void *take(State *state, RecordWriter *writer) {
  VEC_EACH (topic, state->sent_streams) {
    put_string(writer, (*topic)->name);
    put_count(writer, (*topic)->id);
    put_count(writer, (*topic)->position);
  }
  return NULL;
}

static WeirStatus restore(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  while (record_has_more(reader)) {
    char *iri = get_string(reader);
    if (!iri) {
      record_damaged(reader);
      break;
    }
    Topic *topic = topic_of_stream(state, weir_engine_stream(state->engine, iri), NULL);
    mem_free(iri);
    keep(state, topic);
    topic_set_id(topic, get_count(reader));
    topic->position = get_count(reader);
  }
  return WEIR_OK;
}

const Section sent_streams_section = {"sent streams", take, NULL, NULL, restore};

/* NULL if the connector sends none. A name that is refused is logged when it subscribes. */
static Topic *topic_sent_by(State *state, const ServerOptions *options,
                            const ConnectorOptions *connector) {
  Problem ignored;
  if (connector->kind != CONNECTOR_OUTPUT || !strchr(connector->name, ':'))
    return NULL;
  char *iri = iri_parameter("stream", connector->name, options->base, &ignored);
  WeirStream *stream = iri ? state_stream(state, iri, false, &ignored) : NULL;
  mem_free(iri);
  return stream ? topic_of_stream(state, stream, NULL) : NULL;
}

bool sent_streams_adopt(State *state, const ServerOptions *options) {
  size_t old_count = state->sent_streams.count;
  VEC_EACH (topic, state->sent_streams)
    (*topic)->attaches = 0;
  for (size_t i = 0; i < options->connector_count; i++) {
    Topic *topic = topic_sent_by(state, options, &options->connectors[i]);
    if (topic && topic->is_sent) {
      topic->attaches = 1;
    } else if (topic) {
      keep(state, topic);
      topic_renew(topic);
    }
  }
  size_t count = state->sent_streams.count;
  state->sent_streams.count = 0;
  for (size_t i = 0; i < count; i++) {
    Topic *topic = state->sent_streams.items[i];
    if (topic->attaches)
      VEC_PUSH(state->sent_streams, topic);
    else
      topic_close(topic, NULL);
  }
  return count != old_count || state->sent_streams.count != count;
}
