accel_opencl_sources += files('kernel.c', 'signature.c')
public_headers = files('kernel.h')
