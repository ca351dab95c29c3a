"""A rosbag2 folder's ``metadata.yaml``, and the storage files that belong to the bag."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from .channel import Channel

NAME = "metadata.yaml"
ROOT_KEY = "rosbag2_bagfile_information"
_STORAGE = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_SAFE_DUMPER: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_SAFE_DUMPER):
    def ignore_aliases(self, data: object) -> bool:
        return True


def load_yaml(text: str | bytes) -> Any:
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def dump_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


@dataclass
class Listing:
    """What a folder holds, by its metadata. The storage files have the last word."""

    files: list[Path]
    channels: list[Channel] = field(default_factory=list)


def list_folder(folder: Path, notes: list[str]) -> Listing:
    """The bag's files in recording order: those listed, or without usable metadata all present."""
    present = _storage_files(folder)
    try:
        names, channels = _parse((folder / NAME).read_bytes())
    except FileNotFoundError:
        notes.append(f"There is no {NAME}, so the recording may have been cut short.")
        return Listing(list(present.values()))
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError):
        notes.append(f"{NAME} is damaged, so every storage file in the folder was read.")
        return Listing(list(present.values()))
    files, missing = [], []
    for name in dict.fromkeys(names):
        twin = present.pop(name.removesuffix(".zstd"), None)
        if (folder / name).is_file():
            files.append(folder / name)
        elif twin:
            files.append(twin)
        else:
            missing.append(name)
    notes.extend(f"{name} is listed in {NAME} but is missing." for name in missing)
    if not files:
        return Listing(list(present.values()), channels)
    notes.extend(f"{x.name} is not listed in {NAME} and was not read." for x in present.values())
    return Listing(files, channels)


def _storage_files(folder: Path) -> dict[str, Path]:
    """By uncompressed name. Of a file and its compressed twin, the twin may be unfinished."""

    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.name)
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=natural):
        if path.name.endswith(_STORAGE) and not path.name.startswith("._") and path.is_file():
            files.setdefault(path.name.removesuffix(".zstd"), path)
    return files


def _parse(text: bytes) -> tuple[list[str], list[Channel]]:
    info = load_yaml(text)[ROOT_KEY]
    channels = []
    for entry in info["topics_with_message_count"] or []:
        topic = entry.get("topic_metadata") or entry["topic_and_type"]
        qos = topic.get("offered_qos_profiles") or ""
        if topic.get("serialization_format", "cdr") in ("cdr", ""):
            channels.append(
                Channel(
                    topic["name"],
                    topic["type"],
                    int(entry["message_count"]),
                    digest=str(topic.get("type_description_hash") or ""),
                    qos=qos if isinstance(qos, str) else dump_yaml(qos),
                )
            )
    # Old versions put the folder's first name in front, with either kind of slash.
    return [PureWindowsPath(name).name for name in info["relative_file_paths"]], channels


def describe(
    version: int, storage: str, file: str, channels: Sequence[Channel], start: int, end: int
) -> dict[str, Any]:
    """The metadata of a bag of one file, at version 5 (Humble's) or 8."""
    span = {
        "starting_time": {"nanoseconds_since_epoch": start},
        "duration": {"nanoseconds": end - start},
        "message_count": sum(channel.count or 0 for channel in channels),
    }
    topics = [
        {
            "topic_metadata": {
                "name": channel.topic,
                "type": channel.msgtype,
                "serialization_format": "cdr",
                "offered_qos_profiles": channel.qos,
                **({"type_description_hash": channel.digest} if version >= 7 else {}),
            },
            "message_count": channel.count,
        }
        for channel in channels
    ]
    return {
        "version": version,
        "storage_identifier": storage,
        **span,
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file],
        "files": [{"path": file, **span}],
        **({"custom_data": None, "ros_distro": "jazzy"} if version >= 8 else {}),
    }
