/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The properties that dlutsample, dlutwarp and dlutgather share. */
#pragma once

#include <math.h>

#include "gst/base/gstaccelelement.h"
#include "gst/base/gstaccelvideo.h"

/* An additional value of AccelBorder. */
#define BORDER_AUTO (-1)

typedef struct {
  AccelFraction fraction;
  gint border, border_y;
  double border_value; /* -INFINITY for the format's default */
  guint border_color;
  gboolean transpose;
  guint fraction_bits;
  gint offsets[2];
} SamplingProperties;

/* What may differ between an operation's input and output caps. */
typedef enum {
  CAPS_CHANGES_SIZE = 1 << 0, /* and the field order */
  CAPS_CHANGES_ASPECT = 1 << 1,
  CAPS_CHANGES_RATE = 1 << 2,
  CAPS_CHANGES_COLOR = 1 << 3,
  CAPS_VIDEO_TO_ARRAY = 1 << 4,
  CAPS_ARRAY_TO_VIDEO = 1 << 5,
} CapsChanges;

/* The caps that are possible on the other pad if the pad of @direction has @caps. */
GstCaps *sampling_transform_caps (GstPadDirection direction, GstCaps *caps, CapsChanges changes);

/* Install the properties of the SamplingProperties at @offset in the instance: those for every
 * element, and those that convert an index to a position. */
void sampling_add_properties (GObjectClass *klass, gsize offset);
void sampling_add_index_properties (GObjectClass *klass, gsize offset);

/* The border along @axis (0 for x, 1 for y), with @default_border for `auto`. */
AccelBorder sampling_get_border (
    const SamplingProperties *self, guint axis, AccelBorder default_border);

/* The code value of each component of a pixel that is out of range. */
void sampling_get_border_code_values (const SamplingProperties *self, const GstVideoInfo *info,
    double code_values[GST_VIDEO_MAX_COMPONENTS]);

/* The raw value of any other sample that is out of range. */
double sampling_get_border_value (const SamplingProperties *self, const GstAccelStreamInfo *stream);

/* Converts a raw @code_value of @format to a full scale of 1. */
static inline double
normalize_code_value (AccelFormat format, double code_value)
{
  const AccelFormatInfo *info = accel_format_info (format);

  return (code_value * (double) info->step - info->bias) / info->full_scale;
}
