/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws an image of levels with labeled axes and a color bar. */
#pragma once

#include <gst/video/video.h>

#include "accel/accel.h"

typedef struct {
  gint x, y, width, height;
} PlotArea;

typedef struct {
  const char *name, *unit;
  gboolean prefixed; /* the unit takes SI prefixes */
  double from, to; /* at the left or top edge, and at the opposite edge */
} PlotAxis;

typedef struct {
  const char *title;
  PlotAxis x, y, level; /* the level runs from the top of the color bar */
  const float *image; /* as large as the plot's area */
  AccelColormap colormap;
  const float *trace, *peaks; /* as wide as the area, to draw above it; or NULL */
} Plot;

/* The position of the image in a frame of this size. */
PlotArea plot_get_area (gint width, gint height, gboolean with_trace);

/* @frame has four bytes per pixel, with red or blue first. @client belongs to the CPU device. */
gboolean plot_draw (const Plot *plot, AccelClient *client, GstVideoFrame *frame, GError **error);
