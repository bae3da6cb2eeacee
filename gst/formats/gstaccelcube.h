/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Color LUTs: .cube files in the dialects of Adobe, IRIDAS and Resolve, and arrays. A cube is
 * immutable and reference-counted. */
#pragma once

#include "gst/formats/gstaccelarray.h"

typedef struct {
  AccelCubeTable tables[2]; /* the 1-D and the 3-D table; one may have size 0 */
  float *entries; /* of both */
} GstAccelCube;

/* An error names the file, the line and the cause. */
GstAccelCube *gst_accel_cube_load (const char *path, GError **error);

/* Whether @array has the shape (N, N, N, 3), which is [blue][green][red]. */
gboolean gst_accel_cube_matches_array_shape (const GstAccelArray *array);
GstAccelCube *gst_accel_cube_from_array (const GstAccelArray *array, GError **error);

GstAccelCube *gst_accel_cube_ref (const GstAccelCube *self);
void gst_accel_cube_unref (GstAccelCube *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelCube, gst_accel_cube_unref)
