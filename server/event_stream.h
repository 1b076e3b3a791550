/* One subscription as Server-Sent Events. Each event's data is a message of the WebSocket
 * protocol, and its id is the place to resume from. */
#ifndef WEIR_SERVER_EVENT_STREAM_H
#define WEIR_SERVER_EVENT_STREAM_H

#include "server/hub.h"

#define EVENT_STREAM_TYPE "text/event-stream"

/* By `format=sse`, or by an Accept that names it first. */
bool request_wants_events(const Request *request);

/* To what the request's parameters or its body ask for. */
void event_stream_subscribe(Request *request);

/* To the wish's `query`, `statement` or `stream`. The rest comes from the request. */
void event_stream_open(Request *request, Wish wish);

/* A few times a second: keeps quiet streams from being cut by proxies. */
void event_streams_sweep(Server *server);

/* Ends each once it has been sent what there is. */
void event_streams_close(Server *server);

#endif
