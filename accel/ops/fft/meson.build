accel_sources += files(
  'cpu-columns.c',
  'cpu-engine.c',
  'cpu-row-batch.c',
  'cpu-rows-plan.c',
  'cpu-rows.c',
  'fft.c',
  'filter-bank.c',
  'plan.c',
  'tables.c',
)
accel_vector_sources += files('cpu-codelets.c', 'cpu-pointwise.c', 'cpu-transforms.c')
accel_opencl_sources += files('opencl-planner.c', 'opencl.c', 'self-test.c')
accel_kernels += files('average.cl', 'detrend.cl', 'polyphase-sum.cl', 'stockham.cl')
public_headers = files('fft.h')
