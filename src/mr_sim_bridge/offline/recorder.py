"""Decides under which names originals and outputs go into a written bag."""

from collections.abc import Collection

from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.codec import Raw
from mr_sim_bridge.offline.bus import Sent
from mr_sim_core.errors import InputError
from mr_sim_core.runtime.wiring import Wiring


class Recorder:
    """With ``replace``, an output takes its input's name, and the original moves under /raw.

    So do the ``superseded`` topics, which the run publishes itself.
    """

    def __init__(
        self,
        writer: BagWriter,
        wiring: Wiring | None = None,
        originals: Collection[Channel] = (),
        *,
        replace: bool = False,
        superseded: Collection[str] = (),
    ) -> None:
        self._writer = writer
        self._outputs: dict[tuple[str, type], int] = {}
        self._renamed = _replacements(wiring) if wiring and replace else {}
        moved = {*self._renamed.values(), *superseded}
        names = {c: f"/raw{c.topic}" if c.topic in moved else c.topic for c in originals}
        self._originals = {channel: writer.add(channel, name) for channel, name in names.items()}
        self._taken = set(names.values()) - ({wiring.tf, wiring.tf_static} if wiring else set())
        if clash := {f"/raw{topic}" for topic in moved} & {channel.topic for channel in originals}:
            raise _occupied(clash.pop())

    def original(self, channel: Channel, time: int, raw: Raw) -> None:
        handle = self._originals.get(channel)
        if handle is not None:
            self._writer.write(handle, time, raw)

    def output(self, sent: Sent) -> None:
        key = sent.topic, type(sent.message)
        if key not in self._outputs:
            topic = self._renamed.get(sent.topic, sent.topic)
            if topic in self._taken:
                raise _occupied(topic)
            self._outputs[key] = self._writer.add(
                Channel(topic, sent.message.__msgtype__, latched=sent.latched)
            )
        self._writer.write(self._outputs[key], sent.time, sent.raw)


def _occupied(topic: str) -> InputError:
    return InputError(
        f"The bag already has {topic}, which this replay would write too. Rename the output in "
        "the scene, or leave the recorded topic out with --topics."
    )


def _replacements(wiring: Wiring) -> dict[str, str]:
    """For the last output of each chain of behaviours, the recorded topic that it stands for."""
    source = {wire.topic: wire.like.topic for wire in wiring.outputs if wire.like}
    renamed: dict[str, str] = {}
    for last in sorted(source.keys() - source.values()):
        first = last
        while first in source:
            first = source[first]
        if any(wire.topic == first for wire in wiring.outputs):
            continue  # The chain begins at a virtual device.
        if rival := next((out for out, name in renamed.items() if name == first), None):
            raise InputError(f"--replace cannot name both {rival} and {last} after {first}.")
        renamed[last] = first
    return renamed
