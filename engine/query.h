/* Reading a standing query. */
#ifndef WEIR_ENGINE_QUERY_H
#define WEIR_ENGINE_QUERY_H

#include "engine/state.h"

/* Reports the news of its outlet. */
void query_report(WeirEngine *engine, WeirStatement *statement);

/* By the order, which then never depends on ids. */
void rows_sort(Rows *rows, const RowOrder *order);

#endif
