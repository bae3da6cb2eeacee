/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/convert/cpu.h"
#include "accel/samples-orc.h"

/* ORC takes its count as an int. */
#define MAX_CHUNK_SIZE (1 << 24)

/* These functions have no device, so the instruction set is chosen once. */
static AccelIsa
get_isa (void)
{
  static gsize chosen; /* plus one */

  if (g_once_init_enter (&chosen)) {
    g_autoptr (AccelDevice) cpu = accel_device_open_cpu (NULL);

    g_once_init_leave (&chosen, 1 + (cpu ? accel_cpu_get_isa (cpu) : ACCEL_ISA_BASE));
  }
  return chosen - 1;
}

void
accel_convert_to_float (AccelFormat format, float *to, gconstpointer from, gsize count)
{
  ACCEL_ISA_TABLE (accel_sample_loops, get_isa ())->to_float (format, to, from, count);
}

void
accel_convert_from_float (AccelFormat format, gpointer to, const float *from, gsize count)
{
  ACCEL_ISA_TABLE (accel_sample_loops, get_isa ())->from_float (format, to, from, count);
}

void
accel_convert_wide (
    AccelFormat to_format, gpointer to, AccelFormat from_format, gconstpointer from, gsize count)
{
  ACCEL_ISA_TABLE (accel_sample_loops, get_isa ())
      ->high_precision (to_format, to, from_format, from, count);
}

void
accel_convert_restride (
    gpointer to, gsize to_stride, gconstpointer from, gsize from_stride, guint bytes, gsize count)
{
  ACCEL_ISA_TABLE (accel_stride_loops, get_isa ())
      ->restride (to, to_stride, from, from_stride, bytes, count);
}

static int
get_chunk_size (gsize count, gsize done)
{
  return (int) MIN (count - done, MAX_CHUNK_SIZE);
}

void
accel_convert_swap (gpointer data, guint bytes, gsize count)
{
  for (gsize done = 0; done < count; done += MAX_CHUNK_SIZE) {
    if (bytes == 2)
      accel_orc_swap_2 ((guint16 *) data + done, get_chunk_size (count, done));
    else if (bytes == 4)
      accel_orc_swap_4 ((guint32 *) data + done, get_chunk_size (count, done));
    else if (bytes == 8)
      accel_orc_swap_8 ((guint64 *) data + done, get_chunk_size (count, done));
  }
}
