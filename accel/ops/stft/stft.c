/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/stft/stft.h"

#include "accel/core/backend.h"
#include "accel/ops/fft/streaming.h"
#include "accel/ops/framer/framer.h"
#include "accel/ops/overlap-add/overlap-add.h"

/* How many of a frame's samples exist. An average holds only frames of the highest class so far. */
typedef enum {
  COVERAGE_NONE,
  COVERAGE_PARTIAL,
  COVERAGE_COMPLETE,
} Coverage;

typedef struct {
  AccelOp op;
  AccelStftDesc desc;
  AccelFft *fft;
  AccelFramer *framer; /* for analysis */
  AccelOverlapAdd *overlap_add; /* for synthesis, unless the frames already are the signal */

  gint64 frame_index; /* of the next frame */
  Coverage coverage; /* of the frames in the running average */
  gboolean missing; /* the state of all input from @segment_start on */
  gint64 segment_start;
  gboolean is_partial;
  AccelSpan output; /* the unwritten part of the current call's output */
} AccelStftOp;

static gboolean
is_exponential (const AccelFftDesc *desc)
{
  return desc->average > 1 && desc->average_mode == ACCEL_FFT_AVERAGE_EXPONENTIAL;
}

/* In input frames: samples for analysis, and otherwise 1. */
static gint64
get_frame_length (const AccelStftDesc *desc)
{
  return desc->mode == ACCEL_STFT_ANALYSIS
      ? (gint64) desc->fft.size * MAX (desc->fft.taps_per_bin, 1)
      : 1;
}

static AccelOverlapAddDesc
get_overlap_add_desc (const AccelStftDesc *desc)
{
  return (AccelOverlapAddDesc){ desc->fft.size, desc->hop, desc->fft.channels, !desc->fft.one_sided,
    desc->synthesis_window };
}

static gboolean
is_same_window (AccelWindow a, AccelWindow b)
{
  return a.shape == b.shape && (a.shape != ACCEL_WINDOW_KAISER || a.beta == b.beta);
}

/* Whether the bins of @a and @b have the same order and unit, so that one average can hold both. */
static gboolean
has_same_bins (const AccelFftDesc *a, const AccelFftDesc *b)
{
  return a->direction == b->direction && a->height == b->height && a->scaling == b->scaling &&
      a->rate == b->rate && (a->one_sided || a->shift == b->shift) &&
      (a->direction == ACCEL_FFT_FORWARD || a->norm == b->norm);
}

/* Sets up the overlap-add for @desc, and keeps the partial sums of an existing one. */
static gboolean
configure_overlap_add (AccelStftOp *self, const AccelStftDesc *desc, GError **error)
{
  AccelOverlapAddDesc frames = get_overlap_add_desc (desc);

  if (self->overlap_add)
    return is_same_window (frames.window, self->desc.synthesis_window) ||
        accel_overlap_add_set_window (self->overlap_add, frames.window, error);
  if (desc->mode != ACCEL_STFT_SYNTHESIS ||
      (frames.hop == frames.size && frames.channels == 1 &&
          frames.window.shape == ACCEL_WINDOW_RECTANGULAR))
    return TRUE;
  self->overlap_add = accel_overlap_add_new (self->op.client, &frames, error);
  return self->overlap_add != NULL;
}

static gboolean
accel_stft_op_prepare (AccelOp *op, AccelOp *previous, GError **error)
{
  AccelStftOp *self = (AccelStftOp *) op;
  const AccelStftDesc *desc = &self->desc;
  AccelFramerDesc frames = { get_frame_length (desc), desc->hop, desc->lead,
    accel_format_info (desc->fft.format)->bytes, desc->fft.channels, desc->fft.sample_stride <= 1 };

  if (desc->mode == ACCEL_STFT_ANALYSIS &&
      !(self->framer = accel_framer_new (op->client, &frames, error)))
    return FALSE;
  self->fft = accel_fft_new (op->client, &desc->fft, error);
  return self->fft && accel_fft_set_detrend (self->fft, desc->detrend, error) &&
      configure_overlap_add (self, desc, error);
}

static void
accel_stft_op_finalize (AccelOp *op)
{
  AccelStftOp *self = (AccelStftOp *) op;

  g_clear_pointer (&self->fft, accel_fft_free);
  g_clear_pointer (&self->framer, accel_framer_free);
  g_clear_pointer (&self->overlap_add, accel_overlap_add_free);
}

static void
accel_stft_op_reset (AccelOp *op, guint64 position)
{
  AccelStftOp *self = (AccelStftOp *) op;

  accel_fft_reset (self->fft);
  if (self->framer)
    accel_framer_reset (self->framer);
  if (self->overlap_add)
    accel_overlap_add_reset (self->overlap_add);
  self->frame_index = self->segment_start = 0;
  self->missing = FALSE;
}

static gsize
accel_stft_op_count (const AccelOp *op, gsize n_frames)
{
  const AccelStftOp *self = (const AccelStftOp *) op;

  return accel_fft_count_items (
      self->fft, self->framer ? accel_framer_count (self->framer, n_frames) : n_frames);
}

/* Returns the next @count frames of the output. */
static AccelSpan
take_output (AccelStftOp *self, gsize count)
{
  AccelSpan output = self->output;

  self->output = accel_span_from (output, count * accel_fft_get_item_size (self->fft));
  return output;
}

static gboolean
transform_frames (AccelStftOp *self, const AccelFrames *frames, GError **error)
{
  self->frame_index += (gint64) frames->count;
  return accel_fft_run (self->fft, frames,
      take_output (self, accel_fft_count_items (self->fft, frames->count)), error);
}

static void
advance_frames (AccelStftOp *self, gsize count)
{
  self->frame_index += (gint64) count;
  accel_fft_seek (self->fft, self->frame_index, self->desc.hop);
}

/* Advances over *@count frames without adding them to the average, or over fewer if they complete
 * an output. */
static gboolean
omit_frames (AccelStftOp *self, gsize *count, GError **error)
{
  const AccelFftDesc *desc = &self->desc.fft;
  gboolean ok = TRUE;

  if (accel_fft_count_items (self->fft, *count) > 0) {
    *count = is_exponential (desc) ? 1 : desc->average - self->frame_index % desc->average;
    ok = (is_exponential (desc) ? accel_fft_read_average : accel_fft_finish) (
        self->fft, take_output (self, 1), error);
  }
  advance_frames (self, *count);
  return ok;
}

/* Averages the next @count of @frames, which have @coverage, and removes them from @frames. */
static gboolean
average_frames (
    AccelStftOp *self, AccelFrames *frames, gsize count, Coverage coverage, GError **error)
{
  while (count > 0) {
    AccelFrames batch = { frames->signal, frames->start, frames->hop, count };
    gboolean restarts = !accel_fft_is_averaging (self->fft) || coverage > self->coverage;

    if (restarts) {
      self->coverage = coverage;
      accel_fft_reset (self->fft);
      advance_frames (self, 0);
      /* The average of frames of zeros is that of one. */
      batch.count = coverage == COVERAGE_NONE ? 1 : count;
    }
    if (restarts || (coverage == self->coverage && coverage != COVERAGE_NONE)
            ? !transform_frames (self, &batch, error)
            : !omit_frames (self, &batch.count, error))
      return FALSE;
    frames->start += (gint64) (batch.count * batch.hop);
    frames->count -= batch.count;
    count -= batch.count;
  }
  return TRUE;
}

/* The number of further frames that start before @position. */
static gsize
count_frames_before (const AccelStftOp *self, gint64 position)
{
  return MAX (ACCEL_DIV_UP (position, (gint64) self->desc.hop) - self->frame_index, 0);
}

/* All @frames end in the current segment, so those that start before it are partial. */
static gboolean
handle_frames (const AccelFrames *frames, gpointer data, GError **error)
{
  AccelStftOp *self = data;
  AccelFrames remaining = *frames;

  if (self->desc.fft.average == 1)
    return transform_frames (self, frames, error);

  gsize n_partial = self->is_partial && !self->missing
      ? frames->count
      : MIN (count_frames_before (self, self->segment_start), frames->count);
  return average_frames (self, &remaining, n_partial, COVERAGE_PARTIAL, error) &&
      average_frames (self, &remaining, remaining.count,
          self->missing ? COVERAGE_NONE : COVERAGE_COMPLETE, error);
}

void
accel_stft_op_set_partial (AccelOp *op, gboolean is_partial)
{
  ((AccelStftOp *) op)->is_partial = is_partial;
}

static void
set_missing (AccelStftOp *self, gboolean missing)
{
  if (missing != self->missing)
    self->segment_start = self->op.n_input;
  self->missing = missing;
}

/* The rows of an array or of a video plane, as channels. */
static AccelFrames
get_row_frames (const AccelStftDesc *desc, const AccelChunk *input)
{
  gsize pitch = input->strides[0] ? input->strides[0] / accel_format_info (desc->fft.format)->bytes
                                  : desc->row_length;
  gsize hop = pitch * desc->fft.channels;
  gsize length = input->missing ? 0 : (input->n_frames - 1) * hop + desc->row_length;

  return (AccelFrames){ { input->planes[0], length, pitch }, 0, hop, input->n_frames };
}

static gssize
accel_stft_op_process (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelStftOp *self = (AccelStftOp *) op;
  gssize count = (gssize) accel_stft_op_count (op, input->n_frames);

  if (input->n_frames == 0)
    return 0;
  self->output = output->planes[0];
  set_missing (self, input->missing);
  if (self->framer) {
    AccelSignal signal = accel_chunk_get_signal (input);

    return accel_framer_push (self->framer, &signal, handle_frames, self, error) ? count : -1;
  }

  AccelFrames frames = get_row_frames (&self->desc, input);
  return handle_frames (&frames, self, error) ? count : -1;
}

static gssize
accel_stft_op_synthesize (
    AccelOp *op, const AccelChunk *input, const AccelChunk *output, GError **error)
{
  AccelStftOp *self = (AccelStftOp *) op;
  AccelFrames frames = get_row_frames (&self->desc, input);
  gssize count = (gssize) (frames.count * self->desc.hop);

  if (count == 0)
    return 0;
  if (!self->overlap_add)
    return accel_fft_run (self->fft, &frames, output->planes[0], error) ? count : -1;

  g_autoptr (AccelBuffer) buffer =
      accel_buffer_new (op->client, frames.count * accel_fft_get_item_size (self->fft), error);
  gboolean ok = buffer && accel_fft_run (self->fft, &frames, accel_buffer_span (buffer), error) &&
      accel_overlap_add_run (
          self->overlap_add, accel_buffer_span (buffer), frames.count, output->planes[0], error);
  return ok ? count : -1;
}

static void
accel_stft_op_skip (AccelOp *op, gsize n_frames)
{
  AccelStftOp *self = (AccelStftOp *) op;

  set_missing (self, TRUE);
  advance_frames (self, self->framer ? accel_framer_skip (self->framer, n_frames) : n_frames);
}

static gboolean
has_average (const AccelStftOp *self, Coverage min_coverage)
{
  return accel_fft_is_averaging (self->fft) && self->coverage >= min_coverage;
}

/* The zero-padded frames at the end of the stream that are to be transformed. */
static gsize
count_tail (const AccelStftOp *self)
{
  gboolean is_omitted = self->desc.fft.average > 1 &&
      (has_average (self, COVERAGE_COMPLETE) ||
          (self->missing && count_frames_before (self, self->segment_start) == 0));

  return self->framer && !is_omitted ? accel_framer_count_tail (self->framer) : 0;
}

static gsize
accel_stft_op_count_drain (const AccelOp *op)
{
  const AccelStftOp *self = (const AccelStftOp *) op;
  gboolean has_group = has_average (self, COVERAGE_PARTIAL) && !is_exponential (&self->desc.fft);

  /* With averaging there is no lead-out, so the tail is at most one frame. */
  return has_group ? 1 : count_tail (self);
}

static gssize
accel_stft_op_drain (AccelOp *op, const AccelChunk *output, GError **error)
{
  AccelStftOp *self = (AccelStftOp *) op;
  gsize n_tail = MIN (count_tail (self), output->n_frames);

  self->output = output->planes[0];
  set_missing (self, TRUE);
  if (n_tail > 0 && !accel_framer_push_tail (self->framer, n_tail, handle_frames, self, error))
    return -1;
  if (self->desc.fft.average == 1)
    return (gssize) n_tail;

  gboolean ok = is_exponential (&self->desc.fft) || !accel_fft_is_averaging (self->fft) ||
      accel_fft_finish (self->fft, self->output, error);
  accel_stft_op_reset (op, 0);
  return ok ? 1 : -1;
}

/* Whether the frames of @a and @b have the same positions and memory layout. */
static gboolean
has_same_frames (const AccelStftDesc *a, const AccelStftDesc *b)
{
  return a->mode == b->mode && a->hop == b->hop && a->lead == b->lead &&
      a->fft.size == b->fft.size && a->fft.taps_per_bin == b->fft.taps_per_bin &&
      a->fft.one_sided == b->fft.one_sided && a->fft.sample_stride == b->fft.sample_stride;
}

static gboolean
accel_stft_op_update (AccelOp *op, AccelOp *target, GError **error)
{
  AccelStftOp *self = (AccelStftOp *) op;
  const AccelStftDesc *desc = &((AccelStftOp *) target)->desc;
  const AccelFftDesc *from = &self->desc.fft, *to = &desc->fft;
  gboolean same_bins = has_same_bins (from, to) && from->average_mode == to->average_mode;
  gboolean is_averaging = accel_fft_is_averaging (self->fft);
  gboolean is_retune = desc->center_frequency != self->desc.center_frequency ||
      desc->frequency_hash != self->desc.frequency_hash;
  g_autoptr (AccelFft) fft = NULL;

  /* Other averages restart within their group, but an unbounded one would lose all its frames. */
  if (!has_same_frames (&self->desc, desc) || (from->average > 1 && is_retune) ||
      (from->average == ACCEL_FFT_AVERAGE_ALL && is_averaging && !same_bins))
    return FALSE;
  if (!same_bins || from->output != to->output || from->norm != to->norm ||
      from->average != to->average || !is_same_window (from->window, to->window)) {
    fft = accel_fft_new (op->client, to, error);
    if (!fft)
      return FALSE;
  }
  if (!accel_fft_set_detrend (fft ? fft : self->fft, desc->detrend, error) ||
      !configure_overlap_add (self, desc, error))
    return FALSE;
  if (fft) {
    if (is_averaging && same_bins && to->average > 1)
      accel_fft_take_average (fft, self->fft);
    accel_fft_free (self->fft);
    self->fft = g_steal_pointer (&fft);
  }
  self->desc = *desc;
  op->info = target->info;
  advance_frames (self, 0);
  return TRUE;
}

#define COMMON_FUNCTIONS \
  .prepare = accel_stft_op_prepare, .finalize = accel_stft_op_finalize, \
  .update = accel_stft_op_update

static const AccelOpClass stateless_class = { "fft", COMMON_FUNCTIONS,
  .process = accel_stft_op_process };
static const AccelOpClass analysis_class = { "stft", COMMON_FUNCTIONS, .count = accel_stft_op_count,
  .process = accel_stft_op_process, .count_drain = accel_stft_op_count_drain,
  .drain = accel_stft_op_drain, .skip = accel_stft_op_skip, .reset = accel_stft_op_reset };
static const AccelOpClass synthesis_class = { "inverse-stft", COMMON_FUNCTIONS,
  .process = accel_stft_op_synthesize, .reset = accel_stft_op_reset };

static AccelOpInfo
get_analysis_info (const AccelStftDesc *desc)
{
  const AccelFftDesc *fft = &desc->fft;
  gboolean is_unbounded = fft->average == ACCEL_FFT_AVERAGE_ALL;
  gint64 length = get_frame_length (desc), hop = desc->hop;
  gint64 group = is_unbounded || is_exponential (fft) ? 1 : fft->average;
  gint64 rate_d = MIN (hop * group, ACCEL_OP_UNBOUNDED), span = rate_d - hop + length;

  return (AccelOpInfo){ fft->output == ACCEL_FFT_COMPLEX ? ACCEL_FORMAT_CF32 : ACCEL_FORMAT_F32,
    fft->channels, (double) fft->size * fft->channels / desc->hop,
    .rate_d = is_unbounded ? ACCEL_OP_UNBOUNDED : rate_d, .origin = -(gint64) desc->lead,
    .span = is_unbounded ? ACCEL_OP_UNBOUNDED : span,
    .min_valid = desc->mode == ACCEL_STFT_ANALYSIS ? length : 0,
    .latency = desc->mode == ACCEL_STFT_ANALYSIS ? span : span - 1,
    .history = desc->mode == ACCEL_STFT_ANALYSIS || fft->average > 1 ? span : 0 };
}

static AccelOpInfo
get_synthesis_info (const AccelStftDesc *desc)
{
  return (AccelOpInfo){ desc->fft.one_sided ? ACCEL_FORMAT_F32 : ACCEL_FORMAT_CF32,
    desc->fft.channels, (double) desc->fft.size * desc->fft.channels, .rate_n = desc->hop,
    .origin = desc->lead, .delay = desc->lead, .history = ACCEL_DIV_UP (desc->lead, desc->hop) };
}

AccelOp *
accel_stft_op_new (const AccelStftDesc *desc, GError **error)
{
  gboolean is_synthesis = desc->mode == ACCEL_STFT_SYNTHESIS;
  gboolean is_stateless = desc->mode == ACCEL_STFT_PER_FRAME && desc->fft.average == 1;
  AccelOverlapAddDesc frames = get_overlap_add_desc (desc);

  if (!accel_fft_desc_check (&desc->fft, error) ||
      (is_synthesis && !accel_overlap_add_desc_check (&frames, error)))
    return NULL;

  AccelOpInfo info = is_synthesis ? get_synthesis_info (desc) : get_analysis_info (desc);
  AccelStftOp *self = accel_op_new (is_synthesis ? &synthesis_class
          : is_stateless                         ? &stateless_class
                                                 : &analysis_class,
      sizeof *self);
  self->desc = *desc;
  accel_op_set_info (&self->op, &info);
  return &self->op;
}
