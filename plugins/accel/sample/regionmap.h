/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inverts a remapping for rectangles: finds the output pixels that show a region of the input. */
#pragma once

#include "gst/base/gstaccelprocessor.h"
#include "plugins/accel/sample/sampling.h"

typedef struct RegionMap RegionMap;

/* Takes over @positions, from g_malloc(): the x and y in the input for each of @width by @height
 * output pixels, before the offsets and the transposition of @sampling. */
RegionMap *region_map_new (float *positions, guint width, guint height,
    const GstAccelStreamInfo *input, const SamplingProperties *sampling);
void region_map_free (RegionMap *self);

/* Replaces @region with the bounding box of the output pixels whose nearest input pixel is in it.
 * Returns FALSE if there are none. The cost is bounded; for a map that scatters its pixels, the box
 * may therefore be larger. */
gboolean region_map_apply (const RegionMap *self, GstAccelRegion *region);
