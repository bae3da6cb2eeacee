%YAML:1.0
image_width: 4
image_height: 3
camera_matrix:
  rows: 3
  data: [3, 0, 2, 0, 3, 1, 0, 0, 1]
distortion_model: equidistant
D: [0.1, 0, 0, 0]
R: [1,0,0,0,1,0,0,0,1]
P: [3,0,2,0,0,3,1,0,0,0,1,0]
