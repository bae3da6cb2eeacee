accel_sources += files('corrector.c')
accel_vector_sources += files('cpu-corrector.c')
accel_kernels += files('corrector.cl')
public_headers = files('corrector.h')
