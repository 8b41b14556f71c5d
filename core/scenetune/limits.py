"""The limit on the size of a frame, whatever it is read from."""

from scenetune.errors import ScenetuneError

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192


def checked_size(size_wh: tuple[int, int], owner: object) -> tuple[int, int]:
    width, height = size_wh
    if max(size_wh) > MAX_SIDE or width * height > MAX_PIXELS:
        raise ScenetuneError(
            f"The frames of {owner} are {width}x{height}; the limit is {MAX_SIDE} pixels a side and "
            f"{MAX_PIXELS // 10**6} megapixels. Scale the footage down."
        )
    return size_wh
