/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small launch line for each element, for the tests that drive them all. */
#pragma once

#include "tests/elements/common.h"

typedef struct {
  const char *launch; /* the element under test is named "it" */
  const char *caps[2]; /* a change between them drains the element */
  const char *property; /* one that can change while playing */
  const char *values[2]; /* of the property; the first is that of the launch line */
  const char *reference; /* optional: another launch line with the same output */
} Scenario;

extern const Scenario scenarios[];
extern const guint n_scenarios;

/* Writes the files that scenarios name, in the current directory. */
void scenarios_write_files (void);

/* Whether this build has the scenario's elements, and the back end under test can run them. */
gboolean scenario_is_available (const Scenario *scenario);

/* Noise for a random number of frames of @caps. */
GBytes *scenario_create_input (const char *caps, GRand *rand);

/* The size in bytes that every buffer of @caps must have, or 1 if it may have any. */
gsize scenario_get_alignment (const char *caps);

/* Pushes @input, which starts at @time, in as few buffers as @caps allow. */
void scenario_push_input (GstHarness *h, const char *caps, GBytes *input, GstClockTime time);

/* Appends the bytes of the buffers that @h has. Returns FALSE at one that cannot be mapped. */
gboolean collect_output (GstHarness *h, GByteArray *output);

/* A harness that runs @launch on the CPU. */
GstHarness *scenario_create_reference (const char *launch, const char *caps);

/* Asserts that @output equals @expected, both of @caps, or unless @is_complete, its
 * start. */
void scenario_compare_output (const Scenario *scenario, const GstCaps *caps,
    const GByteArray *output, const GByteArray *expected, gboolean is_complete);

/* The same, for what the scenario's reference, or else its launch line, gives for @input and EOS.
 */
void scenario_check_output (const Scenario *scenario, const char *caps, GBytes *input,
    GstClockTime time, const GByteArray *output, gboolean is_complete);
