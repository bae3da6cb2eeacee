<?xml version="1.0"?>
<opencv_storage><camera_matrix type_id="opencv-matrix"><rows>3</rows><data>3 0 2
0 3 1 0 0 1</data></camera_matrix><dist><data>0.1 0 0 0 0</data></dist></opencv_storage>