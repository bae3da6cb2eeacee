/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Derives the operation, caps and metas of gputranspose from its properties and input. */
#pragma once

#include "gst/base/gstaccelbasetransform.h"

typedef struct {
  GstVideoOrientationMethod direction;
  GstVideoOrientationMethod tag_direction; /* from the stream's image-orientation tag */
  guint rows, width, height;
} GstGpuTransposeProperties;

AccelOp *gst_gpu_transpose_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error);
GstCaps *gst_gpu_transpose_transform_caps (
    gconstpointer snapshot, GstPadDirection direction, GstCaps *caps);
