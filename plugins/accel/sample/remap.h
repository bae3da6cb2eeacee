/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples video or arrays, as the table, at the positions of one index for all their planes or
 * channels. */
#pragma once

#include "gst/formats/gstaccelarray.h"
#include "plugins/accel/sample/sampling.h"

/* The layout of the positions. */
typedef struct {
  guint dimensions; /* 1 samples each row of an array */
  AccelFormat format;
  AccelIndexLayout layout;
  guint width, height; /* in positions. With one dimension, height is 1 or the input's */
  AccelBorder default_border; /* for `auto` */
  gboolean is_constant; /* every remap_run() has the same index */
} RemapIndexInfo;

typedef struct Remap Remap;

/* Validates the parameters and fills in @output, without a device. */
Remap *remap_new (const GstAccelStreamInfo *input, const SamplingProperties *sampling,
    const RemapIndexInfo *index, GstAccelStreamInfo *output, GError **error);
void remap_free (Remap *self);

/* Builds the plans, or takes identical ones from @previous, which may be NULL and stays usable
 * after a failure. @index is read only if it is constant. */
gboolean remap_prepare (
    Remap *self, AccelClient *client, Remap *previous, const AccelIndex *index, GError **error);

/* Fills the frames of @output. Each is sampled from the corresponding frame of @input, or from its
 * only frame; the index advances by index->step bytes for each. */
gboolean remap_run (Remap *self, const AccelChunk *input, const AccelIndex *index,
    const AccelChunk *output, GError **error);

/* The AccelOpInfo.cost of one output frame. */
double remap_get_cost (const Remap *self);

/* The index format that holds the values of @array, and a device copy of @array in a @format. */
AccelFormat remap_get_index_format (const GstAccelArray *array);
AccelBuffer *remap_create_index_buffer (
    AccelClient *client, const GstAccelArray *array, AccelFormat format, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Remap, remap_free)
