/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A scalar reference for the sampler, in doubles. */
#pragma once

#include "tests/support/support.h"

/* Computes @task, whose spans are host memory, as a plan for @desc would. */
void reference_sample (const AccelSamplerDesc *desc, const AccelSampleTask *task);

/* The address of the index for @axis at column @x and row @y. In a record, @x selects the field. */
guint8 *reference_get_index_address (const AccelSamplerDesc *desc, const AccelIndex *index,
    gsize matrix, guint axis, gsize x, gsize y);
