/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Multiplies an unshifted 2-D spectrum by that of a Gaussian, @sigma pixels wide. */
kernel void
low_pass (global const float2 *in, global float2 *out, uint width, uint height, float sigma)
{
  size_t i = get_global_id (0);
  float2 position = (float2) (i % width, i / width % height) / (float2) (width, height);
  float2 frequency = position - rint (position);

  out[i] = in[i] * exp (-2 * pown (M_PI_F * sigma, 2) * dot (frequency, frequency));
}
