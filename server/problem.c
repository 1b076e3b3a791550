#include "server/problem.h"

#include "base/error.h"
#include "rdf/calendar.h"
#include "server/text.h"

bool problem_set(Problem *problem, HttpStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  error_vset(&problem->error, WEIR_BAD_INPUT, format, arguments);
  va_end(arguments);
  problem->status = status;
  return false;
}

bool problem_timeout(Problem *problem, WeirDuration allowed) {
  char text[TIME_TEXT_SIZE];
  duration_format(allowed, text);
  return problem_check(
      problem, error_set(&problem->error, WEIR_STOPPED, "stopped at the time limit of %s", text));
}

bool problem_check(Problem *problem, WeirStatus status) {
  switch (status) {
  case WEIR_OK:
    return true;
  case WEIR_LIMIT:
  case WEIR_ROLLED_BACK:
    problem->status = HTTP_UNPROCESSABLE;
    return false;
  case WEIR_FORBIDDEN:
    problem->status = HTTP_FORBIDDEN;
    return false;
  case WEIR_IO:
    problem->status = HTTP_BAD_GATEWAY;
    return false;
  case WEIR_STOPPED:
    problem->status = HTTP_UNAVAILABLE;
    return false;
  default:
    problem->status = HTTP_BAD_REQUEST;
    return false;
  }
}

static const char *problem_code(const Problem *problem) {
  static const struct {
    HttpStatus status;
    const char *code;
  } codes[] = {
      {HTTP_UNAUTHORIZED, "unauthorized"},
      {HTTP_FORBIDDEN, "forbidden"},
      {HTTP_NOT_FOUND, "not_found"},
      {HTTP_METHOD_NOT_ALLOWED, "method_not_allowed"},
      {HTTP_NOT_ACCEPTABLE, "not_acceptable"},
      {HTTP_CONFLICT, "conflict"},
      {HTTP_GONE, "removed"},
      {HTTP_PRECONDITION_FAILED, "precondition_failed"},
      {HTTP_TOO_LARGE, "too_large"},
      {HTTP_UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type"},
      {HTTP_UNPROCESSABLE, "limit_exceeded"},
      {HTTP_UPGRADE_REQUIRED, "upgrade_required"},
      {HTTP_TOO_SLOW, "slow_subscriber"},
      {HTTP_BAD_GATEWAY, "fetch_failed"},
      {HTTP_UNAVAILABLE, "unavailable"},
  };
  if (problem->error.status == WEIR_ROLLED_BACK)
    return "rolled_back";
  if (problem->error.status == WEIR_STOPPED)
    return "timeout";
  for (size_t i = 0; i < COUNT_OF(codes); i++)
    if (codes[i].status == problem->status)
      return codes[i].code;
  return "invalid_request";
}

void json_add_error(Buffer *out, const WeirError *error) {
  WeirError line = *error;
  line.excerpt[0] = '\0';
  Buffer description = {0};
  error_format(&description, &line, NULL);
  description.length--;
  json_add_string(out, buffer_string(&description));
  buffer_free(&description);
}

void problem_add_json(Buffer *out, const Problem *problem) {
  const WeirError *error = &problem->error;
  json_add_text(out, "error", problem_code(problem));
  json_add_name(out, "error_description");
  json_add_error(out, error);
  json_add_count(out, "status_code", problem->status);
  if (error->line)
    json_add_count(out, "line", error->line);
  if (error->column)
    json_add_count(out, "column", error->column);
  if (error->excerpt[0])
    json_add_text(out, "excerpt", error->excerpt);
}
