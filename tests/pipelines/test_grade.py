# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cubes against OpenColorIO, and the files that hold them."""

import tempfile

import numpy as np
import PyOpenColorIO as ocio
import pytest
import video
from PIL import Image

W, H = 67, 45
CUBE_TYPES = {
    "1-D": ("LUT_1D_SIZE 9", 9),
    "3-D": ("LUT_3D_SIZE 5", 125),
    "domain": ("LUT_3D_SIZE 3\nDOMAIN_MIN 0.1 -1 0\nDOMAIN_MAX 0.9 1 2", 27),
    "range": ("LUT_1D_SIZE 4\nLUT_1D_INPUT_RANGE 0.2 0.7", 4),
    "shaper": ("LUT_1D_SIZE 6\nLUT_1D_INPUT_RANGE -0.1 1.2\nLUT_3D_SIZE 4\n"
               "LUT_3D_INPUT_RANGE 0.1 1.1", 70),
}
PUBLIC_CUBES = ["colour_1d_domain", "colour_3d_out_of_range", "colour_resolve_logc_shaper",
                "ocio_iridas_3d"]


def format_cube(header, rows):
    return header + "\n" + "".join(f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in rows)


def write_random_cube(gst, rng, cube_type):
    header, count = CUBE_TYPES[cube_type]
    text = format_cube(header, rng.uniform(-0.2, 1.2, (count, 3)))
    return gst.directory / gst.write("t.cube", text)


def make_identity(grid_size):
    return np.stack(np.meshgrid(*[np.linspace(0, 1, grid_size)] * 3, indexing="ij")[::-1], -1)


def apply_ocio(path, rgb):
    """OpenColorIO accepts no title in a file with a shaper."""
    pixels = np.array(rgb, np.float32, order="C")
    with tempfile.NamedTemporaryFile("w", suffix=".cube") as file:
        file.write(path.read_text().replace("TITLE", "#"))
        file.flush()
        transform = ocio.FileTransform(file.name, interpolation=ocio.INTERP_BEST)
        ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(pixels)
    return pixels


def check_rgb(gst, rng, path, name):
    planes = video.make_random_planes(rng, name, W, H)
    inputs = video.get_components(name, planes)
    actual = video.process_frame(gst, f"dlutsample @ table={path}", name, W, H, planes)
    expected = apply_ocio(path, np.stack([inputs[c] for c in "RGB"], -1) / 255).clip(0, 1) * 255
    assert abs(np.stack([actual[c] for c in "RGB"], -1) - expected).max() < 0.6
    assert "A" not in name or (actual["A"] == inputs["A"]).all()


@pytest.mark.parametrize("cube_type", CUBE_TYPES)
def test_cube_types(gst, rng, cube_type):
    check_rgb(gst, rng, write_random_cube(gst, rng, cube_type), "RGBA")


@pytest.mark.parametrize("name", PUBLIC_CUBES)
def test_public_cubes(gst, rng, data, name):
    check_rgb(gst, rng, data / f"{name}.cube", "RGBA")


@pytest.mark.parametrize("name", ["BGRA", "ARGB", "xBGR", "RGB", "BGR"])
def test_component_orders(gst, rng, name):
    check_rgb(gst, rng, write_random_cube(gst, rng, "3-D"), name)


def test_float_arrays_are_not_clipped(gst, rng):
    path, rgb = write_random_cube(gst, rng, "shaper"), rng.uniform(-0.5, 1.5, (2, H, W, 3))
    source = gst.array_source(np.moveaxis(rgb, -1, 1).astype(np.float32))
    actual = np.moveaxis(gst.arrays(f"{source} ! dlutsample @ table={path}"), 1, -1)
    assert abs(actual - apply_ocio(path, rgb)).max() < 1e-4


YUV = [("I420", "bt601"), ("YV12", "bt709"), ("NV12", "bt709"), ("NV21", "1:4:0:0"),
       ("Y42B", "bt601"), ("Y444", "1:3:0:0"), ("YUY2", "bt709"), ("UYVY", "1:4:0:0"),
       ("P010_10LE", "bt2020")]


class YuvEncoding:
    """Y'CbCr codes, from the definitions in BT.601, BT.709 and BT.2020."""

    def __init__(self, name, colorimetry):
        kr, kb = {"bt709": (.2126, .0722), "1:3:0:0": (.2126, .0722),
                  "bt2020": (.2627, .0593)}.get(colorimetry, (.299, .114))
        luma, full = np.array([kr, 1 - kr - kb, kb]), colorimetry.startswith("1:")
        gain, self.step = (4, 64) if "P010" in name else (1, 1)
        self.matrix = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * kb),
                                ([1, 0, 0] - luma) / (2 - 2 * kr)])
        self.matrix *= gain * np.array([255] * 3 if full else [219, 224, 224])[:, None]
        self.offset = gain * np.array([0 if full else 16, 128, 128])


@pytest.mark.parametrize("name,colorimetry", YUV)
@pytest.mark.parametrize("cube_type", ["identity", "shaper"])
def test_yuv(gst, rng, name, colorimetry, cube_type):
    encoding, planes = YuvEncoding(name, colorimetry), video.make_random_planes(rng, name, W, H)
    components = video.get_components(name, planes)
    y_factor, x_factor = (-(-n // m) for n, m in zip((H, W), components["U"].shape))
    colors = rng.uniform(0.05, 0.95, (*components["U"].shape, 3))
    colors = colors.repeat(y_factor, 0).repeat(x_factor, 1)
    colors = colors[:H, :W] + rng.uniform(-0.04, 0.04, (H, W, 1))
    codes = np.rint(colors @ encoding.matrix.T + encoding.offset)
    chroma = codes[::y_factor, ::x_factor, 1:].copy()
    codes[..., 1:] = chroma.repeat(y_factor, 0).repeat(x_factor, 1)[:H, :W]
    components["Y"][:, :W] = codes[..., 0] * encoding.step
    components["U"][:], components["V"][:] = np.moveaxis(chroma, -1, 0) * encoding.step

    if cube_type == "identity":
        path = gst.write("t.cube", format_cube("LUT_3D_SIZE 17", make_identity(17).reshape(-1, 3)))
    else:
        path = write_random_cube(gst, rng, cube_type)
        rgb = (codes - encoding.offset) @ np.linalg.inv(encoding.matrix).T
        codes = apply_ocio(path, rgb).clip(0, 1) @ encoding.matrix.T + encoding.offset
    actual = video.process_frame(gst, f"dlutsample @ table={path}", name, W, H, planes,
                                 caps=f"colorimetry={colorimetry}")
    assert abs(actual["Y"][:, :W] / encoding.step - codes[..., 0]).max() <= 0.6
    cells = np.pad(codes, ((0, H % y_factor), (0, W % x_factor), (0, 0)), "edge")
    cells = cells.reshape(-1, y_factor, cells.shape[1] // x_factor, x_factor, 3).mean((1, 3))
    chroma = np.stack([actual["U"], actual["V"]], -1) / encoding.step
    assert abs(chroma - cells[..., 1:]).max() <= 0.6


@pytest.mark.parametrize("name", ["GRAY8", "GRAY16_BE"])
def test_gray_output_is_the_graded_luma(gst, rng, name):
    path, planes = write_random_cube(gst, rng, "3-D"), video.make_random_planes(rng, name, W, H)
    gray = video.get_components(name, planes)["Y"]
    max_value = np.iinfo(gray.dtype).max
    actual = video.process_frame(gst, f"dlutsample @ table={path}", name, W, H, planes,
                                 caps="colorimetry=1:3:0:0")["Y"]
    rgb = np.stack([gray / max_value] * 3, -1)
    expected = apply_ocio(path, rgb).clip(0, 1) @ [.2126, .7152, .0722]
    assert abs(actual - expected * max_value).max() <= 0.6


def test_a_cube_from_an_array_is_blue_green_red(cpu, rng):
    planes = video.make_random_planes(rng, "RGB", W, H)
    cpu.save("swap.npy", make_identity(3)[..., ::-1])
    actual = video.process_frame(cpu, "dlutsample table=swap.npy", "RGB", W, H, planes)
    assert (np.stack([actual[c] for c in "BGR"], -1) == planes[0]).all()


def test_grade_example(gst, data):
    path = data / "colour_resolve_logc_shaper.cube"
    gst.example("grade", data / "fisheye_front.png", path)
    photo = np.asarray(Image.open(data / "fisheye_front.png").convert("RGB"))
    expected = apply_ocio(path, photo / 255).clip(0, 1) * 255
    assert abs(gst.read_image("graded.png")[..., :3] - expected).max() < 0.6


CLEAN = format_cube("LUT_3D_SIZE 2\nDOMAIN_MAX 1.5 1.0 0.5",
                    make_identity(2).reshape(-1, 3)[::-1] * 0.75)
DIALECTS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs and comments": "# made by\n\n" + CLEAN.replace(" ", "\t").replace("\n", " # x\n\n"),
    "unquoted title": "TITLE My 2nd look\n" + CLEAN,
    "bare title and header": "2 warm looks\n" + CLEAN.replace("0.5\n", "0.5\nR G B\n"),
    "lower case": CLEAN.lower(),
    "commas": CLEAN.replace(" ", ", "),
    "spreadsheet": CLEAN.replace(" ", ";").replace(".", ",").replace("\n", ";;\n"),
    "decimal commas": CLEAN.replace(".", ","),
}


def apply_cube(gst, text):
    return gst.read("videotestsrc num-buffers=1 ! video/x-raw,format=RGB ! dlutsample"
                    f" table={gst.write('Look.CUBE', text)}", np.uint8)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_text_dialects(cpu, dialect):
    assert (apply_cube(cpu, DIALECTS[dialect]) == apply_cube(cpu, CLEAN)).all()


@pytest.mark.parametrize("text,message", [
    ("", "line 1: the file ends without LUT_1D_SIZE"),
    ("0 0 0\n", "line 1: a data row precedes"),
    ("LUT_3D_SIZE 9999\n", "line 1: LUT_3D_SIZE must be an integer from 2 to 256, not 9999"),
    ("LUT_3D_SIZE 256\n0 0 0\n", "line 2: the file ends after 1 of the 16777216 expected rows"),
    (CLEAN + "1 1 1\n", "line 11: there are more than the 8 expected rows"),
    ("LUT_1D_SIZE 2\n0 0 0\n1 1\n", "line 3: expected 3 numbers, found 2"),
    ("LUT_1D_SIZE 2\n0 0 0\n1 nan 1\n", 'line 3: "nan" is not a finite number'),
    ("LUT_1D_SIZE 2\nLUT_1D_SIZE 3\n", "line 2: LUT_1D_SIZE is also on line 1"),
    ("LUT_IN_VIDEO_RANGE\n" + CLEAN, 'line 1: "LUT_IN_VIDEO_RANGE" is neither'),
    (CLEAN.replace("1.5", "0"), "line 2: the input maximum 0 must exceed the minimum 0"),
    ("LUT_3D_INPUT_RANGE 0 2\n" + CLEAN, "line 3: DOMAIN_MAX disagrees with LUT_3D_INPUT_RANGE"),
    (CLEAN.encode("utf-16"), "contains NUL bytes, so it is UTF-16"),
], ids=range(12))
def test_malformed(cpu, text, message):
    line = f"videotestsrc ! dlutsample table={cpu.write('bad.cube', text)} ! fakesink"
    assert f"bad.cube: {message}" in cpu.fails(line)
