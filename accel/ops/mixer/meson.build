accel_sources += files('mixer.c')
accel_vector_sources += files('cpu-mixer.c')
accel_kernels += files('mixer.cl')
public_headers = files('mixer.h')
