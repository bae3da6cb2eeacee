/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One of FFmpeg's filters on one thread, as a peer. */
#pragma once

#include "tests/benchmarks/bench.h"

typedef struct Ffmpeg Ffmpeg;

/* The filter receives the same frame of noise repeatedly. */
Ffmpeg *ffmpeg_new_video (const char *filter, const char *pixel_format, int width, int height);
Ffmpeg *ffmpeg_new_stereo (const char *filter, int rate, int samples);
void ffmpeg_free (Ffmpeg *self);
Candidate ffmpeg_get_candidate (Ffmpeg *self, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Ffmpeg, ffmpeg_free)
