/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Demodulates each channel of IQ to F32 audio. A plan is used by one thread at a time.
 *
 * A filter selects the band around 0 Hz, a detector and the squelch follow, and further filters
 * limit the audio bandwidth and apply de-emphasis. */
#pragma once

#include "accel/ops/fir/fir.h"

G_BEGIN_DECLS

typedef enum {
  ACCEL_DEMOD_WBFM,
  ACCEL_DEMOD_NBFM,
  ACCEL_DEMOD_AM, /* gives the modulation depth, independent of the carrier's magnitude */
  ACCEL_DEMOD_USB,
  ACCEL_DEMOD_LSB,
  ACCEL_DEMOD_MPX, /* the multiplex of broadcast FM, with its subcarriers */
  ACCEL_DEMOD_SAM, /* AM by synchronous detection */
  ACCEL_DEMOD_CW, /* a carrier at 0 Hz gives a tone at 700 Hz */
  ACCEL_DEMOD_MAGNITUDE,
} AccelDemodMode;

typedef struct {
  AccelFormat format; /* of the input: a complex one */
  guint channels; /* interleaved; 0 means 1 */
  double rate; /* the input sample rate in Hz, at least 1 */
  AccelDemodMode mode;
  double audio_rate; /* the minimum output sample rate in Hz, at least 1 */
  double bandwidth; /* of the channel in Hz; 0 selects the mode's default */
  double deviation; /* the FM deviation in Hz that gives full scale; 0 selects the mode's default */
  double deemphasis; /* the time constant in seconds; 0 disables it, and below 0 is the default */
  double squelch; /* the linear magnitude below which the audio is muted; 0 disables it */
} AccelDemodDesc;

typedef struct {
  guint decimation; /* input samples per output sample */
  guint delay; /* output samples that precede the one that stands for the first input */
  guint64 latency; /* in input samples, including that delay */
} AccelDemodOutput;

typedef struct AccelDemod AccelDemod;

/* Validates @desc and fills in @output. It needs no device. */
ACCEL_API gboolean accel_demod_describe (
    const AccelDemodDesc *desc, AccelDemodOutput *output, GError **error);

ACCEL_API AccelDemod *accel_demod_new (
    AccelClient *client, const AccelDemodDesc *desc, GError **error);
ACCEL_API void accel_demod_free (AccelDemod *plan);
ACCEL_API void accel_demod_reset (AccelDemod *plan);

/* Fades to a new AccelDemodDesc.squelch over 10 ms. Returns FALSE if that needs a new plan, as
 * enabling or disabling the squelch does in every mode except AM and SAM. */
ACCEL_API gboolean accel_demod_set_squelch (AccelDemod *plan, double squelch);

/* These two work like accel_fir_count() and accel_fir_run(). */
ACCEL_API gsize accel_demod_count (const AccelDemod *plan, gsize length);
ACCEL_API gboolean accel_demod_run (
    AccelDemod *plan, const AccelSignal *signal, AccelSpan output, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelDemod, accel_demod_free)

G_END_DECLS
