/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of the control stage, in C and OpenCL C. */
#pragma once

#include "accel/ops/demod/control-params.h"
#include "accel/ops/demod/level.h"

#define CLOSE_RATIO 0.63F /* the squelch's hysteresis, 2 dB */
#define EDGE_RATIO 0.01F /* a step in power of 20 dB is the edge of a transmission */
#define MAX_OPEN_COUNT 1000

#define CTCSS_INTERVAL 16 /* nodes between two tests for the tone */
#define MIN_STEADINESS_TO_OPEN 0.88F
#define MIN_STEADINESS 0.85F

#define AGC_TARGET 0.5F
#define AGC_MIN_ENVELOPE (AGC_TARGET * 1e-4F)
#define AGC_MAX_ENVELOPE 100.0F
#define AGC_SILENCE 1e-7F

enum {
  DECISION_CLOSE,
  DECISION_HOLD,
  DECISION_OPEN
};

typedef struct {
  float re, im;
} Phasor;

/* The memory of a run, as seen from one channel. */
typedef struct {
  ControlParams params;
  /* The tone's phasors for -block_length to block_length - 1 frames from a node. */
  GLOBAL const Phasor *table;
  GLOBAL float *samples, *nodes, *output;
  size_t channel;
} Control;

INLINE GLOBAL float *
get_node (const Control *self, guint32 value, guint32 node)
{
  size_t row = value * (self->params.node_mask + 1) + (node & self->params.node_mask);

  return self->nodes + row * self->params.node_pitch + self->channel;
}

#define NODE(value, node) (*get_node (self, value, node))

INLINE GLOBAL const float *
get_frame (const Control *self, guint32 block, guint32 frame, guint32 components)
{
  size_t row = (size_t) (block & self->params.block_mask) * self->params.block_length + frame;

  return self->samples + (row * self->params.channels + self->channel) * components;
}

INLINE float
clamp_value (float value, float low, float high)
{
  return MIN (MAX (value, low), high);
}

INLINE float
zero_unless_finite (float value)
{
  return MATH (fabs) (value) < INFINITY ? value : 0;
}

INLINE float
interpolate_values (float a, float b, float weight)
{
  return a + (b - a) * weight;
}

INLINE Phasor
make_phasor (float angle)
{
  return (Phasor){ MATH (cos) (angle), MATH (sin) (angle) };
}

INLINE Phasor
multiply_phasors (Phasor a, Phasor b)
{
  return (Phasor){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

INLINE Phasor
conjugate_phasor (Phasor a)
{
  return (Phasor){ a.re, -a.im };
}

INLINE float
get_magnitude (Phasor a)
{
  return MATH (sqrt) (a.re * a.re + a.im * a.im);
}

/* The weighted mean of @value over @count nodes from @first, with the next value as its imaginary
 * part. The phase of @node is the reference for a tone of @increment radians per node. */
static Phasor
average_window (
    const Control *self, guint32 value, guint32 first, guint32 count, guint32 node, float increment)
{
  Phasor sum = { 0, 0 }, step = make_phasor (-increment);
  Phasor rotation = make_phasor (increment * (float) (gint32) (node - first));
  float total = 0, scale = 1 / (float) count;

  for (guint32 i = 0; i < count; i++) {
    float position = (float) (2 * i + 1) * scale - 1, parabola = 1 - position * position;
    float weight = parabola * parabola * parabola;
    Phasor term = multiply_phasors (
        (Phasor){ NODE (value, first + i), NODE (value + 1, first + i) }, rotation);

    sum = (Phasor){ sum.re + weight * term.re, sum.im + weight * term.im };
    total += weight;
    rotation = multiply_phasors (rotation, step);
  }
  return (Phasor){ sum.re / total, sum.im / total };
}

INLINE float
average_nodes (const Control *self, guint32 value, guint32 first, guint32 count)
{
  float sum = 0;

  for (guint32 i = 0; i < count; i++)
    sum += NODE (value, first + i);
  return sum / (float) count;
}

/* STEP_MEASURE for @width adjacent channels. @type is a constant. */
INLINE void
measure_node (const Control *self, guint32 type, guint32 width, guint32 node)
{
  guint32 length = self->params.block_length;
  guint32 components = type == CONTROL_AGC ? self->params.input_components : 2;
  float power[CONTROL_MAX_WIDTH] = { 0 }, magnitude[CONTROL_MAX_WIDTH] = { 0 };
  float re[CONTROL_MAX_WIDTH] = { 0 }, im[CONTROL_MAX_WIDTH] = { 0 };
  float scale = 1 / ((float) length * (float) length);

  for (guint32 side = 0; side < 2; side++) {
    for (guint32 n = 0; n < length; n++) {
      GLOBAL const float *frame = get_frame (self, node - 1 + side, n, components);
      float weight = (float) (side ? length - n : n) * scale;
      Phasor phasor = self->table[side * length + n];

      for (size_t c = 0; c < width; c++) {
        float a = frame[c * components], b = frame[c * components + components - 1];

        if (type == CONTROL_AGC) {
          power[c] = MAX (MAX (MATH (fabs) (a), MATH (fabs) (b)), power[c]);
          continue;
        }
        power[c] += weight * (type == CONTROL_SAM ? a * a + b * b : b * b);
        magnitude[c] += weight * b;
        re[c] += weight * phasor.re * a;
        im[c] -= weight * phasor.im * a;
      }
    }
  }
  for (size_t c = 0; c < width; c++) {
    float valid_power = zero_unless_finite (power[c] + FLT_MIN);

    get_node (self, NODE_POWER, node)[c] = valid_power;
    if (type == CONTROL_PLAIN || type == CONTROL_AGC)
      continue;
    get_node (self, NODE_TONE_RE, node)[c] = zero_unless_finite (re[c]);
    get_node (self, NODE_TONE_IM, node)[c] =
        zero_unless_finite (type == CONTROL_SAM ? magnitude[c] : im[c]);
    if (type == CONTROL_CTCSS)
      get_node (self, NODE_STEADINESS, node)[c] =
          valid_power > 0 ? magnitude[c] * magnitude[c] / valid_power : 0;
  }
}

/* Each of the two windows reaches the threshold as soon as it overlaps a strong transmission, so
 * both do only inside it. */
INLINE guint32
decide_level (const Control *self, guint32 node)
{
  if (NODE (NODE_POWER, node) == 0)
    return DECISION_CLOSE;
  if (self->params.gate == GATE_NONE)
    return DECISION_OPEN;

  float past = average_nodes (self, NODE_POWER, node - (LEVEL_LENGTH - 1), LEVEL_LENGTH);
  float future = average_nodes (self, NODE_POWER, node, LEVEL_LENGTH), high = MAX (past, future);
  float level = self->params.gate == GATE_BURST ? high : MIN (past, future);
  if (level < CLOSE_RATIO * self->params.threshold || level < EDGE_RATIO * high)
    return DECISION_CLOSE;
  return level >= self->params.threshold ? DECISION_OPEN : DECISION_HOLD;
}

/* The windowed correlation is constant only for a steady tone at the exact frequency. Its relative
 * change from node to node is the frequency error, or larger while a tone starts. Noise has energy
 * at every frequency, so the window must also hold an FM carrier throughout. */
INLINE guint32
decide_tone (const Control *self, guint32 node)
{
  guint32 first = node - CTCSS_LENGTH;

  if (average_nodes (self, NODE_STEADINESS, node + FADE_MARGIN, 4) < MIN_STEADINESS)
    return DECISION_CLOSE;
  if (node % CTCSS_INTERVAL != 0)
    return DECISION_HOLD;

  float increment = self->params.tone_increment;
  Phasor older = average_window (self, NODE_TONE_RE, first, CTCSS_LENGTH, node, increment);
  Phasor newer = average_window (self, NODE_TONE_RE, first + 1, CTCSS_LENGTH, node, increment);
  float amplitude = 2 * get_magnitude (newer), max_change = self->params.tone_tolerance * amplitude;
  float change = 2 * get_magnitude ((Phasor){ newer.re - older.re, newer.im - older.im });
  if (amplitude < 0.5F * self->params.min_tone || change > 1.6F * max_change)
    return DECISION_CLOSE;
  for (guint32 i = 0; i < CTCSS_LENGTH; i += 2 * LEVEL_LENGTH)
    if (average_nodes (self, NODE_STEADINESS, first + i, 2 * LEVEL_LENGTH) < MIN_STEADINESS_TO_OPEN)
      return DECISION_HOLD;
  return amplitude >= self->params.min_tone && change <= max_change ? DECISION_OPEN : DECISION_HOLD;
}

/* STEP_DECIDE. For the AGC, the decision is the peak over the attack time. */
INLINE void
decide_node (const Control *self, guint32 node)
{
  if (self->params.type == CONTROL_AGC) {
    float peak = 0;

    for (guint32 i = 0; i < AGC_ATTACK; i++)
      peak = MAX (peak, NODE (NODE_POWER, node + i));
    NODE (NODE_STATE, node) = peak;
    return;
  }

  guint32 level = decide_level (self, node);
  guint32 tone = self->params.type == CONTROL_CTCSS && level != DECISION_CLOSE
      ? decide_tone (self, node)
      : DECISION_OPEN;
  NODE (NODE_STATE, node) = (float) MIN (level, tone);
}

/* STEP_TRACK for all nodes of the run. The AGC's envelope does not decay in silence, so the gain
 * lasts through gaps and while the squelch is closed. */
INLINE void
track_nodes (const Control *self)
{
  guint32 first = self->params.first;
  gboolean is_agc = self->params.type == CONTROL_AGC;
  float state = NODE (NODE_STATE, first - 1), hang = is_agc ? NODE (NODE_HANG, first - 1) : 0;

  for (guint32 node = first; node != first + self->params.count; node++) {
    float decision = NODE (NODE_STATE, node);

    if (is_agc) {
      hang = decision > 0.98F * state ? self->params.agc_hang : MAX (hang - 1, 0);
      state = MIN (state, AGC_MAX_ENVELOPE) *
          (hang > 0 || decision < AGC_SILENCE ? 1 : self->params.agc_decay);
      state = MAX (MAX (state, decision), AGC_MIN_ENVELOPE);
      NODE (NODE_HANG, node) = hang;
    } else {
      state = decision >= (float) (state > 0 ? DECISION_HOLD : DECISION_OPEN)
          ? MIN (state + 1, MAX_OPEN_COUNT)
          : 0;
    }
    NODE (NODE_STATE, node) = state;
  }
}

/* The offset of the carrier in @count nodes from @first, in radians per node. The sidebands bias
 * the first estimate, and the window's output is free of them. */
INLINE float
estimate_carrier_increment (const Control *self, guint32 first, guint32 count)
{
  Phasor sum = { 0, 0 };

  for (guint32 node = first + 1; node != first + count; node++) {
    Phasor step =
        multiply_phasors ((Phasor){ NODE (NODE_TONE_RE, node), NODE (NODE_TONE_IM, node) },
            (Phasor){ NODE (NODE_TONE_RE, node - 1), -NODE (NODE_TONE_IM, node - 1) });

    sum = (Phasor){ sum.re + step.re, sum.im + step.im };
  }

  float increment = MATH (atan2) (sum.im, sum.re);
  Phasor older = average_window (self, NODE_TONE_RE, first, count - 1, first, increment);
  Phasor centered = average_window (self, NODE_TONE_RE, first, count - 1, first, 0);
  if (get_magnitude (centered) > get_magnitude (older)) {
    older = centered;
    increment = 0;
  }

  Phasor error =
      multiply_phasors (average_window (self, NODE_TONE_RE, first + 1, count - 1, first, increment),
          conjugate_phasor (older));
  return increment + MATH (atan2) (error.im, error.re);
}

/* The open nodes from @node on, counted up to one more than the lookahead. */
INLINE guint32
count_open_nodes (const Control *self, guint32 node)
{
  guint32 count = 0, lookahead = self->params.lookahead;

  if (NODE (NODE_STATE, node + lookahead) > (float) lookahead)
    return lookahead + 1;
  while (count < lookahead && NODE (NODE_STATE, node + count) > 0)
    count++;
  return count;
}

/* STEP_ESTIMATE. Windows end at the edges of a transmission. Those for a phase are symmetric, so
 * that a frequency error causes no phase error. */
INLINE void
estimate_node (const Control *self, guint32 node)
{
  guint32 type = self->params.type;

  /* Each of these envelopes is at least the node's peak, so the output cannot exceed the target. */
  if (type == CONTROL_AGC) {
    float envelope = average_nodes (self, NODE_STATE, node - (AGC_ATTACK - 1), AGC_ATTACK);

    NODE (NODE_GAIN, node) = AGC_TARGET / MAX (envelope, AGC_MIN_ENVELOPE);
    return;
  }

  guint32 n_before = MIN ((guint32) NODE (NODE_STATE, node), CARRIER_PAST + 1);
  guint32 n_after = n_before ? count_open_nodes (self, node) : 0,
          distance = MIN (n_before, n_after);
  float margin = self->params.gate == GATE_BURST ? 0 : FADE_MARGIN;
  float fade = clamp_value (((float) distance - margin) / FADE_LENGTH, 0, 1);

  NODE (NODE_GAIN, node) = fade;
  if (type == CONTROL_PLAIN)
    return;

  guint32 first = node + 1 - n_before, count = n_before + n_after - 1;
  float increment = self->params.tone_increment, carrier = 0, scale = 1;
  Phasor phasor = { 0, 0 };
  if (distance < FADE_MARGIN) {
    /* Both adjacent blocks are muted. */
  } else if (type == CONTROL_AM) {
    carrier = scale = average_window (self, NODE_TONE_RE, first, count, node, 0).re;
  } else if (type == CONTROL_SAM) {
    increment = estimate_carrier_increment (self, first, count);
    phasor =
        average_window (self, NODE_TONE_RE, node + 1 - distance, 2 * distance - 1, node, increment);

    /* The triangular weights attenuate a carrier with an offset. */
    float angle = MAX (MATH (fabs) (increment) / 2, 1e-3F), sinc = MATH (sin) (angle) / angle;
    carrier = get_magnitude (average_window (self, NODE_TONE_RE, first, count, node, increment)) /
        (sinc * sinc);

    /* Where the carrier fades below its sidebands, they set the scale. */
    float power = average_window (self, NODE_POWER, first, count, node, 0).re;
    scale = MATH (sqrt) (MAX (carrier * carrier, 2 * (power - carrier * carrier)));
  } else if (type == CONTROL_STEREO) {
    phasor =
        average_window (self, NODE_TONE_RE, node + 1 - distance, 2 * distance - 1, node, increment);

    /* The square of the phasor is the subcarrier, with its gain. */
    float magnitude = MAX (get_magnitude (phasor), FLT_MIN);
    float blend = fade * clamp_value (4 * magnitude / self->params.min_tone - 1, 0, 1);
    float factor = MATH (sqrt) (2 * blend * self->params.difference_gain) / magnitude;
    phasor = (Phasor){ phasor.re * factor, phasor.im * factor };
  } else {
    phasor = average_window (
        self, NODE_TONE_RE, node - CARRIER_PAST, CARRIER_PAST + n_after, node, increment);
  }
  NODE (NODE_GAIN, node) = zero_unless_finite (fade / scale);
  NODE (NODE_BIAS, node) = carrier;
  NODE (NODE_PHASOR_RE, node) = phasor.re;
  NODE (NODE_PHASOR_IM, node) = phasor.im;
}

/* STEP_APPLY for frames @begin to @end - 1 of the run's block @index, and @width adjacent channels.
 * @type and @components, which is that of the output, are constants. */
INLINE void
apply_block (const Control *self, guint32 type, guint32 components, guint32 width, guint32 index,
    guint32 begin, guint32 end)
{
  guint32 node = self->params.first + index, length = self->params.block_length;
  guint32 input_components = type == CONTROL_AGC ? components : 2;
  gboolean has_gain = type == CONTROL_AGC || self->params.gate != GATE_NONE;
  float gains[2][CONTROL_MAX_WIDTH], biases[2][CONTROL_MAX_WIDTH];
  float res[2][CONTROL_MAX_WIDTH], ims[2][CONTROL_MAX_WIDTH], increment = 1 / (float) length;

  for (guint32 i = 0; i < 2; i++) {
    for (size_t c = 0; c < width; c++) {
      /* Both phasors are referred to the first node. */
      Phasor phasor = multiply_phasors ((Phasor){ get_node (self, NODE_PHASOR_RE, node + i)[c],
                                            get_node (self, NODE_PHASOR_IM, node + i)[c] },
          self->table[i ? 0 : length]);

      gains[i][c] = has_gain ? get_node (self, NODE_GAIN, node + i)[c] : 1;
      biases[i][c] = get_node (self, NODE_BIAS, node + i)[c];
      res[i][c] = phasor.re;
      ims[i][c] = phasor.im;
    }
  }
  for (guint32 n = begin; n < end; n++) {
    GLOBAL const float *restrict frame = get_frame (self, node, n, input_components);
    GLOBAL float *restrict output = self->output +
        (((size_t) index * length + n) * self->params.channels + self->channel) * components;
    Phasor rotation = self->table[length + n];
    float weight = (float) n * increment;

    for (size_t c = 0; c < width; c++) {
      float a = frame[c * input_components], b = frame[c * input_components + input_components - 1];
      float gain = interpolate_values (gains[0][c], gains[1][c], weight), difference = 0;
      Phasor phasor = multiply_phasors ((Phasor){ interpolate_values (res[0][c], res[1][c], weight),
                                            interpolate_values (ims[0][c], ims[1][c], weight) },
          rotation);

      if (type == CONTROL_SAM)
        a = (a * phasor.re + b * phasor.im) / get_magnitude (phasor);
      if (type == CONTROL_AM || type == CONTROL_SAM)
        a -= interpolate_values (biases[0][c], biases[1][c], weight);
      if (type == CONTROL_CTCSS)
        a -= 2 * phasor.re;
      /* The pilot is a sine, and so is the subcarrier at twice its phase. */
      if (type == CONTROL_STEREO)
        difference = -2 * phasor.re * phasor.im * a;

      float left = zero_unless_finite ((a + difference) * gain);
      float right = zero_unless_finite ((type == CONTROL_AGC ? b : a - difference) * gain);
      output[c * components] = type == CONTROL_AM ? clamp_value (left, -1, 1) : left;
      if (components == 2)
        output[c * components + 1] = type == CONTROL_AM ? clamp_value (right, -1, 1) : right;
    }
  }
}

/* STEP_REPORT for the run's node @index. */
INLINE void
report_node (const Control *self, guint32 index)
{
  guint32 node = self->params.first + index;
  guint32 after_edge = node + (self->params.gate == GATE_BURST ? LEVEL_LENGTH : FADE_MARGIN + 1);

  ((GLOBAL AccelDemodLevel *)
          self->output)[(size_t) index * self->params.channels + self->channel] =
      (AccelDemodLevel){ NODE (NODE_POWER, node),
        average_nodes (self, NODE_POWER, after_edge, LEVEL_LENGTH), NODE (NODE_GAIN, node) > 0 };
}

/* One of the steps from STEP_DECIDE on, except STEP_APPLY, for the run's node @index. */
INLINE void
run_node_step (const Control *self, guint32 step, guint32 index)
{
  if (step == STEP_DECIDE)
    decide_node (self, self->params.first + index);
  else if (step == STEP_TRACK)
    track_nodes (self);
  else if (step == STEP_ESTIMATE)
    estimate_node (self, self->params.first + index);
  else
    report_node (self, index);
}
