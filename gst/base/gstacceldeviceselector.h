/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device of an element: its `backend`, `device` and `n-threads` properties, the choice that
 * `auto` makes, and the memory and counters that follow from it. Part of both base classes. */
#pragma once

#include "gst/accel/gstaccelmemory.h"
#include "gst/base/gstaccelstreaminfo.h"

typedef struct {
  GstElement *element; /* whose lock guards `client` and the fields after it against readers */
  GstDebugCategory *debug;
  GstAccelBackend backend;
  char *device;
  guint n_threads;
  gboolean started, needs_opencl;

  gboolean is_cpu; /* the client is the CPU back end's */
  GstAllocator *allocator;
  AccelClient *client;
  AccelStats previous_stats; /* of earlier clients since the start */
  const char *backend_name;
  char *device_name;
} GstAccelDeviceSelector;

/* What `auto` decides by. Cost is in points transformed or moved. */
typedef struct {
  GstPad *sinkpad;
  GstBuffer *first; /* the first buffer with these caps */
  double buffer_cost, cost_per_second;
} GstAccelWorkload;

/* Installs the properties and `stats`, which the class then passes to the next two. */
void gst_accel_device_selector_install (GObjectClass *object_class);
void gst_accel_device_selector_set_property (
    GstAccelDeviceSelector *self, guint id, const GValue *value, GParamSpec *pspec);
void gst_accel_device_selector_get_property (
    const GstAccelDeviceSelector *self, guint id, GValue *value);

/* Selects the device for @workload, and asks upstream to reconfigure if the allocator changes.
 * Without a @workload, `auto` keeps the current device or takes the CPU. */
gboolean gst_accel_device_selector_select (
    GstAccelDeviceSelector *self, const GstAccelWorkload *workload, GError **error);

/* Moves to the CPU if `auto` had chosen the device that failed with @cause. */
gboolean gst_accel_device_selector_fall_back (GstAccelDeviceSelector *self, const GError *cause);

/* Proposes our allocator, and a pool where buffers have a fixed size. It fails without a device,
 * but the first buffer reports that. */
gboolean gst_accel_device_selector_propose (GstAccelDeviceSelector *self, GstQuery *query);

/* Releases the device. The counters stay readable until the next start. */
void gst_accel_device_selector_set_started (GstAccelDeviceSelector *self, gboolean started);
void gst_accel_device_selector_clear (GstAccelDeviceSelector *self);
