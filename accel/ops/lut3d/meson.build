accel_sources += files('lut3d.c')
accel_vector_sources += files('cpu-lut3d.c')
accel_kernels += files('lut3d.cl')
public_headers = files('lut3d.h')
