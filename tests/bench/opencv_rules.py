"""The operations and recipes that take OpenCV more than one call."""

import threading
from functools import cache

import cv2
import goofile
import numpy as np
from dense import Array, Window
from goofile import BOTTOM_LAYERS, Screen

BUFFERS = threading.local()


def solid(image: Array, at: int = 128) -> Array:
    return cv2.threshold(image, at - 1, 255, cv2.THRESH_BINARY)[1]


def canvas(screen: Screen) -> Array:
    """A whole layer that this worker reuses."""
    if not hasattr(BUFFERS, "canvas"):
        BUFFERS.canvas = np.zeros((screen.height, screen.width), np.uint8)
    return BUFFERS.canvas


@cache
def disc(rx: int, ry: int) -> Array:
    y, x = np.ogrid[-ry : ry + 1, -rx : rx + 1]
    return ((x * ry) ** 2 + (y * rx) ** 2 <= (rx * ry) ** 2).astype(np.uint8)


def disc_mm(screen: Screen, radius: float) -> Array:
    pitches = screen.width_mm / screen.width, screen.height_mm / screen.height
    return disc(*(int(radius / pitch + 0.5001) for pitch in pitches))


@cache
def gamma_table(gamma: float) -> Array:
    return (255 * (np.arange(256) / 255) ** (1 / gamma) + 0.5).astype(np.uint8)


@cache
def checker(screen: Screen, size: int) -> Array:
    period = np.kron(np.array([[255, 0], [0, 255]], np.uint8), np.ones((size, size), np.uint8))
    copies = screen.height // len(period) + 1, screen.width // len(period) + 1
    return np.tile(period, copies)[: screen.height, : screen.width]


@cache
def bayer(screen: Screen) -> Array:
    """For each pixel, the brightest grey that stays dark."""
    ranks = np.zeros((1, 1), int)
    for _ in range(3):
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    darkest = np.searchsorted((64 * np.arange(256) + 127) // 255, ranks + 1).astype(np.uint8)
    return np.tile(darkest - 1, (screen.height // 8 + 1, screen.width // 8 + 1))[: screen.height, : screen.width]


def dither(window: Window) -> Array:
    return cv2.compare(window[0], bayer(window.screen)[window.area], cv2.CMP_GT)


@cache
def middle(screen: Screen) -> Array:
    mask = np.zeros((screen.height, screen.width), np.uint8)
    mask[500:2000, 1000:3000] = 255
    return mask


@cache
def picture(screen: Screen, path: str) -> Array:
    image: Array = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(image, (screen.width, screen.height), interpolation=cv2.INTER_AREA)


def times(image: Array, light: Array) -> Array:
    return cv2.multiply(image, light, scale=1 / 255)


def select(window: Window) -> Array:
    return cv2.copyTo(window[0], window[-1], window[-2].copy())


def with_second_stack(window: Window) -> Array:
    return cv2.max(window[0], goofile.decode(window.coded, canvas(window.screen))[window.area])


def lowest(layers: list[Array]) -> Array:
    result = cv2.min(layers[0], layers[1])
    for layer in layers[2:]:
        cv2.min(result, layer, dst=result)
    return result


def mean_of_three(window: Window) -> Array:
    total = cv2.add(window[-1], window[0], dtype=cv2.CV_16U)
    return cv2.convertScaleAbs(cv2.add(total, window[1], dst=total, dtype=cv2.CV_16U), alpha=1 / 3)


def depth(mask: Array) -> Array:
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def z_blend(window: Window) -> Array:
    """With square pixels, and in floating point, so greys differ a little from ours."""
    fade = 0.5 * window.screen.width / window.screen.width_mm
    void, lower = cv2.bitwise_not(solid(window[0])), solid(window[-1])
    result = window[0].copy()
    places: Array = cv2.findNonZero(cv2.bitwise_and(void, lower))
    if places is not None:
        step = places.reshape(-1, 2)[:, 1], places.reshape(-1, 2)[:, 0]
        near, far = depth(void)[step], depth(lower)[step]
        width = np.minimum(near + far, fade)
        result[step] = np.maximum(result[step], 255 * (width - near) / width)
    return result


def holes(mask: Array) -> Array:
    void: Array = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=[0])
    cv2.floodFill(void, None, (0, 0), [255], flags=4)
    return cv2.bitwise_not(void[1:-1, 1:-1])


def thin_walls(window: Window, outer: Array, inner: Array) -> Array:
    """Erodes the outer walls and the holes' walls, each by its own shape."""
    mask = solid(window[0])
    inside = holes(mask)
    zone = cv2.min(cv2.dilate(inside, np.ones((3, 3), np.uint8)), cv2.max(mask, inside))
    outer_walls, hole_walls = cv2.max(window[0], zone), cv2.max(window[0], cv2.bitwise_not(zone))
    return cv2.min(cv2.erode(outer_walls, outer), cv2.erode(hole_walls, inner))


def tolerance(window: Window) -> Array:
    return thin_walls(window, disc_mm(window.screen, 0.05), disc_mm(window.screen, 0.05))


def keep_regions(window: Window) -> Array:
    labels: Array
    _, labels, stats, _ = cv2.connectedComponentsWithStats(window[0], connectivity=8)
    result = window[0].copy()
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] < 2000) + 1:
        x, y, w, h = stats[label, :4]
        result[y : y + h, x : x + w][labels[y : y + h, x : x + w] == label] = 0
    return result


def measure(window: Window) -> int:
    mask = solid(window[0])
    stats: Array = cv2.connectedComponentsWithStats(mask, connectivity=8)[2]
    for outline in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.arcLength(outline, True)
    return int(stats[1:, cv2.CC_STAT_AREA].sum())


def quarter_turn(window: Window) -> Array:
    """The central square in millimetres. Where pixels are oblong it is resampled once, bilinearly."""
    screen = window.screen
    across = round(screen.width * screen.height_mm / screen.width_mm)
    square = np.s_[:, (screen.width - across) // 2 : (screen.width + across) // 2]
    turned = cv2.rotate(window[0][square], cv2.ROTATE_90_CLOCKWISE)
    result = canvas(screen)
    result[square] = turned if across == screen.height else cv2.resize(turned, (across, screen.height))
    return result


def turn(window: Window) -> Array:
    """By 30 degrees. OpenCV places its points to a 32nd of a pixel, so greys differ a little from ours."""
    screen = window.screen
    oblong = screen.height_mm / screen.height / (screen.width_mm / screen.width)
    linear = np.array([[np.sqrt(0.75), -0.5 * oblong], [0.5 / oblong, np.sqrt(0.75)]])
    centre = np.array([screen.width - 1, screen.height - 1]) / 2
    matrix = np.column_stack([linear, centre - linear @ centre])
    return cv2.warpAffine(window[0], matrix, (screen.width, screen.height), dst=canvas(screen))


def move(window: Window) -> Array:
    result = canvas(window.screen)
    result[10:, 20:] = window[0][:-10, :-20]
    return result


def pattern(window: Window) -> Array:
    result = window[0].copy()
    cv2.max(result[:, 1000:], window[0][:, :-1000], dst=result[:, 1000:])
    return result


def resize(window: Window, scale: float) -> Array:
    """Bilinear, which is far quicker in OpenCV than averaging by area."""
    height, width = window[0].shape
    larger = cv2.resize(window[0], None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    top, left = (larger.shape[0] - height) // 2, (larger.shape[1] - width) // 2
    return larger[top : top + height, left : left + width]


def elephant_foot(window: Window) -> Array:
    return cv2.erode(window[0], disc_mm(window.screen, 0.2 - 0.15 * window.index / (BOTTOM_LAYERS - 1)))


def light_bleed(window: Window) -> Array:
    backed = lowest([window[-2], window[-1], window[0]])
    return cv2.copyTo(window[0], backed, cv2.convertScaleAbs(window[0], alpha=200 / 255))


def interior_dimming(window: Window) -> Array:
    buried = solid(lowest([window[offset] for offset in range(-4, 5)]))
    interior = cv2.erode(buried, disc_mm(window.screen, 0.5))
    return cv2.copyTo(cv2.convertScaleAbs(window[0], alpha=200 / 255), interior, window[0].copy())


def cavity(window: Window) -> Array:
    """A checkerboard stands in for the lattice, at the same cost."""
    buried = solid(lowest([window[offset] for offset in range(-6, 7)]))
    core = cv2.erode(buried, disc_mm(window.screen, 0.3))
    wide = cv2.morphologyEx(core, cv2.MORPH_OPEN, disc_mm(window.screen, 0.15))
    return cv2.min(wide, checker(window.screen, 16)[window.area])


def overhangs(window: Window) -> Array:
    return cv2.subtract(solid(window[0]), cv2.dilate(solid(window[-1]), disc_mm(window.screen, 0.1)))
