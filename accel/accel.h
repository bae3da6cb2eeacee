/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The accelerator core: DSP plans that run on the CPU or on an OpenCL device.
 *
 * Open a device, create a client of it, create plans on the client, and run them on spans of
 * memory.
 */
#pragma once

#include "accel/core/buffer.h"
#include "accel/core/client.h"
#include "accel/core/device.h"
#include "accel/core/error.h"
#include "accel/core/format.h"
#include "accel/design/colormap.h"
#include "accel/design/low-pass.h"
#include "accel/design/warp.h"
#include "accel/ops/convert/convert.h"
#include "accel/ops/convert/samples.h"
#include "accel/ops/demod/demod.h"
#include "accel/ops/fft/fft.h"
#include "accel/ops/fir/fir.h"
#include "accel/ops/framer/framer.h"
#include "accel/ops/kernel/kernel.h"
#include "accel/ops/lut1d/lut1d.h"
#include "accel/ops/lut3d/lut3d.h"
#include "accel/ops/overlap-add/overlap-add.h"
#include "accel/ops/sampler/sampler.h"
#include "accel/ops/transpose/transpose.h"
