# SPDX-License-Identifier: LGPL-2.1-or-later
"""dlutwarp against OpenCV's maps, and the calibration files that it reads."""

import cv2
import numpy as np
import pytest
import video
from PIL import Image
from scipy.ndimage import map_coordinates

W, H = 160, 120
K = np.array([[150, 0, 83.2], [0, 148, 57.9], [0, 0, 1]])
D = np.array([-.2, .05, .002, -.003, .01, .02, -.01, .004, .003, -.001, .002, .001, .02, -.03])
R = cv2.Rodrigues(np.array([0.02, -0.05, 0.01]))[0]
P = np.array([[130, 0, 78, -9.5], [0, 130, 61, 0], [0, 0, 1, 0]])


def measure_map(gst, properties, width=W, height=H):
    """Warps an image of its own coordinates, which gives the map, with NaN outside the input."""
    ramps = np.float32(np.meshgrid(np.arange(width), np.arange(height)))
    actual = gst.arrays(f"{gst.array_source(ramps)} ! dlutwarp @ border-value=-1 {properties}")[0]
    return np.where(actual < 0, np.nan, actual)


def assert_same_map(actual, expected, width=W, height=H):
    x, y = expected = np.asarray(expected)
    margin = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    assert (margin > 0).mean() > 0.3
    assert abs(actual - expected)[:, margin > 0.01].max() < 0.005
    assert np.isnan(actual[:, margin < -0.01]).all()


def save_opencv(gst, name, coefficients):
    storage = cv2.FileStorage(str(gst.directory / name), cv2.FILE_STORAGE_WRITE)
    storage.write("calibration_time", "Mon 10:00")
    storage.write("image_width", W)
    storage.write("image_height", H)
    storage.write("camera_matrix", K)
    storage.write("distortion_coefficients", coefficients)
    storage.release()
    return f"calibration={name}"


def format_ros_yaml(model, coefficients):
    matrices = {"camera_matrix": K, "distortion_coefficients": coefficients[None],
                "rectification_matrix": R, "projection_matrix": P}
    return f"image_width: {W}\nimage_height: {H}\ndistortion_model: {model}\n" + "".join(
        f"{name}:\n  rows: {len(m)}\n  cols: {m.shape[1]}\n  data: {m.ravel().tolist()}\n"
        for name, m in matrices.items())


@pytest.mark.parametrize("name", ["camera.yml", "camera.xml"])
@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_opencv_files(cpu, name, count):
    properties = save_opencv(cpu, name, D[:count])
    if count == 4:
        assert "set model" in cpu.fails(f"videotestsrc ! dlutwarp {properties} ! fakesink")
        properties += " model=pinhole"
    assert_same_map(measure_map(cpu, properties),
                    cv2.initUndistortRectifyMap(K, D[:count], None, K, (W, H), cv2.CV_32FC1))


@pytest.mark.parametrize("model,count", [
    ("plumb_bob", 5), ("rational_polynomial", 8), ("equidistant", 4), ("fisheye", 4)])
@pytest.mark.parametrize("scale", [1, 2.5])
def test_ros_files_apply_r_and_p_at_any_size(gst, model, count, scale):
    gst.write("ost.yaml", format_ros_yaml(model, D[:count]))
    size = int(W * scale), int(H * scale)
    resize = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
    make = (cv2.fisheye if count == 4 else cv2).initUndistortRectifyMap
    assert_same_map(measure_map(gst, "calibration=ost.yaml", *size),
                    make(resize @ K, D[:count], R, resize @ P[:, :3], size, cv2.CV_32FC1), *size)


def test_a_ros_message(cpu):
    lists = "".join(f"{k}: {m.ravel().tolist()}\n" for k, m in zip("dkrp", [D[:5], K, R, P]))
    cpu.write("info.txt", f"header:\n  frame_id: left\nheight: {H}\nwidth: {W}\n{lists}"
              "roi:\n  height: 0\n  width: 0\n---\n")
    assert_same_map(measure_map(cpu, "calibration=info.txt"),
                    cv2.initUndistortRectifyMap(K, D[:5], R, P, (W, H), cv2.CV_32FC1))


def test_fit_keeps_every_pixel_or_only_valid_ones(cpu):
    properties = save_opencv(cpu, "camera.yml", D[:5])
    x, y = measure_map(cpu, f"{properties} fit=valid")
    assert not np.isnan(x).any() and min(x.min(), y.min(), W - 1 - x.max(), H - 1 - y.max()) < 0.5
    x, y = measure_map(cpu, f"{properties} fit=all width=1600")
    assert x.shape == (1200, 1600) and np.isnan(x).mean() < 0.25
    visible = np.zeros((H, W), bool)
    visible[np.rint(y[y >= 0]).astype(int), np.rint(x[y >= 0]).astype(int)] = True
    assert visible.all()


def test_fisheye_with_pan_and_tilt(gst):
    gst.write("ost.yaml", format_ros_yaml("equidistant", D[:4] / 10).split("rectification")[0])
    focal = 50 / np.tan(np.radians(20))
    view = np.array([[focal, 0, 49.5], [0, focal, 29.5], [0, 0, 1]])
    rotation = cv2.Rodrigues(np.radians([0, 15, 0]))[0] @ cv2.Rodrigues(np.radians([10, 0, 0]))[0]
    actual = measure_map(gst, "calibration=ost.yaml width=100 height=60 fov=40 pan=15 tilt=10")
    assert actual[0, 30, 50] > K[0, 2] + 30 and actual[1, 30, 50] < K[1, 2] - 20
    assert_same_map(actual, cv2.fisheye.initUndistortRectifyMap(
        K, D[:4] / 10, rotation.T, view, (100, 60), cv2.CV_32FC1))


@pytest.mark.parametrize("rows", [2, 3])
def test_a_homography_goes_from_input_to_output(gst, rows):
    matrix = np.array([[0.9, 0.1, 5], [-0.2, 1.1, 8], [1e-3 * (rows - 2), 0, 1]])
    points = np.float64(np.meshgrid(np.arange(W), np.arange(H))).transpose(1, 2, 0)
    assert_same_map(measure_map(gst, f"matrix='{matrix[:rows].tolist()}'"),
                    cv2.perspectiveTransform(points, np.linalg.inv(matrix)).transpose(2, 0, 1))


def test_the_size_can_come_from_downstream(cpu):
    assert cpu.read("videotestsrc num-buffers=1 ! dlutwarp matrix=1,0,0,0,1,0"
                    " ! video/x-raw,format=GRAY8,width=20,height=10", np.uint8).size == 200


@pytest.mark.parametrize("swapped", [False, True])
def test_full_circle_wraps_on_the_angle_axis_only(gst, swapped):
    angle, radius = np.meshgrid(np.arange(36) * np.pi / 18, np.arange(51), indexing="ij")
    scan = np.float32([np.sin(angle), np.cos(angle), radius])
    source = gst.array_source(scan.transpose(0, 2, 1) if swapped else scan)
    actual = gst.arrays(f"{source} ! dlutwarp @ polar=true border-value=-9"
                        f" angle-axis={'columns' if swapped else 'rows'}")[0]
    x, y = np.meshgrid(np.arange(101) - 50, 50 - np.arange(101))
    r = np.hypot(x, y)
    ring = (r > 3) & (r < 49.99)
    assert abs(actual[:, ring] - [x[ring] / r[ring], y[ring] / r[ring], r[ring]]).max() < 0.005
    assert (actual[:, r > 50.01] == -9).all()


def test_sector_fits_the_output(gst):
    beam, depth = actual = measure_map(
        gst, "polar=true angle-axis=columns angle-start=220 angle-span=-80 inner-radius=30", 41,
        200)
    assert actual.shape == (2, 207, 295)
    x, y = np.meshgrid(np.arange(295) - 147, np.arange(207) - 103)
    scale = max(2 * 229 * np.sin(np.radians(40)) / 294, (229 - 30 * np.cos(np.radians(40))) / 206)
    x, y = x * scale, y * scale + (229 + 30 * np.cos(np.radians(40))) / 2
    assert_same_map(np.array([beam, depth]),
                    [20 + np.degrees(np.arctan2(x, y)) / 2, np.hypot(x, y) - 30], 41, 200)


def measure_curvature(image):
    """The maximum distance of a chessboard corner from the line through its row, in pixels."""
    found, corners = cv2.findChessboardCorners(image, (9, 6))
    assert found
    rows = cv2.cornerSubPix(image, corners, (11, 11), (-1, -1), (3, 50, 1e-3)).reshape(6, 9, 2)
    rows = rows - rows.mean(1, keepdims=True)
    return max(abs(row @ np.linalg.svd(row)[2][1]).max() for row in rows)


def test_chessboard_rows_become_straight(gst, data):
    photo, file = data / "opencv_left01.jpg", data / "opencv_left_intrinsics.yml"
    gray = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
    gst.example("undistort", photo, file)
    direct = video.process_frame(gst, f"dlutwarp @ calibration={file}", "GRAY8", 640, 480,
                                 [gray[..., None]])
    assert measure_curvature(gray) > 1.5
    assert measure_curvature(direct["Y"]) < 0.3
    undistorted = cv2.imread(str(gst.directory / "undistorted.png"), cv2.IMREAD_GRAYSCALE)
    assert measure_curvature(undistorted) < 0.3


def test_the_fisheye_example(gst, data):
    gst.example("dewarp", data / "fisheye_front.png", data / "fisheye_front.yaml")
    storage = cv2.FileStorage(str(data / "fisheye_front.yaml"), cv2.FILE_STORAGE_READ)
    focal = 640 / np.tan(np.radians(60))
    maps = cv2.fisheye.initUndistortRectifyMap(
        storage.getNode("camera_matrix").mat(), storage.getNode("dist_coeffs").mat(), np.eye(3),
        np.array([[focal, 0, 639.5], [0, focal, 359.5], [0, 0, 1]]), (1280, 720), cv2.CV_32FC1)
    photo = np.asarray(Image.open(data / "fisheye_front.png"), float)
    expected = np.stack([map_coordinates(photo[..., c], maps[::-1], order=1) for c in range(3)], -1)
    # Each of two axes rounds its result, and its position to 1/256 of a step of up to 255.
    assert abs(gst.read_image("dewarped.png")[..., :3] - expected).max() <= 2


def test_a_real_ros_file(cpu, data):
    actual = measure_map(cpu, f"calibration={data}/ros_raspicam_v2_410x308.yaml", 410, 308)
    assert abs(actual[:, 155, 198] - [198.87, 154.76]).max() < 0.01


def test_the_scan_example(gst):
    scan = np.tile(np.linspace(0, 1, 100, dtype=np.float32), (90, 1))
    scan[22:24, 50:54] = 9
    gst.example("scan-convert", gst.save("scan.npy", scan))
    image = gst.read_image("scan.png")
    assert image.shape == (199, 199, 4)
    assert image[99, 151, 0] > 250 and image[99, 47, 0] < 60


DIALECTS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "tabs and comments": lambda text: "# left\n\n" + text.replace("  ", "\t").replace("]", "] # x"),
    "directive": lambda text: "%YAML:1.0\n" + text,
    "capitals": str.upper,
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_yaml_dialects(cpu, dialect):
    cpu.write("clean.yaml", format_ros_yaml("plumb_bob", D[:5]))
    cpu.write("saved.yaml", DIALECTS[dialect](format_ros_yaml("plumb_bob", D[:5])))
    np.testing.assert_array_equal(measure_map(cpu, "calibration=saved.yaml"),
                                  measure_map(cpu, "calibration=clean.yaml"))


@pytest.mark.parametrize("old,new,message", [
    ("83.2", "8x", 'line 7: "8x" in camera_matrix is not a finite number'),
    ("83.2, ", "", "line 4: camera_matrix has 8 values; expected 9"),
    ("[150.0", "[0", "line 4: camera_matrix must be"),
    ("plumb_bob", "omni", 'line 3: "omni" in distortion_model'),
    ("plumb_bob", "fisheye", "line 8: the fisheye model has 4 distortion coefficients"),
    ("image_height", "image_width", "line 2: image_width is also on line 1"),
    ("160", "-1", "line 1: image_width must be an integer"),
    ("  cols: 5", "cols 5", "line 11: this is not valid YAML"),
    ("camera_matrix", "matrix", "there is no camera_matrix"),
    ("160", "[" * 99999, "line 1: the nesting exceeds"),
], ids=range(10))
def test_malformed_yaml(cpu, old, new, message):
    cpu.write("bad.yaml", format_ros_yaml("plumb_bob", D[:5]).replace(old, new, 1))
    line = "videotestsrc ! dlutwarp calibration=bad.yaml ! fakesink"
    assert f"bad.yaml: {message}" in cpu.fails(line)


def test_malformed_xml(cpu):
    line = f"videotestsrc ! dlutwarp {save_opencv(cpu, 'bad.xml', D[:5])} ! fakesink"
    text = (cpu.directory / "bad.xml").read_text()
    number = text[:text.index("148.")].count("\n") + 1
    cpu.write("bad.xml", text.replace("148.", "1x8."))
    assert f'bad.xml: line {number}: "1x8."' in cpu.fails(line)
    cpu.write("bad.xml", text[:text.index("148.")])
    assert f"bad.xml: line {number}: this is not valid XML" in cpu.fails(line)


@pytest.mark.parametrize("properties,message", [
    ("", "exactly one of"), ("matrix=1,2,3", "9 or 6 numbers"),
    ("matrix=1,2,3,2,4,6", "no inverse"),
    ("polar=true pan=3", "need a calibration"),
    ("polar=true width=99999", "width=99999, height=99999 exceeds the limit"),
])
def test_errors(cpu, properties, message):
    assert message in cpu.fails(f"videotestsrc ! dlutwarp {properties} ! fakesink")
