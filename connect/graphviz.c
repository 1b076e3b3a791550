#include "connect/graphviz.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "connect/system_time.h"

extern char **environ;

enum { READ_SIZE = 1 << 16 };

/* Returns an errno. The child reads and writes the socket. */
static int start_dot(const char *format, int socket, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
  const char *arguments[] = {"dot", "-q", "-T", format, NULL};
  /* It would inherit the mask of a server's thread, and outlive a request to stop. */
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure =
      posix_spawnp(child, "dot", &actions, &attributes, (char *const *)arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

/* Returns false if the picture takes too long, or is too large. */
static bool converse(int socket, const Buffer *dot, Buffer *out) {
  WeirTime deadline = steady_time() + DRAWING_SECONDS_MAX * WEIR_SECOND;
  for (size_t sent = 0; out->length <= DRAWING_BYTES_MAX;) {
    struct pollfd wait = {socket, sent < dot->length ? POLLIN | POLLOUT : POLLIN, 0};
    WeirDuration left = deadline - steady_time();
    if (left <= 0 || poll(&wait, 1, (int)(left / WEIR_MILLISECOND)) == 0)
      return false;
    ssize_t count =
        sent < dot->length ? send(socket, dot->bytes + sent, dot->length - sent, MSG_NOSIGNAL) : 0;
    if (count > 0 && (sent += (size_t)count) == dot->length)
      shutdown(socket, SHUT_WR);
    count = read(socket, buffer_reserve(out, READ_SIZE), READ_SIZE);
    if (count > 0)
      out->length += (size_t)count;
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
      return true;
  }
  return false;
}

WeirStatus graphviz_draw(const Buffer *dot, const char *format, Buffer *out, WeirError *error) {
  int sockets[2];
  pid_t child = 0;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return error_set(error, WEIR_IO, "cannot run Graphviz: %s", strerror(errno));
  int failure = start_dot(format, sockets[1], &child);
  close(sockets[1]);
  (void)fcntl(sockets[0], F_SETFL, O_NONBLOCK);
  bool is_done = failure || converse(sockets[0], dot, out);
  close(sockets[0]);
  if (failure)
    return error_set(error, WEIR_UNSUPPORTED,
                     "cannot run Graphviz's dot: %s. Install it, or ask for the format dot",
                     strerror(failure));
  if (!is_done)
    kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!is_done)
    return error_set(
        error, WEIR_LIMIT,
        "Graphviz needs more than %d s or %d MiB for this picture (fixed limit why-size)",
        DRAWING_SECONDS_MAX, DRAWING_BYTES_MAX >> 20);
  return status ? error_set(error, WEIR_IO, "Graphviz could not draw the picture") : WEIR_OK;
}
