/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Periodic windows, as scipy.signal.get_window gives them. */
#pragma once

#include "accel/core/error.h"

G_BEGIN_DECLS

#define ACCEL_WINDOW_MAX_BETA 100.0

typedef enum {
  ACCEL_WINDOW_RECTANGULAR,
  ACCEL_WINDOW_HANN,
  ACCEL_WINDOW_HAMMING,
  ACCEL_WINDOW_BLACKMAN,
  ACCEL_WINDOW_BLACKMAN_HARRIS,
  ACCEL_WINDOW_FLATTOP,
  ACCEL_WINDOW_KAISER,
} AccelWindowShape;

typedef struct {
  AccelWindowShape shape;
  double beta; /* for Kaiser: 0 to ACCEL_WINDOW_MAX_BETA */
} AccelWindow;

/* Returns @length (at least 1) weights with a peak of 1, for g_free(). */
ACCEL_API double *accel_window_make (AccelWindow window, gsize length, GError **error);

G_END_DECLS
