/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame loads and power conversion for the FFT kernels.
 *
 * STORED is the type of one component of a sample, PARTS is the component count (1 or 2), and
 * SAMPLE_STRIDE is that of AccelSignal.
 *  */
#include "accel/ops/convert/raw.h"
#include "accel/ops/fft/opencl-params.h"

typedef float Real;
#include "accel/ops/fft/butterflies.h"

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_ (a, b)

INLINE Complex
complex_unpack (float2 z)
{
  return complex_make (z.x, z.y);
}

INLINE float2
complex_pack (Complex z)
{
  return (float2) (z.re, z.im);
}

INLINE float
convert_power (float power, int output)
{
  if (output == OUTPUT_DB)
    return 3.01029996F * native_log2 (power < 1e-20F ? 1e-20F : power);
  return output == OUTPUT_MAGNITUDE ? sqrt (power) : power;
}

#ifdef STORED
#ifdef STORED_S24
#define SAMPLE_BYTES 3
#else
#define SAMPLE_BYTES (PARTS * sizeof (STORED))
#endif

typedef struct {
  global const uchar *samples;
  int begin, end; /* samples outside this range are zero */
  float bias;
} Frame;

INLINE Frame
frame_open (PassParams params, global const uchar *signal, uint frame, uint channel)
{
  long position = params.start + frame * params.hop;
  Frame f = {
    signal + (channel * params.channel_stride + position * SAMPLE_STRIDE) * (long) SAMPLE_BYTES,
    clamp (-position, 0L, (long) params.in_length),
    clamp (params.length - position, 0L, (long) params.in_length),
    params.bias,
  };

  return f;
}

/* Sample @n, centered but not scaled. Without @checked, @n must be in [begin, end). */
INLINE Complex
frame_get (Frame f, int n, bool checked)
{
  global const uchar *address = f.samples + n * (long) (SAMPLE_STRIDE * SAMPLE_BYTES);

  if (checked && (n < f.begin || n >= f.end))
    return complex_make (0, 0);
#if defined(STORED_S24)
  return complex_make (load_raw_s24 (address), 0);
#elif defined(STORED_F64)
  return complex_make (f64_bits_to_float (*(global const ulong *) address), 0);
#elif PARTS == 2
  return complex_unpack (convert_float2 (*(global const PASTE (STORED, 2) *) address) - f.bias);
#else
  return complex_make (*(global const STORED *) address - f.bias, 0);
#endif
}
#endif
