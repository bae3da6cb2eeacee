/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelwav.h"

#include <string.h>

#define FILE_HEADER_SIZE 12
#define CHUNK_HEADER_SIZE 8
#define MAX_CHUNKS 1024
#define MAX_BODY_SIZE 8192
#define FORMAT_PCM 1
#define FORMAT_FLOAT 3
#define FORMAT_EXTENSIBLE 0xfffe
/* After two timestamps of 16 bytes each. */
#define AUXI_FREQUENCY_OFFSET 32

typedef struct {
  char id[5];
  guint64 offset, size; /* of its body */
} Chunk;

gboolean
gst_accel_wav_detect (const GstAccelFile *file)
{
  char header[FILE_HEADER_SIZE];

  return gst_accel_file_read_at (file, header, sizeof header, 0, NULL) &&
      memcmp (header + 8, "WAVE", 4) == 0 &&
      (memcmp (header, "RIFF", 4) == 0 || memcmp (header, "RF64", 4) == 0 ||
          memcmp (header, "BW64", 4) == 0);
}

static gboolean
read_chunk (const GstAccelFile *file, guint64 offset, Chunk *chunk)
{
  guint8 header[CHUNK_HEADER_SIZE];

  if (!gst_accel_file_read_at (file, header, sizeof header, offset, NULL))
    return FALSE;
  *chunk = (Chunk){ .offset = offset + sizeof header, .size = GST_READ_UINT32_LE (header + 4) };
  memcpy (chunk->id, header, 4);
  return strspn (chunk->id, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " _") == 4;
}

static guint64
get_next_chunk_offset (guint64 offset, guint64 size)
{
  return offset + size + size % 2;
}

/* SDR Console writes XML, in UTF-16, where others have the binary fields. */
static double
parse_auxi_frequency (guint8 *body, gsize size)
{
  static const char key[] = "RadioCenterFreq=\"";
  guint32 binary =
      size >= AUXI_FREQUENCY_OFFSET + 4 ? GST_READ_UINT32_LE (body + AUXI_FREQUENCY_OFFSET) : 0;
  gsize length = 0;

  for (gsize i = 0; i < size; i++)
    if (body[i])
      body[length++] = body[i];
  body[length] = '\0';

  const char *found = strstr ((char *) body, key);
  return found                          ? g_ascii_strtod (found + strlen (key), NULL)
      : strstr ((char *) body, "<?xml") ? 0
                                        : binary;
}

static gboolean
read_format (GstAccelWav *self, const GstAccelFile *file, const guint8 *body, GError **error)
{
  guint tag = GST_READ_UINT16_LE (body), bits = GST_READ_UINT16_LE (body + 14),
        bytes = (bits + 7) / 8;

  tag = tag == FORMAT_EXTENSIBLE ? GST_READ_UINT16_LE (body + 24) : tag;
  self->channels = GST_READ_UINT16_LE (body + 2);
  self->rate = GST_READ_UINT32_LE (body + 4);
  self->sample_format =
      (GstAccelSampleFormat){ .type = "uif"[tag == FORMAT_FLOAT ? 2 : bytes > 1], .bytes = bytes };
  return (self->channels > 0 &&
             (tag == FORMAT_FLOAT ? bits == 32 || bits == 64
                                  : tag == FORMAT_PCM && bytes >= 1 && bytes <= 4)) ||
      GST_ACCEL_FILE_FAIL (file, error,
          "unsupported fmt chunk: channels=%u, format=%u, bits=%u; only PCM and floats are "
          "supported",
          self->channels, tag, bits);
}

/* @rf64_size gets the length from a ds64 chunk. */
static gboolean
read_body (GstAccelWav *self, const GstAccelFile *file, const Chunk *chunk, guint64 *rf64_size,
    GError **error)
{
  guint8 body[MAX_BODY_SIZE + 1] = { 0 };
  gsize size = MIN (chunk->size, MAX_BODY_SIZE);

  if (!gst_accel_file_read_at (file, body, size, chunk->offset, error))
    return FALSE;
  if (g_str_equal (chunk->id, "ds64"))
    *rf64_size = GST_READ_UINT64_LE (body + 8);
  if (g_str_equal (chunk->id, "auxi"))
    self->center_frequency = parse_auxi_frequency (body, size);
  return !g_str_equal (chunk->id, "fmt ") || read_format (self, file, body, error);
}

/* Accepts @size for the data chunk if only complete chunks follow it, and reads those. */
static gboolean
try_data_size (GstAccelWav *self, const GstAccelFile *file, guint64 size)
{
  GstAccelWav candidate = *self;
  guint64 offset = get_next_chunk_offset (self->offset, size), unused = 0;
  Chunk chunk;

  if (size > file->size - self->offset)
    return FALSE;
  for (guint i = 0; offset < file->size;
       i++, offset = get_next_chunk_offset (chunk.offset, chunk.size))
    if (i == MAX_CHUNKS || !read_chunk (file, offset, &chunk) ||
        chunk.size > file->size - chunk.offset ||
        !read_body (&candidate, file, &chunk, &unused, NULL))
      return FALSE;
  self->center_frequency = candidate.center_frequency;
  self->size = size;
  return TRUE;
}

gboolean
gst_accel_wav_read (GstAccelWav *self, const GstAccelFile *file, GError **error)
{
  guint64 offset = FILE_HEADER_SIZE, rf64_size = G_MAXUINT64;
  Chunk chunk = { .id = "" };

  *self = (GstAccelWav){ 0 };
  if (!gst_accel_wav_detect (file))
    return GST_ACCEL_FILE_FAIL (file, error, "not a WAV file");
  for (guint i = 0; !g_str_equal (chunk.id, "data");
       i++, offset = get_next_chunk_offset (chunk.offset, chunk.size)) {
    if (i == MAX_CHUNKS || !read_chunk (file, offset, &chunk))
      return GST_ACCEL_FILE_FAIL (
          file, error, "the data chunk is missing, or follows a corrupt chunk");
    if (!g_str_equal (chunk.id, "data") && !read_body (self, file, &chunk, &rf64_size, error))
      return FALSE;
  }
  if (self->channels == 0)
    return GST_ACCEL_FILE_FAIL (file, error, "no fmt chunk precedes the data chunk");

  guint64 remaining = file->size - chunk.offset;
  self->offset = chunk.offset;
  if (!try_data_size (self, file, rf64_size) &&
      !try_data_size (
          self, file, chunk.size + ((remaining - MIN (remaining, chunk.size)) >> 32 << 32)))
    self->size = remaining;
  return TRUE;
}
