/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations of dlutsample and dlutwarp. All are stateless. Each constructor validates its
 * parameters and fills in @output. */
#pragma once

#include "gst/base/gstaccelprocessor.h"
#include "gst/formats/gstaccelcube.h"
#include "plugins/accel/sample/curvetable.h"

/* The stream is the table. @map_y may be NULL, and so may @tiles, for regions of interest. */
AccelOp *remap_op_new_from_arrays (const GstAccelOpRequest *request,
    const SamplingProperties *sampling, const GstAccelArray *map, const GstAccelArray *map_y,
    GstAccelOutputInfo *output, GError **error);
AccelOp *remap_op_new_from_warp (const GstAccelOpRequest *request,
    const SamplingProperties *sampling, const AccelWarp *warp, GstAccelOutputInfo *output,
    GError **error);
AccelOp *patch_extract_op_new (const GstAccelOpRequest *request, const SamplingProperties *sampling,
    const GstAccelArray *tiles, const guint tile_size[2], GstAccelOutputInfo *output,
    GError **error);

/* The stream is the index. The built-in @colormap applies if @table is NULL. */
AccelOp *lut1d_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelArray *table, GstAccelOutputInfo *output, GError **error);
AccelOp *lut3d_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelCube *cube, GstAccelOutputInfo *output, GError **error);
AccelOp *colormap_op_new (const GstAccelOpRequest *request, const LutProperties *properties,
    const GstAccelArray *table, AccelColormap colormap, GstAccelOutputInfo *output, GError **error);

/* The pixel layout and color matrices of the video stream @info, for the 3-D LUT kernels. */
AccelCubeDesc lut3d_get_video_desc (const GstAccelStreamInfo *info);
