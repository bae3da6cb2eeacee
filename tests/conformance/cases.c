/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/conformance/cases.h"

#include "accel/ops/corrector/corrector.h"
#include "accel/ops/demod/demod-op.h"
#include "accel/ops/fir/fir-op.h"
#include "accel/ops/mixer/mixer.h"
#include "accel/ops/stft/stft.h"
#include "accel/ops/transpose/transpose-op.h"
#include "tests/elements/common.h"

#define AUDIO(format, channels) \
  "audio/x-raw,layout=interleaved,rate=8000,format=" GST_AUDIO_NE (format) ",channels=" #channels
#define IQ(format) "application/x-iq,rate=16e3,format=" #format
#define VIDEO(format) "video/x-raw,framerate=25/1,width=32,height=16,format=" #format
#define ARRAY(format) "application/x-array,item-rate=25.0,height=3,width=16,format=" #format

const char *const default_caps[] = { AUDIO (F32, 2), IQ (CF32), VIDEO (NV12), ARRAY (F32), NULL };

const ElementCase element_cases[] = {
  { "gpufir name=subject @ cutoff=900", AUDIO (S16, 2), "gain=0.5", "cutoff=5000" },
  { "gpufir name=subject @ cutoff=900 frequency=500 decimation=4", IQ (CS16), "frequency=-300",
      "frequency=1e6", CASE_OSCILLATES },
  { "gpufir name=subject @ cutoff=900 transition=60", AUDIO (F32, 1), "cutoff=1500",
      "taps=absent.npy" },
  { "gpufir name=subject @ transition=20 frequency=500 decimation=40", IQ (CF32), "cutoff=100",
      "cutoff=9000", CASE_OSCILLATES },
  { "gpufir name=subject @ frequency=1000", IQ (CF32), "frequency=0", NULL, CASE_OSCILLATES },
  { "iqcorrect name=subject @", IQ (CU8), "imbalance=false", NULL, CASE_MUTES_GAPS },
  { "gpuresample name=subject @ rate=12000", AUDIO (S16, 2), "attenuation=70", "rate=12000.5" },
  { "gpuresample name=subject @ rate=2001", IQ (CF32), "passband=0.7", "rate=1e12" },
  { "iqchannelizer name=subject @ frequencies=-3100,250,4321 bandwidth=2000", IQ (CS16),
      "frequencies=-3100,-777,4321", "frequencies=0,0,9000",
      CASE_OSCILLATES | CASE_FOLLOWS_RETUNES },
  { "iqchannelizer name=subject @ frequencies=1234 bandwidth=900 rate=2000", AUDIO (F32, 1),
      "bandwidth=700", "frequencies=1kHz", CASE_OSCILLATES },
  { "iqdemod name=subject @ mode=nbfm bandwidth=8000 audio-rate=8000", IQ (CF32), "deviation=1000",
      "bandwidth=1e-3", CASE_MUTES_GAPS },
  { "iqdemod name=subject @ mode=usb audio-rate=8000", IQ (CF32), "mode=am", NULL,
      CASE_MUTES_GAPS },
  { "iqdemod name=subject @ mode=sam audio-rate=22050 squelch=-20 agc=fast post-messages=true",
      IQ (CF32), "squelch=30", "ctcss=100", CASE_MUTES_GAPS },

  { "gpufft name=subject @ size=64 hop=24 output=magnitude", AUDIO (S16, 2), "window=hamming",
      "size=1" },
  { "gpufft name=subject @ size=64", IQ (CS8), "shift=true" },
  { "gpufft name=subject @ size=32 output=power average=5", IQ (CF32), "detrend=true",
      "output=complex", CASE_AVERAGES },
  { "gpufft name=subject @ size=64 output=power average=0", IQ (CF32), NULL, NULL, CASE_AVERAGES },
  { "gpufft name=subject @ size=16 taps-per-bin=4", IQ (CF32), "shift=true" },
  { "gpufft name=subject @ size=32 hop=8 ! gpufft @ direction=inverse", AUDIO (F32, 2) },
  { "gpufft name=subject @ output=power average=3", ARRAY (F32), "detrend=true", NULL,
      CASE_AVERAGES },
  { "gpufft name=subject @ ! gpufft @ direction=inverse", VIDEO (GRAY8) },

  { "gputranspose name=subject @ video-direction=90r", VIDEO (NV12), "video-direction=90l" },
  { "gputranspose name=subject @ rows=3", ARRAY (S16), "video-direction=90r" },

  { "dspconvert name=subject @ ! capsfilter caps=application/x-array,format=F32,width=10",
      AUDIO (S16, 1) },
  { "dspconvert name=subject @ ! capsfilter caps=application/x-iq,format=CF32", AUDIO (F32, 2) },
  { "dspconvert name=subject @ ! capsfilter caps=application/x-iq,format=CF32", IQ (CS8) },
  { "dspconvert name=subject @ ! capsfilter caps=application/x-array,format=F32", VIDEO (RGBA) },
  { "dspconvert name=subject @", VIDEO (I420) },
  { "dspconvert name=subject @ select=1", AUDIO (S16, 2), "select=0", "select=2" },
  { "dspconvert name=subject @ select=1 ! capsfilter caps=application/x-array,format=F32,width=10",
      AUDIO (S16, 2), "select=0", "select=x" },

  { "dlutsample name=subject @ table=negative.cube", VIDEO (RGBA), "table=curve.csv",
      "table=absent.cube" },
  { "dlutsample name=subject @ table=curve.csv", AUDIO (F32, 2), "input-max=0.5", "map=curve.csv" },
  { "dlutsample name=subject @ colormap=gray input-min=-1 input-max=1", ARRAY (F32),
      "colormap=inferno" },
  { "dlutsample name=subject @ tiles=tiles.csv tile-width=8 tile-height=4", VIDEO (GRAY8),
      "offset-x=1", "tile-width=0" },
  { "dlutwarp name=subject @ matrix=1,0.25,0,0,1,2", VIDEO (NV12), "border=clamp", "matrix=1,2" },

  { "identity ! subject.table arrayfilesrc location=tiles.csv ! subject.index dlutgather "
    "name=subject @",
      VIDEO (GRAY8), "offset-x=1" },
  { "identity ! gpukernel name=subject location=gain.cl parameters=gain=1", IQ (CF32),
      "parameters=gain=2", "location=broken.cl", CASE_NEEDS_OPENCL },
  { "identity ! gpukernel name=subject location=invert.cl", VIDEO (GRAY8), NULL,
      "parameters=unknown=1", CASE_NEEDS_OPENCL },
};
const guint n_element_cases = G_N_ELEMENTS (element_cases);

static AccelOp *
create_mixer (guint variant, GError **error)
{
  return accel_mixer_op_new (
      &(AccelMixerDesc){ ACCEL_FORMAT_CS16, 1, 1, variant ? -70 : 123, 1000 }, error);
}

/* The first variant is long enough for FFTs, and the second is computed directly. */
static AccelOp *
create_fir (guint variant, GError **error)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (variant);
  guint length = variant ? 9 : 700;
  g_autoptr (GBytes) taps = g_bytes_new_take (
      support_make_noise (rand, ACCEL_FORMAT_F32, length), length * sizeof (float));
  AccelOp *fir = accel_fir_op_new (
      &(AccelFirOpDesc){
          { ACCEL_FORMAT_F32, 2, 2, .length = length, .decimation = 3, .max_block = 256 }, taps },
      error);

  return fir
      ? accel_crossfade_op_new (fir,
            &(AccelCrossfadeDesc){ 2 * sizeof (float), 8000, 1 + variant, .carries_state = TRUE })
      : NULL;
}

static AccelOp *
create_corrector (guint variant, GError **error)
{
  return accel_corrector_op_new (
      &(AccelCorrectorDesc){ ACCEL_FORMAT_CF32, 3, 48000, !variant, TRUE, 0.05 }, error);
}

static AccelOp *
create_demod (guint variant, GError **error)
{
  AccelOp *demod = accel_demod_op_new (
      &(AccelDemodOpDesc){ { ACCEL_FORMAT_CF32, 1, 16000,
          variant ? ACCEL_DEMOD_NBFM : ACCEL_DEMOD_AM, 4000, 4000, .deemphasis = -1 } },
      error);

  return demod
      ? accel_crossfade_op_new (demod, &(AccelCrossfadeDesc){ 2 * sizeof (float), 4000, 1 })
      : NULL;
}

static AccelOp *
create_analysis (guint variant, GError **error)
{
  return accel_stft_op_new (
      &(AccelStftDesc){ ACCEL_STFT_ANALYSIS,
          { 32, .shift = variant == 1, .format = ACCEL_FORMAT_CF32, .channels = 1,
              .sample_stride = 1, .taps_per_bin = 1, .output = ACCEL_FFT_POWER, .average = 3 },
          .hop = 20 },
      error);
}

static AccelOp *
create_synthesis (guint variant, GError **error)
{
  return accel_stft_op_new (
      &(AccelStftDesc){ ACCEL_STFT_SYNTHESIS,
          { 8, ACCEL_FFT_INVERSE, .shift = variant == 1, .format = ACCEL_FORMAT_CF32, .channels = 1,
              .taps_per_bin = 1, .average = 1 },
          .hop = 2, .lead = 6, .row_length = 8, .synthesis_window = { ACCEL_WINDOW_HANN } },
      error);
}

static AccelOp *
create_transpose (guint variant, GError **error)
{
  return accel_transpose_op_new (&(AccelTransposeOpDesc){ ACCEL_TRANSPOSE_ARRAYS, ACCEL_FORMAT_F32,
      1, 7, 1,
      { { { .entry_bytes = sizeof (float), .turn = { .transpose = TRUE, .flip_x = variant == 1 } },
          5, 1, 7, 5 } } });
}

const OpCase op_cases[] = {
  { "mixer", create_mixer, ACCEL_FORMAT_CS16, 1, 1, CASE_OSCILLATES },
  { "fir", create_fir, ACCEL_FORMAT_F32, 2, 2 },
  { "corrector", create_corrector, ACCEL_FORMAT_CF32, 3, 3 },
  { "demod", create_demod, ACCEL_FORMAT_CF32, 1, 1 },
  { "analysis", create_analysis, ACCEL_FORMAT_CF32, 1, 32 },
  { "synthesis", create_synthesis, ACCEL_FORMAT_CF32, 8, 1 },
  { "transpose", create_transpose, ACCEL_FORMAT_F32, 5, 35 },
};
const guint n_op_cases = G_N_ELEMENTS (op_cases);

void
write_case_files (void)
{
  write_file ("curve.csv", "0.9,0.1,0.3,0.8");
  write_file ("tiles.csv", "0,0\n5,3\n20,10\n24,12\n");
  write_file (
      "negative.cube", "LUT_3D_SIZE 2\n1 1 1\n0 1 1\n1 0 1\n0 0 1\n1 1 0\n0 1 0\n1 0 0\n0 0 0\n");
  write_file ("gain.cl",
      "kernel void k (global const float *in, global float *out, float gain)"
      "{ out[get_global_id (0)] = gain * in[get_global_id (0)]; }");
  write_file ("invert.cl",
      "kernel void k (global const uchar *in, global uchar *out)"
      "{ out[get_global_id (0)] = ~in[get_global_id (0)]; }");
  write_file ("broken.cl", "kernel void k (");
}
