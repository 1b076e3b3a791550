/* The options that say which other hosts a command may reach, and how. */
#ifndef WEIR_CLI_REMOTES_H
#define WEIR_CLI_REMOTES_H

#include "cli/options.h"
#include "connect/registry/client.h"

typedef struct Remotes {
  Strings allowed;
  const char *credentials_file;
  Buffer secrets; /* that file's text, which the credentials point into */
  VEC(RemoteCredential) credentials;
  RemoteOptions options; /* whole after remotes_complete */

  const char *registry_url;
  Strings token_files;
  ReaderTokens tokens;
  RegistryClient *registry; /* after remotes_complete; NULL without --registry */
} Remotes;

extern const Option remote_options[];

Remotes remotes_defaults(void);

/* Reads the credentials and tokens. Complains and returns false if they are bad. */
bool remotes_complete(Remotes *remotes);
void remotes_free(Remotes *remotes);

#endif
