/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/core/error.h"

GQuark
accel_error_quark (void)
{
  return g_quark_from_static_string ("accel-error-quark");
}

AccelErrorOrigin *
accel_error_get_origin (void)
{
  static _Thread_local AccelErrorOrigin origin;

  return &origin;
}

void
accel_error_set_origin (const char *file, const char *function, int line)
{
  *accel_error_get_origin () = (AccelErrorOrigin){ file, function, line };
}

gboolean (accel_fail) (GError **error, AccelError code, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, g_error_new_valist (ACCEL_ERROR, code, format, args));
  va_end (args);
  return FALSE;
}

gpointer
accel_try_alloc (gsize count, gsize size, GError **error)
{
  gpointer data = g_try_malloc0_n (MAX (count, 1), size);

  if (!data)
    accel_fail (error, ACCEL_ERROR_NO_MEMORY, "Out of memory for %.0f bytes",
        (double) count * (double) size);
  return data;
}
