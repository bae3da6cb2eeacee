/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/benchmarks/ffmpeg.h"

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/pixdesc.h>

struct Ffmpeg {
  AVFilterGraph *graph;
  AVFilterContext *source, *sink;
  AVFrame *input, *output;
};

static void
ffmpeg_run (gpointer data)
{
  const Ffmpeg *self = data;

  av_frame_unref (self->output);
  g_assert_cmpint (av_buffersrc_write_frame (self->source, self->input), >=, 0);
  g_assert_cmpint (av_buffersink_get_frame (self->sink, self->output), >=, 0);
}

Candidate
ffmpeg_get_candidate (Ffmpeg *self, const char *name)
{
  return (Candidate){ name, ffmpeg_run, .data = self };
}

static Ffmpeg *
open_graph (const char *line, const char *source, const char *sink)
{
  AVFilterGraph *graph = avfilter_graph_alloc ();
  Ffmpeg *self = g_new (Ffmpeg, 1);

  graph->nb_threads = 1;
  g_assert_cmpint (avfilter_graph_parse_ptr (graph, line, NULL, NULL, NULL), >=, 0);
  g_assert_cmpint (avfilter_graph_config (graph, NULL), >=, 0);
  *self = (Ffmpeg){ graph, avfilter_graph_get_filter (graph, source),
    avfilter_graph_get_filter (graph, sink), av_frame_alloc (), av_frame_alloc () };
  return self;
}

static void
fill_with_noise (AVFrame *frame, gboolean floats)
{
  g_autoptr (GRand) rand = g_rand_new ();

  av_frame_get_buffer (frame, 0);
  for (AVBufferRef **plane = frame->buf; *plane; plane++) {
    guint32 *words = (guint32 *) (*plane)->data;

    for (gsize i = 0; i < (*plane)->size / sizeof *words; i++) {
      words[i] = g_rand_int (rand);
      if (floats)
        ((float *) words)[i] = (float) g_rand_double (rand);
    }
  }
}

Ffmpeg *
ffmpeg_new_video (const char *filter, const char *pixel_format, int width, int height)
{
  g_autofree char *line =
      g_strdup_printf ("buffer@in=video_size=%dx%d:pix_fmt=%s:time_base=1/25,%s,buffersink@out",
          width, height, pixel_format, filter);
  Ffmpeg *self = open_graph (line, "buffer@in", "buffersink@out");

  self->input->width = width;
  self->input->height = height;
  self->input->format = av_get_pix_fmt (pixel_format);
  fill_with_noise (
      self->input, (av_pix_fmt_desc_get (self->input->format)->flags & AV_PIX_FMT_FLAG_FLOAT) != 0);
  return self;
}

Ffmpeg *
ffmpeg_new_stereo (const char *filter, int rate, int samples)
{
  g_autofree char *line = g_strdup_printf (
      "abuffer@in=sample_rate=%d:sample_fmt=fltp:channel_layout=stereo,%s,abuffersink@out", rate,
      filter);
  Ffmpeg *self = open_graph (line, "abuffer@in", "abuffersink@out");

  self->input->nb_samples = samples;
  self->input->sample_rate = rate;
  self->input->format = AV_SAMPLE_FMT_FLTP;
  av_channel_layout_default (&self->input->ch_layout, 2);
  fill_with_noise (self->input, TRUE);
  return self;
}

void
ffmpeg_free (Ffmpeg *self)
{
  av_frame_free (&self->input);
  av_frame_free (&self->output);
  avfilter_graph_free (&self->graph);
  g_free (self);
}
