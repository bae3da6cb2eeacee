/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a user's kernel, whose arguments are bound by name to streams, arrays and numbers. */
#pragma once

#include "gst/base/gstaccelaggregator.h"

/* The pointers are borrowed from a snapshot of the element's properties. */
typedef struct {
  const char *source;
  const char *path; /* of the source, for error messages; or NULL */
  const char *name; /* of the kernel, or NULL if there is only one */
  const GHashTable *arrays; /* from kernel_arrays_loader, or NULL */
  const char *parameters; /* "name=number,…", or NULL */
} KernelOpDesc;

/* Loads the files of a list "name=file,…". */
extern const GstAccelFileLoader kernel_arrays_loader;

AccelOp *kernel_op_new (const KernelOpDesc *desc, const GstAccelStreamInfo *inputs, guint n_inputs,
    const GstAccelStreamInfo *output);
