#include "server/html.h"

void html_add(Buffer *out, const char *text, size_t length) {
  for (size_t i = 0; i < length; i++) {
    if (strchr("<>&\"'", text[i]))
      buffer_printf(out, "&#%d;", text[i]);
    else
      buffer_add_char(out, text[i]);
  }
}

void html_add_string(Buffer *out, const char *string) {
  html_add(out, string, strlen(string));
}

void html_begin(Buffer *out, const char *title) {
  buffer_add_string(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
  html_add_string(out, title);
  buffer_add_string(out,
                    "</title>\n<style>:root{color-scheme:light dark}"
                    "body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;"
                    "padding:0 1rem;overflow-wrap:anywhere}h1{font-size:1.5rem}h2{font-size:1.1rem}"
                    "table{border-collapse:collapse;width:100%}small{opacity:.7}"
                    "td,th{border-top:1px solid #8884;padding:.3rem .6rem;text-align:left;"
                    "vertical-align:top;white-space:pre-wrap}th{width:30%}</style>\n<h1>");
  html_add_string(out, title);
  buffer_add_string(out, "</h1>\n");
}
