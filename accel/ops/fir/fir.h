/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* FIR filters of any length, with a mixer before and decimation after. A plan is used by one thread
 * at a time.
 *
 * Output m is the sum of taps[k] * x[m * decimation - k], where x is the mixed input and zero
 * before its start. The plan convolves directly, computing only the retained outputs, or by FFTs of
 * one or several sizes, whichever is fastest within max_block.
 */
#pragma once

#include "accel/core/format.h"
#include "accel/core/signal.h"

G_BEGIN_DECLS

/* The limit of the tap count times the greater of the channel count and the set count. */
#define ACCEL_FIR_MAX_TAPS (1 << 24)
#define ACCEL_FIR_MAX_DECIMATION (1 << 20)

/* The output is CF32 if the input or the taps are complex or the frequency is not 0, and otherwise
 * F32. It has MAX (channels, sets) interleaved channels, which must be a multiple of both. Output
 * channel c is input channel c % channels filtered by set c % sets, unless @is_matrix. */
typedef struct {
  AccelFormat format; /* of the input */
  guint channels; /* of the input; 0 means 1 */
  guint sample_stride; /* samples from one frame to the next, see AccelSignal; 0 means 1 */

  const float *taps; /* [set][tap]; accel_fir_new() copies them */
  guint length; /* taps in a set, at least 1 */
  guint sets; /* 0 means 1 */
  gboolean complex_taps; /* a tap is two floats: real and imaginary */

  double frequency; /* the offset that the mixer shifts to 0 Hz, from -rate / 2 to rate / 2 */
  double rate; /* the input sample rate, in the same unit; unused if frequency is 0 */
  guint decimation; /* input samples per output, up to ACCEL_FIR_MAX_DECIMATION; 0 means 1 */
  guint max_block; /* the upper limit for AccelFirOutput.block; 0 means 1 */

  /* The output has n = sets / channels channels, and channel c is the sum of each input channel i
   * filtered by set i * n + c. */
  gboolean is_matrix;
} AccelFirDesc;

typedef struct {
  AccelFormat format; /* F32 or CF32 */
  guint channels;
  guint block; /* input samples that are processed together; the latency is one sample less */
} AccelFirOutput;

typedef struct AccelFir AccelFir;

/* Validates @desc and fills in @output. It needs no device, and does not read the taps. */
ACCEL_API gboolean accel_fir_describe (
    const AccelFirDesc *desc, AccelFirOutput *output, GError **error);

ACCEL_API AccelFir *accel_fir_new (AccelClient *client, const AccelFirDesc *desc, GError **error);
ACCEL_API void accel_fir_free (AccelFir *plan);

/* Clears the history. The next sample has the index @position for the mixer, whose phase is 0 at
 * index 0. The phase has 64 bits, so it does not drift. */
ACCEL_API void accel_fir_reset (AccelFir *plan, guint64 position);

/* The number of output samples per channel that @length more input samples complete. */
ACCEL_API gsize accel_fir_count (const AccelFir *plan, gsize length);

/* Filters @signal, and writes that many samples to the start of @output. A signal with an empty
 * span reads as zeros, which drain the filter. */
ACCEL_API gboolean accel_fir_run (
    AccelFir *plan, const AccelSignal *signal, AccelSpan output, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelFir, accel_fir_free)

G_END_DECLS
