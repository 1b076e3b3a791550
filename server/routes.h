/* What the server answers, by path and method. Each handler's file describes its route. */
#ifndef WEIR_SERVER_ROUTES_H
#define WEIR_SERVER_ROUTES_H

#include "server/http.h"

struct Route {
  const char *path;    /* a final '*' stands for one or more characters */
  const char *methods; /* separated by ", " */
  unsigned rights;     /* the client needs one of them; checked before the body is read */
  void (*handle)(Request *request);
};

/* If there is none it adds an Allow header where one is due, and returns NULL. */
const Route *route_find(Request *request, Problem *problem);

/* Whether the request's route is open to its agent, if a policy restricts that. */
bool route_admits(const Request *request, Problem *problem);

/* What the route's '*' stands for, as sent. */
const char *route_rest(const Request *request);

void handle_console(Request *request);
void handle_check(Request *request);
void handle_health(Request *request);
void handle_metrics(Request *request);
void handle_subscribe(Request *request);
void handle_publish(Request *request);
void handle_streams_post(Request *request);
void handle_streams_get(Request *request);
void handle_clocks_get(Request *request);
void handle_clocks_post(Request *request);
void handle_sparql(Request *request);
void handle_store_get(Request *request);
void handle_store_change(Request *request);
void handle_queries_list(Request *request);
void handle_queries_get(Request *request);
void handle_queries_change(Request *request);
void handle_parts_list(Request *request);
void handle_parts_change(Request *request);
void handle_parts_post(Request *request);
void handle_provenance(Request *request);
void handle_provenance_why(Request *request);
void handle_provenance_service(Request *request);
void handle_archive(Request *request);
void handle_policy(Request *request);
void handle_checkpoint(Request *request);
void handle_registry_find(Request *request);
void handle_registry_entry(Request *request);
void handle_registry_change(Request *request);
void handle_registry_sparql(Request *request);
void handle_void(Request *request);
void handle_resource(Request *request);

#endif
