accel_sources += files('overlap-add.c')
accel_kernels += files('overlap-add.cl')
public_headers = files('overlap-add.h')
