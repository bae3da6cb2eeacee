/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns the reports of a demodulator into squelch and level messages on the bus. Only the streaming
 * thread uses it. */
#pragma once

#include "accel/ops/demod/demod-op.h"
#include "gst/base/gstaccelbasetransform.h"

G_BEGIN_DECLS

typedef struct DemodMonitor DemodMonitor;

/* @element is borrowed. */
DemodMonitor *demod_monitor_new (GstAccelBaseTransform *element);
void demod_monitor_free (DemodMonitor *self);

/* @caps apply from the element's next input frame. */
void demod_monitor_add_caps (DemodMonitor *self, GstCaps *caps);

/* Posts the messages for @report. @interval is the time between level messages, or 0 for none. */
void demod_monitor_add_report (
    DemodMonitor *self, const AccelDemodReport *report, GstClockTime interval);

G_END_DECLS
