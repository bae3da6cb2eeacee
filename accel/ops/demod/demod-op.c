/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Selects the stages of a demodulator. The detector rate is the one between its two filters. Rates
 * and frequencies are in Hz. */
#include "accel/ops/demod/demod-op.h"

#include "accel/core/chain.h"
#include "accel/ops/demod/control.h"
#include "accel/ops/demod/detector.h"
#include "accel/ops/demod/equalizer.h"
#include "accel/ops/mixer/mixer.h"
#include "accel/ops/resampler/resampler.h"

#define MAX_STAGES 7
#define ATTENUATION 80
#define MAX_PASSBAND 0.45 /* as a fraction of a rate */
/* The maximum block latency of each filter, in seconds. */
#define MAX_BLOCK 0.004
/* Up to this detector rate, the audio filter is cheap without that latency. */
#define MAX_DIRECT_RATE 96e3
/* A block of the control stage then has several samples. */
#define MIN_DETECTOR_RATE 8000
#define SIDEBAND_TRANSITION 300
#define DEFAULT_PITCH 700
/* After a gap, a decimator upstream gives a few dozen samples of ringing before the signal. The FM
 * detector would turn each of their sign changes into a spike. */
#define FM_GUARD_LENGTH 64

/* 9600-baud FSK needs 4800 Hz. With many channels, the audio filter's length sets the speed. */
#define NBFM_AUDIO_BANDWIDTH 5000
#define NBFM_ATTENUATION 58

#define PILOT_FREQUENCY 19e3
#define MIN_PILOT_DEVIATION 3500 /* the standard is 6750 */
#define MIN_STEREO_RATE 120e3

#define MIN_CTCSS 60
#define MAX_CTCSS 300
#define MIN_CTCSS_DEVIATION 100

static const struct {
  guint32 detector, control, gate;
  double bandwidth, deviation, deemphasis;
} modes[] = {
  [ACCEL_DEMOD_WBFM] = { DETECT_FREQUENCY, CONTROL_PLAIN, GATE_CARRIER, 200e3, 75e3, 75e-6 },
  [ACCEL_DEMOD_NBFM] = { DETECT_FREQUENCY, CONTROL_PLAIN, GATE_CARRIER, 16e3, 5e3 },
  [ACCEL_DEMOD_AM] = { DETECT_ENVELOPE, CONTROL_AM, GATE_CARRIER, 10e3 },
  [ACCEL_DEMOD_USB] = { DETECT_REAL_PART, CONTROL_PLAIN, GATE_BURST, 3e3 },
  [ACCEL_DEMOD_LSB] = { DETECT_REAL_PART, CONTROL_PLAIN, GATE_BURST, 3e3 },
  [ACCEL_DEMOD_MPX] = { DETECT_FREQUENCY, CONTROL_PLAIN, GATE_CARRIER, 250e3, 75e3 },
  [ACCEL_DEMOD_SAM] = { DETECT_ENVELOPE, CONTROL_SAM, GATE_CARRIER, 10e3 },
  [ACCEL_DEMOD_CW] = { DETECT_REAL_PART, CONTROL_PLAIN, GATE_BURST, 500 },
  [ACCEL_DEMOD_MAGNITUDE] = { DETECT_ENVELOPE, CONTROL_PLAIN, GATE_BURST, INFINITY },
};

/* A chain in progress, and the signal after its stages. */
typedef struct {
  AccelDemodOpDesc desc; /* with its defaults resolved */
  AccelChainStage stages[MAX_STAGES];
  guint n_stages;
  double rate;
  double max_audio_frequency; /* that the signal holds */
} Builder;

static void
clear_builder (Builder *self)
{
  for (guint i = 0; i < self->n_stages; i++)
    accel_op_free (self->stages[i].op);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Builder, clear_builder)

/* Returns FALSE if the stage's operation is NULL. */
static gboolean
add_stage (Builder *self, AccelChainStage stage)
{
  if (stage.op)
    self->stages[self->n_stages++] = stage;
  return stage.op != NULL;
}

static guint
get_output_components (const Builder *self)
{
  return self->desc.stereo ? 2 : 1;
}

static gboolean
decodes_stereo (const Builder *self)
{
  return self->desc.stereo && self->desc.demod.mode == ACCEL_DEMOD_WBFM;
}

static gboolean
is_fm (const Builder *self)
{
  return modes[self->desc.demod.mode].detector == DETECT_FREQUENCY;
}

/* The input rate divided by an integer, and at least @min_rate unless the input rate is lower. The
 * audio filter is cheapest from a multiple of the audio rate, and then from an integer rate. */
static double
choose_detector_rate (const AccelDemodDesc *desc, double min_rate)
{
  double divisors[] = { desc->audio_rate, 1 };
  guint max =
      (guint) CLAMP (desc->rate / MAX (min_rate, MIN_DETECTOR_RATE), 1, ACCEL_FIR_MAX_DECIMATION);

  for (guint i = 0; i < G_N_ELEMENTS (divisors); i++)
    for (guint decimation = max; decimation > max / 3; decimation--)
      if (fmod (desc->rate, decimation * divisors[i]) == 0)
        return desc->rate / decimation;
  return desc->rate / max;
}

/* Appends a filter of the input, with a mixer before it unless @frequency is 0. */
static gboolean
add_channel_resampler (
    Builder *self, double passband, double stopband, double frequency, GError **error)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  AccelResamplerDesc filter = { desc->format, desc->channels, desc->channels, desc->rate,
    self->rate, passband, stopband, ATTENUATION, MAX_BLOCK, .frequency = frequency,
    .has_mixer = frequency != 0 };

  if (add_stage (self, (AccelChainStage){ accel_resampler_op_new (&filter, error) }))
    return TRUE;
  g_prefix_error (error, "Cannot filter bandwidth=%g at rate=%g: ", desc->bandwidth, desc->rate);
  return FALSE;
}

/* Selects a sideband or a CW carrier at 0 Hz, and shifts it to its audio frequency. */
static gboolean
add_sideband_filter (Builder *self, GError **error)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  gboolean is_cw = desc->mode == ACCEL_DEMOD_CW;
  double edge = MIN (desc->bandwidth, MAX_PASSBAND * desc->rate);
  double transition = MIN (SIDEBAND_TRANSITION, is_cw ? 0.6 * edge : edge / 4);
  /* A sideband's passband is from the transition to the edge, so its stopband starts at 0 Hz. */
  double passband = (is_cw ? edge : edge - transition) / 2;
  double center = is_cw ? 0 : (desc->mode == ACCEL_DEMOD_USB ? 1 : -1) * (passband + transition);
  double shift = is_cw ? self->desc.pitch : center;

  self->max_audio_frequency = fabs (shift) + passband;

  double min_rate = 2 * (self->max_audio_frequency + transition);
  self->rate = choose_detector_rate (desc, min_rate) * ceil (min_rate / desc->rate);
  return add_channel_resampler (self, passband, passband + transition, center, error) &&
      add_stage (self,
          (AccelChainStage){
              accel_mixer_op_new (&(AccelMixerDesc){ ACCEL_FORMAT_CF32, desc->channels,
                                      desc->channels, -shift, self->rate },
                  error),
              .planar_output = TRUE });
}

static gboolean
add_channel_filter (Builder *self, GError **error)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  double width = desc->bandwidth, input_width = self->desc.input_bandwidth;

  if (modes[desc->mode].detector == DETECT_REAL_PART)
    return add_sideband_filter (self, error);
  self->max_audio_frequency = width / 2;
  self->rate = desc->rate;
  if (desc->rate > 1.3 * width && !(input_width > 0 && input_width <= width)) {
    /* A discriminator attenuates audio above about a fifth of its rate, and stereo separation needs
     * the sidebands in the whole transition band. */
    gboolean needs_margin = desc->mode == ACCEL_DEMOD_NBFM || decodes_stereo (self);
    self->rate = choose_detector_rate (desc, (needs_margin ? 1.5 : 1.2) * width);

    double stopband = MIN (0.7 * width, self->rate / 2);
    return add_channel_resampler (
        self, MIN (width / 2, stopband - MIN (width / 5, self->rate / 10)), stopband, 0, error);
  }
  /* Without a stopband, the resampler only converts the format. */
  return desc->format == ACCEL_FORMAT_CF32 || add_channel_resampler (self, 0, 0, 0, error);
}

static AccelControlDesc
describe_control (const Builder *self)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  double ctcss = self->desc.ctcss;
  AccelControlDesc control = { modes[desc->mode].control, modes[desc->mode].gate, desc->channels,
    get_output_components (self), self->rate, MAX (desc->squelch * desc->squelch, MIN_SIGNAL_POWER),
    .report = self->desc.report, .user_data = self->desc.user_data };

  /* AM needs the edges of a transmission to measure its carrier. */
  if (control.type == CONTROL_PLAIN && !(desc->squelch > 0) && ctcss == 0)
    control.gate = GATE_NONE;
  if (ctcss != 0) {
    control.type = CONTROL_CTCSS;
    control.tone = ctcss;
    /* Less than half the distance between two standard tones. */
    control.tone_tolerance = MAX (1, 0.006 * ctcss);
    control.min_tone = MIN_CTCSS_DEVIATION / desc->deviation;
  } else if (decodes_stereo (self)) {
    control.type = CONTROL_STEREO;
    control.tone = PILOT_FREQUENCY;
    control.min_tone = MIN_PILOT_DEVIATION / desc->deviation;
  }
  return control;
}

/* Appends the detector and, if anything needs it, the control stage. */
static gboolean
add_detector (Builder *self, GError **error)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  AccelControlDesc control = describe_control (self);
  gboolean has_control = control.gate != GATE_NONE || self->desc.stereo || control.report;
  /* A gap that is shorter than one sample of the filtered channel still attenuates a carrier. */
  AccelChainStage stage = { .masks_gaps = TRUE,
    .guard_length = is_fm (self) ? FM_GUARD_LENGTH : control.gate == GATE_CARRIER };
  DetectParams detector = { modes[desc->mode].detector, has_control, .channels = desc->channels,
    .is_lower_sideband = desc->mode == ACCEL_DEMOD_LSB };

  if (control.type == CONTROL_STEREO && self->rate < MIN_STEREO_RATE)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Cannot decode stereo with bandwidth=%g at rate=%g: raise both to at least %g Hz, or set "
        "stereo=false",
        desc->bandwidth, desc->rate, MIN_STEREO_RATE);
  if (is_fm (self))
    detector.scale = (float) (self->rate / (2 * G_PI * MAX (desc->deviation, G_MINFLOAT)));
  stage.op = control.type == CONTROL_SAM ? NULL : accel_detector_op_new (&detector);
  add_stage (self, stage);
  stage.op = has_control ? accel_control_op_new (&control) : NULL;
  add_stage (self, stage);
  return TRUE;
}

/* Sets the band edges that the mode and audio_bandwidth ask for, whatever the rates. */
static void
specify_audio_filter (const Builder *self, AccelResamplerDesc *filter)
{
  const AccelDemodDesc *desc = &self->desc.demod;

  filter->passband = self->desc.audio_bandwidth > 0 ? self->desc.audio_bandwidth
      : desc->mode == ACCEL_DEMOD_WBFM              ? 15e3
      : desc->mode == ACCEL_DEMOD_MPX               ? 100e3
                                                    : self->max_audio_frequency;
  filter->stopband = 1.25 * filter->passband;
  if (self->desc.audio_bandwidth > 0)
    return;
  if (desc->mode == ACCEL_DEMOD_NBFM) {
    filter->passband = MAX (MIN (NBFM_AUDIO_BANDWIDTH, desc->bandwidth / 2), desc->bandwidth / 4);
    filter->stopband = 2 * filter->passband;
    filter->attenuation = NBFM_ATTENUATION;
  } else if (modes[desc->mode].detector == DETECT_REAL_PART) {
    /* The channel filter has limited the audio, so only images and aliases remain to be removed. */
    filter->stopband = INFINITY;
  }
}

static gboolean
add_audio_filters (Builder *self, GError **error)
{
  const AccelDemodDesc *desc = &self->desc.demod;
  guint channels = desc->channels * get_output_components (self);
  double rate = desc->audio_rate, lower_rate = MIN (self->rate, rate);
  AccelResamplerDesc filter = { ACCEL_FORMAT_F32, channels, channels, self->rate, rate,
    .attenuation = ATTENUATION, .max_block = self->rate > MAX_DIRECT_RATE ? MAX_BLOCK : 0 };

  specify_audio_filter (self, &filter);

  gboolean needs_filter = self->rate != rate || filter.stopband + filter.passband < rate;
  filter.passband = MIN (filter.passband, MAX_PASSBAND * lower_rate);
  filter.stopband = MIN (filter.stopband, lower_rate - filter.passband);
  if (needs_filter &&
      !add_stage (self, (AccelChainStage){ accel_resampler_op_new (&filter, error) })) {
    g_prefix_error (
        error, "Cannot filter audio-bandwidth=%g at audio-rate=%g: ", filter.passband, rate);
    return FALSE;
  }

  /* At a quarter of its rate, a discriminator loses 0.9 dB. */
  gboolean needs_equalizer = desc->deemphasis > 0 || desc->mode == ACCEL_DEMOD_MPX ||
      (is_fm (self) && filter.passband > self->rate / 4);
  AccelEqualizerSpec spec = { filter.passband / rate, desc->deemphasis * rate,
    is_fm (self) ? rate / self->rate : 0 };
  return !needs_equalizer ||
      add_stage (self, (AccelChainStage){ accel_equalizer_op_new (&spec, channels, error) });
}

static void
add_agc (Builder *self)
{
  gboolean is_slow = self->desc.agc == ACCEL_DEMOD_AGC_SLOW;
  AccelControlDesc agc = { CONTROL_AGC, GATE_NONE, self->desc.demod.channels,
    get_output_components (self), self->desc.demod.audio_rate, .agc_hang = is_slow ? 1 : 0.1,
    .agc_decay = is_slow ? 20 : 100 };

  if (self->desc.agc != ACCEL_DEMOD_AGC_OFF)
    add_stage (self, (AccelChainStage){ accel_control_op_new (&agc), .masks_gaps = TRUE });
}

static gboolean
validate_desc (const AccelDemodOpDesc *op_desc, GError **error)
{
  const AccelDemodDesc *desc = &op_desc->demod;

  if (desc->mode >= G_N_ELEMENTS (modes) || desc->format >= ACCEL_N_FORMATS ||
      accel_format_info (desc->format)->parts != 2 || !(desc->rate >= 1) ||
      !(desc->audio_rate >= 1))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid mode=%d, format=%d, rate=%g or audio_rate=%g: use an AccelDemodMode, a complex "
        "format, and rates of at least 1 Hz",
        desc->mode, desc->format, desc->rate, desc->audio_rate);
  if (desc->bandwidth > 0 && desc->bandwidth < 1)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid bandwidth=%g at rate=%g: it is in hertz, and must be at least 1", desc->bandwidth,
        desc->rate);
  if (op_desc->audio_bandwidth > 0 && op_desc->audio_bandwidth < 1)
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid audio-bandwidth=%g: it is in hertz, and must be at least 1",
        op_desc->audio_bandwidth);
  if (op_desc->ctcss != 0 &&
      !(desc->mode == ACCEL_DEMOD_NBFM && op_desc->ctcss >= MIN_CTCSS &&
          op_desc->ctcss <= MAX_CTCSS))
    return accel_fail (error, ACCEL_ERROR_INVALID,
        "Invalid ctcss=%g: it needs mode=nbfm and a tone from %d to %d Hz; 0 disables it",
        op_desc->ctcss, MIN_CTCSS, MAX_CTCSS);
  return desc->mode != ACCEL_DEMOD_CW || op_desc->pitch < MAX_PASSBAND * desc->audio_rate ||
      accel_fail (error, ACCEL_ERROR_INVALID,
          "Invalid pitch=%g: at audio-rate=%g it must be below %g Hz", op_desc->pitch,
          desc->audio_rate, MAX_PASSBAND * desc->audio_rate);
}

AccelOp *
accel_demod_op_new (const AccelDemodOpDesc *op_desc, GError **error)
{
  g_auto (Builder) self = { *op_desc };
  AccelDemodDesc *desc = &self.desc.demod;

  self.desc.pitch = op_desc->pitch > 0 ? op_desc->pitch : DEFAULT_PITCH;
  if (!validate_desc (&self.desc, error))
    return NULL;
  desc->channels = MAX (desc->channels, 1);
  desc->bandwidth = desc->bandwidth > 0 ? desc->bandwidth : modes[desc->mode].bandwidth;
  desc->deviation = desc->deviation > 0 ? desc->deviation : modes[desc->mode].deviation;
  desc->deemphasis = desc->deemphasis >= 0 ? desc->deemphasis : modes[desc->mode].deemphasis;
  desc->squelch = MAX (desc->squelch, 0);
  if (!add_channel_filter (&self, error) || !add_detector (&self, error) ||
      !add_audio_filters (&self, error))
    return NULL;
  add_agc (&self);

  AccelOp *chain = accel_chain_new (
      self.stages, self.n_stages, (gsize) accel_format_info (desc->format)->bytes * desc->channels);
  self.n_stages = 0;
  return chain;
}
