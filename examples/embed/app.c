/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An application with its own OpenCL context. It feeds IQ through appsrc, and reads one bin of each
 * spectrum from appsink's cl_mem, on its own queue and without a download.
 *
 *   cc app.c $(pkg-config --cflags --libs gstaccel-0.1 gstreamer-app-1.0 OpenCL) -lm
 */
#include <accel/opencl/interop.h>
#include <gst/accel/gstaccel.h>
#include <gst/app/app.h>
#include <math.h>

#define FFT_SIZE 1024
#define TONE_BIN 100
#define N_FRAMES 3

static GstBuffer *
make_tone (float amplitude)
{
  float (*iq)[2] = g_malloc (sizeof (float[FFT_SIZE][2]));

  for (int i = 0; i < FFT_SIZE; i++) {
    iq[i][0] = amplitude * (float) cos (2 * G_PI * TONE_BIN * i / FFT_SIZE);
    iq[i][1] = amplitude * (float) sin (2 * G_PI * TONE_BIN * i / FFT_SIZE);
  }
  return gst_buffer_new_wrapped (iq, sizeof (float[FFT_SIZE][2]));
}

static gboolean
print_bin (GstSample *sample, cl_command_queue queue, GError **error)
{
  AccelSpan span = { 0 };
  cl_event ready = NULL;
  float db = 0;

  gst_accel_memory_get_span (gst_buffer_peek_memory (gst_sample_get_buffer (sample), 0), &span);

  cl_mem memory = accel_span_get_cl_mem (span, ACCEL_ACCESS_READ, &ready, error);
  if (!memory)
    return FALSE;

  cl_int status = clEnqueueReadBuffer (
      queue, memory, CL_TRUE, span.offset + TONE_BIN * sizeof db, sizeof db, &db, 1, &ready, NULL);
  clReleaseEvent (ready);
  g_print ("%.1f dBFS\n", db);
  return status == CL_SUCCESS ||
      accel_fail (error, ACCEL_ERROR_DEVICE, "clEnqueueReadBuffer failed with status %d", status);
}

static gboolean
process_frames (GstElement *pipeline, cl_command_queue queue, GError **error)
{
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) fft = gst_bin_get_by_name (GST_BIN (pipeline), "fft");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  g_autoptr (GstStructure) stats = NULL;
  guint64 downloads = 0;

  for (int i = 0; i < N_FRAMES; i++) {
    gst_app_src_push_buffer (GST_APP_SRC (source), make_tone (powf (0.1F, (float) i + 1)));

    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND);
    if (!sample)
      return accel_fail (
          error, ACCEL_ERROR_DEVICE, "No spectrum arrived within the timeout of 60 s");
    if (!print_bin (sample, queue, error))
      return FALSE;
  }
  g_object_get (fft, "stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "downloads", &downloads);
  g_print ("%" G_GUINT64_FORMAT " downloads\n", downloads);
  return TRUE;
}

static gboolean
run_pipeline (cl_context context, cl_device_id id, cl_command_queue queue, GError **error)
{
  g_autoptr (AccelDevice) device = accel_device_wrap_opencl (context, id, error);
  g_autoptr (GstElement) pipeline = device
      ? gst_parse_launch (
            "appsrc name=in caps=application/x-iq,format=CF32,rate=1e6 "
            "! gpufft name=fft backend=opencl output=db ! appsink name=out sync=false",
            error)
      : NULL;

  if (*error)
    return FALSE;

  g_autoptr (GstContext) shared = gst_accel_context_new (device);
  gst_element_set_context (pipeline, shared);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  gboolean ok = process_frames (pipeline, queue, error);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return ok;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  cl_platform_id platform = NULL;
  cl_device_id id = NULL;

  gst_init (&argc, &argv);
  clGetPlatformIDs (1, &platform, NULL);
  clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL);

  cl_context context = id ? clCreateContext (NULL, 1, &id, NULL, NULL, NULL) : NULL;
  cl_command_queue queue = context ? clCreateCommandQueue (context, id, 0, NULL) : NULL;
  gboolean ok = queue && run_pipeline (context, id, queue, &error);

  if (!ok)
    g_printerr ("%s\n", error ? error->message : "There is no OpenCL device");
  g_clear_pointer (&queue, clReleaseCommandQueue);
  g_clear_pointer (&context, clReleaseContext);
  return !ok;
}
