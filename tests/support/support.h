/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Helpers shared by the tests and benchmarks. */
#pragma once

#include "accel/accel.h"

/* Opens the device that TEST_BACKEND names: "cpu" (the default) or "opencl". The ACCEL_ variables
 * select within it. Exits with meson's code for a skipped test if there is none. */
AccelDevice *support_open_device (void);
const char *support_get_backend (void);

/* TEST_SUBSAMPLE, or 1. For slow checkers and emulators, N selects about one Nth of the cases. */
guint support_get_subsample (void);

/* The count of random cases: TEST_CASES or else @default_value, divided by TEST_SUBSAMPLE. */
guint support_count_cases (guint default_value);

/* @default_value; or, with TEST_SMALL set for a simulated device, at most twice its square root. */
guint support_limit_length (guint default_value);

/* @count random samples over the full range of @format, or from -1 to 1. Free with g_free(). */
gpointer support_make_noise (GRand *rand, AccelFormat format, gsize count);

/* The normalized value of component @index of raw samples, computed without the library. */
double support_decode (AccelFormat format, gconstpointer data, gsize index);

/* A buffer holding a copy of @data; with NULL, one of bytes 0xff, which read as NaN. */
AccelBuffer *support_buffer_new (AccelClient *client, gconstpointer data, gsize size);

/* A copy of the contents, for g_free(). */
gpointer support_buffer_read (AccelBuffer *buffer);

/* The RMS of the difference over the RMS of @expected. NaN anywhere gives infinity. */
double support_get_relative_error (const float *actual, const double *expected, gsize count);

/* A random integer from 0 to @n - 1. The second macro uses the GRand named `rand`. */
#define RANDOM_INDEX_FROM(rand, n) ((guint) g_rand_int_range (rand, 0, (gint32) (n)))
#define RANDOM_INDEX(n) RANDOM_INDEX_FROM (rand, n)

#define ASSERT_OK(call) \
  G_STMT_START \
  { \
    GError *error = NULL; \
    gboolean ok_ = !!(call); \
    g_assert_no_error (error); \
    g_assert_true (ok_); \
  } \
  G_STMT_END
