/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the sources: caps from a stream info, allocation, and errors posted once. It
 * rejects reverse playback, and initializes and frees the subclass's properties. */
#pragma once

#include <gst/base/gstpushsrc.h>

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelstreaminfo.h"

G_BEGIN_DECLS

#define GST_TYPE_ACCEL_SOURCE (gst_accel_source_get_type ())
#define GST_ACCEL_SOURCE(object) ((GstAccelSource *) (object))

typedef struct {
  GstPushSrc parent;
  GstAccelStreamInfo stream; /* written under the object lock; GST_ACCEL_MEDIA_NONE while stopped */

  /*< private >*/
  gboolean needs_caps;
} GstAccelSource;

typedef struct {
  GstPushSrcClass parent;
  GstDebugCategory *debug;
  gboolean (*open) (GstAccelSource *self, GstAccelStreamInfo *stream, GError **error);
  void (*close) (GstAccelSource *self); /* also after open() has failed */
} GstAccelSourceClass;

ACCEL_API GType gst_accel_source_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstAccelSource, gst_object_unref)

/* Sets the stream of the next buffer, and sends caps if its rate or its tuning has changed. Its
 * frequencies must stay valid until close(). */
ACCEL_API GstFlowReturn gst_accel_source_update_stream (
    GstAccelSource *self, const GstAccelStreamInfo *stream);

/* Sets the rate and the center frequency of the next buffer, in Hz, and sends caps if necessary. */
ACCEL_API GstFlowReturn gst_accel_source_update_caps (
    GstAccelSource *self, double rate, double center_frequency);

/* Allocates and maps a buffer from downstream's pool or allocator. @n_frames is reduced to what
 * fits. */
ACCEL_API GstFlowReturn gst_accel_source_allocate (
    GstAccelSource *self, gsize *n_frames, GstBuffer **buffer, GstMapInfo *map);

/* What create() returns after posting an error. GstBaseSrc sends EOS for GST_FLOW_ERROR too, but
 * posts a second error. */
#define GST_ACCEL_FLOW_ERROR_POSTED GST_FLOW_EOS

G_END_DECLS
