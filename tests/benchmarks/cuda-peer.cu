/* SPDX-License-Identifier: LGPL-2.1-or-later */
// NVIDIA's libraries on the benchmarks' workloads, with resident data. Prints the seconds for one
// run.
//
//   cuda-peer fft|real|db|callbacks SIZE FRAMES 0
//   cuda-peer fft2 WIDTH HEIGHT FRAMES
//   cuda-peer transpose WIDTH HEIGHT BYTES_PER_PIXEL
//   cuda-peer remap MAP.npy WIDTH HEIGHT BYTES_PER_PIXEL

#include <cufftXt.h>
#include <npp.h>
#include <nvrtc.h>
#include <string>
#include <vector>

#include "peer.hpp"

static const int BLOCK_SIZE = 256;

template <class Work>
static double
measure_seconds (Work work)
{
  return measure_seconds (work, [] { CHECK (cudaDeviceSynchronize ()); });
}

__global__ void
fill (float *values, size_t count)
{
  size_t i = (size_t) blockIdx.x * BLOCK_SIZE + threadIdx.x;
  unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15ULL;

  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9ULL;
  if (i < count)
    values[i] = (int) (bits >> 32) * 0x1p-31F;
}

static float *
make_noise (size_t bytes)
{
  float *values = nullptr;

  CHECK (cudaMalloc (&values, bytes + 4));
  fill<<<bytes / 4 / BLOCK_SIZE + 1, BLOCK_SIZE>>> (values, bytes / 4);
  return values;
}

// These two take two samples for each thread. @pairs, those in a frame, is a power of two.
__global__ void
window_bytes (const uchar4 *bytes, const float2 *window, float4 *points, unsigned pairs)
{
  size_t i = (size_t) blockIdx.x * BLOCK_SIZE + threadIdx.x;
  uchar4 b = bytes[i];
  float2 w = window[i & (pairs - 1)];

  points[i] = { w.x * (b.x - 127.5F), w.x * (b.y - 127.5F), w.y * (b.z - 127.5F),
    w.y * (b.w - 127.5F) };
}

__global__ void
store_shifted_decibels (const float4 *points, float2 *decibels, unsigned pairs)
{
  size_t i = (size_t) blockIdx.x * BLOCK_SIZE + threadIdx.x;
  float4 z = points[i];

  decibels[i ^ pairs / 2] = { 3.0103F * __log2f (z.x * z.x + z.y * z.y),
    3.0103F * __log2f (z.z * z.z + z.w * z.w) };
}

// The same two steps inside cuFFT's own kernel, for a power-of-two SIZE.
static const char *const CALLBACKS[][2] = {
  { "load",
      "__device__ float2 load (void *in, unsigned long long i, void *window, void *) {"
      "  uchar2 b = ((uchar2 *) in)[i]; float w = ((float *) window)[i & (SIZE - 1)];"
      "  return { w * (b.x - 127.5F), w * (b.y - 127.5F) }; }" },
  { "store",
      "__device__ void store (void *, unsigned long long i, float2 z, void *levels, void *) {"
      "  ((float *) levels)[i ^ SIZE / 2] = 3.0103F * __log2f (z.x * z.x + z.y * z.y); }" },
};

static void
set_callback (cufftHandle plan, int index, int size, void *argument)
{
  static std::vector<char> codes[2];
  cudaDeviceProp device;
  nvrtcProgram program;
  size_t bytes = 0;

  CHECK (cudaGetDeviceProperties (&device, 0));
  std::string define = "-DSIZE=" + std::to_string (size);
  std::string arch = "-arch=compute_" + std::to_string (10 * device.major + device.minor);
  const char *options[] = { define.c_str (), arch.c_str (), "-dlto", "-rdc=true" };
  CHECK (nvrtcCreateProgram (&program, CALLBACKS[index][1], "callback.cu", 0, nullptr, nullptr));
  CHECK (nvrtcCompileProgram (program, 4, options) || nvrtcGetLTOIRSize (program, &bytes));
  codes[index].resize (bytes);
  CHECK (nvrtcGetLTOIR (program, codes[index].data ()));
  CHECK (cufftXtSetJITCallback (plan, CALLBACKS[index][0], codes[index].data (), bytes,
      index ? CUFFT_CB_ST_COMPLEX : CUFFT_CB_LD_COMPLEX, &argument));
}

static double
time_fft (const std::string &work, int width, int height, int frames)
{
  size_t points = (size_t) width * height * frames;
  auto *in = (cufftComplex *) make_noise (8 * points),
       *out = (cufftComplex *) make_noise (8 * points);
  auto *window = (float2 *) make_noise (4 * (size_t) width),
       *decibels = (float2 *) make_noise (4 * points);
  int shape[] = { height, width }, rank = height > 1 ? 2 : 1;
  cufftHandle plan;

  CHECK (cufftCreate (&plan));
  for (int i = 0; i < 2 && work == "callbacks"; i++)
    set_callback (plan, i, width, i ? decibels : window);

  size_t scratch = 0;
  CHECK (cufftMakePlanMany (plan, rank, shape + 2 - rank, nullptr, 1, 0, nullptr, 1, 0,
      work == "real" ? CUFFT_R2C : CUFFT_C2C, frames, &scratch));
  if (work == "real")
    return measure_seconds ([&] { CHECK (cufftExecR2C (plan, (float *) in, out)); });
  if (work != "db")
    return measure_seconds ([&] { CHECK (cufftExecC2C (plan, in, out, CUFFT_FORWARD)); });
  return measure_seconds ([&] {
    window_bytes<<<points / 2 / BLOCK_SIZE, BLOCK_SIZE>>> (
        (uchar4 *) in, window, (float4 *) out, width / 2);
    CHECK (cufftExecC2C (plan, out, out, CUFFT_FORWARD));
    store_shifted_decibels<<<points / 2 / BLOCK_SIZE, BLOCK_SIZE>>> (
        (float4 *) out, decibels, width / 2);
  });
}

// Like the element, it cycles through a batch that exceeds the cache; the time is for one frame.
static const size_t BATCH_BYTES = 256 << 20;

static NppStreamContext
get_npp_context ()
{
  NppStreamContext context = {};
  cudaDeviceProp device;

  CHECK (cudaGetDeviceProperties (&device, 0));
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  return context;
}

static double
time_transpose (int width, int height, int bytes)
{
  size_t frame = (size_t) width * height * bytes, frames = BATCH_BYTES / frame + 1, next = 0;
  auto *in = (Npp8u *) make_noise (frame * frames), *out = (Npp8u *) make_noise (frame * frames);
  NppStreamContext context = get_npp_context ();

  return measure_seconds ([&] {
    size_t offset = next++ % frames * frame;

    CHECK ((bytes == 1 ? nppiTranspose_8u_C1R_Ctx : nppiTranspose_8u_C4R_Ctx) (
        in + offset, width * bytes, out + offset, height * bytes, { width, height }, context));
  });
}

// The file ends with pairs of x and y, and NPP takes them as two planes.
static float *
load_map (const char *path, size_t pixels)
{
  std::vector<float> pairs (2 * pixels), planes (2 * pixels);
  FILE *file = fopen (path, "rb");
  float *map = make_noise (8 * pixels);

  CHECK (!file || fseek (file, -8 * (long) pixels, SEEK_END) ||
      fread (pairs.data (), 8, pixels, file) != pixels);
  fclose (file);
  for (size_t i = 0; i < 2 * pixels; i++)
    planes[i % 2 * pixels + i / 2] = pairs[i];
  CHECK (cudaMemcpy (map, planes.data (), 8 * pixels, cudaMemcpyHostToDevice));
  return map;
}

static double
time_remap (const char *path, int width, int height, int bytes)
{
  size_t pixels = (size_t) width * height, frame = pixels * bytes, frames = BATCH_BYTES / frame + 1,
         next = 0;
  auto *in = (Npp8u *) make_noise (frame * frames), *out = (Npp8u *) make_noise (frame * frames);
  auto remap = bytes == 1 ? nppiRemap_8u_C1R_Ctx
      : bytes == 3        ? nppiRemap_8u_C3R_Ctx
                          : nppiRemap_8u_C4R_Ctx;
  NppStreamContext context = get_npp_context ();
  float *map = load_map (path, pixels);

  return measure_seconds ([&] {
    size_t offset = next++ % frames * frame;

    CHECK (remap (in + offset, { width, height }, width * bytes, { 0, 0, width, height }, map,
        4 * width, map + pixels, 4 * width, out + offset, width * bytes, { width, height },
        NPPI_INTER_LINEAR, context));
  });
}

int
main (int argc, char **argv)
{
  if (argc < 5)
    return 2;

  std::string work = argv[1];
  int a = atoi (argv[argc - 3]), b = atoi (argv[argc - 2]), c = atoi (argv[argc - 1]);
  printf ("%g\n",
      work == "transpose"   ? time_transpose (a, b, c)
          : work == "remap" ? time_remap (argv[2], a, b, c)
          : work == "fft2"  ? time_fft (work, a, b, c)
                            : time_fft (work, a, 1, b));
  return 0;
}
