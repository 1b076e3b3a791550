/* A bare WebSocket echo on libwebsockets' own loop, on loopback: the floor for a server's latency.
 * It answers from within the receiving callback, which is the quickest way that the library has. */
#include <libwebsockets.h>
#include <stdio.h>

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *bytes,
                    size_t length) {
  (void)user;
  /* The library leaves LWS_PRE bytes free before what it has received. */
  if (reason == LWS_CALLBACK_RECEIVE && lws_write(wsi, bytes, length, LWS_WRITE_TEXT) < 0)
    return -1;
  return 0;
}

int main(void) {
  static const struct lws_protocols protocols[] = {{.name = "echo", .callback = on_event}, {0}};
  struct lws_context_creation_info info = {.iface = "127.0.0.1",
                                           .protocols = protocols,
                                           .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                                                      LWS_SERVER_OPTION_DISABLE_IPV6,
                                           .gid = -1,
                                           .uid = -1};
  lws_set_log_level(0, NULL);
  struct lws_context *context = lws_create_context(&info);
  struct lws_vhost *vhost = context ? lws_create_vhost(context, &info) : NULL;
  if (!vhost)
    return 1;
  printf("listening on http://127.0.0.1:%d\n", lws_get_vhost_listen_port(vhost));
  (void)fflush(stdout);
  while (lws_service(context, 0) >= 0)
    continue;
  return 1;
}
