/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain: operations on sampled signals, connected in series, as one operation. Unstable API.
 *
 * The input is divided into slices, and each slice passes through every stage before the next one
 * starts. On the CPU, the data between stages therefore stays in the cache. On OpenCL, the stages
 * are queued without a host wait.
 */
#pragma once

#include "accel/core/op.h"

G_BEGIN_DECLS

typedef struct {
  /* Unprepared. It has one input, follows its rate ratio, and uses the default drain. */
  AccelOp *op;
  gboolean planar_output; /* it writes one row per channel, and not interleaved frames */
  /* Its input frames that stand for missing input of the chain, or for the time before the stream,
   * arrive as missing chunks. For nonlinear stages, which would amplify a filter's ringing. */
  gboolean masks_gaps;
  guint guard_length; /* its input frames after each gap that are masked too */
} AccelChainStage;

/* Takes ownership of the operations in @stages. @input_frame_step is the distance between the
 * frames of an input chunk, in bytes. */
ACCEL_API AccelOp *accel_chain_new (
    const AccelChainStage *stages, guint n_stages, gsize input_frame_step);

/* The number of bytes that one stage should produce before the next stage reads them. */
gsize accel_chain_get_slice_size (const AccelClient *client);

/* A GPU's slice is far larger than most streams need. So a stage starts with buffers for this many
 * bytes of a slice, and enlarges them when a longer chunk arrives. */
#define ACCEL_CHAIN_INITIAL_SIZE ((gsize) 1 << 20)

/* Replaces *@buffer, which may be NULL, if it has fewer than @size bytes. The contents are lost. */
gboolean accel_chain_reserve (
    AccelBuffer **buffer, AccelClient *client, gsize size, GError **error);

/* For the installed plan functions: checks the spans, and processes @signal with @op, whose output
 * is interleaved. A signal with an empty span is missing input. */
gboolean accel_op_process_signal (AccelOp *op, const AccelSignal *signal, gsize input_frame_step,
    AccelSpan output, GError **error);

/* The size in bytes of one interleaved output frame of an operation on sampled signals. */
static inline gsize
accel_op_get_frame_size (const AccelOp *op)
{
  return (gsize) accel_format_info (op->info.format)->bytes * op->info.channels;
}

G_END_DECLS
