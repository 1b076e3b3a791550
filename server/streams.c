/* GET /streams and /clocks, and moving a recorded clock. */
#include "server/streams.h"

#include <jansson.h>

#include "engine/embed.h"
#include "rdf/calendar.h"
#include "rdf/vocab.h"
#include "server/event_stream.h"
#include "server/graph_answer.h"
#include "server/policy.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"

/* False if the agent may read none of it. Counts are only for one who may read it all. */
static bool visible_info(const Reading *reading, const State *state, const WeirStream *stream,
                         WeirStreamInfo *info) {
  weir_stream_info(stream, info);
  Extent extent = reading_stream_extent(reading, engine_dict(state->engine), info->iri);
  if (extent != EXTENT_ALL)
    info->events = info->late = info->timeless = 0;
  return extent != EXTENT_NONE;
}

void stream_state_facts(Reading *reading, const State *state, const WeirStream *stream) {
  WeirStreamInfo info;
  if (!visible_info(reading, state, stream, &info))
    return;
  const char *origin = reading->request->origin;
  Term subject = dict_iri_string(reading->dict, info.iri);
  Buffer encoded = {0};
  percent_encode(&encoded, info.iri);
  fact_link(reading, subject, NS_RDF "type", NS_WEIR "Stream");
  fact_count(reading, subject, NS_WEIR "events", info.events);
  fact_count(reading, subject, NS_WEIR "lateEvents", info.late);
  fact(reading, subject, NS_WEIR "emitted", term_boolean(info.is_emitted));
  if (info.clock)
    fact(reading, subject, NS_WEIR "clock",
         fact_iri(reading, "%s/clocks/%s", origin, state_clock_name(state, info.clock)));
  fact(reading, subject, NS_RDFS "isDefinedBy",
       fact_iri(reading, "%s/streams?stream=%s", origin, buffer_string(&encoded)));
  fact(reading, subject, NS_WEIR "feed",
       fact_iri(reading, "%s/subscribe?stream=%s", origin, buffer_string(&encoded)));
  buffer_free(&encoded);
}

static void add_stream_json(Reading *reading, const State *state, const WeirStream *stream) {
  Buffer *out = &reading->out;
  WeirStreamInfo info;
  if (!visible_info(reading, state, stream, &info))
    return;
  json_add_separator(out);
  buffer_add_char(out, '{');
  json_add_text(out, "stream", info.iri);
  json_add_text(out, "clock", info.clock ? state_clock_name(state, info.clock) : NULL);
  json_add_count(out, "events", info.events);
  json_add_count(out, "late", info.late);
  json_add_count(out, "timeless", info.timeless);
  json_add_flag(out, "read", info.is_read);
  json_add_flag(out, "emitted", info.is_emitted);
  buffer_add_char(out, '}');
}

/* The stream that the reading is about, or else all of them. */
static bool each_stream(Reading *reading, const State *state,
                        void (*describe)(Reading *, const State *, const WeirStream *)) {
  if (!reading->subject) {
    for (size_t i = 0; i < weir_engine_stream_count(state->engine); i++)
      describe(reading, state, weir_engine_stream_at(state->engine, i));
    return true;
  }
  const WeirStream *stream = state_find_stream(state, reading->subject);
  if (!stream || !visible_info(reading, state, stream, &(WeirStreamInfo){0}))
    return problem_set(&reading->problem, HTTP_NOT_FOUND, "there is no stream <%s>",
                       reading->subject);
  describe(reading, state, stream);
  return true;
}

static bool gather_json(Reading *reading, State *state) {
  reading->offer = &json_offer;
  buffer_add_string(&reading->out, reading->subject ? "" : "{\"streams\":[");
  bool is_found = each_stream(reading, state, add_stream_json);
  buffer_add_string(&reading->out, reading->subject ? "\n" : "]}\n");
  return is_found;
}

static bool gather_facts(Reading *reading, State *state) {
  return each_stream(reading, state, stream_state_facts);
}

static bool write_facts(Reading *reading) {
  return graph_answer_facts(reading, reading->subject ? reading->subject : "Streams");
}

void handle_streams_get(Request *request) {
  static const ReadingKind as_json = {gather_json, NULL};
  static const ReadingKind as_rdf = {gather_facts, write_facts};
  const char *stream = form_get(&request->query, "stream");
  if (stream && request_wants_events(request)) {
    event_stream_open(request, (Wish){.stream = stream});
    return;
  }
  Reading *reading = reading_new(request, request_wants_rdf(request) ? &as_rdf : &as_json);
  if (stream)
    reading->subject =
        iri_parameter("stream", stream, request->server->options->base, &reading->problem);
  reading_start(reading);
}

static bool gather_clocks(Reading *reading, State *state) {
  Buffer *out = &reading->out;
  reading->offer = &json_offer;
  const char *name = route_rest(reading->request);
  if (name[0] && !state_find_clock(state, name))
    return problem_set(&reading->problem, HTTP_NOT_FOUND, "there is no clock '%s'", name);
  buffer_add_string(out, name[0] ? "" : "{\"clocks\":[");
  VEC_EACH (clock, state->clocks) {
    if (name[0] && strcmp(clock->name, name) != 0)
      continue;
    json_add_separator(out);
    buffer_add_char(out, '{');
    state_add_clock_json(out, state, clock);
    buffer_add_char(out, '}');
  }
  buffer_add_string(out, name[0] ? "\n" : "]}\n");
  return true;
}

void handle_clocks_get(Request *request) {
  static const ReadingKind kind = {gather_clocks, NULL};
  reading_start(reading_new(request, &kind));
}

/* Turns a body of {"time":…} or {"end":true} into parameters. */
static void read_json_move(Request *request) {
  json_t *root = json_loadb(request->body.bytes, request->body.length, 0, NULL);
  const char *time = json_string_value(json_object_get(root, "time"));
  if (time)
    form_add(&request->query, "time", time);
  if (json_is_true(json_object_get(root, "end")))
    form_add(&request->query, "end", "");
  json_decref(root);
}

/* A "+" that was typed into a URL, as in "T08:00:00+01:00", arrives as a space. */
static void restore_zone_sign(Form *form) {
  VEC_EACH (field, *form) {
    char *space = strrchr(field->value, ' ');
    if (strcmp(field->name, "time") == 0 && space && strlen(space) == strlen("+01:00") &&
        memchr(field->value, ':', (size_t)(space - field->value)))
      *space = '+';
  }
}

void handle_clocks_post(Request *request) {
  /* jansson's tree can be many times the size of the text, and is not counted as weir's memory. */
  if (request->body.length > CONTROL_BYTES_MAX) {
    request_fail(request, HTTP_TOO_LARGE,
                 "a move of a clock has at most %d bytes (fixed limit control-size)",
                 CONTROL_BYTES_MAX);
    return;
  }
  if (buffer_string(&request->body)[0] == '{')
    read_json_move(request);
  else if (!request_read_form(request))
    return;
  restore_zone_sign(&request->query);
  const char *time = form_get(&request->query, "time");
  const char *end = form_get(&request->query, "end");
  bool ends = end && strcmp(end, "false") != 0 && strcmp(end, "0") != 0;
  Submission *submission = submission_new(
      request->server, ends ? COMMAND_CLOCK_END : COMMAND_CLOCK_ADVANCE, &request->agent);
  Command *command = &submission->command;
  command->clock = mem_string(route_rest(request));
  command->time = WEIR_NO_TIME;
  int zone = request->server->options->reader.zone_minutes;
  const char *refusal = time ? time_parse(time, strlen(time), zone, &command->time) : NULL;
  if (refusal)
    problem_set(&submission->outcome.problem, HTTP_BAD_REQUEST, "time '%s': %s", time, refusal);
  else if (!time && !ends)
    problem_set(&submission->outcome.problem, HTTP_BAD_REQUEST,
                "give time=TIME to advance the clock, end to end its input, or both");
  submit_for_request(submission, request);
}
