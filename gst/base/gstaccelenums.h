/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GObject types for the enumerations in properties and caps. Their nicks are the names users type.
 */
#pragma once

#include <gst/gst.h>

#include "accel/accel.h"

G_BEGIN_DECLS

typedef enum {
  GST_ACCEL_BACKEND_AUTO,
  GST_ACCEL_BACKEND_CPU,
  GST_ACCEL_BACKEND_OPENCL,
} GstAccelBackend;

typedef enum {
  GST_ACCEL_MEDIA_NONE,
  GST_ACCEL_MEDIA_AUDIO,
  GST_ACCEL_MEDIA_IQ,
  GST_ACCEL_MEDIA_VIDEO,
  GST_ACCEL_MEDIA_ARRAY,
} GstAccelMediaType;

typedef enum {
  GST_ACCEL_AXIS_UNIT_NONE,
  GST_ACCEL_AXIS_UNIT_SECONDS,
  GST_ACCEL_AXIS_UNIT_HERTZ,
  GST_ACCEL_AXIS_UNIT_CYCLES, /* for each element of the axis that was transformed */
} GstAccelAxisUnit;

/* Beside the AccelWindowShape values. */
#define GST_ACCEL_WINDOW_AUTO (-1)
/* Beside the AccelFftNorm values. */
#define GST_ACCEL_NORM_AUTO (-1)
/* Beside the AccelFftOutput values. */
#define GST_ACCEL_QUANTITY_NONE (-1)
/* Beside the AccelColormap values. */
#define GST_ACCEL_COLORMAP_NONE (-1)

ACCEL_API GType gst_accel_backend_get_type (void);
ACCEL_API GType gst_accel_media_type_get_type (void);
ACCEL_API GType gst_accel_axis_unit_get_type (void);
ACCEL_API GType gst_accel_direction_get_type (void);
ACCEL_API GType gst_accel_output_get_type (void);
ACCEL_API GType gst_accel_window_get_type (void);
ACCEL_API GType gst_accel_norm_get_type (void);
ACCEL_API GType gst_accel_scaling_get_type (void);
ACCEL_API GType gst_accel_average_mode_get_type (void);
ACCEL_API GType gst_accel_colormap_get_type (void);

/* NULL if @value is not one of @type. */
ACCEL_API const char *gst_accel_enum_get_nick (GType type, gint value);

/* Defines @function, which gives the enum type @name with the GEnumValues that follow. */
#define GST_ACCEL_DEFINE_ENUM(function, name, ...) \
  GType function (void) \
  { \
    static const GEnumValue values[] = { __VA_ARGS__, { 0 } }; \
    static gsize type = 0; \
    if (g_once_init_enter (&type)) \
      g_once_init_leave (&type, g_enum_register_static (name, values)); \
    return type; \
  }

G_END_DECLS
