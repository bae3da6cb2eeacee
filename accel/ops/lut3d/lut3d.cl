/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each work-item transforms the pixels that share one chroma sample. */
#include "accel/ops/lut3d/params.h"

INLINE void
transform_values (const Lut3dVariant *variant, const Lut3dParams *params, global const float *table,
    float values[3])
{
  float rgb[3];
  GridPosition positions[3];
  bool outside = false;

  UNROLL
  for (int c = 0; c < 3; c++) {
    rgb[c] = variant->is_rgb
        ? values[c] * params->to_rgb[c][c]
        : apply_matrix_row (params->to_rgb[c], values[0], values[1], values[2]);
    if (variant->has_curves) {
      positions[c] = get_grid_position (variant->interpolation, variant->border,
          (rgb[c] - params->lows[0][c]) * params->scales[0][c], params->sizes[0]);

      float2 pair = ((global const float2 *) (table +
          params->curves_offset))[c * params->sizes[0] + positions[c].entry];
      rgb[c] = pair.x + pair.y * positions[c].fraction;
      outside |= positions[c].outside;
    }
    if (variant->has_cube) {
      positions[c] = get_grid_position (variant->interpolation, variant->border,
          (rgb[c] - params->lows[1][c]) * params->scales[1][c], params->sizes[1]);
      outside |= positions[c].outside;
    }
  }
  if (variant->has_cube) {
    int grid_size = params->sizes[1] + 1;
    Tetrahedron t = get_tetrahedron (
        positions[0].fraction, positions[1].fraction, positions[2].fraction, grid_size);
    global const float4 *first = (global const float4 *) table + positions[0].entry +
        grid_size * (positions[1].entry + grid_size * positions[2].entry);
    float4 sum = t.weights[0] * first[0] + t.weights[1] * first[t.second] +
        t.weights[2] * first[t.third] + t.weights[3] * first[1 + grid_size + grid_size * grid_size];

    rgb[0] = sum.x;
    rgb[1] = sum.y;
    rgb[2] = sum.z;
  }
  if (outside && variant->border == ACCEL_BORDER_KEEP)
    return;
  UNROLL
  for (int c = 0; c < 3; c++) {
    rgb[c] = outside ? params->fill[c] : rgb[c];
    rgb[c] = variant->max_value ? clamp_positive (rgb[c], 1) : rgb[c];
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    values[c] = variant->is_rgb ? rgb[c] * variant->max_value
                                : apply_matrix_row (params->from_rgb[c], rgb[0], rgb[1], rgb[2]);
}

/* Byte offset of component @c in its plane of the input or the @output. */
INLINE ulong
get_component_offset (
    const Lut3dVariant *variant, const Lut3dParams *params, int output, int c, uint x, uint y)
{
  return y * params->strides[output][variant->planes[c]] + x * variant->steps[c] +
      variant->offsets[c];
}

/* Transforms a 4-byte pixel of RGB with alpha or padding. */
INLINE void
transform_word (const Lut3dVariant *variant, const Lut3dParams *params, global const float *table,
    global const uchar *from, global uchar *to)
{
  uint word = params->aligned ? *(global const uint *) from : as_uint (vload4 (0, from));
  float values[3];

  UNROLL
  for (int c = 0; c < 3; c++)
    values[c] = word >> 8 * variant->offsets[c] & 0xff;
  transform_values (variant, params, table, values);
  UNROLL
  for (int c = 0; c < 3; c++)
    word = (word & ~(0xffU << 8 * variant->offsets[c])) |
        encode_component (variant, values[c]) << 8 * variant->offsets[c];
  if (params->aligned)
    *(global uint *) to = word;
  else
    vstore4 (as_uchar4 (word), 0, to);
}

kernel void
apply_lut3d (Lut3dParams params, global const float *table, ulong table_offset,
    global const uchar *in0, ulong in0_offset, global const uchar *in1, ulong in1_offset,
    global const uchar *in2, ulong in2_offset, global uchar *out0, ulong out0_offset,
    global uchar *out1, ulong out1_offset, global uchar *out2, ulong out2_offset)
{
  const Lut3dVariant variant = SPECIALIZATION;
  int x_shift = variant.subsampled[0], y_shift = variant.subsampled[1];
  uint columns = (params.width + x_shift) >> x_shift, matrix = get_global_id (1);
  uint x = (uint) get_global_id (0) % columns, y = (uint) get_global_id (0) / columns;
  global const uchar *in[] = { in0 + in0_offset, in1 + in1_offset, in2 + in2_offset };
  global uchar *out[] = { out0 + out0_offset, out1 + out1_offset, out2 + out2_offset };
  float chroma[3] = { 0 }, sums[3] = { 0 };

  if (y << y_shift >= params.height)
    return;
  UNROLL
  for (int p = 0; p < 3; p++) {
    in[p] += matrix * params.steps[0][p];
    out[p] += matrix * params.steps[1][p];
  }
  if (variant.value_bytes == 1 && variant.steps[0] == 4) {
    transform_word (&variant, &params, table, in[0] + y * params.strides[0][0] + 4 * x,
        out[0] + y * params.strides[1][0] + 4 * x);
    return;
  }

  UNROLL
  for (int c = 1; c < variant.n_components; c++)
    chroma[c] = decode_component (&variant,
        load_value (variant.value_bytes,
            in[variant.planes[c]] + get_component_offset (&variant, &params, 0, c, x, y), 0));
  /* At the edge of an odd-sized frame, the last pixel is processed twice. */
  UNROLL
  for (int i = 0; i < 1 << (x_shift + y_shift); i++) {
    uint column = min ((x << x_shift) + (i & x_shift), (uint) params.width - 1);
    uint row = min ((y << y_shift) + (i >> x_shift), (uint) params.height - 1);
    float values[] = {
      decode_component (&variant,
          load_value (variant.value_bytes,
              in[variant.planes[0]] + get_component_offset (&variant, &params, 0, 0, column, row),
              0)),
      chroma[1], chroma[2]
    };

    transform_values (&variant, &params, table, values);
    store_value (variant.value_bytes,
        out[variant.planes[0]] + get_component_offset (&variant, &params, 1, 0, column, row), 0,
        encode_component (&variant, values[0]));
    sums[1] += values[1];
    sums[2] += values[2];
  }
  UNROLL
  for (int c = 1; c < variant.n_components; c++)
    store_value (variant.value_bytes,
        out[variant.planes[c]] + get_component_offset (&variant, &params, 1, c, x, y), 0,
        encode_component (&variant, sums[c] * (1.0F / (1 << (x_shift + y_shift)))));
}
