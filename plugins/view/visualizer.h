/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The streaming half of waterfall: adds spectra to a history, and pushes the frames that are due.
 */
#pragma once

#include "plugins/view/renderer.h"
#include "plugins/view/timeline.h"

GST_DEBUG_CATEGORY_EXTERN (gst_waterfall_debug);

/* A member of the instance struct of @element. */
typedef struct {
  GstElement *element;
  GstPad *srcpad;
  WaterfallProperties properties;
  gint properties_changed; /* atomic */

  GBytes *snapshot; /* of the properties in force */
  gint channel; /* the last value of the property that was valid */
  gboolean has_error; /* one was posted; cleared by new caps */
  GstAccelStreamInfo stream; /* GST_ACCEL_MEDIA_NONE until negotiated */
  GstBuffer *partial_frame;
  GArray *batches; /* in reverse playback: those since the last backward jump */
  History *history; /* NULL before the first spectrum */
  Timeline timeline;
  gboolean has_new_spectra; /* since the last frame that was not skipped */
  guint n_deferred_heartbeats;
  Renderer renderer;
  guint64 n_rendered, n_skipped;

  /* Written under the object lock */
  GstVideoInfo video;
  GstClockTime earliest_time; /* frames that end before this running time are late */
} Visualizer;

void visualizer_init (Visualizer *self, GstElement *element, GstPad *srcpad);
void visualizer_clear (Visualizer *self);

/* For the streaming thread. They take over @input and @event. */
GstFlowReturn visualizer_add_buffer (Visualizer *self, GstBuffer *input);
gboolean visualizer_handle_event (Visualizer *self, GstPad *sinkpad, GstEvent *event);

/* Discards the image and the input caps. */
void visualizer_stop (Visualizer *self);

/* For any thread. */
void visualizer_set_earliest_time (Visualizer *self, GstClockTime running_time);
GstClockTime visualizer_get_latency (Visualizer *self);
