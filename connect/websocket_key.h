/* What both ends of a WebSocket's handshake compute (RFC 6455, section 4.2.2). */
#ifndef WEIR_CONNECT_WEBSOCKET_KEY_H
#define WEIR_CONNECT_WEBSOCKET_KEY_H

enum { WEBSOCKET_ACCEPT_SIZE = 29 };

/* The Sec-WebSocket-Accept that answers a Sec-WebSocket-Key. */
void websocket_accept_key(const char *key, char out[WEBSOCKET_ACCEPT_SIZE]);

#endif
