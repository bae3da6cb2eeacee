accel_sources += files('convolver.c', 'fir.c', 'layout.c', 'plan.c')
accel_vector_sources += files('cpu-fir.c')
accel_kernels += files('fir.cl')
public_headers = files('fir-op.h', 'fir.h')
