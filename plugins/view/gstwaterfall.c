/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-waterfall
 * @title: waterfall
 *
 * Draws spectra as video with labeled axes: scrolling, or as one image of the whole stream.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 audiotestsrc wave=saw num-buffers=100 ! gpufft output=db \
 *   ! waterfall whole=true ! pngenc ! filesink location=saw.png
 * ]|
 */
#include "gst/base/gstaccelelement.h"
#include "plugins/view/elements.h"
#include "plugins/view/visualizer.h"

#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define FORMATS "{ BGRx, BGRA, RGBx, RGBA }"
#else
#define FORMATS "{ xRGB, ARGB, xBGR, ABGR }"
#endif

GST_DEBUG_CATEGORY (gst_waterfall_debug);

#define GST_TYPE_WATERFALL (gst_waterfall_get_type ())
G_DECLARE_FINAL_TYPE (GstWaterfall, gst_waterfall, GST, WATERFALL, GstElement)

struct _GstWaterfall {
  GstElement parent;
  GstPad *sinkpad;
  Visualizer visualizer;
};

G_DEFINE_TYPE (GstWaterfall, gst_waterfall, GST_TYPE_ELEMENT)
GST_ELEMENT_REGISTER_DEFINE (waterfall, "waterfall", GST_RANK_NONE, GST_TYPE_WATERFALL);

static GstFlowReturn
gst_waterfall_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  return visualizer_add_buffer (&GST_WATERFALL (parent)->visualizer, buffer);
}

static gboolean
gst_waterfall_sink_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  return visualizer_handle_event (&GST_WATERFALL (parent)->visualizer, pad, event);
}

static gboolean
gst_waterfall_src_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstClockTime running_time = GST_CLOCK_TIME_NONE;
  GstClockTimeDiff lateness = 0;

  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    gst_event_parse_qos (event, NULL, NULL, &lateness, &running_time);
  if (GST_CLOCK_TIME_IS_VALID (running_time))
    visualizer_set_earliest_time (
        &GST_WATERFALL (parent)->visualizer, running_time + MAX (lateness, 0));
  return gst_pad_event_default (pad, parent, event);
}

static gboolean
gst_waterfall_src_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstWaterfall *self = GST_WATERFALL (parent);

  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return gst_pad_query_default (pad, parent, query);
  return gst_accel_handle_latency_query (
      self->sinkpad, query, visualizer_get_latency (&self->visualizer));
}

static GstStateChangeReturn
gst_waterfall_change_state (GstElement *element, GstStateChange transition)
{
  GstWaterfall *self = GST_WATERFALL (element);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_waterfall_parent_class)->change_state (element, transition);

  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    visualizer_stop (&self->visualizer);
  return result;
}

static void
gst_waterfall_property_changed (GObject *object, GParamSpec *pspec)
{
  if (g_str_has_suffix (pspec->name, "-db"))
    g_object_set (object, "auto-range", FALSE, NULL);
  g_atomic_int_set (&GST_WATERFALL (object)->visualizer.properties_changed, TRUE);
}

static void
gst_waterfall_finalize (GObject *object)
{
  GstWaterfall *self = GST_WATERFALL (object);

  gst_accel_properties_reset (self);
  visualizer_clear (&self->visualizer);
  G_OBJECT_CLASS (gst_waterfall_parent_class)->finalize (object);
}

static void
gst_waterfall_init (GstWaterfall *self)
{
  gst_accel_properties_reset (self);
  self->sinkpad =
      gst_accel_add_pad (&self->parent, "sink", gst_waterfall_sink_event, gst_pad_query_default);
  gst_pad_set_chain_function (self->sinkpad, gst_waterfall_chain);
  visualizer_init (&self->visualizer, &self->parent,
      gst_accel_add_pad (&self->parent, "src", gst_waterfall_src_event, gst_waterfall_src_query));
}

static void
gst_waterfall_class_init (GstWaterfallClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

#define OFFSET(member) G_STRUCT_OFFSET (GstWaterfall, visualizer.properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_boolean ("whole", "Whole",
          "Draw one image of the whole stream at its end, instead of scrolling", FALSE,
          GST_ACCEL_PARAM_READY),
        OFFSET (whole) },
    { g_param_spec_double ("duration", "Duration", "Seconds that a scrolling image shows", 1e-6,
          1e9, 10, GST_ACCEL_PARAM_PLAYING),
        OFFSET (duration) },
    { g_param_spec_boolean ("trace", "Trace",
          "Draw the newest spectrum and its peaks above the waterfall", FALSE,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (trace) },
    { g_param_spec_double ("peak-decay", "Peak decay",
          "Decay rate of the trace's peaks, in dB per second (0 = hold)", 0, 1e6, 0,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (peak_decay) },
    { g_param_spec_int ("channel", "Channel",
          "The channel to show (-1 = the strongest in each bin)", -1, G_MAXINT, -1,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (channel) },
    { g_param_spec_boolean ("auto-range", "Automatic range",
          "Fit the colors to the data. Setting min-db or max-db turns it off", TRUE,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (auto_range) },
    { g_param_spec_double ("min-db", "Minimum", "The level of the darkest color", -1000, 1000, -120,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (min_db) },
    { g_param_spec_double ("max-db", "Maximum", "The level of the brightest color", -1000, 1000, 0,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (max_db) },
    { g_param_spec_enum ("colormap", "Color map", "The colors of the levels (none = gray)",
          gst_accel_colormap_get_type (), ACCEL_COLORMAP_INFERNO, GST_ACCEL_PARAM_PLAYING),
        OFFSET (colormap) },
    { g_param_spec_string (
          "title", "Title", "Plain text to put above the image", NULL, GST_ACCEL_PARAM_PLAYING),
        OFFSET (title) },
    { g_param_spec_boolean ("qos", "QoS", "Skip scrolling frames that would arrive late", TRUE,
          GST_ACCEL_PARAM_PLAYING),
        OFFSET (qos) },
  };
  gst_accel_class_add_properties (
      G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), gst_waterfall_property_changed);

  gst_element_class_set_static_metadata (element_class, "Waterfall", "Visualization",
      "Draws spectra over time, with labeled axes", GST_ACCEL_AUTHOR);
  gst_accel_class_add_pads (element_class, "application/x-array, format = (string) { F32, CF32 }",
      "video/x-raw, format = (string) " FORMATS ", width = (int) [ 160, 8192 ], "
      "height = (int) [ 120, 8192 ], framerate = (fraction) [ 0, 1000 ]");
  G_OBJECT_CLASS (klass)->finalize = gst_waterfall_finalize;
  element_class->change_state = gst_waterfall_change_state;
  GST_DEBUG_CATEGORY_INIT (gst_waterfall_debug, "waterfall", 0, "Waterfall");
}
