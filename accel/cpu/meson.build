accel_sources += files('device.c', 'dispatch.c', 'threads.c')
