/* The MTRRs and the PAT. Firmware sets them on the first core, but not always on the others. */
#pragma once

#include "lib/base.h"

/* On the first core. */
void memory_types_remember(void);

/* On another core: whether it differs from the first. */
bool memory_types_differ(void);

/* On another core, with its caches off. */
void memory_types_copy(void);
