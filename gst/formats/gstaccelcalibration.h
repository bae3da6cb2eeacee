/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Camera calibrations as OpenCV (YAML, XML) and ROS (YAML) write them. */
#pragma once

#include "accel/accel.h"

typedef enum {
  GST_ACCEL_LENS_MODEL_AUTO,
  GST_ACCEL_LENS_MODEL_PINHOLE,
  GST_ACCEL_LENS_MODEL_FISHEYE,
} GstAccelLensModel;

typedef struct {
  AccelLens lens; /* without its model */
  GstAccelLensModel model; /* as specified in the file */
  guint n_coefficients, coefficients_line;
  char path[];
} GstAccelCalibration;

/* For g_free(). An error names the file, the line and the cause. */
GstAccelCalibration *gst_accel_calibration_load (const char *path, GError **error);

/* Resolves the model: @model, or else the file's, or else from the number of coefficients. */
gboolean gst_accel_calibration_get_lens (
    const GstAccelCalibration *self, GstAccelLensModel model, AccelLens *lens, GError **error);
