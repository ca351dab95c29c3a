"""A topic of one type in a bag, and the spelling of both."""

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Channel:
    """A topic of one type. Channels compare by identity.

    Topic and type are put in their ROS 2 spelling, and ``/tf_static`` is always latched. The fields
    after ``latched`` carry what a writer needs for a faithful copy.
    """

    topic: str
    msgtype: str
    count: int | None = None
    latched: bool = False
    definition: str = field(default="", repr=False)
    encoding: str = field(default="", repr=False)
    """The language of ``definition``: ``ros2msg`` or ``ros2idl``."""
    digest: str = field(default="", repr=False)
    qos: str = field(default="", repr=False)
    """The recorded publishers' QoS profiles, as YAML."""

    def __post_init__(self) -> None:
        topic = self.topic if self.topic.startswith("/") else f"/{self.topic}"
        object.__setattr__(self, "topic", topic)
        object.__setattr__(self, "msgtype", ros2_type(self.msgtype))
        object.__setattr__(self, "latched", self.latched or topic.endswith("/tf_static"))


def ros2_type(name: str) -> str:
    """The type's name as ``package/msg/Name``."""
    if name.count("/") == 1:
        name = name.replace("/", "/msg/")
    return "tf2_msgs/msg/TFMessage" if name == "tf/msg/tfMessage" else name
