/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/firconfig.h"

#include <math.h>

#include "accel/design/low-pass.h"
#include "accel/ops/resampler/resampler.h"
#include "gst/base/gstaccelelement.h"

/* Fractions of the cutoff, and of the output rate. */
#define DEFAULT_TRANSITION 0.4
#define DEFAULT_CUTOFF 0.45
#define DEFAULT_BLOCK_SECONDS 0.025
/* The passband ripples of stages add up. This keeps their sum near that of a single filter. */
#define STAGE_MARGIN_DB 6

static gboolean
design_low_pass (gconstpointer spec, const AccelFirDesc *desc, float *taps, GError **error)
{
  g_autofree double *values = accel_low_pass_make (spec, desc->length / 2, error);

  if (values)
    accel_convert_to_float (ACCEL_FORMAT_F64, taps, values, desc->length);
  return values != NULL;
}

/* Without a cutoff, the filter prevents aliasing. */
static AccelLowPass
specify_low_pass (const FirProperties *properties, double rate)
{
  gboolean has_cutoff = properties->cutoff > 0;
  double cutoff = has_cutoff ? properties->cutoff / rate : DEFAULT_CUTOFF / properties->decimation;
  double default_transition = has_cutoff ? MIN (DEFAULT_TRANSITION * cutoff, 1 - 2 * cutoff)
                                         : 1.0 / properties->decimation - 2 * cutoff;

  return (AccelLowPass){ cutoff,
    properties->transition > 0 ? properties->transition / rate : default_transition,
    properties->attenuation };
}

/* Returns NULL if stages cannot meet @spec, as when it lets aliases into the passband. */
static AccelOp *
create_stages (const AccelLowPass *spec, const AccelFirOpDesc *desc)
{
  const AccelFirDesc *fir = &desc->fir;
  double rate = fir->rate;
  g_autoptr (AccelOp) op = accel_resampler_op_new (
      &(AccelResamplerDesc){ fir->format, fir->channels, fir->sample_stride, rate,
          rate / fir->decimation, (spec->cutoff - spec->transition / 2) * rate,
          (spec->cutoff + spec->transition / 2) * rate,
          MIN (spec->attenuation + STAGE_MARGIN_DB, 140), (fir->max_block - 1) / rate,
          fir->frequency,
          .has_mixer = desc->complex_output || fir->frequency != 0 ||
              accel_format_info (fir->format)->parts == 2 },
      NULL);

  if (!op || op->info.rate_n != 1 || op->info.rate_d != fir->decimation)
    return NULL;
  return g_steal_pointer (&op);
}

static AccelOp *
create_single_stage (
    const AccelLowPass *spec, double half_length, AccelFirOpDesc desc, GError **error)
{
  double length = 2 * half_length + 1;

  if (length > ACCEL_FIR_MAX_TAPS) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "transition=%.10g at rate=%.10g needs %.0f taps, which exceeds the maximum of %d: increase "
        "transition, or decimate first",
        spec->transition * desc.fir.rate, desc.fir.rate, length, ACCEL_FIR_MAX_TAPS);
    return NULL;
  }

  g_autoptr (GBytes) bytes = g_bytes_new (spec, sizeof *spec);
  desc.fir.length = (guint) length;
  desc.taps = bytes;
  desc.design = design_low_pass;
  desc.advance = desc.omits_tail ? (guint) half_length : 0;
  return accel_fir_op_new (&desc, error);
}

/* Without a cutoff or decimation, the filter is a single tap of 1. */
static AccelOp *
create_low_pass (const FirProperties *properties, const AccelFirOpDesc *desc, GError **error)
{
  AccelLowPass spec = specify_low_pass (properties, desc->fir.rate);
  gboolean decimates = properties->decimation > 1;

  if (spec.cutoff >= 0.5) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid cutoff=%.10g: it must be below half the rate, %.10g Hz", properties->cutoff,
        desc->fir.rate / 2);
    return NULL;
  }

  g_autoptr (AccelOp) stages = decimates && desc->omits_tail ? create_stages (&spec, desc) : NULL;
  g_autoptr (AccelOp) single = create_single_stage (&spec,
      properties->cutoff > 0 || decimates ? accel_low_pass_reach (&spec) : 0, *desc,
      stages ? NULL : error);
  if (stages && (!single || stages->info.cost < accel_fir_op_estimate_cost (single)))
    return g_steal_pointer (&stages);
  return g_steal_pointer (&single);
}

AccelOp *
fir_config_create_filter (const FirProperties *properties, const GstAccelStreamInfo *input,
    gboolean complex_output, GError **error)
{
  const FirTaps *taps = gst_accel_file_property_get_value (&properties->taps);
  guint default_block = (guint) CLAMP (DEFAULT_BLOCK_SECONDS * input->rate, 256, G_MAXINT);
  AccelFirDesc fir = { input->format, input->channels, input->planar ? 1 : input->channels,
    .frequency = properties->frequency, .rate = input->rate, .decimation = properties->decimation,
    .max_block = properties->block_size ? properties->block_size : default_block };
  AccelFirOpDesc desc = { fir, .complex_output = complex_output,
    .omits_tail = properties->alignment == FIR_ALIGNMENT_SAME ||
        (properties->alignment == FIR_ALIGNMENT_AUTO && !taps) };

  if (!taps)
    return create_low_pass (properties, &desc, error);
  if (properties->cutoff > 0) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "taps=%s conflicts with cutoff=%.10g: set either taps or cutoff", taps->name,
        properties->cutoff);
    return NULL;
  }
  if (!fir_taps_fill_desc (taps, input, &desc, error))
    return NULL;

  AccelOp *filter = accel_fir_op_new (&desc, error);
  g_bytes_unref (desc.taps);
  return filter;
}

/* Sets the rate of @structure to that of @source, a single value or a range, times @n / @d. */
static void
scale_rate (GstStructure *structure, const GstStructure *source, double n, double d)
{
  const GValue *value = gst_structure_get_value (source, "rate");
  double min = 0, max = 0;

  if (value && GST_VALUE_HOLDS_INT_RANGE (value)) {
    min = gst_value_get_int_range_min (value);
    max = gst_value_get_int_range_max (value);
  } else if (value && (G_VALUE_HOLDS_INT (value) || G_VALUE_HOLDS_DOUBLE (value))) {
    min = max = G_VALUE_HOLDS_INT (value) ? g_value_get_int (value) : g_value_get_double (value);
  } else {
    return;
  }

  gint first = (gint) CLAMP (round (min * n / d), 1, G_MAXINT);
  gint last = (gint) CLAMP (round (max * n / d), 1, G_MAXINT);
  if (!gst_structure_has_name (structure, "audio/x-raw")) {
    if (min == max)
      gst_structure_set (structure, "rate", G_TYPE_DOUBLE, min * n / d, NULL);
  } else if (first == last) {
    gst_structure_set (structure, "rate", G_TYPE_INT, first, NULL);
  } else {
    gst_structure_set (structure, "rate", GST_TYPE_INT_RANGE, first, last, NULL);
  }
}

/* Several sets of taps turn one input channel into as many outputs. */
static gboolean
may_have_sets (const FirProperties *properties)
{
  const FirTaps *taps = gst_accel_file_property_get_value (&properties->taps);

  return taps ? taps->sets > 1 : properties->taps.path || properties->taps.data;
}

/* Appends what is possible with the media type @name on one pad, if the other has @source. */
static GstCaps *
merge_structures (GstCaps *caps, const char *name, const GstStructure *source,
    const FirProperties *properties, gboolean is_output)
{
  const GValue *channels = gst_structure_get_value (source, "channels");
  GstStructure *structure = gst_structure_new_empty (name);
  double decimation = properties->decimation;

  scale_rate (structure, source, is_output ? 1 : decimation, is_output ? decimation : 1);

  GstStructure *upmix =
      channels && may_have_sets (properties) ? gst_structure_copy (structure) : NULL;
  if (channels)
    gst_structure_set_value (structure, "channels", channels);
  if (gst_structure_has_name (source, name))
    gst_accel_copy_caps_field (structure, "channel-mask", source, "channel-mask");
  if (upmix && !is_output)
    gst_structure_set (upmix, "channels", G_TYPE_INT, 1, NULL);
  caps = gst_caps_merge_structure (caps, structure);
  return upmix ? gst_caps_merge_structure (caps, upmix) : caps;
}

GstCaps *
gst_gpu_fir_transform_caps (gconstpointer properties, GstPadDirection direction, GstCaps *caps)
{
  gboolean is_output = direction == GST_PAD_SINK;
  g_autoptr (GstCaps) sources = gst_caps_normalize (gst_caps_copy (caps));
  GstCaps *result = gst_caps_is_any (caps) ? gst_caps_new_any () : gst_caps_new_empty ();
  gint channels = 0;
  /* IQ caps may omit the channel count, and a choice of counts would leave them unfixed. */
  gboolean constrains_iq_channels = is_output ||
      (gst_caps_get_size (caps) == 1 && !may_have_sets (properties) &&
          gst_structure_get_int (gst_caps_get_structure (caps, 0), "channels", &channels));

  /* Audio input gives audio or IQ, and IQ input gives IQ. */
  for (guint i = 0; i < gst_caps_get_size (sources); i++) {
    GstStructure *source = gst_caps_get_structure (sources, i);
    gboolean is_audio = gst_structure_has_name (source, "audio/x-raw");

    if (is_audio || !is_output)
      result = merge_structures (result, "audio/x-raw", source, properties, is_output);
    if (is_audio && !is_output)
      continue;
    if (!constrains_iq_channels)
      gst_structure_remove_field (source, "channels");
    result = merge_structures (result, "application/x-iq", source, properties, is_output);
    /* Multiplying a double does not always undo a division, so that rate is only preferred. */
    gst_structure_remove_field (source, "rate");
    if (!is_output)
      result = merge_structures (result, "application/x-iq", source, properties, is_output);
  }
  return result;
}
