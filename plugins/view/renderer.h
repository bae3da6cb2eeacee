/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a history into a video frame: its title, frequency axis and range of levels. */
#pragma once

#include "plugins/view/history.h"
#include "plugins/view/plot.h"

typedef struct {
  gboolean whole, auto_range, trace, qos;
  double peak_decay, duration, min_db, max_db;
  gint channel, colormap;
  char *title;
} WaterfallProperties;

/* Starts as all zeros. */
typedef struct {
  AccelClient *client; /* applies the color map */
  float *image; /* followed by the trace's levels and peaks */
  gsize capacity; /* of @image, in values */
  double low, high; /* the automatic range; equal until there is one */
} Renderer;

/* @spectrum goes into the title. @elapsed is the time since the previous frame, in seconds. */
gboolean renderer_draw_frame (Renderer *self, History *history, const GstAccelSpectrum *spectrum,
    const WaterfallProperties *properties, PlotAxis time_axis, double elapsed, GstVideoFrame *frame,
    GError **error);

void renderer_clear (Renderer *self);
