/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/formats/gstaccelfile.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean
gst_accel_file_open (GstAccelFile *self, const char *path, GError **error)
{
  struct stat status;

  *self = (GstAccelFile){ g_strdup (path), g_open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0), 0 };
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return gst_accel_file_fail (
        error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ, path, "%s", g_strerror (errno));
  self->size = status.st_size;
  return S_ISREG (status.st_mode) || GST_ACCEL_FILE_FAIL (self, error, "not a regular file");
}

void
gst_accel_file_clear (GstAccelFile *self)
{
  if (self->path && self->fd >= 0)
    close (self->fd);
  g_clear_pointer (&self->path, g_free);
}

gboolean
gst_accel_file_read_at (
    const GstAccelFile *self, gpointer data, gsize size, guint64 offset, GError **error)
{
  for (gsize done = 0; done < size;) {
    gssize count = pread (self->fd, (guint8 *) data + done, size - done, (off_t) (offset + done));

    if (count == 0)
      return GST_ACCEL_FILE_FAIL (self, error, "the file is truncated");
    if (count < 0 && errno != EINTR)
      return gst_accel_file_fail (
          error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, self->path, "%s", g_strerror (errno));
    done += MAX (count, 0);
  }
  return TRUE;
}
