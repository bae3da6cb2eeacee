/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "accel/core/error.h"

/* Parses comma-separated frequencies and first:last:step ranges into an array of doubles. It is
 * empty if @text is NULL or has no entry. */
GArray *frequency_list_parse (const char *text, GError **error);
