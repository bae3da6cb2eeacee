/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters and the memory layout of the control stage's kernel, in C and OpenCL C.
 *
 * The input is divided into blocks of about 1 ms. Node k is the start of block k, and holds the
 * values of the control rate. Blocks and nodes are stored in ring buffers, and their indices wrap.
 */
#pragma once

#include "accel/core/portable.h"

/* Input frames are pairs of the audio and the channel's magnitude, unless stated. */
enum {
  CONTROL_PLAIN, /* only the squelch */
  CONTROL_AM, /* gives the modulation depth */
  CONTROL_SAM, /* the same by synchronous detection; the input is complex */
  CONTROL_STEREO, /* decodes the multiplex of broadcast FM */
  CONTROL_CTCSS, /* the squelch also requires the tone, which is subtracted from the audio */
  CONTROL_AGC, /* the input is audio, in the layout of the output */
};

enum {
  GATE_NONE, /* a node is open unless samples are missing, and the audio is not faded */
  GATE_CARRIER, /* the audio fades in after a transmission starts, and out before it ends */
  GATE_BURST, /* the fades are outside the transmission, which may be a single pulse */
};

/* In the order of execution. Only STEP_TRACK is serial, and only over nodes. */
enum {
  STEP_FILL, /* marks samples as missing, with NaN */
  STEP_MEASURE, /* samples to the statistics of a node */
  STEP_DECIDE, /* statistics to a decision */
  STEP_TRACK, /* decisions to a state */
  STEP_ESTIMATE, /* states and statistics to coefficients */
  STEP_APPLY, /* interpolated coefficients and delayed samples to the output */
  STEP_REPORT, /* nodes to an AccelDemodLevel each */
};

/* The values of a node. The statistics are means over the two adjacent blocks, with triangular
 * weights, which suppress aliasing to the control rate. */
enum {
  NODE_POWER, /* 0 if a sample is missing or not finite. For the AGC, the peak magnitude */
  NODE_TONE_RE, /* the correlation with the table's phasors, which have phase 0 at the node */
  NODE_TONE_IM,
  NODE_STEADINESS, /* squared mean magnitude over power: 1 for FM, and about 0.8 for noise */
  NODE_STATE, /* the decision, and then the count of consecutive open nodes or the AGC's envelope */
  NODE_HANG, /* nodes until the AGC's envelope decays */
  NODE_GAIN,
  NODE_BIAS, /* subtracted before the gain */
  NODE_PHASOR_RE, /* of the carrier, the pilot or the CTCSS tone */
  NODE_PHASOR_IM,
  N_NODE_VALUES,
};

/* Lengths in nodes. */
#define LEVEL_LENGTH 10 /* of the squelch's two windows, which end and start at a node */
#define FADE_MARGIN 2 /* open nodes at each end of a carrier that remain muted */
#define FADE_LENGTH 10
#define CARRIER_PAST 32 /* the window for a carrier extends this far before and after a node */
#define CARRIER_FUTURE 14
#define CTCSS_LENGTH 200 /* of the window that detects the tone */
#define AGC_ATTACK 7

typedef struct {
  guint32 type, gate;
  guint32 channels, input_components, output_components; /* components are floats per channel */
  guint32 block_length; /* in frames */
  guint32 lookahead; /* states after a node that its coefficients depend on */
  float threshold; /* the power that opens the squelch */

  /* The pilot or the CTCSS tone. */
  float tone_increment; /* in radians per node */
  float min_tone; /* the amplitude at which it counts as present */
  float tone_tolerance; /* CTCSS: the frequency error that is accepted, in radians per node */
  float difference_gain; /* stereo: compensates the discriminator's loss at the subcarrier */

  float agc_hang, agc_decay; /* in nodes, and a factor per node */

  /* Samples are [block][frame][channel][component], and nodes are [value][node][channel]. */
  guint32 block_mask, node_mask, node_pitch;
  guint32 step, first, count; /* nodes or blocks of this run; floats for STEP_FILL */
} ControlParams;

#ifndef __OPENCL_VERSION__
#include "accel/cpu/cpu.h"

/* The CPU processes this many adjacent channels together. */
#define CONTROL_MAX_WIDTH 16

typedef struct {
  AccelDispatchFunc run;
} AccelControlKernels;

ACCEL_ISA_DECLARE (AccelControlKernels, accel_control_kernels);
#else
#define CONTROL_MAX_WIDTH 1
#endif
