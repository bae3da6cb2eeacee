# SPDX-License-Identifier: LGPL-2.1-or-later
.function accel_orc_swap_2
.dest 2 data guint16

swapw data, data


.function accel_orc_swap_4
.dest 4 data guint32

swapl data, data


.function accel_orc_swap_8
.dest 8 data guint64

swapq data, data
