/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/mkl.h"

#include <dlfcn.h>

/* The values of mkl_dfti.h, so that building needs no MKL. */
enum {
  CONJUGATE_EVEN_STORAGE = 10,
  NUMBER_OF_TRANSFORMS = 7,
  PLACEMENT = 11,
  INPUT_DISTANCE = 14,
  OUTPUT_DISTANCE = 15,
  COMPLEX = 32,
  REAL = 33,
  COMPLEX_COMPLEX = 39,
  NOT_INPLACE = 44,
};

typedef long (*Function) (gpointer descriptor, ...);

struct Mkl {
  gpointer library, descriptor, in, out;
  Function forward;
};

static Function
find_function (const Mkl *self, const char *name)
{
  return (Function) dlsym (self->library, name);
}

Mkl *
mkl_new (gboolean real, long size, long frames, gpointer in, gpointer out)
{
  const long options[][2] = { { PLACEMENT, NOT_INPLACE }, { NUMBER_OF_TRANSFORMS, frames },
    { INPUT_DISTANCE, size }, { OUTPUT_DISTANCE, real ? size / 2 + 1 : size },
    { CONJUGATE_EVEN_STORAGE, COMPLEX_COMPLEX } };

  if (!g_getenv ("BENCH_MKL"))
    return NULL;
  g_setenv ("MKL_THREADING_LAYER", "sequential", TRUE);

  Mkl *self = g_new (Mkl, 1);
  *self = (Mkl){ dlopen (g_getenv ("BENCH_MKL"), RTLD_NOW), NULL, in, out, NULL };
  if (!self->library)
    g_error ("%s", dlerror ());

  long status = find_function (self, "DftiCreateDescriptor_s_1d") (
      &self->descriptor, real ? REAL : COMPLEX, size);
  for (guint i = 0; i < G_N_ELEMENTS (options) - !real && status == 0; i++)
    status = find_function (self, "DftiSetValue") (self->descriptor, options[i][0], options[i][1]);
  g_assert_true (
      status == 0 && find_function (self, "DftiCommitDescriptor") (self->descriptor) == 0);
  self->forward = find_function (self, "DftiComputeForward");
  return self;
}

void
mkl_free (Mkl *self)
{
  find_function (self, "DftiFreeDescriptor") (&self->descriptor);
  g_free (self);
}

static void
mkl_run (gpointer data)
{
  const Mkl *self = data;

  g_assert_cmpint (self->forward (self->descriptor, self->in, self->out), ==, 0);
}

Candidate
mkl_get_candidate (Mkl *self)
{
  return (Candidate){ "MKL", mkl_run, .data = self };
}
