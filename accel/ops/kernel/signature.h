/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of a user's kernel, and the pragmas that its source declares for them. */
#pragma once

#include "accel/ops/kernel/kernel.h"

typedef enum {
  ROLE_USER,
  ROLE_LOCAL_SCRATCH,
  ROLE_GLOBAL_SCRATCH,
  ROLE_STATE,
} AccelRole;

/* Factors are multiplied, and products added. */
typedef struct {
  gboolean starts_product;
  gint slot; /* of the number that is the factor, or -1 for @value */
  double value;
} AccelFactor;

typedef struct {
  AccelArg arg; /* its strings are the signature's */
  AccelRole role;
  guint lane_bytes;
  gboolean is_signed, is_constant;
  GArray *size; /* of AccelFactor, for scratch and state */
} AccelSlot;

typedef struct {
  GStringChunk *strings;
  const char *origin;
  AccelSlot slots[ACCEL_KERNEL_MAX_ARGS];
  guint n_slots, n_passed; /* those that the kernel takes come first */
  GArray *items; /* of AccelFactor, or NULL */
} AccelSignature;

/* @arguments is from accel_cl_kernel_new_with_arg_info(), and @code is the source without comments.
 */
gboolean accel_signature_init (AccelSignature *self, const char *origin, const char *arguments,
    const char *code, GError **error);
void accel_signature_clear (AccelSignature *self);

/* The index of the slot, or -1. */
gint accel_signature_find (const AccelSignature *self, const char *name);

/* Evaluates @size from the @numbers of all slots. */
double accel_evaluate_size (const GArray *size, const double *numbers);

/* Stores @value as one lane of @slot. Returns FALSE if the type cannot hold it. */
gboolean accel_slot_store (const AccelSlot *slot, gpointer to, double value);

#define ACCEL_SIGNATURE_FAIL(self, error, format, ...) \
  accel_fail (error, ACCEL_ERROR_INVALID, "%s: " format, (self)->origin, __VA_ARGS__)
