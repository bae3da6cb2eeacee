/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-iqcorrect
 * @title: iqcorrect
 *
 * Removes the DC offset and the IQ imbalance of a direct-conversion receiver, which appear as a
 * spike at the center frequency and as a mirror image of each signal.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 soapysrc center-frequency=100e6 rate=2.4e6 ! queue ! iqcorrect \
 *   ! gpufft output=db shift=true ! waterfall trace=true ! videoconvert ! autovideosink
 * ]|
 */
#include "accel/ops/corrector/corrector.h"
#include "gst/base/gstaccelbasetransform.h"
#include "plugins/radio/elements.h"

#define GST_TYPE_IQ_CORRECT (gst_iq_correct_get_type ())
G_DECLARE_FINAL_TYPE (GstIqCorrect, gst_iq_correct, GST, IQ_CORRECT, GstAccelBaseTransform)

typedef struct {
  gboolean dc, imbalance;
  double time_constant;
} CorrectProperties;

struct _GstIqCorrect {
  GstAccelBaseTransform parent;
  CorrectProperties properties;
};

G_DEFINE_TYPE (GstIqCorrect, gst_iq_correct, GST_TYPE_ACCEL_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (iqcorrect, "iqcorrect", GST_RANK_NONE, GST_TYPE_IQ_CORRECT);

static AccelOp *
gst_iq_correct_create_op (
    const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const CorrectProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;

  output->stream.format = ACCEL_FORMAT_CF32;
  return accel_corrector_op_new (
      &(AccelCorrectorDesc){ input->format, input->channels, input->rate, properties->dc,
          properties->imbalance, properties->time_constant },
      error);
}

static GstCaps *
gst_iq_correct_transform_caps (gconstpointer properties, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_copy (caps);

  for (guint i = 0; i < gst_caps_get_size (result); i++)
    gst_structure_remove_field (gst_caps_get_structure (result, i), "format");
  return result;
}

static void
gst_iq_correct_init (GstIqCorrect *self)
{
}

static void
gst_iq_correct_class_init (GstIqCorrectClass *klass)
{
  static const GstAccelElementDesc desc = { "iqcorrect", "IQ corrector", "Filter/Effect",
    "Removes DC offset and IQ imbalance", GST_ACCEL_PROPERTIES (GstIqCorrect),
    .create_op = gst_iq_correct_create_op };
  GParamFlags flags = GST_ACCEL_PARAM_PLAYING;

#define OFFSET(member) G_STRUCT_OFFSET (GstIqCorrect, properties.member)
  GstAccelPropertySpec specs[] = {
    { g_param_spec_boolean ("dc", "DC", "Remove the DC offset", TRUE, flags), OFFSET (dc) },
    { g_param_spec_boolean (
          "imbalance", "Imbalance", "Correct the gain and phase between I and Q", TRUE, flags),
        OFFSET (imbalance) },
    { g_param_spec_double (
          "time-constant", "Time constant", "Of the estimates, in seconds", 1e-3, 100, 1, flags),
        OFFSET (time_constant) },
  };
  gst_accel_class_set_desc (GST_ELEMENT_CLASS (klass), &desc);
  gst_accel_class_add_properties (G_OBJECT_CLASS (klass), specs, G_N_ELEMENTS (specs), NULL);
  gst_accel_class_add_pads (
      GST_ELEMENT_CLASS (klass), GST_ACCEL_IQ_CAPS, "application/x-iq, format = (string) CF32");
  GST_ACCEL_BASE_TRANSFORM_CLASS (klass)->transform_caps = gst_iq_correct_transform_caps;
}
