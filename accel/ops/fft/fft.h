/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Batched Fourier transforms of any length. Unpacking and windowing are fused into the loads;
 * magnitude, power, dB, shift and averaging into the stores.
 *
 * A plan is used by one thread at a time. Running it compiles nothing, and allocates nothing
 * after the first runs.
 *  */
#pragma once

#include "accel/core/format.h"
#include "accel/core/signal.h"
#include "accel/design/window.h"

G_BEGIN_DECLS

#define ACCEL_FFT_MAX_SIZE (1 << 24)
/* The maximum of size * channels. */
#define ACCEL_FFT_MAX_POINTS (1 << 28)
#define ACCEL_FFT_MAX_HEIGHT 65536
#define ACCEL_FFT_MIN_DB (-200)

typedef enum {
  ACCEL_FFT_FORWARD,
  ACCEL_FFT_INVERSE,
} AccelFftDirection;

typedef enum {
  ACCEL_FFT_COMPLEX, /* CF32; all the others are F32 */
  ACCEL_FFT_MAGNITUDE,
  ACCEL_FFT_POWER,
  ACCEL_FFT_DB, /* 10 log10 of the power, and at least ACCEL_FFT_MIN_DB */
  ACCEL_FFT_PHASE, /* radians */
  ACCEL_FFT_REAL_PART,
} AccelFftOutput;

static inline gboolean
accel_fft_output_is_level (AccelFftOutput output)
{
  return output == ACCEL_FFT_MAGNITUDE || output == ACCEL_FFT_POWER || output == ACCEL_FFT_DB;
}

/* Which direction divides by the size, as in NumPy. */
typedef enum {
  ACCEL_FFT_NORM_BACKWARD,
  ACCEL_FFT_NORM_ORTHO,
  ACCEL_FFT_NORM_FORWARD,
  ACCEL_FFT_NORM_NONE,
  ACCEL_FFT_NORM_UNITY, /* only for a filter bank: each bin has a gain of 1 at its center */
} AccelFftNorm;

typedef enum {
  ACCEL_FFT_SCALING_TONE, /* a full-scale tone at a bin center has magnitude 1 */
  ACCEL_FFT_SCALING_DENSITY, /* power per hertz */
} AccelFftScaling;

typedef enum {
  ACCEL_FFT_AVERAGE_MEAN,
  ACCEL_FFT_AVERAGE_MAX,
  ACCEL_FFT_AVERAGE_EXPONENTIAL, /* y += (p - y) / average, with one output for each frame */
} AccelFftAverageMode;

/* As `average`: one output for all frames, from accel_fft_finish(). */
#define ACCEL_FFT_AVERAGE_ALL G_MAXUINT

/* Every member except the size and the format may be left at 0. */
typedef struct {
  guint size; /* points per transform, 2 to ACCEL_FFT_MAX_SIZE */
  AccelFftDirection direction;
  /* The signal is real and its spectrum has size / 2 + 1 bins. The inverse then gives F32. */
  gboolean one_sided;
  gboolean shift; /* a two-sided spectrum has 0 Hz in its middle, as after numpy.fft.fftshift */

  AccelFormat format; /* of the input */
  guint channels; /* rows per frame; 0 means 1 */
  /* 0 to ACCEL_FFT_MAX_HEIGHT. Above 1, every @height consecutive channels are the rows of a
   * matrix, which is transformed in two dimensions. The window, the shift and the scaling apply to
   * both. */
  guint height;
  guint sample_stride; /* samples between consecutive samples of a channel; 0 means 1 */
  guint length; /* samples per frame, up to @size, which are zero-padded; 0 means @size */
  AccelWindow window; /* forward only; as long as a frame */
  /* Above 1, a frame has taps_per_bin * size samples, and the transform is a polyphase filter bank.
   * Bin k is then its band mixed to 0 Hz, with a phase relative to the first frame. */
  guint taps_per_bin;

  AccelFftOutput output;
  AccelFftNorm norm; /* for all outputs except forward magnitude, power and dB */
  AccelFftScaling scaling; /* for forward magnitude, power and dB */
  double rate; /* sample rate in Hz, for density scaling; 0 means 1 */
  guint average; /* frames per output, below 2^31, on linear power. Non-finite ones are skipped */
  AccelFftAverageMode average_mode;
} AccelFftDesc;

typedef struct AccelFft AccelFft;

/* Validates @desc without a device. */
ACCEL_API gboolean accel_fft_desc_check (const AccelFftDesc *desc, GError **error);

ACCEL_API AccelFft *accel_fft_new (AccelClient *client, const AccelFftDesc *desc, GError **error);
ACCEL_API void accel_fft_free (AccelFft *fft);

/* Whether to subtract each frame's mean before the window. This may build a kernel. */
ACCEL_API gboolean accel_fft_set_detrend (AccelFft *fft, gboolean detrend, GError **error);

/* Bytes in one output, which is [channel][bin]. */
ACCEL_API gsize accel_fft_get_item_size (const AccelFft *fft);

/* The number of outputs that the next @frames frames complete. */
ACCEL_API gsize accel_fft_count_items (const AccelFft *fft, gsize frames);

/* Transforms @frames, and writes their outputs to the start of @output, which must not overlap
 * them. The CPU has finished on return; for OpenCL, map the output or use accel_client_fence(). */
ACCEL_API gboolean accel_fft_run (
    AccelFft *fft, const AccelFrames *frames, AccelSpan output, GError **error);

/* Whether the running average holds any frame. */
ACCEL_API gboolean accel_fft_is_averaging (const AccelFft *fft);

/* Writes the mean or maximum of an incomplete group as one output, and resets the plan. */
ACCEL_API gboolean accel_fft_finish (AccelFft *fft, AccelSpan output, GError **error);

/* Clears the running average, and a filter bank's phase. */
ACCEL_API void accel_fft_reset (AccelFft *fft);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelFft, accel_fft_free)

G_END_DECLS
