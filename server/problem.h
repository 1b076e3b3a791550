/* Why a request was refused. HTTP and both WebSocket protocols tell it in the same JSON. */
#ifndef WEIR_SERVER_PROBLEM_H
#define WEIR_SERVER_PROBLEM_H

#include <stdbool.h>

#include "base/buffer.h"
#include "weir/status.h"

typedef enum {
  HTTP_OK = 200,
  HTTP_CREATED = 201,
  HTTP_NO_CONTENT = 204,
  HTTP_BAD_REQUEST = 400,
  HTTP_UNAUTHORIZED = 401,
  HTTP_FORBIDDEN = 403,
  HTTP_NOT_FOUND = 404,
  HTTP_METHOD_NOT_ALLOWED = 405,
  HTTP_NOT_ACCEPTABLE = 406,
  HTTP_CONFLICT = 409,
  HTTP_GONE = 410,
  HTTP_PRECONDITION_FAILED = 412,
  HTTP_TOO_LARGE = 413,
  HTTP_UNSUPPORTED_MEDIA_TYPE = 415,
  HTTP_UNPROCESSABLE = 422,
  HTTP_UPGRADE_REQUIRED = 426,
  HTTP_TOO_SLOW = 429,
  HTTP_BAD_GATEWAY = 502,
  HTTP_UNAVAILABLE = 503
} HttpStatus;

typedef struct {
  unsigned status; /* an HttpStatus; 0 if there is no problem */
  WeirError error;
} Problem;

/* Returns false, for the caller to return. */
PRINTF_LIKE(3, 4) bool problem_set(Problem *problem, HttpStatus status, const char *format, ...);

/* Says that the time allowed has run out. Returns false. */
bool problem_timeout(Problem *problem, WeirDuration allowed);

/* For a call that was given `problem->error`. Returns whether its status is WEIR_OK. */
bool problem_check(Problem *problem, WeirStatus status);

/* Appends "file:line:column: message" as a JSON string. */
void json_add_error(Buffer *out, const WeirError *error);

/* Appends members to an open JSON object: error, error_description, status_code and the place. */
void problem_add_json(Buffer *out, const Problem *problem);

#endif
