/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the conformance test runs. A new element or operation needs only a row in cases.c. */
#pragma once

#include "accel/core/op.h"

typedef enum {
  CASE_AVERAGES = 1 << 0, /* missing frames are left out, and a retune closes the average */
  CASE_MUTES_GAPS = 1 << 1, /* missing input gives silence, which zeros would not */
  CASE_OSCILLATES = 1 << 2, /* the output after a change depends on when it was made */
  CASE_NEEDS_OPENCL = 1 << 3,
  CASE_FOLLOWS_RETUNES = 1 << 4, /* its frequencies are absolute, so a retune changes its samples */
} CaseFlags;

typedef struct {
  const char *launch; /* its element is called "subject", and each "@" becomes the back end */
  const char *caps; /* of the input */
  const char *change; /* optional "property=value" that keeps the output's shape and rate */
  const char *invalid; /* optional "property=value" that must be rejected */
  CaseFlags flags;
} ElementCase;

typedef struct {
  const char *name;
  /* @variant 1 has other parameters, but the same formats and rate. */
  AccelOp *(*create) (guint variant, GError **error);
  AccelFormat format; /* of the input, which is interleaved */
  guint n_values; /* in an input frame */
  guint n_output_values;
  CaseFlags flags;
} OpCase;

extern const ElementCase element_cases[];
extern const OpCase op_cases[];
extern const guint n_element_cases, n_op_cases;

/* Tried with default properties on every element, which must accept one of them or have a row. */
extern const char *const default_caps[];

/* Writes the files that the cases name, in the current directory. */
void write_case_files (void);
