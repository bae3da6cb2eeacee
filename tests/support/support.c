/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_SKIPPED 77

/* LeakSanitizer ignores what libraries allocate as they load, such as GLib's first table of quarks.
 * A suppression could match those only with the slow unwinder. */
void __lsan_disable (void) __attribute__ ((weak));
void __lsan_enable (void) __attribute__ ((weak));

static void
disable_leak_checks (void)
{
  if (__lsan_disable)
    __lsan_disable ();
}

__attribute__ ((used, section (".preinit_array"))) static void (*run_before_libraries) (
    void) = disable_leak_checks;

__attribute__ ((constructor)) static void
enable_leak_checks (void)
{
  if (__lsan_enable)
    __lsan_enable ();
}

const char *
support_get_backend (void)
{
  const char *backend = g_getenv ("TEST_BACKEND");

  return backend ? backend : "cpu";
}

static guint
get_env_uint (const char *variable, guint default_value)
{
  const char *text = g_getenv (variable);

  return text ? (guint) MAX (strtoul (text, NULL, 10), 1) : default_value;
}

guint
support_get_subsample (void)
{
  return get_env_uint ("TEST_SUBSAMPLE", 1);
}

guint
support_count_cases (guint default_value)
{
  return (get_env_uint ("TEST_CASES", default_value) - 1) / support_get_subsample () + 1;
}

guint
support_limit_length (guint default_value)
{
  return g_getenv ("TEST_SMALL") ? MIN (default_value, (guint) (2 * sqrt (default_value)))
                                 : default_value;
}

AccelDevice *
support_open_device (void)
{
  g_autoptr (GError) error = NULL;
  AccelDevice *device = g_str_equal (support_get_backend (), "opencl")
      ? accel_device_open_opencl (NULL, TRUE, &error)
      : accel_device_open_cpu (&error);

  if (g_error_matches (error, ACCEL_ERROR, ACCEL_ERROR_NO_DEVICE)) {
    g_printerr ("Skipped: %s\n", error->message);
    exit (EXIT_SKIPPED);
  }
  g_assert_no_error (error);
  return device;
}

gpointer
support_make_noise (GRand *rand, AccelFormat format, gsize count)
{
  const AccelFormatInfo *info = accel_format_info (format);
  gsize words = (count * info->bytes + 3) / 4;
  gpointer data = g_malloc_n (words + 1, 4);

  if (info->storage == ACCEL_FORMAT_F64) {
    for (gsize i = 0; i < count; i++)
      ((double *) data)[i] = g_rand_double_range (rand, -1, 1);
  } else if (info->storage == ACCEL_FORMAT_F32) {
    for (gsize i = 0; i < words; i++)
      ((float *) data)[i] = (float) (gint32) g_rand_int (rand) * 0x1p-31F;
  } else {
    for (gsize i = 0; i < words; i++)
      ((guint32 *) data)[i] = g_rand_int (rand);
  }
  return data;
}

double
support_decode (AccelFormat format, gconstpointer data, gsize index)
{
  const guint8 *bytes = data;

  switch (format) {
    case ACCEL_FORMAT_U8:
      return bytes[index] / 255.0;
    case ACCEL_FORMAT_U16:
      return ((const guint16 *) data)[index] / 65535.0;
    case ACCEL_FORMAT_U10_HIGH:
      return ((const guint16 *) data)[index] / 64.0 / 1023;
    case ACCEL_FORMAT_U32:
      return ((const guint32 *) data)[index] / 4294967295.0;
    case ACCEL_FORMAT_U8_CENTERED:
      return (bytes[index] - 128) / 128.0;
    case ACCEL_FORMAT_CU8:
      return (bytes[index] - 127.5) / 127.5;
    case ACCEL_FORMAT_S8:
    case ACCEL_FORMAT_CS8:
      return ((const gint8 *) data)[index] / 128.0;
    case ACCEL_FORMAT_S16:
    case ACCEL_FORMAT_CS16:
      return ((const gint16 *) data)[index] / 32768.0;
    case ACCEL_FORMAT_S24: {
      gint32 word = 0;

      memcpy ((guint8 *) &word + (G_BYTE_ORDER == G_LITTLE_ENDIAN), bytes + 3 * index, 3);
      return word / 2147483648.0;
    }
    case ACCEL_FORMAT_S32:
      return ((const gint32 *) data)[index] / 2147483648.0;
    case ACCEL_FORMAT_F64:
      return ((const double *) data)[index];
    default:
      return ((const float *) data)[index];
  }
}

AccelBuffer *
support_buffer_new (AccelClient *client, gconstpointer data, gsize size)
{
  AccelBuffer *buffer = NULL;
  gpointer mapped = NULL;

  ASSERT_OK (buffer = accel_buffer_new (client, size, &error));
  ASSERT_OK (mapped = accel_buffer_map (buffer, ACCEL_ACCESS_WRITE, &error));
  if (data)
    memcpy (mapped, data, size);
  else
    memset (mapped, 0xff, size);
  accel_buffer_unmap (buffer, mapped);
  return buffer;
}

gpointer
support_buffer_read (AccelBuffer *buffer)
{
  gpointer mapped = NULL;

  ASSERT_OK (mapped = accel_buffer_map (buffer, ACCEL_ACCESS_READ, &error));
  gpointer copy = g_memdup2 (mapped, accel_buffer_span (buffer).size);
  accel_buffer_unmap (buffer, mapped);
  return copy;
}

double
support_get_relative_error (const float *actual, const double *expected, gsize count)
{
  double error = 0, total = 0;

  for (gsize i = 0; i < count; i++) {
    error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    total += expected[i] * expected[i];
  }
  return isnan (error) ? INFINITY : error == 0 ? 0 : sqrt (error / total);
}
