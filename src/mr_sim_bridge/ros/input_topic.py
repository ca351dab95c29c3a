"""One input topic, subscribed with the type and QoS that its publishers offer."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from mr_sim_bridge.codec import decode
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import is_installed, qos, subscribe
from mr_sim_bridge.ros.rclpy_compat import Taken, sequence_number
from mr_sim_core.messages import Message
from mr_sim_core.runtime.wiring import describe_types


class InputTopic:
    """Call ``match`` from time to time: publishers come, go and change.

    Without ``types`` it takes any that is installed.
    """

    def __init__(
        self,
        node: Any,
        data_thread: DataThread,
        topic: str,
        types: tuple[str, ...],
        rank: int,
        on_message: Callable[[str, Message, bytes], None],
    ) -> None:
        self.node, self.topic, self.types = node, topic, types
        self._data_thread, self._rank, self._on_message = data_thread, rank, on_message
        self.msgtype: str | None = None
        self.publishers = self._found = 0  # those that fit, and all
        self.received = self.dropped = 0
        self.unnumbered = False  # whether the middleware gives no sequence numbers
        self.uncounted = False  # whether more may have been lost than ``dropped`` says
        self.problem = ""  # why nothing can arrive
        self._subscription: Any = None
        self._matched: tuple[str, bool, bool] | None = None
        self._sequence: int | None = None
        self.match()
        if self._matched is None and len(types) == 1:  # Be ready for the usual publisher.
            self._subscribe((types[0], True, False))

    @property
    def settled(self) -> bool:
        """Whether it has as many publishers as at the last ``match``, which found nothing amiss."""
        ready = self._matched is not None or not self.publishers
        return ready and self.node.count_publishers(self.topic) == self._found == self.publishers

    def match(self) -> None:
        found = self.node.get_publishers_info_by_topic(self.topic)
        self._found = len(found)
        fitting = [info for info in found if self._fits(info.topic_type)]
        self.problem = "" if found else f"nothing publishes {self.topic}"
        if found and not fitting:
            self.problem = (
                f"{self.topic} is {found[0].topic_type}, not {describe_types(self.types)}"
            )
        if len(fitting) != self.publishers:
            self.publishers, self._sequence = len(fitting), None
        if not fitting:
            return
        types = [info.topic_type for info in fitting]
        msgtype = next((kind for kind in types if kind == self.msgtype), types[0])
        offers = [info.qos_profile for info in fitting if info.topic_type == msgtype]
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        if self._matched != (msgtype, reliable, latched):
            self._subscribe((msgtype, reliable, latched))

    def close(self) -> None:
        if self._subscription is not None:
            self._data_thread.remove(self._subscription, self.node)
            self._subscription = None

    def _fits(self, msgtype: str) -> bool:
        return msgtype in self.types if self.types else is_installed(msgtype)

    def _subscribe(self, wanted: tuple[str, bool, bool]) -> None:
        with self._data_thread.lock:
            retyped = self._subscription is not None and wanted[0] != self.msgtype
            self.close()
            self._matched, self._sequence = None, None
            if retyped:  # DDS allows a topic one type: the next ``match`` finds the old one gone.
                self.msgtype = None
                return
            self._matched, self.msgtype = wanted, wanted[0]
            group = self._data_thread.group
            self._subscription = subscribe(self.node, self.topic, wanted[0], qos(*wanted), group)
            self._data_thread.add(self._subscription, self._rank, self._take)

    def _take(self, taken: Taken) -> None:
        raw, sequence = taken[0], sequence_number(taken)
        self.received += 1
        if sequence is None or self.publishers > 1:
            self.uncounted, self.unnumbered = True, sequence is None
        elif self.publishers:
            if self._sequence is not None and sequence > self._sequence:
                self.dropped += sequence - self._sequence - 1
            self._sequence = sequence
        assert self.msgtype
        try:
            message = decode(raw, self.msgtype)
        except ValueError:
            self.dropped += 1
        else:
            self._on_message(self.topic, message, raw)
