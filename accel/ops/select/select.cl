/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "accel/ops/select/params.h"

kernel void
select_channels (SelectParams params, global const uchar *indices, ulong indices_offset,
    global const uchar *input, ulong input_offset, global uchar *output, ulong output_offset)
{
  uint word = get_global_id (0), element_words = params.element_size / params.word_size;
  uint element = word / element_words;

  if (word >= params.n_words)
    return;

  uint channel = ((global const uint *) (indices + indices_offset))[element % params.n_channels];
  input += input_offset + element / params.n_channels * params.frame_stride +
      channel * params.channel_stride;
  output += output_offset;
  if (params.word_size == 4)
    ((global uint *) output)[word] = ((global const uint *) input)[word % element_words];
  else
    output[word] = input[word % element_words];
}
