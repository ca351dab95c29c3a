"""A video, a folder of pictures or one photograph, read as a bag with one topic."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mr_sim_bridge.codec import encode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, header
from mr_sim_core.vision.images import image_of

from .channel import Channel
from .storage import Record, Storage

TOPIC, FRAME = "/camera/image_raw", "camera"
PICTURES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
VIDEOS = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm")
_RATE, _STILL = 10.0, 5.0  # pictures a second, and the seconds that one photograph lasts
_STAMP = re.compile(r"(\d{10})(?:\.(\d{1,9})|(\d{9}))")  # as TUM and EuRoC name theirs


def is_footage(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in PICTURES + VIDEOS and path.is_file()
    suffixes = {file.suffix.lower() for file in path.iterdir()}
    bags = suffixes & {".mcap", ".db3", ".zstd", ".bag"} or any(path.glob("*/metadata.yaml"))
    return not (bags or suffixes.isdisjoint(PICTURES))


class Footage(Storage):
    """``rate`` takes the place of a video's own times, or of those in the pictures' names."""

    def __init__(self, path: Path, note: Callable[[str], None], rate: float | None) -> None:
        super().__init__(path, path.name, note)
        if rate is not None and not 0.001 <= rate <= 1000:
            raise InputError(f"The rate must be from 0.001 to 1,000 pictures a second, not {rate}.")
        self._files, times = list[Path](), list[int]()
        if path.is_dir():
            self._files = self._pictures()
            stamps = filter(None, (_STAMP.fullmatch(file.stem) for file in self._files))
            times = [int(s[1]) * SECOND + int((s[2] or s[3]).ljust(9, "0")) for s in stamps]
        elif path.suffix.lower() in VIDEOS:
            times = self._video_times()
        else:
            self._files = [path] * max(round(_STILL * (rate or _RATE)), 1)
        count = len(self._files or times)
        if rate or len(times) != count:
            times = [SECOND + round(k * SECOND / (rate or _RATE)) for k in range(count)]
        self._times, self.start, self.end, self.counts[0] = times, times[0], times[-1], count
        self.streams[0] = Channel(TOPIC, "sensor_msgs/msg/Image"), bytes

    def records(self, tags: Mapping[int, Any], start: int, stop: int) -> Iterator[Record]:
        frames = self._read_pictures(start) if self._files else self._read_video()
        for time, pixels in zip(self._times, frames, strict=False):
            if time >= stop:
                return
            if time >= start and pixels is not None:
                yield tags[0], time, bytes(encode(image_of(header(time, FRAME), pixels, "bgr8")))

    def _pictures(self) -> list[Path]:
        """In the order of the numbers in their names."""
        files = [file for file in self.path.iterdir() if not file.name.startswith(".")]
        if others := sorted(file.name for file in files if file.suffix.lower() not in PICTURES):
            self.note(f"Left out of {self.name}, as they are no pictures: {', '.join(others[:6])}.")
        if not (files := [file for file in files if file.suffix.lower() in PICTURES]):
            raise InputError(f"{self.path} has no pictures but hidden ones.")
        whole = re.compile(r"(?<![\d.])\d+")
        return sorted(files, key=lambda file: whole.sub(lambda n: n[0].zfill(30), file.stem))

    def _read_pictures(self, start: int) -> Iterator[NDArray[Any] | None]:
        import cv2

        for time, file in zip(self._times, self._files, strict=True):
            pixels = cv2.imread(str(file)) if time >= start else None
            if time >= start and pixels is None:
                self.note(f"{file.name} cannot be read as a picture, and was left out.")
            yield pixels

    def _video_times(self) -> list[int]:
        """A phone's frames are not evenly spaced, so each one's own time is read."""
        import cv2

        video, times = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG), list[int]()
        while video.grab():
            time = SECOND + round(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
            period = round(SECOND / (video.get(cv2.CAP_PROP_FPS) or _RATE))
            times.append(times[-1] + period if times and time <= times[-1] else time)
        if not times:
            raise InputError(f"{self.path} cannot be read as a video.")
        if len(times) < 0.9 * (listed := video.get(cv2.CAP_PROP_FRAME_COUNT)):
            self.note(f"Only {len(times)} of the {listed:.0f} frames of {self.name} can be read.")
        return times

    def _read_video(self) -> Iterator[NDArray[Any] | None]:
        import cv2

        video = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        while (pixels := video.read()[1]) is not None:
            yield pixels
