/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-gputranspose
 * @title: gputranspose
 *
 * Transposes, rotates and flips video and arrays, and converts multi-channel audio between its two
 * layouts, on the CPU or an OpenCL device.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc num-buffers=10 ! gputranspose video-direction=90r ! fakesink
 * ]|
 */
#include "plugins/accel/elements.h"
#include "plugins/accel/transposeconfig.h"

#define GST_TYPE_GPU_TRANSPOSE (gst_gpu_transpose_get_type ())
G_DECLARE_FINAL_TYPE (GstGpuTranspose, gst_gpu_transpose, GST, GPU_TRANSPOSE, GstAccelBaseTransform)

struct _GstGpuTranspose {
  GstAccelBaseTransform parent;
  GstGpuTransposeProperties properties;
};

G_DEFINE_TYPE_WITH_CODE (GstGpuTranspose, gst_gpu_transpose, GST_TYPE_ACCEL_BASE_TRANSFORM,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (gputranspose, "gputranspose", GST_RANK_NONE, GST_TYPE_GPU_TRANSPOSE);

/* Records the stream's orientation, and returns whether the element applies it. */
static gboolean
set_tag_direction (GstGpuTranspose *self, GstVideoOrientationMethod direction)
{
  GST_OBJECT_LOCK (self);
  gboolean is_auto = self->properties.direction == GST_VIDEO_ORIENTATION_AUTO;
  self->properties.tag_direction = direction;
  GST_OBJECT_UNLOCK (self);
  if (is_auto)
    gst_accel_base_transform_reconfigure (&self->parent);
  return is_auto;
}

static gboolean
gst_gpu_transpose_sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstGpuTranspose *self = GST_GPU_TRANSPOSE (base);
  GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_IDENTITY;
  GstTagList *tags = NULL;

  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    set_tag_direction (self, direction);
  else if (GST_EVENT_TYPE (event) == GST_EVENT_TAG)
    gst_event_parse_tag (event, &tags);

  /* The output is upright, so downstream must not apply the tag again. */
  if (tags && gst_video_orientation_from_tag (tags, &direction) &&
      set_tag_direction (self, direction)) {
    tags = gst_tag_list_copy (tags);
    gst_tag_list_add (tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, "rotate-0", NULL);
    gst_event_unref (event);
    event = gst_event_new_tag (tags);
  }
  return GST_BASE_TRANSFORM_CLASS (gst_gpu_transpose_parent_class)->sink_event (base, event);
}

static void
gst_gpu_transpose_init (GstGpuTranspose *self)
{
}

static void
gst_gpu_transpose_class_init (GstGpuTransposeClass *klass)
{
  static const GstAccelElementDesc desc = {
    .name = "gputranspose",
    .long_name = "Transpose",
    .classification = "Filter/Effect/Video/Audio",
    .description = "Transposes, rotates and flips video, arrays and audio layouts",
    GST_ACCEL_PROPERTIES (GstGpuTranspose),
    .create_op = gst_gpu_transpose_create_op,
  };
  const char *caps = GST_ACCEL_VIDEO_CAPS "; " GST_ACCEL_ARRAY_CAPS "; " GST_ACCEL_AUDIO_CAPS;
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define AT(member) G_STRUCT_OFFSET (GstGpuTranspose, properties.member)
  /* Overriding the interface's video-direction would inherit its default of identity. */
  GstAccelPropertySpec specs[] = {
    { g_param_spec_enum ("video-direction", "Direction", "Rotation or flip of video and arrays",
          GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_UL_LR,
          GST_ACCEL_PARAM_CONTROLLABLE),
        AT (direction) },
    { g_param_spec_uint (
          "rows", "Rows", "Number of arrays to stack into one matrix first", 1, G_MAXINT, 1, flags),
        AT (rows) },
    { g_param_spec_uint ("width", "Width", "Crop or pad the output to this width (0 = unchanged)",
          0, G_MAXINT, 0, flags),
        AT (width) },
    { g_param_spec_uint ("height", "Height",
          "Crop or pad the output to this height (0 = unchanged)", 0, G_MAXINT, 0, flags),
        AT (height) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_pads (GST_ELEMENT_CLASS (klass), caps, caps);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  GST_BASE_TRANSFORM_CLASS (klass)->sink_event = gst_gpu_transpose_sink_event;
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_gpu_transpose_transform_caps;
}
