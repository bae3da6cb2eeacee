accel_sources += files('percentile.c')
accel_vector_sources += files('cpu-percentile.c')
accel_kernels += files('percentile.cl')
