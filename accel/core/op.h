/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of every streaming operation. Unstable API.
 *
 * An operation turns input frames into output frames. A frame is one sample of every channel, one
 * video frame or one array. The operation neither allocates its output nor knows timestamps.
 * Constructing one validates its parameters and fills in its AccelOpInfo, without a device;
 * accel_op_prepare() builds the plans. One thread uses it at a time.
 */
#pragma once

#include "accel/core/format.h"
#include "accel/core/signal.h"

G_BEGIN_DECLS

#define ACCEL_MAX_PLANES 4

/* As rate_d and span: the only output frame comes from the drain. */
#define ACCEL_OP_UNBOUNDED ((gint64) 1 << 60)

/* Consecutive frames in memory. The operation knows their format. */
typedef struct {
  gsize n_frames;
  AccelSpan planes[ACCEL_MAX_PLANES]; /* each to the end of its memory; only video has several */
  gsize strides[ACCEL_MAX_PLANES]; /* video: bytes from row to row */
  gsize channel_stride; /* audio and IQ: see AccelSignal */
  /* The stream has no data here. With one input, the planes are empty and read as zeros. With
   * several, they hold the nearest frame. */
  gboolean missing;
  gboolean repeated; /* with several inputs: the first frame stands for all */
} AccelChunk;

/* All zeros but the first three and the cost describe a stateless operation with one output frame
 * for each input frame. */
typedef struct {
  AccelFormat format; /* of the output */
  guint channels;
  double cost; /* points transformed or moved for each input frame */

  /* Exactly rate_n output frames for rate_d input frames; 0 means 1. After the @delay, output k
   * stands for the input at (k * rate_d + origin) / rate_n. */
  gint64 rate_n, rate_d, origin;
  gint64 delay; /* output frames at the start that the caller discards */
  /* The ratio does not apply: every output stands for the single frame that process() is given. It
   * is called with that frame until it has written count (1) frames, filling the output each time.
   */
  gboolean fans_out;

  /* The remaining fields count input frames. */
  gint64 span; /* that an output frame covers from its position; 0 means 1 */
  gint64 min_valid; /* of those, that must exist for it to be free of padding; 0 if never padded */
  gint64 latency; /* that may arrive before the output that stands for the first of them */
  gint64 tail; /* for which the output continues after the input ends */
  gint64 history; /* that must be missing before accel_op_skip() may be used */
} AccelOpInfo;

/* An oscillator that multiplies an operation's input by exp (-2 pi i * phase). 2^64 is one cycle.
 */
typedef struct {
  guint64 phase; /* at the next input frame */
  guint64 phase_increment; /* for each input frame */
} AccelOscillator;

typedef struct AccelOp AccelOp;

/* Only prepare and process are required. A gssize result is a count of output frames, or -1 with
 * @error set. An @output has room for the count that was announced. */
typedef struct {
  const char *name;

  /* Builds the plans on op->client. May take plans from @previous, which is NULL or an operation of
   * this class that is about to be freed. It is never called twice. */
  gboolean (*prepare) (AccelOp *op, AccelOp *previous, GError **error);
  /* Frees the members. Also follows a failed prepare, or none. */
  void (*finalize) (AccelOp *op);

  /* Output frames that @n_frames more input frames complete. The default follows the ratio. */
  gsize (*count) (const AccelOp *op, gsize n_frames);
  /* @inputs has one chunk for each input, all of the same length. */
  gssize (*process) (
      AccelOp *op, const AccelChunk *inputs, const AccelChunk *output, GError **error);

  /* Output frames that the end of the stream still completes; drain writes the next
   * output->n_frames of them. Without these, missing input is processed until the tail is out. */
  gsize (*count_drain) (const AccelOp *op);
  gssize (*drain) (AccelOp *op, const AccelChunk *output, GError **error);

  /* Advances over @n_frames of missing input in constant time, and writes no output. */
  void (*skip) (AccelOp *op, gsize n_frames);
  /* Clears all state; an operation without this is stateless. @position is the index of the next
   * frame in the whole stream, for oscillators. */
  void (*reset) (AccelOp *op, guint64 position);

  /* Takes on the parameters of @target, an unprepared operation of this class with the same input
   * and output shape and rate, and keeps the state. FALSE without an error means that only a drain
   * and a replacement can apply them. After FALSE, @op is unchanged. */
  gboolean (*update) (AccelOp *op, AccelOp *target, GError **error);
  /* Whether update would succeed, barring an error. It is called first, and is needed only by an
   * operation that can be a stage of a chain or be cross-faded. */
  gboolean (*can_update) (const AccelOp *op, const AccelOp *target);

  /* The remaining functions carry state into a replacement of any class, for a crossfade. */

  /* Returns the count of oscillators, and writes them to @oscillators unless that is NULL. @op may
   * be unprepared. A chain has the oscillators of its first stage. */
  guint (*get_oscillators) (const AccelOp *op, AccelOscillator *oscillators);
  void (*set_oscillators) (AccelOp *op, const AccelOscillator *oscillators);
  /* Gives @op, which has skipped the input so far, the history that it can take from @previous.
   * *@warm_up is the input that @op needs before its output is valid, and this lowers it. That and
   * @fade_length count input frames. */
  gboolean (*inherit) (
      AccelOp *op, const AccelOp *previous, gint64 fade_length, gint64 *warm_up, GError **error);
} AccelOpClass;

/* The first member of every operation. */
struct AccelOp {
  const AccelOpClass *klass;
  AccelOpInfo info;
  AccelClient *client; /* NULL until prepared */
  /* Frames since the reset, with the delay. They are updated after each class function returns. */
  gint64 n_input, n_output;
  gint64 n_padding; /* of n_input, that the drain supplied */
};

/* For constructors: a zeroed instance of @size bytes. Pass it to accel_op_set_info() next. */
ACCEL_API gpointer accel_op_new (const AccelOpClass *klass, gsize size);
ACCEL_API void accel_op_set_info (AccelOp *op, const AccelOpInfo *info);
ACCEL_API void accel_op_free (AccelOp *op);

/* After a failure, @op can only be freed. */
ACCEL_API gboolean accel_op_prepare (AccelOp *op, AccelClient *client, GError **error);

ACCEL_API gsize accel_op_count (const AccelOp *op, gsize n_frames);
ACCEL_API gssize accel_op_process (
    AccelOp *op, const AccelChunk *inputs, const AccelChunk *output, GError **error);

/* The capacity that the next accel_op_drain() needs, which is near @max_frames or lower; 0 when the
 * drain is complete. Reset @op afterwards. */
ACCEL_API gsize accel_op_count_drain (const AccelOp *op, gsize max_frames);
ACCEL_API gssize accel_op_drain (
    AccelOp *op, gsize max_frames, const AccelChunk *output, GError **error);

/* Returns the count of output frames that were skipped. */
ACCEL_API gsize accel_op_skip (AccelOp *op, gsize n_frames);
ACCEL_API void accel_op_reset (AccelOp *op, guint64 position);

/* FALSE if accel_op_update() is known to return FALSE. It changes nothing. */
ACCEL_API gboolean accel_op_can_update (const AccelOp *op, const AccelOp *target);

/* Makes the prepared *@op act as the unprepared *@target without interrupting the stream: through
 * the class's update or, if both are stateless, by exchanging them. The caller frees *@target. The
 * result is as for the class function. */
ACCEL_API gboolean accel_op_update (AccelOp **op, AccelOp **target, GError **error);

/* The class function, or 0 without one. */
ACCEL_API guint accel_op_get_oscillators (const AccelOp *op, AccelOscillator *oscillators);
/* Gives the oscillators of @op the phases of those in @phase_source and the increments of those in
 * @frequency_source. Either may be @op. It does nothing unless all three have the same count. */
ACCEL_API void accel_op_copy_oscillators (
    AccelOp *op, const AccelOp *phase_source, const AccelOp *frequency_source);

/* The update function of a class in which only the oscillators' frequencies can change. */
gboolean accel_op_update_frequencies (AccelOp *op, AccelOp *target, GError **error);

static inline gboolean
accel_op_is_stateless (const AccelOp *op)
{
  return !op->klass->reset;
}

static inline AccelSignal
accel_chunk_get_signal (const AccelChunk *chunk)
{
  return (AccelSignal){ chunk->planes[0], chunk->n_frames, chunk->channel_stride };
}

/* @n_frames of @chunk from frame @first, where frames are @frame_step bytes apart in each plane. */
static inline AccelChunk
accel_chunk_slice (const AccelChunk *chunk, gsize frame_step, gsize first, gsize n_frames)
{
  AccelChunk slice = *chunk;

  slice.n_frames = n_frames;
  for (guint p = 0; p < ACCEL_MAX_PLANES && slice.planes[p].size > 0; p++)
    slice.planes[p] = accel_span_from (slice.planes[p], first * frame_step);
  return slice;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (AccelOp, accel_op_free)

G_END_DECLS
