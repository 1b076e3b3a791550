#include "server/log.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "server/work.h"

enum { LINES_PER_SECOND_MAX = 1000 };

const char *const log_level_names[] = {"error", "warning", "info", "debug", NULL};

static struct {
  LogLevel level;
  pthread_mutex_t lock;
  int64_t second;
  unsigned lines; /* in that second */
  uint64_t dropped;
} sink = {.level = LOG_LEVEL_INFO, .lock = PTHREAD_MUTEX_INITIALIZER};

LogLevel log_set_level(LogLevel level) {
  LogLevel before = sink.level;
  sink.level = level;
  return before;
}

bool log_begin(Buffer *line, LogLevel level, const char *event) {
  if (level > sink.level)
    return false;
  *line = (Buffer){0};
  buffer_add_char(line, '{');
  json_add_time(line, "time", wall_time());
  json_add_text(line, "level", log_level_names[level]);
  json_add_text(line, "event", event);
  return true;
}

static bool has_room(void) {
  int64_t second = steady_time() / WEIR_SECOND;
  if (second != sink.second) {
    sink.second = second;
    sink.lines = 0;
  }
  if (sink.level < LOG_LEVEL_DEBUG && ++sink.lines > LINES_PER_SECOND_MAX)
    return false;
  struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
  return poll(&output, 1, 0) == 1 && (output.revents & POLLOUT);
}

void log_end(Buffer *line) {
  pthread_mutex_lock(&sink.lock);
  if (sink.dropped)
    json_add_count(line, "lines_dropped", sink.dropped);
  buffer_add_string(line, "}\n");
  /* A pipe that polls as writable takes PIPE_BUF bytes without blocking, and no more. */
  bool written =
      line->length <= PIPE_BUF && has_room() && write(STDERR_FILENO, line->bytes, line->length) > 0;
  sink.dropped = written ? 0 : sink.dropped + 1;
  pthread_mutex_unlock(&sink.lock);
  buffer_free(line);
}

void log_text(LogLevel level, const char *event, const char *name, const char *value) {
  Buffer line;
  if (!log_begin(&line, level, event))
    return;
  if (name)
    json_add_text(&line, name, value);
  log_end(&line);
}

void log_notice(LogLevel level, const char *event, const WeirError *notice) {
  Buffer line;
  if (!log_begin(&line, level, event))
    return;
  json_add_name(&line, "message");
  json_add_error(&line, notice);
  log_end(&line);
}
