/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The modes that convert an index to table entries, in C and OpenCL C. */
#pragma once

/* How a position between two entries is sampled. */
typedef enum {
  ACCEL_FRACTION_LINEAR,
  ACCEL_FRACTION_ROUND, /* the nearest entry; halves round up */
  ACCEL_FRACTION_TRUNCATE, /* the entry at the floor of the position */
} AccelFraction;

/* How a position outside [0, size - 1], after any rounding or truncation, is sampled. NaN is out of
 * range, and is clamped or wrapped to 0. */
typedef enum {
  ACCEL_BORDER_CONSTANT, /* writes the fill entry */
  ACCEL_BORDER_KEEP, /* writes nothing; overrides a constant border on the other axis */
  ACCEL_BORDER_CLAMP,
  ACCEL_BORDER_WRAP, /* also interpolates from the last entry to the first */
} AccelBorder;

/* How indices are stored. */
typedef enum {
  ACCEL_INDEX_PAIRS, /* x, y, x, y; or x alone for a 1-D table */
  ACCEL_INDEX_PLANES, /* x and y in separate spans */
  ACCEL_INDEX_BLOCKS, /* each row alternates 32 bytes of x with 32 bytes of y */
  /* One record generates a matrix of indices. Integer sums wrap at 32 bits. */
  ACCEL_INDEX_ORIGIN, /* x, y; the steps are one entry */
  ACCEL_INDEX_STEPS, /* x, y, step-x, step-y */
} AccelIndexLayout;

/* The position of chroma samples along one axis. */
typedef enum {
  ACCEL_SITING_FULL, /* not subsampled */
  ACCEL_SITING_COSITED, /* on the first of two luma pixels */
  ACCEL_SITING_CENTERED, /* midway between them */
  ACCEL_SITING_CENTRED = ACCEL_SITING_CENTERED,
} AccelSiting;
