/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Computes maps for the sampler from geometry: for each output pixel, its position in the input.
 * Pixel centers are at integer coordinates, 3x3 matrices are row-major, and angles are in degrees
 * unless stated. These functions are thread-safe. */
#pragma once

#include "accel/core/client.h"

G_BEGIN_DECLS

#define ACCEL_LENS_COEFFICIENTS 14

/* A calibrated camera, in the conventions of OpenCV and ROS. */
typedef struct {
  gboolean fisheye;
  /* k1 to k4 for a fisheye; else k1, k2, p1, p2, k3 to k6, s1 to s4, and tau x and y in radians. */
  double coefficients[ACCEL_LENS_COEFFICIENTS];
  double camera[9]; /* the intrinsic matrix, in pixels */
  double rectification[9], projection[9]; /* all 0 if absent */
  guint width, height; /* the calibration's image size in pixels; 0 means the input's */
} AccelLens;

typedef enum {
  ACCEL_FIT_CAMERA, /* the lens's projection, or else its camera matrix */
  ACCEL_FIT_ALL, /* shows every input pixel, up to 80 degrees from the optical axis */
  ACCEL_FIT_VALID, /* crops until every output pixel has an input pixel */
} AccelFit;

typedef struct {
  AccelFit fit;
  double fov; /* the horizontal field of view, centered, below 180; 0 uses @fit instead */
  double pan, tilt, roll; /* positive to the right, up and clockwise */
} AccelViewpoint;

/* A polar scan has a row for each angle, clockwise from the top, and a column for each range. */
typedef struct {
  double start; /* the angle of the first row */
  double span; /* to the last row, or for 360 back to the first; from -360 to 360, and not 0 */
  double inner; /* the range of the first column, in columns; at least 0 */
  gboolean swapped; /* rows are ranges, and columns are angles */
} AccelScan;

typedef enum {
  ACCEL_WARP_PLANE,
  ACCEL_WARP_PINHOLE,
  ACCEL_WARP_FISHEYE,
  ACCEL_WARP_POLAR,
} AccelWarpModel;

/* An output pixel goes through the homography @before, the model, and the homography @after. */
typedef struct {
  guint width, height; /* of the output, in pixels: each up to 2^24, their product below 2^28 */
  AccelWarpModel model;
  float before[9], after[9];
  float coefficients[ACCEL_LENS_COEFFICIENTS]; /* as in AccelLens */
  float limit; /* the normalized radius, or fisheye angle in radians, up to which the model holds */
} AccelWarp;

/* These fill in @warp for an input of @width by @height pixels. The caller sets its width and
 * height first; one that is 0 is derived from the other, or both from the input. */
ACCEL_API gboolean accel_warp_from_lens (AccelWarp *warp, const AccelLens *lens,
    const AccelViewpoint *view, guint width, guint height, GError **error);
ACCEL_API gboolean accel_warp_from_homography (
    AccelWarp *warp, const double input_to_output[9], guint width, guint height, GError **error);
ACCEL_API gboolean accel_warp_from_scan (
    AccelWarp *warp, const AccelScan *scan, guint width, guint height, GError **error);

/* Writes 2 * width * height floats to @map: x and y, rounded to 1/1024 of a pixel, or NaN where
 * there is no position. It runs on the CPU, with @client's thread count. */
ACCEL_API gboolean accel_warp_make_map (
    const AccelWarp *warp, AccelClient *client, float *map, GError **error);

G_END_DECLS
