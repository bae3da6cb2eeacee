/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of computing elements with several inputs. The operation turns one frame of each
 * input into one output frame, with no delay; GstAccelSyncPlan selects those frames.
 *
 * Inputs are in the order in which their pads were added, or of the numbers of request pads. In
 * class_init, a subclass calls gst_accel_class_set_desc(), gst_accel_aggregator_class_add_pad() and
 * gst_accel_class_add_properties().
 */
#pragma once

#include <gst/base/gstaggregator.h>

#include "gst/base/gstaccelprocessor.h"

G_BEGIN_DECLS

#define GST_ACCEL_MAX_INPUTS 8

#define GST_TYPE_ACCEL_AGGREGATOR (gst_accel_aggregator_get_type ())
ACCEL_API
G_DECLARE_DERIVABLE_TYPE (
    GstAccelAggregator, gst_accel_aggregator, GST, ACCEL_AGGREGATOR, GstAggregator)

struct _GstAccelAggregatorClass {
  GstAggregatorClass parent_class;

  guint primary_input; /* whose metas and unknown caps fields pass through */

  /* From any thread: the caps of input @index that can produce @output, for a snapshot of the
   * @properties. The result is intersected with @template_caps. */
  GstCaps *(*get_input_caps) (
      gconstpointer properties, guint index, const GstStructure *output, GstCaps *template_caps);
};

/* For class_init: adds a pad template, which is for request pads if @name is "sink_%u". */
ACCEL_API void gst_accel_aggregator_class_add_pad (
    GstElementClass *klass, const char *name, GstPadDirection direction, const char *caps);

/* For instance_init: adds the sink pad of the template @name. */
ACCEL_API void gst_accel_aggregator_add_input (GstAccelAggregator *self, const char *name);

/* For create_op: gives @output the highest rate of the inputs. */
ACCEL_API void gst_accel_aggregator_set_output_rate (
    const GstAccelOpRequest *request, GstAccelStreamInfo *output);

G_END_DECLS
