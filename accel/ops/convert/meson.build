accel_sources += files('convert.c', 'loader.c', 'samples.c')
accel_vector_sources += files('cpu-samples.c', 'cpu-strides.c')
accel_kernels += files('convert.cl')
public_headers = files('convert.h', 'samples.h')
