/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The polyphase-sum kernel, in C and OpenCL C.
 *
 * It reads one row of samples per channel, and @taps * @size weights that are repeated for each
 * component. It writes [frame][channel][point]: weighted sample n of a frame is added to point
 * (circular_shift + frame * hop + n) % size. A grid row is the floats of all frames of one channel.
 */
#pragma once

#include "accel/core/portable.h"

typedef struct {
  guint32 components, size, taps, hop, circular_shift;
  guint32 channels, frames;
  guint32 pitch; /* samples from one input row to the next */
} PolyphaseSumParams;
