/* The options by which a server says what it tells a registry of itself. */
#ifndef WEIR_CLI_ANNOUNCE_OPTIONS_H
#define WEIR_CLI_ANNOUNCE_OPTIONS_H

#include "cli/options.h"
#include "server/registry/announcer.h"

/* All zero is the usual. */
typedef struct {
  const char *url, *title, *shape_file;
  Strings only, hidden;
  bool is_off;
  AnnounceOptions options;
} AnnounceSettings;

extern const Option announce_options[];

/* `registry` may be NULL. Complains and returns false if the settings are bad. */
bool announce_settings_apply(AnnounceSettings *settings, const char *registry,
                             ServerOptions *server);
void announce_settings_free(AnnounceSettings *settings);

#endif
