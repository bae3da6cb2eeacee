/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstacceloutputfile.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"
#define MAX_ACL_SIZE 4096

#define FAIL(self, error, code, ...) \
  gst_accel_file_fail (error, GST_RESOURCE_ERROR, code, (self)->path, __VA_ARGS__)
#define FAIL_FROM_ERRNO(self, error) \
  FAIL (self, error, \
      errno == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE, "%s", \
      get_errno_message ())

static const char *
get_errno_message (void)
{
  if (errno == ESPIPE || errno == ENXIO)
    return "a pipe is not seekable: set location to a regular file, or use filesink for raw values";
  return errno == ELOOP ? "is a symbolic link: set location to it to write to its target"
                        : g_strerror (errno);
}

static gboolean
is_same_file (const char *path, const GStatBuf *file)
{
  GStatBuf status;

  return path && g_stat (path, &status) == 0 && status.st_dev == file->st_dev &&
      status.st_ino == file->st_ino;
}

/* Returns 0 if the element in @item is a source that reads @file, as its URI or its location. */
static gint
compare_source_file (gconstpointer item, gconstpointer file)
{
  GstElement *element = g_value_get_object (item);
  GParamSpec *pspec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), "location");
  g_autoptr (GstQuery) query = gst_query_new_uri ();
  g_autofree char *location = NULL, *uri = NULL, *path = NULL;

  if (!GST_OBJECT_FLAG_IS_SET (element, GST_ELEMENT_FLAG_SOURCE) || GST_IS_BIN (element))
    return 1;
  if (pspec && G_IS_PARAM_SPEC_STRING (pspec) && pspec->flags & G_PARAM_READABLE)
    g_object_get (element, "location", &location, NULL);
  if (gst_element_query (element, query))
    gst_query_parse_uri (query, &uri);
  if (uri)
    path = g_str_has_prefix (uri, "fd://") ? g_strconcat ("/dev/fd/", uri + strlen ("fd://"), NULL)
                                           : g_filename_from_uri (uri, NULL, NULL);
  return !is_same_file (location, file) && !is_same_file (path, file);
}

/* Replacing an input at EOS would not be safe either: sources also send EOS after an error and on
 * an interrupt. */
static gboolean
check_not_input (const GstAccelOutputFile *self, GError **error)
{
  g_autoptr (GstObject) pipeline = gst_object_ref (GST_OBJECT (self->sink));
  g_auto (GValue) source = G_VALUE_INIT;
  GStatBuf status;

  for (GstObject *parent = NULL; (parent = gst_object_get_parent (pipeline)); pipeline = parent)
    gst_object_unref (pipeline);
  if (!GST_IS_BIN (pipeline) || g_stat (self->path, &status) != 0 || !S_ISREG (status.st_mode))
    return TRUE;

  g_autoptr (GstIterator) elements = gst_bin_iterate_recurse (GST_BIN (pipeline));
  return !gst_iterator_find_custom (elements, compare_source_file, &source, &status) ||
      FAIL (self, error, GST_RESOURCE_ERROR_BUSY,
          "cannot overwrite the input of %s: set location to another file",
          GST_OBJECT_NAME (g_value_get_object (&source)));
}

gboolean
gst_accel_output_file_init (
    GstAccelOutputFile *self, GstElement *sink, const char *path, GError **error)
{
  g_autofree char *directory = g_path_get_dirname (path);

  *self = (GstAccelOutputFile){ sink, g_strdup (path), .fd = -1 };
  if (faccessat (AT_FDCWD, path, W_OK, AT_EACCESS) != 0 &&
      (errno != ENOENT || faccessat (AT_FDCWD, directory, W_OK, AT_EACCESS) != 0))
    return FAIL_FROM_ERRNO (self, error);
  return check_not_input (self, error);
}

void
gst_accel_output_file_clear (GstAccelOutputFile *self)
{
  GError *error = NULL;

  if (self->path && self->fd >= 0 && close (self->fd) != 0) {
    FAIL_FROM_ERRNO (self, &error);
    gst_accel_post_error (self->sink, error);
  }
  if (self->uncommitted)
    g_unlink (self->uncommitted);
  g_free (self->uncommitted);
  g_free (self->target);
  g_free (self->path);
  *self = (GstAccelOutputFile){ .fd = -1 };
}

/* Switches to a temporary file with the owner and permissions of @previous. If the directory is
 * read-only, the owner is another user or the file is a mount point, it is overwritten in place. */
static gboolean
open_temporary (GstAccelOutputFile *self, const GStatBuf *previous, GError **error)
{
  g_autofree char *directory = g_path_get_dirname (self->target);
  g_autofree char *path = g_build_filename (directory, ".gst-accel-XXXXXX", NULL);
  int fd = g_mkstemp_full (path, O_WRONLY | O_CLOEXEC, 0600);
  char acl[MAX_ACL_SIZE];
  GStatBuf status;

  if (fd < 0)
    return errno == EACCES || errno == EPERM || errno == EROFS || FAIL_FROM_ERRNO (self, error);

  gssize acl_size = fgetxattr (self->fd, ACL_ATTRIBUTE, acl, sizeof acl);
  if (fstat (fd, &status) != 0 || status.st_dev != previous->st_dev ||
      fchown (fd, previous->st_uid, previous->st_gid) != 0 ||
      fchmod (fd, previous->st_mode & 0777) != 0 ||
      (acl_size > 0 && fsetxattr (fd, ACL_ATTRIBUTE, acl, acl_size, 0) != 0)) {
    g_unlink (path);
    close (fd);
    return TRUE;
  }
  close (self->fd);
  self->fd = fd;
  self->uncommitted = g_steal_pointer (&path);
  return TRUE;
}

gboolean
gst_accel_output_file_open (GstAccelOutputFile *self, gboolean follow_symlink, GError **error)
{
  gboolean exists = g_file_test (self->path, G_FILE_TEST_EXISTS);
  GStatBuf status;

  /* Sources have started since the first check, and may have opened more files. */
  if (!check_not_input (self, error))
    return FALSE;
  self->fd = g_open (self->path,
      O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (follow_symlink ? 0 : O_NOFOLLOW), 0666);
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return FAIL_FROM_ERRNO (self, error);
  self->target = realpath (self->path, NULL);
  self->uncommitted = exists ? NULL : g_strdup (self->target);
  self->has_previous = exists && S_ISREG (status.st_mode) && status.st_size > 0;
  return !self->has_previous || !self->target || open_temporary (self, &status, error);
}

gboolean
gst_accel_output_file_write (GstAccelOutputFile *self, guint64 offset, gconstpointer data,
    gsize size, gsize frame_size, GError **error)
{
  for (gsize done = 0; done < size;) {
    gssize count =
        pwrite (self->fd, (const guint8 *) data + done, size - done, (off_t) (offset + done));

    if (count < 0 && errno != EINTR) {
      FAIL_FROM_ERRNO (self, error);
      self->size += frame_size ? done - done % frame_size : 0;
      if (ftruncate (self->fd, (off_t) self->size) != 0)
        GST_WARNING_OBJECT (self->sink, "%s ends with a partial frame", self->path);
      return FALSE;
    }
    done += MAX (count, 0);
  }
  self->size = MAX (self->size, offset + size);
  return TRUE;
}

gboolean
gst_accel_output_file_sync (const GstAccelOutputFile *self, GError **error)
{
  return fdatasync (self->fd) == 0 || errno == EINVAL || FAIL_FROM_ERRNO (self, error);
}

gboolean
gst_accel_output_file_commit (GstAccelOutputFile *files, guint n_files, GError **error)
{
  /* Everything that is slow or likely to fail precedes the first rename. */
  for (GstAccelOutputFile *file = files; file < files + n_files; file++)
    if (file->has_previous && !gst_accel_output_file_sync (file, error))
      return FALSE;
  for (GstAccelOutputFile *file = files; file < files + n_files; file++) {
    if (file->has_previous &&
        (file->uncommitted ? g_rename (file->uncommitted, file->target)
                           : ftruncate (file->fd, (off_t) file->size)) != 0)
      return FAIL_FROM_ERRNO (file, error);
    file->has_previous = FALSE;
    g_clear_pointer (&file->uncommitted, g_free);
  }
  return TRUE;
}

gboolean
gst_accel_output_file_warn_if_exists (const GstAccelOutputFile *self)
{
  g_autofree char *name = g_filename_display_name (self->path);
  GStatBuf status;

  if (g_stat (self->path, &status) != 0 || status.st_size == 0)
    return FALSE;
  GST_ELEMENT_WARNING (self->sink, STREAM, FAILED,
      ("%s was not replaced: the stream ended without data", name), (NULL));
  return TRUE;
}
