/* libweir: continuous SPARQL over RDF streams. */
#ifndef WEIR_WEIR_H
#define WEIR_WEIR_H

#include "weir/engine.h"
#include "weir/functions.h"
#include "weir/limits.h"
#include "weir/memory.h"
#include "weir/reader.h"
#include "weir/status.h"
#include "weir/term.h"

#endif
