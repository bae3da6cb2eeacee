accel_sources += files(
  'buffer.c',
  'chain.c',
  'client.c',
  'device.c',
  'dispatch.c',
  'error.c',
  'format.c',
  'matrix.c', 'op.c',
  'scratch.c',
)
public_headers = files(
  'buffer.h',
  'chain.h',
  'client.h',
  'device.h',
  'error.h',
  'format.h',
  'matrix.h',
  'op.h',
  'signal.h',
)
