#include "server/routes.h"

#include "server/server.h"

static const Route routes[] = {
    {"/", "GET", 0, handle_console},
    {"/console/*", "GET", 0, handle_console},
    {"/check", "POST", RIGHT_READ, handle_check},
    {"/health", "GET", 0, handle_health},
    {"/metrics", "GET", RIGHT_READ, handle_metrics},
    /* A WebSocket's token may come with each subscription. */
    {"/subscribe", "GET", 0, handle_subscribe},
    {"/subscribe", "POST", RIGHT_READ, handle_subscribe},
    {"/publish", "GET", RIGHT_PUBLISH, handle_publish},
    {"/streams", "GET", RIGHT_READ, handle_streams_get},
    {"/streams", "POST", RIGHT_PUBLISH, handle_streams_post},
    {"/clocks", "GET", RIGHT_READ | RIGHT_PUBLISH, handle_clocks_get},
    {"/clocks/*", "GET", RIGHT_READ | RIGHT_PUBLISH, handle_clocks_get},
    {"/clocks/*", "POST", RIGHT_PUBLISH, handle_clocks_post},
    {"/sparql", "GET, POST", RIGHT_READ | RIGHT_UPDATE, handle_sparql},
    {"/query", "GET, POST", RIGHT_READ, handle_sparql},
    {"/update", "GET, POST", RIGHT_UPDATE, handle_sparql},
    {"/store", "GET", RIGHT_READ, handle_store_get},
    {"/store", "PUT, POST, DELETE", RIGHT_UPDATE, handle_store_change},
    {"/store/*", "GET", RIGHT_READ, handle_store_get},
    {"/store/*", "PUT, POST, DELETE", RIGHT_UPDATE, handle_store_change},
    {"/queries", "GET", RIGHT_READ, handle_queries_list},
    {"/queries/*", "GET", RIGHT_READ, handle_queries_get},
    {"/queries/*", "PUT, DELETE", RIGHT_ADMIN, handle_queries_change},
    {"/parts", "GET", RIGHT_READ, handle_parts_list},
    {"/parts/*", "PUT, DELETE", RIGHT_ADMIN, handle_parts_change},
    {"/parts/*", "POST", RIGHT_PUBLISH, handle_parts_post},
    {"/provenance", "GET, POST", RIGHT_READ | RIGHT_PUBLISH, handle_provenance},
    {"/provenance/why", "GET", RIGHT_READ, handle_provenance_why},
    {"/provenance/service", "GET", RIGHT_READ, handle_provenance_service},
    {"/archive", "GET", RIGHT_READ, handle_archive},
    {"/policy", "GET, PUT, DELETE", RIGHT_ADMIN, handle_policy},
    {"/checkpoint", "POST", RIGHT_ADMIN, handle_checkpoint},
    {"/registry/entries", "GET", RIGHT_READ, handle_registry_find},
    {"/registry/entries", "POST", RIGHT_PUBLISH, handle_registry_change},
    {"/registry/entries/*", "GET", RIGHT_READ, handle_registry_entry},
    {"/registry/entries/*", "PUT, POST, DELETE", RIGHT_PUBLISH, handle_registry_change},
    {"/registry/find", "GET, POST", RIGHT_READ, handle_registry_find},
    {"/registry/sparql", "GET, POST", RIGHT_READ, handle_registry_sparql},
    {"/.well-known/void", "GET", RIGHT_READ, handle_void},
};

static const Route resource_route = {"/*", "GET", RIGHT_READ, handle_resource};

/* The handlers that give an agent no more than a policy grants it. Any other is for owners alone,
 * so a new route is closed to agents until it is listed here. */
static void (*const policed[])(Request *request) = {handle_console,
                                                    handle_check,
                                                    handle_health,
                                                    handle_subscribe,
                                                    handle_publish,
                                                    handle_streams_get,
                                                    handle_streams_post,
                                                    handle_clocks_get,
                                                    handle_sparql,
                                                    handle_store_get,
                                                    handle_store_change,
                                                    handle_queries_list,
                                                    handle_queries_get,
                                                    handle_queries_change,
                                                    handle_provenance,
                                                    handle_provenance_why,
                                                    handle_provenance_service,
                                                    handle_archive,
                                                    handle_registry_find,
                                                    handle_registry_entry,
                                                    handle_registry_change,
                                                    handle_registry_sparql,
                                                    handle_void,
                                                    handle_resource};

bool route_admits(const Request *request, Problem *problem) {
  bool is_open = !tokens_restricted(&request->server->tokens, &request->agent);
  for (size_t i = 0; !is_open && i < COUNT_OF(policed); i++)
    is_open = request->route->handle == policed[i];
  return is_open ||
         problem_set(problem, request->agent.name[0] ? HTTP_FORBIDDEN : HTTP_UNAUTHORIZED,
                     "under a policy, %s %s needs an admin token that names no agent",
                     request->method, request->path);
}

static bool path_matches(const char *pattern, const char *path) {
  size_t length = strcspn(pattern, "*");
  if (strncmp(pattern, path, length) != 0)
    return false;
  const char *rest = path + length;
  return pattern[length] ? *rest != '\0' : !*rest || (length > 1 && strcmp(rest, "/") == 0);
}

static bool takes_method(const Route *route, const Request *request) {
  for (const char *at = route->methods; *at; at += strspn(at, ", ")) {
    char method[sizeof "DELETE"] = "";
    size_t length = strcspn(at, ",");
    memcpy(method, at, length);
    if (request_is(request, method))
      return true;
    at += length;
  }
  return false;
}

const Route *route_find(Request *request, Problem *problem) {
  Buffer allowed = {0};
  for (size_t i = 0; i < COUNT_OF(routes); i++) {
    if (!path_matches(routes[i].path, request->path))
      continue;
    if (takes_method(&routes[i], request)) {
      buffer_free(&allowed);
      return &routes[i];
    }
    buffer_printf(&allowed, "%s%s", allowed.length ? ", " : "", routes[i].methods);
  }
  if (allowed.length) {
    request_add_header(request, "Allow", buffer_string(&allowed));
    problem_set(problem, HTTP_METHOD_NOT_ALLOWED, "%s takes %s", request->path,
                buffer_string(&allowed));
    buffer_free(&allowed);
    return NULL;
  }
  if (request->server->options->base && request->path[0] == '/' &&
      takes_method(&resource_route, request))
    return &resource_route;
  problem_set(problem, HTTP_NOT_FOUND, "there is nothing at %s", request->path);
  return NULL;
}

const char *route_rest(const Request *request) {
  const char *star = strchr(request->route->path, '*');
  return star ? request->path + (star - request->route->path) : "";
}
