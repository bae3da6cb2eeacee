/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of every computing element with one input.
 *
 * It selects the device, negotiates caps and memory, and owns output buffers, timestamps, gaps,
 * latency, metas and QoS, by the rules in docs/streams.md. In class_init, a subclass calls
 * gst_accel_class_set_desc(), gst_accel_class_add_pads() and gst_accel_class_add_properties().
 */
#pragma once

#include <gst/base/gstbasetransform.h>

#include "gst/base/gstaccelprocessor.h"

G_BEGIN_DECLS

#define GST_TYPE_ACCEL_BASE_TRANSFORM (gst_accel_base_transform_get_type ())
ACCEL_API
G_DECLARE_DERIVABLE_TYPE (
    GstAccelBaseTransform, gst_accel_base_transform, GST, ACCEL_BASE_TRANSFORM, GstBaseTransform)

struct _GstAccelBaseTransformClass {
  GstBaseTransformClass parent_class;

  /* Optional: the caps that are possible on the other pad if the pad of @direction has @caps, for
   * a snapshot of the @properties. It may be called from any thread, and before files are loaded.
   * It is not called for a peer without constraints. That, and the default, give the other pad's
   * template. */
  GstCaps *(*transform_caps) (gconstpointer properties, GstPadDirection direction, GstCaps *caps);
};

/* From any thread, after a change of the property struct other than by setting a property. */
ACCEL_API void gst_accel_base_transform_reconfigure (GstAccelBaseTransform *self);

/* For the streaming thread: the timestamp of the operation's first input frame since its reset, and
 * that of the frame after the input so far. */
ACCEL_API GstClockTime gst_accel_base_transform_get_reset_time (GstAccelBaseTransform *self);
ACCEL_API GstClockTime gst_accel_base_transform_get_input_time (GstAccelBaseTransform *self);

G_END_DECLS
