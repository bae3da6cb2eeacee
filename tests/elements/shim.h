/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interposes the OpenCL functions in the program that links it, to inject failures. It also reports
 * every device as a GPU, so that `auto` selects it. */
#pragma once

#include <glib.h>

typedef struct {
  gint countdown; /* the call that brings this to 0 fails */
  gboolean
      is_asynchronous; /* only kernels count; that one is enqueued but not run, and waits fail */
  gboolean miscompiles; /* a constant of the FFT is wrong */

  const char *failed_call; /* the function that failed, or NULL */
  guint n_compilations;
} Shim;

extern Shim shim;
