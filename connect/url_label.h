#ifndef WEIR_CONNECT_URL_LABEL_H
#define WEIR_CONNECT_URL_LABEL_H

/* A URL without what may be secret: its user and password, and a web address's path. Any other text
 * is copied. The caller owns it. */
char *url_label(const char *url);

#endif
