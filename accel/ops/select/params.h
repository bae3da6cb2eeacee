/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the channel selector's kernel, in C and OpenCL C. */
#pragma once

#include "accel/core/portable.h"

/* Inputs: the channel indices, and the frames. Output: packed frames. Sizes are in bytes. */
typedef struct {
  guint64 frame_stride, channel_stride;
  guint32 n_channels, element_size; /* of the output */
  guint32 word_size, n_words; /* OpenCL: a work-item copies one word of 1 or 4 bytes */
} SelectParams;
