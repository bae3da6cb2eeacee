/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plugins/accel/fftconfig.h"

#include "accel/ops/stft/stft.h"

/* The axis that a transform of @size makes of @axis. */
static GstAccelAxis
transform_axis (GstAccelAxis axis, guint size, const AccelFftDesc *desc, double center)
{
  GstAccelAxis result = { .step = 1 / ((axis.unit && axis.step != 0 ? axis.step : 1) * size) };
  guint n_negative = desc->shift && !desc->one_sided ? size / 2 : 0;

  if (axis.unit == GST_ACCEL_AXIS_UNIT_SECONDS)
    result.unit = GST_ACCEL_AXIS_UNIT_HERTZ;
  else if (axis.unit == GST_ACCEL_AXIS_UNIT_HERTZ)
    result.unit = GST_ACCEL_AXIS_UNIT_SECONDS;
  else if (axis.unit == GST_ACCEL_AXIS_UNIT_NONE && desc->direction == ACCEL_FFT_FORWARD)
    result.unit = GST_ACCEL_AXIS_UNIT_CYCLES;
  if (desc->direction == ACCEL_FFT_FORWARD) {
    result.start = center - n_negative * result.step;
    result.wraps = !desc->shift && !desc->one_sided;
  }
  return result;
}

static AccelWindow
select_window (
    const GstGpuFftProperties *properties, const GstAccelStreamInfo *input, gboolean overlaps)
{
  gboolean tapered = input->media_type != GST_ACCEL_MEDIA_VIDEO &&
      (overlaps || properties->taps_per_bin > 1 || accel_fft_output_is_level (properties->output));

  if (properties->direction == ACCEL_FFT_INVERSE)
    return (AccelWindow){ 0 };
  if (properties->window == GST_ACCEL_WINDOW_AUTO)
    return (AccelWindow){ .shape = tapered ? ACCEL_WINDOW_HANN : ACCEL_WINDOW_RECTANGULAR };
  return (AccelWindow){ properties->window, properties->kaiser_beta };
}

static AccelFftNorm
select_norm (const GstGpuFftProperties *properties)
{
  if (properties->norm != GST_ACCEL_NORM_AUTO)
    return properties->norm;
  return properties->taps_per_bin > 1 ? ACCEL_FFT_NORM_UNITY : ACCEL_FFT_NORM_BACKWARD;
}

/* Completes @stft, whose frame shape is set, and describes its output. @axis is that of a row. */
static void
configure_arrays (AccelStftDesc *stft, const GstGpuFftProperties *properties,
    const GstAccelStreamInfo *input, GstAccelAxis axis, GstAccelStreamInfo *out)
{
  AccelFftDesc *desc = &stft->fft;
  gboolean is_signal = stft->mode == ACCEL_STFT_ANALYSIS;
  guint group = gst_gpu_fft_get_group_length (properties);

  desc->window = select_window (properties, input, is_signal && stft->hop < desc->size);
  if (is_signal)
    desc->rate = input->rate;
  else if (axis.unit == GST_ACCEL_AXIS_UNIT_SECONDS && axis.step > 0)
    desc->rate = 1 / axis.step;

  out->media_type = GST_ACCEL_MEDIA_ARRAY;
  out->planar = FALSE;
  out->format = desc->output == ACCEL_FFT_COMPLEX ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32;
  out->width = (gint) (desc->one_sided ? desc->size / 2 + 1 : desc->size);
  out->rate = group ? input->rate / stft->hop / group : 0;
  out->x = transform_axis (axis, desc->size, desc, is_signal ? input->center_frequency : 0);
  if (desc->height > 1)
    out->y = transform_axis (input->y, desc->height, desc, 0);
  out->quantity = (gint) desc->output;
  out->scaling = desc->scaling;
  out->spectrum = (GstAccelSpectrum){
    .origin = desc->direction == ACCEL_FFT_FORWARD ? input->media_type : GST_ACCEL_MEDIA_NONE,
    .rate = desc->rate,
    .dimensions = desc->height ? 2 : 1,
    .size = (gint) desc->size,
    .hop = (gint) (is_signal ? stft->hop : desc->size),
    .average = (gint) properties->average,
    .taps_per_bin = (gint) desc->taps_per_bin,
    .window = (gint) desc->window.shape,
    .kaiser_beta = desc->window.beta,
    .shift = desc->shift && !desc->one_sided,
    .norm = desc->norm,
    .average_mode = desc->average_mode,
  };
}

static AccelOp *
create_analysis (AccelStftDesc *stft, const GstGpuFftProperties *properties,
    const GstAccelStreamInfo *input, GstAccelOutputInfo *output, GError **error)
{
  AccelFftDesc *desc = &stft->fft;
  gboolean forward = desc->direction == ACCEL_FFT_FORWARD;

  stft->mode = ACCEL_STFT_ANALYSIS;
  stft->hop = properties->hop ? properties->hop : MAX (desc->size, 1);
  if (forward && desc->output == ACCEL_FFT_COMPLEX && stft->hop < desc->size &&
      desc->taps_per_bin == 1)
    stft->lead = desc->size - stft->hop;
  desc->one_sided = forward && accel_format_info (input->format)->parts == 1;
  desc->sample_stride = input->planar ? 1 : input->channels;
  configure_arrays (stft, properties, input,
      (GstAccelAxis){ .unit = forward ? GST_ACCEL_AXIS_UNIT_SECONDS : GST_ACCEL_AXIS_UNIT_NONE,
          .step = 1 / input->rate },
      &output->stream);
  return accel_stft_op_new (stft, error);
}

/* Luma in the host's byte order is read in place. */
static AccelOp *
create_video_transform (AccelStftDesc *stft, const GstAccelStreamInfo *input, GError **error)
{
  gboolean in_place = input->channels == 1 && !gst_accel_stream_info_is_swapped (input);
  GstAccelStreamInfo arrays = *input;

  arrays.media_type = GST_ACCEL_MEDIA_ARRAY;
  if (in_place)
    stft->fft.sample_stride =
        GST_VIDEO_INFO_COMP_PSTRIDE (&input->video, 0) / accel_format_info (input->format)->bytes;

  AccelOp *op = accel_stft_op_new (stft, error);
  return op ? gst_gpu_fft_video_op_new (op, input, in_place ? NULL : &arrays, FALSE) : NULL;
}

/* The output stays arrays unless the spectrum still has the shape of its video. */
static AccelOp *
create_video_inverse (
    AccelStftDesc *stft, const GstAccelStreamInfo *input, GstAccelStreamInfo *out, GError **error)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&input->video);
  GstAccelStreamInfo video, arrays = *out;

  if (!gst_accel_stream_info_from_caps (&video, caps, NULL) || video.channels != input->channels ||
      video.height != input->height || video.width != input->width)
    return accel_stft_op_new (stft, error);
  stft->fft.output = ACCEL_FFT_REAL_PART;
  arrays.format = ACCEL_FORMAT_F32;
  *out = video;

  AccelOp *op = accel_stft_op_new (stft, error);
  return op ? gst_gpu_fft_video_op_new (op, &video, &arrays, TRUE) : NULL;
}

static gboolean
read_array_flags (AccelOp *op, GstBuffer *input, GError **error)
{
  accel_stft_op_set_partial (op, GST_BUFFER_FLAG_IS_SET (input, GST_BUFFER_FLAG_CORRUPTED));
  return TRUE;
}

/* @origin is the media type whose spectrum is inverted, if there is one. */
static AccelOp *
create_per_frame (AccelStftDesc *stft, const GstGpuFftProperties *properties,
    const GstAccelStreamInfo *input, GstAccelMediaType origin, GstAccelOutputInfo *output,
    GError **error)
{
  AccelFftDesc *desc = &stft->fft;
  gboolean is_video = input->media_type == GST_ACCEL_MEDIA_VIDEO;
  guint default_dimensions = origin ? (guint) input->spectrum.dimensions : is_video ? 2 : 1;

  stft->mode = ACCEL_STFT_PER_FRAME;
  stft->hop = 1;
  if (!properties->size_is_set || origin)
    desc->size = input->width;
  if ((guint) input->width < desc->size)
    desc->length = input->width;
  desc->channels *= input->height;
  if ((properties->dimensions ? properties->dimensions : default_dimensions) == 2)
    desc->height = input->height;
  configure_arrays (stft, properties, input, input->x, &output->stream);
  output->changes_geometry = TRUE;
  if (is_video)
    return create_video_transform (stft, input, error);
  if (origin == GST_ACCEL_MEDIA_VIDEO && desc->output == ACCEL_FFT_COMPLEX)
    return create_video_inverse (stft, input, &output->stream, error);
  output->read_metas = read_array_flags;
  return accel_stft_op_new (stft, error);
}

static AccelOp *
create_synthesis (AccelStftDesc *stft, const GstAccelStreamInfo *input, GstAccelOutputInfo *output,
    GError **error)
{
  const GstAccelSpectrum *spectrum = &input->spectrum;
  gboolean is_audio = spectrum->origin == GST_ACCEL_MEDIA_AUDIO;
  GstAccelStreamInfo *out = &output->stream;

  if (input->height != 1 || input->width != (is_audio ? spectrum->size / 2 + 1 : spectrum->size) ||
      !(spectrum->rate >= (is_audio ? 1 : G_MINDOUBLE)) ||
      (is_audio && spectrum->rate > G_MAXINT)) {
    accel_fail (error, ACCEL_ERROR_INVALID,
        "The caps do not describe a spectrum: check rate=%g, size=%d, height=%d and width=%d",
        spectrum->rate, spectrum->size, input->height, input->width);
    return NULL;
  }
  stft->mode = ACCEL_STFT_SYNTHESIS;
  stft->fft.size = spectrum->size;
  stft->fft.one_sided = is_audio;
  stft->hop = spectrum->hop ? spectrum->hop : spectrum->size;
  stft->lead = stft->fft.size - MIN (stft->hop, stft->fft.size);
  stft->synthesis_window = (AccelWindow){ spectrum->window, spectrum->kaiser_beta };

  *out = gst_accel_stream_info_make (
      spectrum->origin, is_audio ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32);
  out->channels = input->channels;
  out->channel_mask = input->channel_mask;
  out->rate = spectrum->rate;
  gst_accel_stream_info_copy_tuning (out, input);
  output->is_synthesis = TRUE;
  return accel_stft_op_new (stft, error);
}

static gboolean
check_input (const GstGpuFftProperties *properties, const GstAccelStreamInfo *input,
    GstAccelMediaType origin, GError **error)
{
  gboolean is_signal = gst_accel_media_type_is_signal (input->media_type);

  if (origin && input->format != ACCEL_FORMAT_CF32)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A spectrum of format=%s cannot be inverted: set output=complex on the forward gpufft",
        accel_format_info (input->format)->name);
  if (origin && input->spectrum.taps_per_bin > 1)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "A spectrum of taps-per-bin=%d cannot be inverted: set it to 1 on the forward gpufft",
        input->spectrum.taps_per_bin);
  if (properties->taps_per_bin > 1 &&
      (!is_signal || (properties->detrend && properties->direction == ACCEL_FFT_FORWARD)))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "taps-per-bin=%u requires audio or IQ input, without detrend", properties->taps_per_bin);
  if (properties->dimensions == 2 && is_signal)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "dimensions=2 requires video or arrays: stack spectra with gputranspose rows=N first");
  return TRUE;
}

AccelOp *
gst_gpu_fft_create_op (const GstAccelOpRequest *request, GstAccelOutputInfo *output, GError **error)
{
  const GstGpuFftProperties *properties = request->properties;
  const GstAccelStreamInfo *input = request->inputs;
  gboolean inverse = properties->direction == ACCEL_FFT_INVERSE;
  GstAccelMediaType origin = inverse ? input->spectrum.origin : GST_ACCEL_MEDIA_NONE;
  AccelFftDesc desc = {
    .size = properties->size,
    .direction = properties->direction,
    .shift = origin ? input->spectrum.shift : properties->shift,
    .format = input->format,
    .channels = input->channels,
    .taps_per_bin = properties->taps_per_bin,
    .output = properties->output,
    .norm = origin ? input->spectrum.norm : select_norm (properties),
    .scaling = properties->scaling,
    .average = properties->average ? properties->average : ACCEL_FFT_AVERAGE_ALL,
    .average_mode = properties->average_mode,
  };
  AccelStftDesc stft = { .fft = desc,
    .detrend = properties->detrend && !inverse,
    .row_length = input->width,
    .center_frequency = input->center_frequency,
    .frequency_hash = gst_accel_stream_info_get_frequency_hash (input) };

  if (!check_input (properties, input, origin, error))
    return NULL;
  if (gst_accel_media_type_is_signal (input->media_type))
    return create_analysis (&stft, properties, input, output, error);
  if (gst_accel_media_type_is_signal (origin) && properties->output == ACCEL_FFT_COMPLEX)
    return create_synthesis (&stft, input, output, error);
  return create_per_frame (&stft, properties, input, origin, output, error);
}
