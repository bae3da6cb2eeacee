accel_sources += files('lut1d.c')
accel_vector_sources += files('cpu-lut1d.c')
accel_kernels += files('lut1d.cl')
public_headers = files('lut1d.h')
