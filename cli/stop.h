/* A request to stop reading, from SIGINT, SIGTERM or another thread. Once made, it stands. */
#ifndef WEIR_CLI_STOP_H
#define WEIR_CLI_STOP_H

#include <stdbool.h>

/* Catches each of the two signals once: a second one ends the process. */
void stop_on_signals(void);

void stop_request(void);
bool stop_is_requested(void);

/* The signal that made the request, or 0. */
int stop_signal(void);

/* Readable once there is a request, for poll(2). */
int stop_descriptor(void);

#endif
