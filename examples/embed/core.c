/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The core alone: converts a 16-bit tone to floats, takes its spectrum, and prints the peak.
 *
 *   cc core.c $(pkg-config --cflags --libs accel-0.1) -lm && ./a.out [opencl]
 */
#include <accel/accel.h>
#include <math.h>

#define FFT_SIZE 4800
#define RATE 48000

static gboolean
find_peak (AccelDevice *device, GError **error)
{
  gint16 tone[FFT_SIZE];

  for (int i = 0; i < FFT_SIZE; i++)
    tone[i] = (gint16) lrint (16384 * sin (2 * G_PI * 440 * i / RATE));

  /* Plan once. */
  g_autoptr (AccelClient) client = accel_client_new (device, 0);
  g_autoptr (AccelConvert) convert = accel_convert_new (
      client, &(AccelConvertDesc){ .from = ACCEL_FORMAT_S16, .to = ACCEL_FORMAT_F32 }, error);
  AccelFftDesc desc = { .size = FFT_SIZE,
    .one_sided = TRUE,
    .format = ACCEL_FORMAT_F32,
    .window = { .shape = ACCEL_WINDOW_HANN },
    .output = ACCEL_FFT_DB };
  g_autoptr (AccelFft) fft = convert ? accel_fft_new (client, &desc, error) : NULL;
  g_autoptr (AccelBuffer) floats =
      fft ? accel_buffer_new (client, FFT_SIZE * sizeof (float), error) : NULL;
  g_autoptr (AccelBuffer) spectrum =
      floats ? accel_buffer_new (client, accel_fft_get_item_size (fft), error) : NULL;
  if (!spectrum)
    return FALSE;

  /* Submit a chain. The floats stay on the device. */
  AccelView from = { accel_host_span (tone, sizeof tone), { [4] = sizeof *tone } };
  AccelView to = { accel_buffer_span (floats), { [4] = sizeof (float) } };
  AccelFrames frames = { .signal = { .span = to.span, .length = FFT_SIZE }, .count = 1 };
  if (!accel_convert_run (convert, (gsize[]){ 1, 1, 1, 1, FFT_SIZE }, &from, &to, error) ||
      !accel_fft_run (fft, &frames, accel_buffer_span (spectrum), error))
    return FALSE;

  /* Wait. Mapping the buffer would also wait. */
  AccelFence fence = accel_client_fence (client);
  float *db = accel_fence_wait (&fence, error)
      ? accel_buffer_map (spectrum, ACCEL_ACCESS_READ, error)
      : NULL;
  int peak = 0;
  if (!db)
    return FALSE;
  for (int bin = 0; bin <= FFT_SIZE / 2; bin++)
    peak = db[bin] > db[peak] ? bin : peak;
  g_print ("%d Hz at %.2f dBFS on %s\n", peak * RATE / FFT_SIZE, db[peak],
      accel_device_get_info (device)->backend_name);
  accel_buffer_unmap (spectrum, db);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (AccelDevice) device = argc > 1 && g_str_equal (argv[1], "opencl")
      ? accel_device_open_opencl (NULL, TRUE, &error)
      : accel_device_open_cpu (&error);

  if (device && find_peak (device, &error))
    return 0;
  g_printerr ("%s\n", error->message);
  return 1;
}
