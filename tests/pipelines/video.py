# SPDX-License-Identifier: LGPL-2.1-or-later
"""Raw video frames as NumPy planes, laid out independently of the product."""

import numpy as np

# For each plane: the bytes per element, and the horizontal and vertical subsampling factors.
PLANES = {
    **dict.fromkeys(["I420", "YV12"], [(1, 1, 1), (1, 2, 2), (1, 2, 2)]),
    **dict.fromkeys(["NV12", "NV21"], [(1, 1, 1), (2, 2, 2)]),
    "Y42B": [(1, 1, 1), (1, 2, 1), (1, 2, 1)],
    "Y444": [(1, 1, 1)] * 3,
    **dict.fromkeys(["YUY2", "UYVY"], [(4, 2, 1)]),
    "P010_10LE": [(2, 1, 1), (4, 2, 2)],
    **dict.fromkeys("RGBA BGRA ARGB ABGR RGBx BGRx xRGB xBGR".split(), [(4, 1, 1)]),
    **dict.fromkeys(["RGB", "BGR"], [(3, 1, 1)]),
    "GRAY8": [(1, 1, 1)],
    **dict.fromkeys(["GRAY16_LE", "GRAY16_BE"], [(2, 1, 1)]),
}


def round_up(n, step):
    return -(-n // step) * step


def get_plane_shapes(name, width, height):
    return [(-(-height // y_factor), -(-width // x_factor), size)
            for size, x_factor, y_factor in PLANES[name]]


def make_random_planes(rng, name, width, height):
    return [rng.integers(0, 256, shape, np.uint8)
            for shape in get_plane_shapes(name, width, height)]


def make_source(gst, name, width, height, planes, padding=0, coded_height=1):
    """The start of a line that plays one frame, with GstVideoMeta for its strides and offsets."""
    data, strides, offsets = b"", [], []
    for plane in planes:
        rows = plane.reshape(len(plane), -1)
        extra_rows = round_up(len(rows), coded_height) - len(rows)
        strides.append(rows.shape[1] + padding)
        offsets.append(len(data))
        data += np.pad(rows, ((0, extra_rows), (0, padding)), constant_values=77).tobytes()
    data += bytes(8 * (width + height) + 64)
    (gst.directory / "in.raw").write_bytes(data)
    return (
        f"filesrc location=in.raw blocksize={len(data)} ! rawvideoparse width={width}"
        f" height={height} format={name.lower().replace('_', '-')}"
        f" frame-size={len(data)} plane-strides=<{','.join(map(str, strides))}>"
        f" plane-offsets=<{','.join(map(str, offsets))}>"
    )


def make_source_with_caps(gst, name, width, height, planes, caps):
    """The same with GStreamer's default layout, and more fields in the caps."""
    data = b""
    for plane in planes:
        rows = plane.reshape(len(plane), -1)
        extra_rows = len(rows) % 2 if not data and PLANES[name][-1][2] == 2 else 0
        data += np.pad(rows, ((0, extra_rows), (0, -rows.shape[1] % 4))).tobytes()
    return (
        f"filesrc location={gst.write('in.raw', data)} blocksize={len(data)} ! video/x-raw,"
        f"format={name},width={width},height={height},framerate=1/1,{caps}"
    )


def read_planes(gst, line, name, width, height):
    """The planes of the one frame that `line` outputs, with GStreamer's default layout."""
    data, planes = gst.read(line, np.uint8), []
    for rows, columns, size in get_plane_shapes(name, width, height):
        stride = round_up(columns * size, 4)
        planes.append(data[: rows * stride].reshape(rows, -1)[:, : columns * size])
        planes[-1] = planes[-1].reshape(rows, columns, size)
        if len(planes) == 1 and PLANES[name][-1][2] == 2:
            rows = round_up(rows, 2)
        data = data[rows * stride:]
    assert data.size == 0
    return planes


def get_components(name, planes):
    """Writable (row, column) views of the components, by their letters: Y, U, V, R, G, B, A, x."""
    if name in ("YUY2", "UYVY"):
        rows, luma = planes[0].reshape(len(planes[0]), -1), name == "UYVY"
        return {"Y": rows[:, luma::2], "U": rows[:, 1 - luma::4], "V": rows[:, 3 - luma::4]}
    if "16" in name or "P010" in name:
        planes = [plane.view(">u2" if "BE" in name else "<u2") for plane in planes]
    letters = "YVU" if name in ("YV12", "NV21") else "YUV" if len(planes) > 1 else name
    components = [plane[..., i] for plane in planes for i in range(plane.shape[2])]
    return dict(zip("Y" if "GRAY" in name else letters, components))


def process_frame(gst, element, name, width, height, planes, size=None, out=None, caps=None):
    """The components that `element` outputs for a frame with `caps`, or else padded rows."""
    start = (make_source_with_caps if caps else make_source)(
        gst, name, width, height, planes, caps or 8)
    planes = read_planes(gst, f"{start} ! {element}", out or name, *(size or (width, height)))
    return get_components(out or name, [np.ascontiguousarray(plane) for plane in planes])
