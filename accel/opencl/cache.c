/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Built programs on disk. An entry is the SHA-256 of its key and a binary in hex, then the binary:
 * drivers crash on damaged ones. The cache only saves time, so nothing here reports an error. */
#include "accel/opencl/private.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>
#include <utime.h>

#define DIGEST_LENGTH 64
#define SUFFIX ".clbin"
#define MAX_CACHE_BYTES (64 << 20)

typedef struct {
  char *path;
  gint64 last_used, size;
} Entry;

/* NULL if the cache is disabled. It holds code, so it is also disabled in a directory that others
 * can write to. */
static char *
get_cache_directory (gboolean create)
{
  const char *configured = g_getenv ("ACCEL_CL_CACHE");
  g_autofree char *directory = configured
      ? g_strdup (configured)
      : g_build_filename (g_get_user_cache_dir (), "gst-accel", NULL);
  GStatBuf status;

  if (create && *directory)
    g_mkdir_with_parents (directory, 0700);
  return g_stat (directory, &status) == 0 && status.st_uid == geteuid () &&
          !(status.st_mode & (S_IWGRP | S_IWOTH))
      ? g_steal_pointer (&directory)
      : NULL;
}

gboolean
accel_cl_cache_is_enabled (void)
{
  g_autofree char *directory = get_cache_directory (TRUE);

  return directory != NULL;
}

static char *
get_entry_path (const char *directory, const char *key)
{
  return g_strconcat (directory, G_DIR_SEPARATOR_S, key, SUFFIX, NULL);
}

static char *
compute_digest (const char *key, const char *entry, gsize size)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);

  g_checksum_update (sum, (const guchar *) key, -1);
  g_checksum_update (sum, (const guchar *) entry + DIGEST_LENGTH, (gssize) size - DIGEST_LENGTH);
  return g_strdup (g_checksum_get_string (sum));
}

GBytes *
accel_cl_cache_load (const char *key)
{
  g_autofree char *directory = get_cache_directory (FALSE);
  g_autofree char *path = directory ? get_entry_path (directory, key) : NULL;
  g_autofree char *entry = NULL;
  gsize size = 0;

  if (!path || !g_file_get_contents (path, &entry, &size, NULL) || size <= DIGEST_LENGTH)
    return NULL;

  g_autofree char *digest = compute_digest (key, entry, size);
  if (memcmp (digest, entry, DIGEST_LENGTH) != 0)
    return NULL;
  g_utime (path, NULL);
  return g_bytes_new (entry + DIGEST_LENGTH, size - DIGEST_LENGTH);
}

static gint
compare_newest_first (gconstpointer a, gconstpointer b)
{
  const Entry *left = a, *right = b;

  return (left->last_used < right->last_used) - (left->last_used > right->last_used);
}

static void
evict_lru (const char *directory)
{
  g_autoptr (GDir) dir = g_dir_open (directory, 0, NULL);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  const char *name = NULL;
  gint64 total = 0;

  while (dir && (name = g_dir_read_name (dir))) {
    g_autofree char *path = g_build_filename (directory, name, NULL);
    GStatBuf status;

    /* A writer that was killed leaves a file with more after the suffix. */
    if (strstr (name, SUFFIX) && g_stat (path, &status) == 0) {
      Entry entry = { g_steal_pointer (&path), status.st_mtime, status.st_size };
      g_array_append_val (entries, entry);
    }
  }
  g_array_sort (entries, compare_newest_first);
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index (entries, Entry, i);

    total += entry->size;
    if (total > MAX_CACHE_BYTES)
      g_unlink (entry->path);
    g_free (entry->path);
  }
}

void
accel_cl_cache_store (const char *key, gconstpointer data, gsize size)
{
  g_autofree char *directory = get_cache_directory (TRUE);

  if (!directory || size == 0)
    return;

  g_autofree char *entry = g_malloc (size + DIGEST_LENGTH);
  memcpy (entry + DIGEST_LENGTH, data, size);
  size += DIGEST_LENGTH;

  g_autofree char *digest = compute_digest (key, entry, size);
  g_autofree char *path = get_entry_path (directory, key);
  memcpy (entry, digest, DIGEST_LENGTH);
  g_file_set_contents_full (path, entry, (gssize) size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
  evict_lru (directory);
}
