"""``mr-sim export``: a run as a labelled data set, or as a film."""

from collections.abc import Iterator
from pathlib import Path

from mr_sim.export import coco
from mr_sim.export.above import frames_from_above
from mr_sim.export.film import check_format, write_film
from mr_sim.export.topics import CameraTopics
from mr_sim_bridge.bags import BagReader
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import Folder, check_outputs


def export(
    run: Path,
    folder: Path | None,
    film: Path | None,
    topic: str | None,
    truth: str | None,
    ids: str | None,
    *,
    above: bool,
    force: bool,
) -> Iterator[str]:
    """Gives the lines of its report as it goes."""
    if not (folder or film):
        raise InputError("Say what to write: --coco DIR, --video FILE or both.")
    if (above and not film) or ((truth or ids) and not folder):
        raise InputError("--above goes with --video, and --truth and --ids with --coco.")
    if film:
        check_format(film)
    check_outputs([folder and Folder(folder, coco.NAMES), film], [run], force=force)
    with BagReader(run) as bag:
        cameras = CameraTopics(bag)
        if folder:
            chosen = cameras.picture(topic), cameras.truth(truth), cameras.ids(ids)
            yield coco.write_coco(bag, *chosen, folder, force)
        if film and (above or not (topic or cameras.pictures)):
            yield f"{write_film(frames_from_above(bag), film)} It shows the run from above."
        elif film:
            channel = cameras.picture(topic)
            yield f"{write_film(cameras.frames(channel), film)} It shows {channel.topic}."
        yield from bag.notes
