/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Marks what the library exports; everything else is hidden. */
#define ACCEL_API __attribute__ ((visibility ("default")))

#define ACCEL_ERROR (accel_error_quark ())

typedef enum {
  ACCEL_ERROR_INVALID, /* a description or an argument that cannot be served */
  ACCEL_ERROR_NO_DEVICE,
  ACCEL_ERROR_NO_MEMORY,
  ACCEL_ERROR_DEVICE, /* the driver failed */
} AccelError;

ACCEL_API GQuark accel_error_quark (void);

/* Sets @error, unless it is NULL, to @code with a printf-style message. Returns FALSE. */
ACCEL_API gboolean accel_fail (GError **error, AccelError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* The source line that detected an error. */
typedef struct {
  const char *file, *function;
  int line;
} AccelErrorOrigin;

/* The calling thread's record of its most recent accel_fail(). */
ACCEL_API AccelErrorOrigin *accel_error_get_origin (void);
ACCEL_API void accel_error_set_origin (const char *file, const char *function, int line);

#define ACCEL_SET_ERROR_ORIGIN() accel_error_set_origin (__FILE__, G_STRFUNC, __LINE__)
#define accel_fail(...) (ACCEL_SET_ERROR_ORIGIN (), accel_fail (__VA_ARGS__))

/* Like g_malloc0_n(), but a failure is an error and not an abort: for sizes that users choose. */
ACCEL_API gpointer accel_try_alloc (gsize count, gsize size, GError **error);

G_END_DECLS
