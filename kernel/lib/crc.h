#pragma once

#include "lib/base.h"

/* The CRC-32 of zlib. Start with `crc` = 0, or pass an earlier result to go on from it. */
uint32_t crc32_of(uint32_t crc, const void *data, size_t bytes);
