/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the element tests share. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#include "gst/base/gstaccelmappedbuffer.h"
#include "tests/support/support.h"

#define F32_MONO "audio/x-raw,format=" GST_AUDIO_NE (F32) ",layout=interleaved,channels=1,rate=1000"

typedef struct {
  const char *name;
  TFun run;
} Test;

#define TEST(function) \
  { \
#function, function \
  }

/* Runs the tests as one suite, on the back end that TEST_BACKEND names. */
int run_tests (const char *name, const Test *tests, guint count);

gboolean is_opencl_backend (void);

/* A playing harness, with a bus, around a launch line in which each "@" becomes the back end. */
GstHarness *harness_new (const char *launch, const char *caps);

/* Asserts that the output has at least the fields of @text. */
void expect_caps (GstHarness *h, const char *text);

GstBuffer *make_zero_buffer (gsize size);
GstBuffer *make_buffer (gconstpointer data, gsize size);
void push_ok (GstHarness *h, GstBuffer *buffer);

/* Pushes @data in chunks of random multiples of @granularity bytes, up to @max_size. */
void push_random_chunks (
    GstHarness *h, GRand *rand, gconstpointer data, gsize size, gsize granularity, gsize max_size);

/* Waits for EOS to come out, and returns the bytes of all the buffers before it. */
GByteArray *pull_until_eos (GstHarness *h);

/* Asserts that the bus has a message of @type whose text contains @substring. */
void expect_message (GstHarness *h, GstMessageType type, const char *substring);
void expect_message_on (
    GstBus *bus, GstMessageType type, GstClockTime timeout, const char *substring);

/* A counter in the stats of the harness's element @name. */
guint64 get_stat (GstHarness *h, const char *name, const char *counter);

void set_element_property (
    GstHarness *h, const char *name, const char *property, const char *value);

/* Makes an empty directory the current one; and removes it with its files, and frees its name. */
char *enter_temporary_directory (void);
void remove_directory (char *directory);
void write_file (const char *name, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstHarness, gst_harness_teardown)
