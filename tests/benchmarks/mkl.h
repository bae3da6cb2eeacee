/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MKL's transforms on one thread, as a peer, from the library that BENCH_MKL names. */
#pragma once

#include "tests/benchmarks/bench.h"

typedef struct Mkl Mkl;

/* Returns NULL if BENCH_MKL is unset. */
Mkl *mkl_new (gboolean real, long size, long frames, gpointer in, gpointer out);
void mkl_free (Mkl *self);
Candidate mkl_get_candidate (Mkl *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mkl, mkl_free)
