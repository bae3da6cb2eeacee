/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a demodulator reports about one channel at one time, in C and OpenCL C. Unstable API. */
#pragma once

/* Powers are linear, and 1 is full scale. */
typedef struct {
  float power; /* 0 only if samples are missing */
  float next_power; /* the mean over 10 ms, after any edge that changes the squelch now */
  int is_open; /* the squelch passes audio */
} AccelDemodLevel;
