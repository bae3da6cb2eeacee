/* SPDX-License-Identifier: LGPL-2.1-or-later */
// VkFFT, and bare transfers, on the first OpenCL GPU. Prints the seconds for one run.
//
//   opencl-peer fft SIZE FRAMES 0
//   opencl-peer transfer BYTES_UP BYTES_DOWN 0
#define CL_TARGET_OPENCL_VERSION 120
#define VKFFT_BACKEND 3
#include <random>
#include <string>
#include <vector>
#include <vkFFT.h>

#include "peer.hpp"

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queues[2];

static void
finish ()
{
  CHECK (clFinish (queues[0]) || clFinish (queues[1]));
}

static cl_mem
make_noise (size_t bytes, cl_mem_flags flags = 0)
{
  std::vector<float> values (bytes / 4 + 1);
  std::minstd_rand random;

  for (float &value : values)
    value = (float) random () * 0x1p-30F - 1;
  return clCreateBuffer (context, flags | CL_MEM_COPY_HOST_PTR, bytes, values.data (), nullptr);
}

static double
time_fft (size_t size, size_t frames)
{
  uint64_t bytes = 8 * size * frames;
  cl_mem in = make_noise (bytes), out = clCreateBuffer (context, 0, bytes, nullptr, nullptr);
  VkFFTConfiguration plan = {};
  VkFFTApplication application = {};
  VkFFTLaunchParams launch = {};

  plan.platform = &platform;
  plan.device = &device;
  plan.context = &context;
  plan.FFTdim = plan.isInputFormatted = plan.makeForwardPlanOnly = 1;
  plan.size[0] = size;
  plan.numberBatches = frames;
  plan.inputBuffer = &in;
  plan.buffer = &out;
  plan.inputBufferSize = plan.bufferSize = &bytes;
  launch.commandQueue = queues;
  CHECK (initializeVkFFT (&application, plan));
  return measure_seconds ([&] { CHECK (VkFFTAppend (&application, -1, &launch)); }, finish);
}

static void *
map_pinned (size_t bytes)
{
  return clEnqueueMapBuffer (queues[0], make_noise (bytes, CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
      CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
}

// Both directions at once, each on its own queue.
static double
time_transfer (size_t upload_bytes, size_t download_bytes)
{
  cl_mem target = make_noise (upload_bytes), source = make_noise (download_bytes);
  void *from = map_pinned (upload_bytes), *to = map_pinned (download_bytes);

  return measure_seconds (
      [&] {
        CHECK (clEnqueueWriteBuffer (
                   queues[0], target, CL_FALSE, 0, upload_bytes, from, 0, nullptr, nullptr) ||
            clFlush (queues[0]));
        CHECK (clEnqueueReadBuffer (
                   queues[1], source, CL_FALSE, 0, download_bytes, to, 0, nullptr, nullptr) ||
            clFlush (queues[1]));
      },
      finish);
}

int
main (int argc, char **argv)
{
  cl_platform_id platforms[16];
  cl_uint count = 0;

  CHECK (argc != 5 || clGetPlatformIDs (16, platforms, &count));
  for (cl_uint i = 0; i < count && !device; i++)
    clGetDeviceIDs (platform = platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
  CHECK (!device || !(context = clCreateContext (nullptr, 1, &device, nullptr, nullptr, nullptr)));
  for (cl_command_queue &queue : queues)
    queue = clCreateCommandQueue (context, device, 0, nullptr);
  printf ("%g\n",
      (std::string (argv[1]) == "fft" ? time_fft : time_transfer) (atol (argv[2]), atol (argv[3])));
  return 0;
}
