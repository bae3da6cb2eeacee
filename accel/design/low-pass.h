/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Designs low-pass filters with a Kaiser window. Frequencies are in cycles per sample. These
 * functions are thread-safe. */
#pragma once

#include "accel/core/error.h"

G_BEGIN_DECLS

typedef struct {
  double cutoff; /* the -6 dB point, from 0 to 0.5 */
  double transition; /* the width of the transition band around the cutoff, above 0 */
  double attenuation; /* of the stopband in dB, from 20 to 140 */
} AccelLowPass;

/* The half-length that @spec needs: the tap count on each side of the center tap. It is an integer,
 * which may exceed any integer type. */
ACCEL_API double accel_low_pass_reach (const AccelLowPass *spec);

/* Returns 2 * @half_length + 1 taps whose sum is 1, for g_free(). */
ACCEL_API double *accel_low_pass_make (const AccelLowPass *spec, gsize half_length, GError **error);

G_END_DECLS
