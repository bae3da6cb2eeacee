/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Composes a 1-D LUT from conversions, the sampler, the percentile search and a lookup kernel. */
#include "accel/ops/lut1d/lut1d.h"

#include "accel/cpu/cpu.h"
#include "accel/ops/convert/convert.h"
#include "accel/ops/lut1d/params.h"
#include "accel/ops/percentile/percentile.h"

extern const char accel_lut1d_source[];
ACCEL_ISA_DECLARE (AccelCpuKernel, accel_lut1d_kernel);

/* Its inputs are the results and the values. Its cost is per value. */
static const AccelDispatchDesc look_up_kernel = { "look_up", accel_lut1d_source,
  ACCEL_ISA_FUNCTIONS (accel_lut1d_kernel, run), .params_size = sizeof (Lut1dParams), .n_inputs = 2,
  .n_outputs = 1, .cost = 0.15 };

struct AccelCurve {
  AccelClient *client;
  AccelCurveDesc desc;
  const AccelFormatInfo *format;
  Lut1dVariant variant;
  float range[2]; /* normalized */

  AccelSampler *sampler;
  AccelConvert *to_floats, *from_floats; /* NULL where no conversion is needed */
  AccelPercentile *percentile; /* for auto_range */

  /* If results are precomputed, for every raw value: itself, its sampler index and its result. */
  guint n_raw_values;
  AccelBuffer *raw_values, *indices, *results;
  AccelDispatcher *look_up;
};

static gboolean
convert_matrices (const AccelCurve *self, AccelConvert *plan, const AccelMatrix *from,
    const AccelMatrix *to, gsize count, GError **error)
{
  gsize n_components = self->format->parts, raw_bytes = self->format->bytes / n_components;
  gsize from_bytes = plan == self->to_floats ? raw_bytes : sizeof (float);
  gsize to_bytes = plan == self->to_floats ? sizeof (float) : raw_bytes;

  return accel_convert_run (plan,
      (gsize[]){ 1, 1, count, from->height, from->width * n_components },
      &(AccelView){ from->span, { 0, 0, from->step, from->stride, from_bytes } },
      &(AccelView){ to->span, { 0, 0, to->step, to->stride, to_bytes } }, error);
}

/* Samples the table for @input: at @indices, or at its normalized values if that is empty. */
static gboolean
sample_table (const AccelCurve *self, const AccelMatrix *input, AccelSpan indices, AccelSpan ranges,
    AccelMatrix output, gsize count, GError **error)
{
  gsize stride = sizeof (float) * self->format->parts * input->width, step = stride * input->height;
  g_autoptr (AccelBuffer) temporary = NULL;
  AccelMatrix floats = *input;

  output.width = input->width;
  output.height = input->height;
  if (self->to_floats) {
    /* The input is converted into the memory of the results, as ACCEL_BORDER_KEEP requires. */
    floats = output;
    if (self->from_floats || self->desc.kind == ACCEL_CURVE_COLORS) {
      temporary = accel_buffer_new (self->client, count * step, error);
      if (!temporary)
        return FALSE;
      floats =
          (AccelMatrix){ accel_buffer_span (temporary), input->width, input->height, stride, step };
    }
    if (!convert_matrices (self, self->to_floats, input, &floats, count, error))
      return FALSE;
  }
  if (self->desc.auto_range && !self->n_raw_values &&
      !accel_percentile_run (self->percentile, &floats, count, ranges, error))
    return FALSE;

  AccelSampleTask task = { self->sampler, count,
    .index = { indices.size ? indices : floats.span, .stride = floats.stride, .step = floats.step },
    .output = self->from_floats ? floats : output, .range = { self->range[0], self->range[1] },
    .ranges = ranges };
  return accel_sampler_run (&task, error) &&
      (!self->from_floats ||
          convert_matrices (self, self->from_floats, &floats, &output, count, error));
}

static gboolean
compute_results (const AccelCurve *self, AccelSpan ranges, GError **error)
{
  return sample_table (self,
      &(AccelMatrix){ accel_buffer_span (self->raw_values), self->n_raw_values, 1, 0, 0 },
      accel_buffer_span (self->indices), ranges,
      (AccelMatrix){ .span = accel_buffer_span (self->results) }, 1, error);
}

/* With a fixed range, positions are computed here in doubles, so that integer ones are exact. */
static gboolean
plan_look_up (AccelCurve *self, GError **error)
{
  const AccelCurveDesc *desc = &self->desc;
  gsize bytes = self->format->bytes;
  g_autofree guint8 *raw_values = g_malloc (self->n_raw_values * bytes);
  g_autofree float *indices = g_new (float, self->n_raw_values);

  for (guint i = 0; i < self->n_raw_values; i++) {
    gint64 value = desc->swapped ? GUINT16_SWAP_LE_BE (i) : i;
    gint64 code =
        (value - (value > self->format->most && self->format->least ? self->n_raw_values : 0)) /
        self->format->step;

    store_value (bytes, raw_values, i, i);
    indices[i] = (float) (desc->auto_range
            ? (double) code
            : ((double) code - desc->low) * (desc->size - 1) / (desc->high - desc->low));
  }
  self->raw_values =
      accel_buffer_new_with (self->client, raw_values, self->n_raw_values * bytes, error);
  self->indices = self->raw_values
      ? accel_buffer_new_with (self->client, indices, self->n_raw_values * sizeof (float), error)
      : NULL;
  self->results = self->indices
      ? accel_buffer_new (self->client, (gsize) self->n_raw_values * self->variant.out_bytes, error)
      : NULL;
  if (self->results)
    self->look_up = accel_dispatcher_new (self->client, &look_up_kernel,
        &(AccelDispatchOptions){ &self->variant, sizeof self->variant }, error);
  return self->look_up && (desc->auto_range || compute_results (self, (AccelSpan){ 0 }, error));
}

static gboolean
plan_sampler (AccelCurve *self, GError **error)
{
  const AccelCurveDesc *desc = &self->desc;
  gboolean has_colors = desc->kind == ACCEL_CURVE_COLORS;
  AccelFormat float_format = self->format->parts == 2 ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32;
  AccelSamplerDesc sampler = { 1, has_colors ? ACCEL_FORMAT_U8 : float_format, has_colors ? 4 : 1,
    .index_format = float_format, .ranged = !self->n_raw_values || desc->auto_range,
    .fraction = desc->fraction, .borders = { desc->border }, .prepared_table = TRUE };

  memcpy (sampler.fill, desc->fill, sizeof sampler.fill);
  self->sampler = accel_sampler_new (self->client, &sampler, error);
  return self->sampler &&
      accel_sampler_prepare_table (self->sampler,
          &(AccelMatrix){
              accel_host_span (desc->entries, desc->size * sizeof (float) * self->format->parts),
              .width = desc->size },
          error);
}

static gboolean
plan_conversions (AccelCurve *self, GError **error)
{
  const AccelCurveDesc *desc = &self->desc;
  gboolean is_float = self->format->storage == ACCEL_FORMAT_F32;

  if (is_float ? desc->border != ACCEL_BORDER_KEEP
               : self->n_raw_values && desc->kind == ACCEL_CURVE_COLORS)
    return TRUE;
  self->to_floats = accel_convert_new (self->client,
      &(AccelConvertDesc){ desc->format, ACCEL_FORMAT_F32, .swap_from = desc->swapped }, error);
  if (!self->to_floats || is_float || desc->kind == ACCEL_CURVE_COLORS)
    return self->to_floats != NULL;
  self->from_floats = accel_convert_new (self->client,
      &(AccelConvertDesc){ ACCEL_FORMAT_F32, desc->format, .swap_to = desc->swapped }, error);
  return self->from_floats != NULL;
}

static gboolean
plan_percentile (AccelCurve *self, GError **error)
{
  PercentileVariant floats = { sizeof (float), .step = 1 };
  PercentileVariant raw = { self->variant.bytes, self->desc.swapped != FALSE,
    g_bit_nth_lsf (self->format->step, -1), self->variant.step, self->variant.passthrough_mask };

  self->percentile =
      accel_percentile_new (self->client, self->n_raw_values ? &raw : &floats, error);
  return self->percentile != NULL;
}

static gboolean
check_desc (const AccelCurveDesc *desc, const AccelFormatInfo *format, GError **error)
{
  gboolean has_colors = desc->kind == ACCEL_CURVE_COLORS;
  gboolean has_bytes = desc->pictures && format->bytes == 1;

  if (!desc->auto_range && (!isfinite (desc->high - desc->low) || desc->high == desc->low))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid 1-D LUT input range: low=%g, high=%g; they must be finite and differ", desc->low,
        desc->high);
  if (format->parts == 2 && (has_colors || desc->auto_range))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A color map and auto-range need real input, not format=%s", format->name);
  if (has_colors && desc->border == ACCEL_BORDER_KEEP)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid border=keep: a color map's output has another format than its input; use "
        "constant, clamp or wrap");
  if ((desc->pictures && (format->bytes > 2 || format->least < 0 || format->parts > 1)) ||
      (desc->step > 1 && !(has_bytes && has_colors)) || (desc->pass && !(has_bytes && !has_colors)))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Unsupported 1-D LUT layout: format=%s, pictures=%d, step=%u, pass=0x%x; see "
        "AccelCurveDesc for the valid combinations",
        format->name, desc->pictures, desc->step, desc->pass);
  return TRUE;
}

AccelCurve *
accel_curve_new (AccelClient *client, const AccelCurveDesc *desc, GError **error)
{
  const AccelFormatInfo *format = accel_format_info (desc->format);
  gint32 bytes = (gint32) format->bytes;

  if (!check_desc (desc, format, error))
    return NULL;

  g_autoptr (AccelCurve) self = g_new0 (AccelCurve, 1);
  *self = (AccelCurve){ accel_client_ref (client), *desc, format,
    { bytes, desc->kind == ACCEL_CURVE_COLORS ? 4 : bytes, (gint32) MAX (desc->step, 1),
        (gint32) desc->pass } };
  if (format->parts == 1 && format->bytes <= 2 && (desc->pictures || !desc->auto_range))
    self->n_raw_values = 1U << 8 * format->bytes;
  for (guint end = 0; end < 2; end++) {
    double code = end ? desc->high : desc->low;

    self->range[end] = (float) (format->parts == 2
            ? code
            : (code * (double) format->step - format->bias) / format->full_scale);
  }
  if (!plan_sampler (self, error) || !plan_conversions (self, error) ||
      (desc->auto_range && !plan_percentile (self, error)) ||
      (self->n_raw_values && !plan_look_up (self, error)))
    return NULL;
  return g_steal_pointer (&self);
}

void
accel_curve_free (AccelCurve *plan)
{
  g_clear_pointer (&plan->sampler, accel_sampler_free);
  g_clear_pointer (&plan->to_floats, accel_convert_free);
  g_clear_pointer (&plan->from_floats, accel_convert_free);
  g_clear_pointer (&plan->percentile, accel_percentile_free);
  g_clear_pointer (&plan->look_up, accel_dispatcher_free);
  g_clear_pointer (&plan->raw_values, accel_buffer_unref);
  g_clear_pointer (&plan->indices, accel_buffer_unref);
  g_clear_pointer (&plan->results, accel_buffer_unref);
  accel_client_unref (plan->client);
  g_free (plan);
}

static gboolean
look_up_results (const AccelCurve *self, const AccelMatrix *input, const AccelMatrix *output,
    gsize count, GError **error)
{
  gsize width = input->width, height = input->height, out_bytes = self->variant.out_bytes;
  AccelMatrix sized = { output->span, width, height, output->stride, output->step };
  Lut1dParams params = {
    { input->stride, output->stride }, { input->step, output->step }, width, height,
    (output->span.offset | output->stride | output->step) % (VALUES_PER_WORK_ITEM * out_bytes) == 0
  };
  AccelGrid grid = { ACCEL_DIV_UP (width, SLICE_LENGTH) * height, count,
    (double) (width * height * count),
    .work_item_columns = ACCEL_DIV_UP (width, VALUES_PER_WORK_ITEM) * height };
  g_auto (AccelBinding) in = { 0 }, out = { 0 };

  return accel_bind_matrices (self->client, input,
             ((width - 1) * self->variant.step + 1) * self->variant.bytes, count, ACCEL_ACCESS_READ,
             &in, error) &&
      accel_bind_matrices (
          self->client, &sized, width * out_bytes, count, ACCEL_ACCESS_WRITE, &out, error) &&
      accel_dispatcher_run (self->look_up, &params,
          (AccelSpan[]){ accel_buffer_span (self->results), in.span, out.span }, &grid, error);
}

gboolean
accel_curve_run (AccelCurve *plan, const AccelMatrix *input, const AccelMatrix *output, gsize count,
    GError **error)
{
  g_autoptr (AccelBuffer) buffer = NULL;
  AccelSpan ranges = { 0 };

  g_return_val_if_fail (count <= 1 || !plan->desc.pictures, FALSE);
  if (count == 0)
    return TRUE;
  if (plan->desc.auto_range) {
    buffer = accel_buffer_new (plan->client, count * sizeof plan->range, error);
    if (!buffer)
      return FALSE;
    ranges = accel_buffer_span (buffer);
  }
  if (!plan->n_raw_values)
    return sample_table (plan, input, (AccelSpan){ 0 }, ranges, *output, count, error);
  if (buffer &&
      (!accel_percentile_run (plan->percentile, input, 1, ranges, error) ||
          !compute_results (plan, ranges, error)))
    return FALSE;
  return look_up_results (plan, input, output, count, error);
}
