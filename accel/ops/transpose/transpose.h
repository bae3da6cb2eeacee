/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transposes, flips, crops and pads matrices. A plan accepts matrices of any size, and is used by
 * one thread at a time. */
#pragma once

#include "accel/core/matrix.h"

G_BEGIN_DECLS

/* Bytes in the largest matrix element. */
#define ACCEL_TRANSPOSE_MAX_ENTRY 8

/* Chroma subsampling. With 4:2:2, matrix widths are in pixels and an element holds two pixels.
 * Chroma is upsampled by repetition, reoriented, and averaged in pairs as (a + b + 1) >> 1. */
typedef enum {
  ACCEL_SAMPLING_FULL, /* one element per pixel */
  ACCEL_SAMPLING_422_CHROMA, /* a plane with one byte for each two pixels of a row */
  ACCEL_SAMPLING_YUY2, /* packed: Y0 U Y1 V */
  ACCEL_SAMPLING_UYVY, /* packed: U Y0 V Y1 */
} AccelSampling;

/* An orientation. The flips apply after the transpose: { TRUE, TRUE, FALSE } rotates clockwise. */
typedef struct {
  gboolean transpose;
  gboolean flip_x, flip_y; /* reverse each row; reverse the order of rows */
} AccelTurn;

typedef struct {
  AccelTurn turn;
  guint entry_bytes; /* per element: 1, 2, 3, 4 or 8; 1 for 4:2:2 chroma, 4 for packed 4:2:2 */
  AccelSampling sampling;
  guint8 fill[ACCEL_TRANSPOSE_MAX_ENTRY]; /* the element to pad with, in memory order */
} AccelTransposeDesc;

typedef struct AccelTranspose AccelTranspose;

ACCEL_API AccelTranspose *accel_transpose_new (
    AccelClient *client, const AccelTransposeDesc *desc, GError **error);
ACCEL_API void accel_transpose_free (AccelTranspose *plan);

/* Writes each of @count matrices of @input to the top left corner of its @output matrix, cropped or
 * padded on the right and at the bottom. @input and @output must not overlap. */
ACCEL_API gboolean accel_transpose_run (AccelTranspose *plan, const AccelMatrix *input,
    const AccelMatrix *output, gsize count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelTranspose, accel_transpose_free)

G_END_DECLS
