accel_opencl_sources += files(
  'buffer.c',
  'cache.c',
  'device.c',
  'dispatch.c',
  'launch.c',
  'program.c',
  'status.c',
)
public_headers = opencl_dep.found() ? files('interop.h') : []
