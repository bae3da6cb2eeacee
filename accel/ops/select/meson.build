accel_sources += files('select.c')
accel_kernels += files('select.cl')
public_headers = files('select.h')
