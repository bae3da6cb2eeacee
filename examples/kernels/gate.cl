/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Attenuates each bin whose magnitude is near or below a threshold, in dBFS for a Hann window. */
kernel void
gate (global const float2 *in, global float2 *out, uint width, float threshold)
{
  size_t i = get_global_id (0);
  float magnitude = length (in[i]) * 2 / (width - 1), limit = exp10 (threshold / 20);

  out[i] = in[i] * smoothstep (limit / 2, limit, magnitude);
}
