/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The built-in color maps. */
#pragma once

#include "accel/core/error.h"

G_BEGIN_DECLS

#define ACCEL_COLORMAP_SIZE 256

typedef enum {
  ACCEL_COLORMAP_VIRIDIS,
  ACCEL_COLORMAP_INFERNO,
  ACCEL_COLORMAP_TURBO,
  ACCEL_COLORMAP_GRAY,
} AccelColormap;

/* Fills @colors with the entries of @map: red, green, blue and an opaque alpha, from 0 to 255. Each
 * is within 1 of the published map. */
ACCEL_API void accel_colormap_fill (AccelColormap map, guint8 colors[ACCEL_COLORMAP_SIZE][4]);

G_END_DECLS
