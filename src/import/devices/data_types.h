/* The sizes of tensors' elements. */
#pragma once

#include <stdint.h>

/* Of `count` elements of a type as PyTorch, C++ or HCCL spells it; NO_NUMBER if that is unknown. */
int64_t data_type_bytes(const char *type, int64_t count);
