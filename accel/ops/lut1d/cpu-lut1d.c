/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks up precomputed results by raw value. */
#include "accel/cpu/simd.h"
#include "accel/ops/lut1d/params.h"

#if LANES > 4
/* Looks up complete vectors of bytes, and returns the byte count. A shuffle selects from 16
 * entries, and gives 0 for a negative index. So each row of 16 is XORed with the previous one, and
 * the XOR of all rows up to a byte's row is its entry. */
static gsize
look_up_bytes (
    const guint8 *table, gint32 passthrough_mask, const guint8 *in, guint8 *out, gsize count)
{
  typedef gint8 Signed __attribute__ ((vector_size (sizeof (Vec))));
  guint32 keep_mask = 0;
  VecInt rows[16];
  gsize i = 0;

  for (guint b = 0; b < 4; b++)
    keep_mask |= is_masked (passthrough_mask, b) ? 0xffU << 8 * b : 0;
  UNROLL
  for (gsize r = 0; r < 16; r++)
    rows[r] = vec_load_quads (table + 16 * r, 0) ^
        (r % 8 ? vec_load_quads (table + 16 * (r - 1), 0) : (VecInt){ 0 });
  for (; i + sizeof (Vec) <= count; i += sizeof (Vec)) {
    VecInt raw = *(const UnalignedVecInt *) (in + i), low = { 0 }, high = { 0 };
    VecInt upper = (VecInt) ((Signed) raw < 0);
    VecBytes index = (VecBytes) raw & 0x7f;

    UNROLL
    for (gsize r = 0; r < 8; r++, index -= 16) {
      low ^= (VecInt) X86 (shuffle_epi8) ((VecInt64) rows[r], (VecInt64) index);
      high ^= (VecInt) X86 (shuffle_epi8) ((VecInt64) rows[r + 8], (VecInt64) index);
    }
    *(UnalignedVecInt *) (out + i) =
        (((high & upper) | (low & ~upper)) & (gint32) ~keep_mask) | (raw & (gint32) keep_mask);
  }
  return i;
}
#endif

INLINE void
look_up_sized (gsize bytes, gsize out_bytes, const AccelDispatchArgs *args,
    const guint8 *restrict in, guint8 *restrict out, gsize begin, gsize count)
{
  const Lut1dVariant variant = *(const Lut1dVariant *) args->specialization;
  const guint8 *table = args->inputs[0];

#pragma GCC unroll 8
  for (gsize i = begin; i < count; i++) {
    gsize raw = prevent_gather (load_value (bytes, in, i * (out_bytes == 4 ? variant.step : 1)));

    store_value (out_bytes, out, i,
        out_bytes == 1 && is_masked (variant.passthrough_mask, i)
            ? raw
            : load_value (out_bytes, table, raw));
  }
}

static void
look_up_slices (const AccelDispatchArgs *args, gsize matrix, gsize begin, gsize end)
{
  const Lut1dVariant *variant = args->specialization;
  const Lut1dParams *params = args->params;
  gsize slices_per_row = ACCEL_DIV_UP (params->width, SLICE_LENGTH);

  for (gsize slice = begin; slice < end; slice++) {
    gsize x = slice % slices_per_row * SLICE_LENGTH, y = slice / slices_per_row;
    gsize count = MIN (params->width - x, SLICE_LENGTH), done = 0;
    const guint8 *in = (const guint8 *) args->inputs[1] + matrix * params->steps[0] +
        y * params->strides[0] + x * variant->step * variant->bytes;
    guint8 *out = (guint8 *) args->outputs[0] + matrix * params->steps[1] + y * params->strides[1] +
        x * variant->out_bytes;

#if LANES > 4
    if (variant->out_bytes == 1)
      done = look_up_bytes (args->inputs[0], variant->passthrough_mask, in, out, count);
#endif
    if (variant->out_bytes == 1)
      look_up_sized (1, 1, args, in, out, done, count);
    else if (variant->out_bytes == 2)
      look_up_sized (2, 2, args, in, out, 0, count);
    else if (variant->bytes == 1)
      look_up_sized (1, 4, args, in, out, 0, count);
    else
      look_up_sized (2, 4, args, in, out, 0, count);
  }
}

const AccelCpuKernel ACCEL_ISA_SYMBOL (accel_lut1d_kernel) = { look_up_slices };
