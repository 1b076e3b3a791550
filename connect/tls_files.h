/* What a client needs for TLS, beyond the system's authorities. */
#ifndef WEIR_CONNECT_TLS_FILES_H
#define WEIR_CONNECT_TLS_FILES_H

/* Paths of PEM files, borrowed. Each may be NULL. */
typedef struct {
  const char *authorities;
  const char *certificate; /* for a server that asks for one */
  const char *key;         /* if it is not in the certificate's file */
} TlsFiles;

#endif
