/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Benchmark cases for the elements, and the check of their output. */
#pragma once

#include "tests/benchmarks/bench.h"

typedef struct {
  const char *title;
  const char *launch; /* each "@" is replaced by the back-end properties */
  const char *caps;
  gsize n_frames; /* per buffer */
  const char *peer; /* a stock element's launch line, or NULL */
} Case;

/* Creates a temporary working directory with the tables that the cases use, and removes it. */
void cases_set_up (void);
void cases_tear_down (void);

/* Returns a buffer of noise. @values receives its count of samples, pixels or array elements. */
GBytes *case_make_input (const Case *bench_case, double *values);

char *case_get_launch_line (const Case *bench_case, const char *backend);

/* Asserts that the output on @backend matches the baseline CPU path, which the tests verify. */
void case_check_output (const Case *bench_case, GBytes *input, const char *backend);

#define AUDIO(format, channels) \
  "audio/x-raw,layout=interleaved,rate=48000,channel-mask=(bitmask)0,format=" #format \
  ",channels=" #channels
#define IQ(format, rate) "application/x-iq,format=" #format ",rate=" #rate
#define VIDEO(format, width, height) \
  "video/x-raw,framerate=60/1,format=" #format ",width=" #width ",height=" #height
#define ARRAY(format, width, height) \
  "application/x-array,format=" #format ",width=" #width ",height=" #height
