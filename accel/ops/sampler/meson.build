accel_sources += files('sampler.c')
accel_vector_sources += files('cpu-bytes.c', 'cpu-index.c', 'cpu-sample.c')
accel_kernels += files('sampler.cl')
public_headers = files('modes.h', 'sampler.h')
