/* The processor cores that this process may use. */
#ifndef WEIR_CLI_CORES_H
#define WEIR_CLI_CORES_H

unsigned core_count(void);

#endif
