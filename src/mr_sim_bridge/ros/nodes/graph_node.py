"""What the world's node and an entity's node have in common: the life cycle."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from rclpy.context import Context
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from mr_sim_bridge import diagnostics
from mr_sim_bridge.ros import rclpy_compat, tf
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_bridge.ros.nodes import status
from mr_sim_bridge.supervision import Supervised
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Failed, Interaction
from mr_sim_core.runtime.runtime import Runtime


class NodeHost(Protocol):
    """What a node needs from its process."""

    runtime: Runtime
    context: Context
    node_arguments: Sequence[str]
    data_thread: DataThread
    inputs: dict[str, InputTopic]
    supervised: Supervised

    def rewire(self) -> None: ...

    def reconcile(self) -> None: ...

    def recall(self) -> None: ...


class GraphNode(LifecycleNode):
    """Each step is undone in reverse. Transitions run on the executor's thread."""

    def __init__(self, host: NodeHost, path: str, *, parameter_services: bool = True) -> None:
        wiring = host.runtime.wiring
        namespace, _, name = wiring.names.node(path).rpartition("/")
        super().__init__(
            name,
            namespace=namespace,
            context=host.context,
            cli_args=[*tf.remaps(wiring), *host.node_arguments],
            use_global_arguments=False,
            start_parameter_services=parameter_services,
            # rclpy leaks 94 kB with each such service, and these nodes come and go.
            parameter_overrides=[rclpy_compat.no_type_description_service()],
        )
        self.host, self.path, self.runtime = host, path, host.runtime
        self.configured = self.active = False
        self.refusal: InputError | None = None
        self.health = status.Health(host.runtime, f"{namespace}/{name}")
        self._owned: list[Any] = []
        self._offered: list[Any] = []

    def on_configure(self, _state: Any) -> TransitionCallbackReturn:
        return self._transition(self._configure)

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        return self._transition(lambda: self._set_active(True))

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        return self._transition(lambda: self._set_active(False))

    def on_cleanup(self, _state: Any) -> TransitionCallbackReturn:
        return self._transition(self._release)

    on_shutdown = on_error = on_cleanup

    def report(self, interactions: list[Interaction]) -> None:
        if self.active and interactions:
            statuses = [diagnostics.interaction_status(item) for item in interactions]
            self._interactions.publish(diagnostics.array(self.runtime.now, statuses))

    def diagnose(self) -> None:
        """Publishes health, and repeats the standing outcomes for whoever subscribed late."""
        if self.active:
            self._diagnostics.publish(diagnostics.array(self.runtime.now, self.statuses()))
            if self._interactions.get_subscription_count():
                self.report(self.standing())

    def dispose(self) -> None:
        rclpy_compat.destroy_lifecycle_node(self)

    def own(self, publisher: Any) -> Any:
        """Keeps a publisher until cleanup."""
        self._owned.append(publisher)
        return publisher

    def disown(self, publisher: Any) -> None:
        self._owned.remove(publisher)
        self.destroy_publisher(publisher)

    def offer(self, name: str, action: Callable[[], str]) -> None:
        """Serves ``~/name`` as a Trigger until cleanup. ``action`` runs under the lock."""

        def respond(_request: Any, response: Any) -> Any:
            try:
                with self.host.data_thread.lock:
                    response.message, response.success = action(), True
            except (Failed, InputError) as refusal:
                response.message = str(refusal)
            except Exception as error:
                response.message = f"The behaviour raised {error!r}."
            self.host.data_thread.wake()
            return response

        self.keep(self.create_service(Trigger, f"~/{name}", respond))

    def keep(self, service: Any) -> None:
        """Keeps a service until cleanup."""
        self._offered.append(service)

    def prepare(self) -> None:
        raise NotImplementedError

    def switch(self, active: bool) -> None:
        raise NotImplementedError

    def discard(self) -> None:
        raise NotImplementedError

    def statuses(self) -> list[status.Status]:
        raise NotImplementedError

    def standing(self) -> list[Interaction]:
        raise NotImplementedError

    def _configure(self) -> None:
        names = self.runtime.wiring.names
        self.prepare()
        self._interactions = self.own(advertise(self, names.own("interactions"), diagnostics.ARRAY))
        self._diagnostics = self.own(
            advertise(self, names.topic("/diagnostics"), diagnostics.ARRAY)
        )
        self.configured = True

    def _set_active(self, active: bool) -> None:
        self.active = True
        self.switch(active)
        self.active = active

    def _release(self) -> None:
        if self.active:
            self._set_active(False)
        self.configured = False
        self.discard()
        while self._offered:
            self.destroy_service(self._offered.pop())
        while self._owned:
            self.destroy_publisher(self._owned.pop())

    def _transition(self, work: Callable[[], None]) -> TransitionCallbackReturn:
        with self.host.data_thread.lock:
            try:
                work()
            except InputError as error:
                self.refusal = error
                self.get_logger().error(str(error))
                self._release()
                return TransitionCallbackReturn.FAILURE
            except Exception:
                self.get_logger().error(traceback.format_exc())
                return TransitionCallbackReturn.ERROR
            finally:
                self.host.rewire()
        return TransitionCallbackReturn.SUCCESS
