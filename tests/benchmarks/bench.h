/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times an element against its peers, and prints the rows of a Markdown table. */
#pragma once

#include "gst/base/gstaccelmappedbuffer.h"
#include "tests/support/support.h"

/* A GPU cycles through this many bytes of frames, so that they do not stay in its cache. */
#define BENCH_GPU_BYTES (256 << 20)

typedef struct {
  const char *name;
  void (*run) (gpointer data); /* runs the workload once */
  void (*sync) (gpointer data); /* optional: waits for it to complete */
  gpointer data;
  double seconds; /* for one run */
} Candidate;

/* Any arguments are glob patterns, and only the rows that match one are run. */
void bench_init (int argc, char **argv);
gboolean bench_is_selected (const char *row);

/* Whether there is an OpenCL device that is not a CPU. It is kept open. */
gboolean bench_has_gpu (void);

/* Times the candidates in interleaved rounds, under the same load, and keeps each one's minimum. */
void bench_time (Candidate *candidates, guint count);

/* Prints a row with the throughput of @amount in @unit. The first candidate is ours; the others are
 * peers if they were timed. Returns our speedup over the fastest peer, or 0. If ours is a harness,
 * the last column compares it with a copy of as many bytes as it reads and writes, on the GPU if
 * @row starts with "GPU". */
double bench_report (
    const char *row, double amount, const char *unit, const Candidate *candidates, guint count);

/* Runs the command in the environment's @variable with these arguments, and returns the seconds
 * that it prints; 0 if there is none. */
double bench_run_external (
    const char *variable, const char *workload, guint64 first, guint64 second, guint64 third);

/* An element between two bare pads, which receives the same buffer repeatedly. */
typedef struct {
  GstElement *element;
  GstPad *src, *sink;
  GQueue inputs, outputs; /* the newest last; there are as many of each */
  guint64 pushes, bytes; /* in and out, so far */
  AccelClient *sync_client; /* on the element's device, if it has one */
  AccelBuffer *sync_buffer;
} Harness;

/* The input holds a copy of @data, in memory from the allocator that the element proposes. */
Harness *harness_new (const char *launch, const char *caps, gconstpointer data, gsize size);
void harness_free (Harness *harness);
void harness_push (gpointer harness);
Candidate harness_get_candidate (Harness *harness, const char *name);

/* Cycles through @count copies of the input, and as many outputs. */
void harness_cycle_buffers (Harness *harness, guint count);

/* A copy of the first @size bytes of the last output, for g_free(). */
gpointer harness_read_output (Harness *harness, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Harness, harness_free)
