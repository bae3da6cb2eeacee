/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the two files of a SigMF recording, in a directory or in a tar archive, which is read in
 * place. */
#include "gst/formats/gstaccelsigmf.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

#include "gst/formats/gstacceltext.h"

#define MAX_MEMBERS 100000
#define MAX_LISTED 5
#define TAR_BLOCK 512
/* The length of "meta" and of "data". */
#define SUFFIX_LENGTH 4

typedef struct {
  guint64 offset, size;
} Member;

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Archive, archive_read_free)

static char *
replace_suffix (const char *path, const char *suffix)
{
  return g_strdup_printf ("%.*s%s", (int) strlen (path) - SUFFIX_LENGTH, path, suffix);
}

static char *
get_data_path (const char *meta_path, const GstAccelSigmfDataset *dataset)
{
  const char *slash = strrchr (meta_path, '/');

  if (!dataset->name)
    return replace_suffix (meta_path, "data");
  return g_strdup_printf (
      "%.*s%s", slash ? (int) (slash + 1 - meta_path) : 0, meta_path, dataset->name);
}

/* The user names one file. The other comes from the recording, so it must not resolve to a path
 * outside that directory. */
static gboolean
check_sibling (const char *path, const char *location, GError **error)
{
  g_autofree char *directory = g_path_get_dirname (location);
  char *real_directory = realpath (directory, NULL), *real_path = realpath (path, NULL);
  gsize length = real_directory ? strlen (real_directory) : 0;
  gboolean is_inside = !real_path || g_str_equal (path, location) ||
      (real_directory && g_str_has_prefix (real_path, real_directory) &&
          (real_path[length] == '/' || length == 1));

  free (real_directory);
  free (real_path);
  return is_inside ||
      gst_accel_file_fail (error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED, path,
          "the symbolic link points outside the recording's directory: set location to it, or copy "
          "its target");
}

static gboolean
read_directory (
    GstAccelRecording *self, const char *path, GstAccelSigmfDataset *dataset, GError **error)
{
  g_autofree char *meta_path = gst_accel_path_has_extension (path, "sigmf-meta")
      ? g_strdup (path)
      : replace_suffix (path, "meta");
  g_autofree char *text = check_sibling (meta_path, path, error)
      ? gst_accel_text_read (meta_path, GST_ACCEL_SIGMF_MAX_META_MEBIBYTES, error)
      : NULL;

  if (!text || !gst_accel_sigmf_parse_meta (self, meta_path, text, dataset, error))
    return FALSE;

  g_autofree char *data_path = get_data_path (meta_path, dataset);
  if (!check_sibling (data_path, path, error) ||
      !gst_accel_file_open (&self->file, data_path, error))
    return FALSE;
  self->size = self->file.size;
  return TRUE;
}

/* Maps the paths of regular files to members. Links and sparse files are excluded. */
static gboolean
list_members (const GstAccelFile *file, GHashTable *members, GError **error)
{
  g_autoptr (Archive) archive = archive_read_new ();
  struct archive_entry *entry = NULL;

  archive_read_support_format_tar (archive);

  int status = archive_read_open_fd (archive, file->fd, TAR_BLOCK);
  for (guint count = 0; status >= ARCHIVE_WARN && count < MAX_MEMBERS; count++) {
    status = archive_read_next_header (archive, &entry);
    if (status == ARCHIVE_EOF)
      return TRUE;
    if (status >= ARCHIVE_WARN && archive_entry_filetype (entry) == AE_IFREG &&
        archive_entry_pathname (entry) && !archive_entry_hardlink (entry) &&
        archive_entry_sparse_count (entry) == 0) {
      Member member = { archive_filter_bytes (archive, 0), archive_entry_size (entry) };

      member.size = MIN (member.size, file->size - MIN (member.offset, file->size));
      g_hash_table_insert (
          members, g_strdup (archive_entry_pathname (entry)), g_memdup2 (&member, sizeof member));
    }
  }
  /* The members of a truncated archive are still readable. */
  return (status < ARCHIVE_WARN && g_hash_table_size (members) > 0) ||
      GST_ACCEL_FILE_FAIL (
          file, error, "not an uncompressed tar archive of up to %d files", MAX_MEMBERS);
}

static const char *
select_member (const GstAccelFile *file, GHashTable *members, const char *requested, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  g_autofree const char **paths = (const char **) g_hash_table_get_keys_as_array (members, NULL);
  const char *selected = NULL;
  guint n_recordings = 0, n_matches = 0;

  for (const char **path = paths; *path; path++) {
    g_autofree char *base = g_filename_display_basename (*path);

    /* macOS keeps a file's attributes in one whose name starts with "._". */
    if (!gst_accel_path_has_extension (base, "sigmf-meta") || g_str_has_prefix (base, "._"))
      continue;
    base[strlen (base) - strlen (".sigmf-meta")] = '\0';
    if (n_recordings++ < MAX_LISTED)
      g_string_append_printf (names, "%s%s", names->len ? ", " : "", base);
    if (!requested || g_str_equal (requested, base) || g_str_equal (requested, *path)) {
      selected = *path;
      n_matches++;
    }
  }
  if (n_recordings == 0)
    GST_ACCEL_FILE_FAIL (file, error, "the archive has no .sigmf-meta file");
  else if (n_matches != 1)
    GST_ACCEL_FILE_FAIL (file, error, "set recording to one of the archive's %u: %s%s",
        n_recordings, names->str, n_recordings > MAX_LISTED ? "…" : "");
  return n_matches == 1 ? selected : NULL;
}

static gboolean
read_archive (GstAccelRecording *self, const char *path, const char *requested,
    GstAccelSigmfDataset *dataset, GError **error)
{
  g_autoptr (GHashTable) members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  const GstAccelFile *file = &self->file;
  const char *meta_path =
      gst_accel_file_open (&self->file, path, error) && list_members (file, members, error)
      ? select_member (file, members, requested, error)
      : NULL;

  if (!meta_path)
    return FALSE;

  const Member *meta = g_hash_table_lookup (members, meta_path);
  if (meta->size > (guint64) GST_ACCEL_SIGMF_MAX_META_MEBIBYTES << 20)
    return GST_ACCEL_FILE_FAIL (file, error, "the metadata exceeds the maximum of %d MiB",
        GST_ACCEL_SIGMF_MAX_META_MEBIBYTES);

  g_autofree char *text = accel_try_alloc (meta->size + 1, 1, error);
  g_autofree char *name = g_strconcat (path, ": ", meta_path, NULL);
  if (!text || !gst_accel_file_read_at (file, text, meta->size, meta->offset, error) ||
      !gst_accel_sigmf_parse_meta (
          self, name, text + gst_accel_text_mark_length (text), dataset, error))
    return FALSE;

  g_autofree char *data_path = get_data_path (meta_path, dataset);
  g_autofree char *display_name = g_filename_display_name (data_path);
  const Member *samples = g_hash_table_lookup (members, data_path);
  if (!samples)
    return GST_ACCEL_FILE_FAIL (file, error, "the archive has no regular file %s", display_name);
  self->offset = samples->offset;
  self->size = samples->size;
  return TRUE;
}

gboolean
gst_accel_recording_read_sigmf (
    GstAccelRecording *self, const char *path, const char *member, GError **error)
{
  GstAccelSigmfDataset dataset = { 0 };
  gboolean ok = gst_accel_path_has_extension (path, "sigmf")
      ? read_archive (self, path, member, &dataset, error)
      : read_directory (self, path, &dataset, error);

  g_free (dataset.name);
  if (ok && dataset.trailing_bytes > self->size)
    return GST_ACCEL_FILE_FAIL (&self->file, error,
        "core:trailing_bytes=%" G_GUINT64_FORMAT " exceeds the size of the dataset",
        dataset.trailing_bytes);
  self->size -= ok ? dataset.trailing_bytes : 0;
  return ok;
}
