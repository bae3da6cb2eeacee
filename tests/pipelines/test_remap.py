# SPDX-License-Identifier: LGPL-2.1-or-later
"""Maps, tiles and dlutgather against SciPy's interpolation."""

import numpy as np
import pytest
import video
from scipy.ndimage import map_coordinates

W, H = 61, 43


def make_grid(width, height):
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32)


def sample(table, positions, fill=None, mode="nearest"):
    x, y = np.moveaxis(positions.astype(float), -1, 0)
    values = map_coordinates(table.astype(float), [y, x], order=1, mode=mode)
    inside = (x >= 0) & (x <= table.shape[1] - 1) & (y >= 0) & (y <= table.shape[0] - 1)
    return values if fill is None else np.where(inside, values, fill)


def apply_affine(positions):
    """Maps partly outside the image, to positions that every index format represents exactly."""
    return positions @ np.float32([[1.25, -0.25], [0.125, 1.125]]) + np.float32([-3.5, 2.25])


@pytest.mark.parametrize("name", video.PLANES)
def test_every_format_with_black_borders_and_sited_chroma(gst, rng, name):
    planes = video.make_random_planes(rng, name, W, H)
    inputs, step = video.get_components(name, planes), 64 if "P010" in name else 1
    for component in inputs.values():
        component -= component % step
    gst.save("map.npy", apply_affine(make_grid(52, 38)))
    caps = "colorimetry=bt601,chroma-site=mpeg2" if "U" in inputs else None
    actual = video.process_frame(gst, "dlutsample @ map=map.npy", name, W, H, planes, (52, 38),
                                 caps=caps)
    for letter, component in inputs.items():
        component = component[:, :W]
        subsampling = np.float32([component.shape[1] < W, component.shape[0] < H]) + 1
        site = np.float32([0, 0.5]) * (subsampling - 1)
        luma = apply_affine(make_grid(*actual[letter].shape[::-1]) * subsampling + site)
        inside = sample(np.ones((H, W)), luma, 0) > 0
        black = {"U": 128, "V": 128, "A": 255, "Y": 16 * ("U" in inputs)}.get(letter, 0)
        expected = np.where(inside, sample(component, (luma - site) / subsampling),
                            black * (256 if step > 1 else 1))
        assert 0 < inside.mean() < 1
        assert letter == "x" or abs(actual[letter] - expected).max() <= step


@pytest.mark.parametrize("name", ["I420", "NV12", "YUY2", "RGB"])
def test_identity_map_preserves_odd_sized_frames(gst, rng, name):
    planes = video.make_random_planes(rng, name, W, H)
    gst.save("map.npy", make_grid(W, H))
    actual = video.process_frame(gst, "dlutsample @ map=map.npy", name, W, H, planes)
    for letter, component in video.get_components(name, planes).items():
        assert (actual[letter][:, :W] == component[:, :W]).all()


@pytest.mark.parametrize("name", ["I420", "UYVY", "BGRA"])
def test_keep_border_and_border_color(gst, rng, name):
    planes = video.make_random_planes(rng, name, 60, 42)
    gst.save("map.npy", np.full((42, 60, 2), np.nan, np.float32))
    actual = video.process_frame(gst, "dlutsample @ map=map.npy border=keep", name, 60, 42, planes)
    assert all((actual[k] == component).all()
               for k, component in video.get_components(name, planes).items())
    actual = video.process_frame(gst, "dlutsample @ map=map.npy border-color=0x80ff0000", name, 60,
                                 42, planes)
    red = {"Y": 81, "U": 90, "V": 240, "R": 255, "G": 0, "B": 0, "A": 128}
    assert all((component == red[k]).all() for k, component in actual.items())


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8", "c8"])
def test_arrays(gst, rng, dtype):
    table = (rng.uniform(0, 100, (3, 2, H, W)) * (1 + 2j if dtype == "c8" else 1)).astype(dtype)
    positions = apply_affine(make_grid(52, 38))
    actual = gst.arrays(f"{gst.array_source(table)} ! dlutsample @ border-value=7"
                        f" map={gst.save('map.npy', positions)} transpose=true")
    assert actual.shape == (3, 2, 52, 38) and actual.dtype == dtype.replace("f8", "f4")
    for key in np.ndindex(3, 2):
        expected = sample(table[key].real, positions, 7)
        expected = expected + 1j * sample(table[key].imag, positions, 0)
        assert abs(actual[key].T - expected).max() <= (1e-4 if dtype[0] in "fc" else 1)


def test_fixed_point_planes_from_pgm_and_npy(gst, rng):
    table = rng.uniform(0, 1, (H, W)).astype(np.float32)
    x, y = rng.integers(0, 70 << 5, (2, 9, 11))
    gst.write("x.PGM", b"P5\n# x\n11 9\n65535\n" + x.astype(">u2").tobytes())
    gst.write("y.pgm", "P2\r\n11 9 65535\r\n" + " ".join(map(str, y.ravel())))
    positions = np.stack([x - 100, y + 3], -1) / 32
    for maps in ["map=x.PGM map-y=y.pgm", f"map=x.PGM map-y={gst.save('y.npy', y)}",
                 f"map={gst.save('xy.npy', np.stack([x, y], -1).astype(np.int16))}"]:
        actual = gst.arrays(f"{gst.array_source(table)} ! dlutsample @ {maps} fraction-bits=5"
                            " offset-x=-100 offset-y=3 border=wrap")
        assert abs(actual[0, 0] - sample(table, positions, mode="grid-wrap")).max() < 1e-6


@pytest.mark.parametrize("interpolation", ["linear", "round", "truncate"])
def test_a_list_samples_each_row(gst, rng, interpolation):
    rows = rng.standard_normal((4, 2, 3, 100))
    positions = np.geomspace(1, 99, 30).astype(np.float32)
    gst.save("map.npy", positions)
    actual = gst.arrays(f"{gst.array_source(rows)} ! dlutsample @ map=map.npy"
                        f" interpolation={interpolation}")
    positions = {"linear": positions, "round": np.floor(positions + 0.5),
                 "truncate": np.floor(positions)}[interpolation]
    expected = np.apply_along_axis(lambda row: np.interp(positions, np.arange(100), row), -1, rows)
    assert actual.shape == expected.shape and abs(actual - expected).max() < 1e-5


def test_tiles_from_arrays_and_video(gst, rng):
    records = np.array([[3, 4, 1, 1], [10.5, 0.25, 2, 0.5], [55, 40, 1, 1]])
    gst.write("tiles.csv", "x;y;dx;dy\n" + "\n".join(";".join(map(str, r)) for r in records))
    element = "dlutsample @ tiles=tiles.csv tile-width=12 tile-height=5"
    planes = video.make_random_planes(rng, "RGB", W, H)
    image = np.moveaxis(planes[0], -1, 0)
    expected = np.array([[sample(channel, r[:2] + make_grid(12, 5) * r[2:], 0) for channel in image]
                         for r in records])
    frame = video.make_source(gst, "RGB", W, H, planes)
    frames = gst.read(f"{frame} ! {element}", np.uint8).reshape(3, 5, 12, 3)
    assert abs(np.moveaxis(frames, -1, 1) - expected).max() <= 1
    assert (gst.arrays(f"{frame} ! {element}") == np.moveaxis(frames, -1, 1)).all()
    actual = gst.arrays(f"{gst.array_source(np.float32([image, 2.0 * image]))} ! {element}")
    assert abs(actual - np.concatenate([expected, 2 * expected])).max() < 1e-3

    gst.save("origins.npy", np.array([[3, 4], [20, 30]]))
    actual = gst.arrays(f"{frame} ! {element} tiles=origins.npy")
    assert (actual == [image[:, 4:9, 3:15], image[:, 30:35, 20:32]]).all()


def gather(gst, table, index, properties=""):
    gst.save("index.npy", index)
    return (f"{table} ! g.table arrayfilesrc location=index.npy ! g.index"
            f" dlutgather name=g @ {properties}")


@pytest.mark.parametrize("tables,indices", [(5, 5), (1, 4), (4, 1), (2, 3)])
@pytest.mark.parametrize("planes", [False, True])
def test_gather_pairs_frames_and_repeats_the_last(gst, rng, tables, indices, planes):
    table = rng.standard_normal((tables, 3, H, W))
    index = rng.uniform(-2, 50, (indices, 7, 9, 2)).astype(np.float32)
    inputs = np.moveaxis(index, -1, 1).astype(float) if planes else index
    actual = gst.arrays(gather(gst, gst.array_source(table), inputs, "border=clamp"))
    expected = [[sample(channel, index[min(i, indices - 1)])
                 for channel in table[min(i, tables - 1)]]
                for i in range(max(tables, indices))]
    assert actual.shape == np.shape(expected) and abs(actual - expected).max() < 1e-5


def test_gather_from_a_list_and_from_video(gst, rng):
    table, index = rng.integers(-999, 999, 50, np.int16), rng.integers(0, 50, (3, 1, 4, 6),
                                                                       np.uint16)
    assert (gst.arrays(gather(gst, gst.array_source(table), index)) == table[index]).all()

    source = "videotestsrc num-buffers=4 pattern=ball ! video/x-raw,format=NV12,width=64,height=48"
    actual = gst.read(gather(gst, source, apply_affine(make_grid(52, 38))), np.uint8)
    assert actual.size == 4 * 52 * 57
    assert (actual == gst.read(f"{source} ! dlutsample @ map=index.npy", np.uint8)).all()


@pytest.mark.parametrize("properties,message", [
    ("", "exactly one of"),
    ("map=pairs.npy colormap=gray", "exactly one of"),
    ("map=plane.npy", "plane.npy: this is F64 of shape (5, 6)"),
    ("map=plane.npy map-y=pairs.npy", "pairs.npy: this is F64 of shape (5, 6, 2)"),
    ("map=pairs.npy border=keep", "320x240, but the output is 6x5"),
    ("map=missing.npy", "missing.npy: No such file"),
    ("map=short.pgm map-y=short.pgm", "short.pgm: the file is truncated"),
    ("tiles=roi", "tile-width and tile-height"),
    ("tiles=roi tile-width=100000 tile-height=100000", "100000x100000 exceeds the maximum"),
    ("tiles=plane.npy tile-width=4 tile-height=4", "x, y, step-x, step-y"),
    ("tiles=boxes.csv tile-width=4 tile-height=4", 'header says "x,y,width,height"'),
    ("colormap=gray transpose=true", "apply only to map and tiles"),
])
def test_errors(cpu, properties, message):
    cpu.save("plane.npy", np.zeros((5, 6)))
    cpu.save("pairs.npy", np.zeros((5, 6, 2)))
    cpu.write("boxes.csv", "x,y,width,height\n0,0,9,9")
    cpu.write("short.pgm", "P5 60000 60000 65535 abc")
    assert message in cpu.fails(f"videotestsrc num-buffers=1 ! dlutsample {properties} ! fakesink")
