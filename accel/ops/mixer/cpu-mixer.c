/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mixer's CPU kernel, compiled once for each instruction set. */
#include "accel/cpu/simd-math.h"

#include "accel/ops/mixer/params.h"

static void
mix_samples (const AccelDispatchArgs *args, gsize row, gsize begin, gsize end)
{
  const MixParams params = *(const MixParams *) args->params;
  const VecInt mask = params.is_real ? (Vec){ EACH_LANE (PAIR_SIGN) } < 0 : (VecInt){ 0 } - 1;
  const float *phasors = args->inputs[0];

  for (; begin < end; begin += MIX_TABLE_LENGTH) {
    double angle =
        (double) (gint64) (params.phase + begin * params.phase_increment) * (-2 * G_PI * 0x1p-64);
    float *output = (float *) args->outputs[0] + 2 * (row * params.pitch + begin);
    const float *input = params.in_place ? output : (const float *) args->inputs[1] + 2 * begin;
    Vec re = vec_splat ((float) cos (angle)),
        im = (float) sin (angle) * (Vec){ EACH_LANE (PAIR_SIGN) };
    gsize n_floats = 2 * MIN (end - begin, MIX_TABLE_LENGTH);

    for (gsize i = 0; i < n_floats; i += LANES) {
      Vec z =
          vec_complex_multiply ((Vec) ((VecInt) vec_load_partial (input + i, n_floats - i) & mask),
              vec_load (phasors + i));

      vec_store_partial (output + i, z * re + SHUFFLE (z, z, PAIR_SWAPPED) * im, n_floats - i);
    }
  }
}

const AccelMixerKernels ACCEL_ISA_SYMBOL (accel_mixer_kernels) = { mix_samples };
