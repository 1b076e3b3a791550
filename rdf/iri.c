#include "rdf/iri.h"

#include <limits.h>
#include <unistd.h>

#include "rdf/chars.h"
#include "rdf/percent.h"

/* Where each component of a reference ends, its delimiters included. An absent one is empty. */
typedef struct {
  size_t scheme, authority, path, query;
} Ends;

static size_t scheme_length(const char *iri, size_t length) {
  if (!length || !char_is_letter((unsigned char)iri[0]))
    return 0;
  for (size_t i = 1; i < length; i++) {
    unsigned char byte = (unsigned char)iri[i];
    if (byte == ':')
      return i + 1;
    if (!char_is_letter(byte) && !char_is_digit(byte) && byte != '+' && byte != '-' && byte != '.')
      break;
  }
  return 0;
}

static size_t find_any(const char *text, size_t from, size_t length, const char *stops) {
  while (from < length && !(text[from] && strchr(stops, text[from])))
    from++;
  return from;
}

static Ends split(const char *iri, size_t length) {
  Ends ends = {.scheme = scheme_length(iri, length)};
  ends.authority = ends.scheme;
  if (length - ends.scheme >= 2 && iri[ends.scheme] == '/' && iri[ends.scheme + 1] == '/')
    ends.authority = find_any(iri, ends.scheme + 2, length, "/?#");
  ends.path = find_any(iri, ends.authority, length, "?#");
  ends.query = find_any(iri, ends.path, length, "#");
  return ends;
}

bool iri_is_absolute(const char *iri, size_t length) {
  return scheme_length(iri, length) != 0;
}

bool iri_has_valid_characters(const char *iri, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (!char_is_iri((unsigned char)iri[i]))
      return false;
  return true;
}

/* Section 5.2.4, in place, on the path that runs from `start` to the end of the buffer. */
static void remove_dot_segments(Buffer *out, size_t start) {
  char *path = buffer_reserve(out, 0) - out->length;
  size_t kept = start;
  for (size_t at = start; at < out->length;) {
    bool has_slash = path[at] == '/';
    size_t name = at + has_slash;
    size_t end = find_any(path, name, out->length, "/");
    size_t length = end - name;
    if (length == 0 || length > 2 || path[name] != '.' || path[end - 1] != '.') {
      memmove(path + kept, path + at, end - at);
      kept += end - at;
    } else if (has_slash) {
      while (length == 2 && kept > start && path[--kept] != '/') {
      }
      if (end == out->length)
        path[kept++] = '/';
    } else {
      end++;
    }
    at = end;
  }
  out->length = kept;
}

void iri_resolve(Buffer *out, const char *base, const char *reference, size_t length) {
  if (!base || iri_is_absolute(reference, length)) {
    buffer_add(out, reference, length);
    return;
  }
  Ends own = split(reference, length);
  Ends from = split(base, strlen(base));
  if (own.path == 0) {
    buffer_add(out, base, own.query ? from.path : from.query);
    buffer_add(out, reference, length);
    return;
  }
  buffer_add(out, base, own.authority ? from.scheme : from.authority);
  buffer_add(out, reference, own.authority);
  size_t path_start = out->length;
  if (!own.authority && reference[0] != '/') {
    size_t folder = from.path;
    while (folder > from.authority && base[folder - 1] != '/')
      folder--;
    buffer_add(out, base + from.authority, folder - from.authority);
    if (from.authority > from.scheme && from.path == from.authority)
      buffer_add_char(out, '/');
  }
  buffer_add(out, reference + own.authority, own.path - own.authority);
  remove_dot_segments(out, path_start);
  buffer_add(out, reference + own.path, length - own.path);
}

static void add_encoded_path(Buffer *out, const char *path) {
  percent_encode_but(out, path, strlen(path), "/-._~!$&'()*+,;=:@");
}

void iri_from_path(Buffer *out, const char *path) {
  char folder[PATH_MAX];
  buffer_add_string(out, "file://");
  size_t start = out->length;
  if (path[0] != '/') {
    if (getcwd(folder, sizeof folder) && folder[1])
      add_encoded_path(out, folder);
    buffer_add_char(out, '/');
  }
  add_encoded_path(out, path);
  remove_dot_segments(out, start);
}

bool iri_to_path(Buffer *out, const char *iri) {
  size_t length = strlen(iri);
  Ends ends = split(iri, length);
  if (ends.scheme != 5 || !same_in_any_case(iri, "file:", 5) || iri[ends.authority] != '/')
    return false;
  if (ends.authority > 7 && (ends.authority != 16 || !same_in_any_case(iri + 7, "localhost", 9)))
    return false;
  if (strstr(iri, "%00"))
    return false;
  for (size_t at = ends.authority; at < ends.path; at++) {
    int high = iri[at] == '%' ? char_hex_value((unsigned char)iri[at + 1]) : -1;
    int low = high >= 0 ? char_hex_value((unsigned char)iri[at + 2]) : -1;
    if (low >= 0) {
      buffer_add_char(out, (char)(high << 4 | low));
      at += 2;
    } else {
      buffer_add_char(out, iri[at]);
    }
  }
  return true;
}
