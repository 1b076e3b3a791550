/* The options of weir serve for live sources and outputs. */
#ifndef WEIR_CLI_CONNECTOR_OPTIONS_H
#define WEIR_CLI_CONNECTOR_OPTIONS_H

#include "cli/options.h"
#include "server/options.h"

/* All zero is none. */
typedef struct {
  VEC(ConnectorOptions) all; /* their names are owned */
  const char *spool_folder;
} ConnectorSettings;

/* Into a ConnectorSettings. */
extern const Option connector_options[];

/* Lends them to the server's options. Complains and returns false if they are not complete. */
bool connector_settings_apply(const ConnectorSettings *settings, ServerOptions *server);
void connector_settings_free(ConnectorSettings *settings);

#endif
