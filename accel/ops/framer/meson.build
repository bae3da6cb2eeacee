accel_sources += files('framer.c')
public_headers = files('framer.h')
