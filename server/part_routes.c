/* /parts: what weir deploy and weir status use, and where links arrive. */
#include "server/parts.h"
#include "server/programs.h"
#include "server/reading.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/submission.h"

static void open_object(Buffer *out) {
  json_add_separator(out);
  buffer_add_char(out, '{');
}

static void add_stream(Buffer *out, const WeirStream *stream) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  json_add_text(out, "stream", info.iri);
}

static void add_outlet(Buffer *out, const PartOutlet *outlet) {
  open_object(out);
  json_add_text(out, "part", outlet->part);
  json_add_count(out, "inlet", outlet->inlet);
  json_add_flag(out, "remote", outlet->url);
  json_add_flag(out, "connected", outlet->is_connected);
  json_add_count(out, "sent", outlet->sent);
  json_add_count(out, "queued", outlet->queue.count);
  json_add_count(out, "lost", outlet->lost);
  json_add_text(out, "trouble", outlet->trouble);
  buffer_add_char(out, '}');
}

static void add_ports(Buffer *out, const Part *part, bool are_sources) {
  json_add_name(out, are_sources ? "sources" : "outputs");
  buffer_add_char(out, '[');
  VEC_EACH (port, part->ports) {
    if (port->is_source != are_sources)
      continue;
    open_object(out);
    if (port->stream)
      add_stream(out, port->stream);
    json_add_count(out, "events", port->events);
    buffer_add_string(out, ",\"outlets\":[");
    VEC_EACH (outlet, port->outlets)
      add_outlet(out, *outlet);
    buffer_add_string(out, "]}");
  }
  buffer_add_char(out, ']');
}

static void add_part(Buffer *out, const Part *part) {
  const Program *set = programs_find(part->state, part->set);
  Mark mark = part_mark(part);
  WeirDuration span = mark.pace == PACE_LIVE ? wall_time() - part->since : part->span;
  open_object(out);
  json_add_text(out, "part", part->id);
  json_add_text(out, "label", part->label);
  json_add_time(out, "since", part->since);
  json_add_text(out, "set", set ? set->name : NULL);
  json_add_text(out, "failure", set && !set->running ? set->failure.error.message : NULL);
  json_add_time(out, "time", time_of_key(mark.recorded));
  json_add_count(out, "milliseconds", span > 0 ? (uint64_t)(span / WEIR_MILLISECOND) : 0);
  add_ports(out, part, true);
  buffer_add_string(out, ",\"inlets\":[");
  VEC_EACH (inlet, part->inlets) {
    open_object(out);
    add_stream(out, inlet->stream);
    json_add_count(out, "events", inlet->events);
    json_add_count(out, "waiting", inlet->queue.count);
    buffer_add_char(out, '}');
  }
  buffer_add_char(out, ']');
  add_ports(out, part, false);
  buffer_add_char(out, '}');
}

static bool gather_parts(Reading *reading, State *state) {
  reading->offer = &json_offer;
  buffer_add_string(&reading->out, "{\"parts\":[");
  for (size_t i = 0; state->parts && i < state->parts->all.count; i++)
    add_part(&reading->out, state->parts->all.items[i]);
  buffer_add_string(&reading->out, "]}\n");
  return true;
}

void handle_parts_list(Request *request) {
  static const ReadingKind kind = {gather_parts, NULL};
  reading_start(reading_new(request, &kind));
}

static Submission *part_submission(Request *request, CommandKind kind, const char *parameter) {
  Submission *submission = submission_new(request->server, kind, &request->agent);
  Command *command = &submission->command;
  command->target = mem_string(route_rest(request));
  command->id = mem_string(form_get(&request->query, parameter));
  command->text = request->body;
  request->body = (Buffer){0};
  if (!is_plain_name(command->target))
    problem_set(&submission->outcome.problem, HTTP_BAD_REQUEST,
                "a part's name is " PLAIN_NAME_RULE);
  return submission;
}

void handle_parts_change(Request *request) {
  bool is_put = request_is(request, "PUT");
  Submission *submission =
      part_submission(request, is_put ? COMMAND_PART : COMMAND_PART_REMOVAL, "outlet");
  if (is_put && !submission->outcome.problem.status)
    part_spec_is_permitted(&submission->command.text, request->server->options,
                           &submission->outcome.problem);
  submit_for_request(submission, request);
}

void handle_parts_post(Request *request) {
  Submission *submission = part_submission(request, COMMAND_LINK_MESSAGE, "inlet");
  const char *inlet = submission->command.id;
  if (!inlet || !inlet[0] || inlet[strspn(inlet, "0123456789")])
    problem_set(&submission->outcome.problem, HTTP_BAD_REQUEST, "give the inlet's number");
  submit_for_request(submission, request);
}
