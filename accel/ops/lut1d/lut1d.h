/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A 1-D LUT: uses each value x of a stream as an index into a table, at position (x - low) /
 * (high - low) * (size - 1). A plan is used by one thread at a time, and accepts matrices of any
 * size. For 8-bit and 16-bit formats, the result of every raw value is precomputed.
 */
#pragma once

#include "accel/ops/sampler/sampler.h"

G_BEGIN_DECLS

typedef enum {
  /* An entry is a float: the normalized value to output, in the input's format. For complex input
   * it is a complex gain, which the normalized magnitude selects. */
  ACCEL_CURVE_VALUES,
  ACCEL_CURVE_COLORS, /* an entry is four bytes, which are output as they are; real input only */
  ACCEL_CURVE_COLOURS = ACCEL_CURVE_COLORS,
} AccelCurveKind;

typedef struct {
  AccelFormat format; /* of the input */
  gboolean swapped; /* its values are in non-native byte order */
  AccelCurveKind kind;
  guint size; /* the entry count, from 1 to ACCEL_SAMPLER_MAX_SIDE */
  gconstpointer entries; /* copied */

  /* The inputs that select the first and the last entry: finite, and not equal. For real integer
   * formats they are code values, such as 0 and 1023 for U10_HIGH. */
  double low, high;
  gboolean auto_range; /* instead, the 1st and 99th percentiles of each matrix's finite values */

  AccelFraction fraction;
  AccelBorder border; /* ACCEL_BORDER_KEEP outputs the input, and so is invalid for colors */
  guint8 fill[ACCEL_SAMPLER_MAX_ENTRY]; /* the entry for ACCEL_BORDER_CONSTANT */

  /* The input is a video plane of unsigned 8-bit or 16-bit values, and a run has one matrix. The
   * other two members need this, and 8-bit values. */
  gboolean pictures;
  guint step; /* for colors: every @step-th value is read; 0 means 1 */
  guint pass; /* for values: bit n, from 0 to 3, passes value n of every four through unchanged */
} AccelCurveDesc;

typedef struct AccelCurve AccelCurve;

/* Creates a plan on @client's device. Returns NULL on error. */
ACCEL_API AccelCurve *accel_curve_new (
    AccelClient *client, const AccelCurveDesc *desc, GError **error);
ACCEL_API void accel_curve_free (AccelCurve *plan);

/* Maps @count matrices. @input gives their width, in values that are read, and their height. */
ACCEL_API gboolean accel_curve_run (AccelCurve *plan, const AccelMatrix *input,
    const AccelMatrix *output, gsize count, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelCurve, accel_curve_free)

G_END_DECLS
