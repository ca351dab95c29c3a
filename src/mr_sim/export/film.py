"""Writes pictures as a film that runs at the speed at which they were taken."""

import shutil
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mr_sim.export.topics import Frames
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import SECOND
from mr_sim_core.outputs import replacing

_CODECS = {".mp4": "mp4v", ".webm": "VP90", ".avi": "MJPG", ".gif": ""}
_LONGEST_GAP = 10 * SECOND  # without a picture, after which the film skips ahead
_MOST_IN_GIF = 200_000_000  # pixels


def check_format(file: Path) -> None:
    if file.suffix.lower() not in _CODECS:
        raise InputError(f"{file}: not a format of films. {choices(file.suffix, _CODECS)}")


def write_film(frames: Frames, file: Path) -> str:
    """Its rate is that of the first pictures. The last picture stays through a gap."""
    first = list(islice(frames, 16))
    if not first:
        raise InputError("There are no pictures to film.")
    gaps = np.diff([time for time, _ in first])
    period = np.median(gaps[gaps > 0]) if gaps.any() else SECOND
    rate = float(np.clip(round(SECOND / period, 2), 1, 120))
    pictures = _evenly(chain(first, frames), SECOND / rate)
    with TemporaryDirectory(prefix="mr_sim_film_") as folder:
        made = Path(folder, f"film{file.suffix.lower()}")
        count = (_gif if made.suffix == ".gif" else _video)(pictures, made, rate)
        with replacing(file) as stream, made.open("rb") as source:
            shutil.copyfileobj(source, stream.buffer)
    return f"Wrote {count} frames at {rate:g} Hz to {file}."


def _evenly(frames: Frames, period: float) -> Iterator[NDArray[np.uint8]]:
    due, last = -np.inf, None
    for time, picture in frames:
        due = time if time - due > _LONGEST_GAP else due
        while last is not None and due < time - period / 2:
            due += period
            yield last
        if last is not None and picture.shape != last.shape:
            raise InputError("The pictures change their size, which a film cannot.")
        last = picture
    if last is not None:
        yield last


def _video(pictures: Iterator[NDArray[np.uint8]], file: Path, rate: float) -> int:
    writer, count = cv2.VideoWriter(), 0
    for count, picture in enumerate(pictures, 1):
        # The codecs need even sides.
        even = np.pad(picture, [(0, side % 2) for side in picture.shape[:2]] + [(0, 0)], "edge")
        codec, (height, width, _) = cv2.VideoWriter.fourcc(*_CODECS[file.suffix]), even.shape
        if count == 1 and not writer.open(str(file), codec, rate, (width, height)):
            raise InputError(f"This OpenCV cannot write {file.suffix}. Try .avi.")
        writer.write(cv2.cvtColor(even, cv2.COLOR_RGB2BGR))
    writer.release()
    return count


def _gif(pictures: Iterator[NDArray[np.uint8]], file: Path, rate: float) -> int:
    """All frames share one palette, so that what stands still is stored once."""
    frames: list[NDArray[np.uint8]] = []
    for picture in pictures:
        if len(frames) * picture.size > 3 * _MOST_IN_GIF:
            raise InputError(f"A GIF may have {_MOST_IN_GIF:,} pixels in all. Write an .mp4.")
        frames.append(picture)
    sample = np.vstack([frame[::4, ::4] for frame in frames[:: len(frames) // 20 + 1]])
    palette = Image.fromarray(sample).quantize(255, kmeans=3)
    images = [
        Image.fromarray(f).quantize(palette=palette, dither=Image.Dither.NONE) for f in frames
    ]
    images[0].save(file, save_all=True, append_images=images[1:], duration=1000 / rate, loop=0)
    return len(images)
