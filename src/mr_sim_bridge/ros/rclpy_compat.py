"""Every use of a part of rclpy that is private, or that differs between Humble and Kilted."""

from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.client import Client
from rclpy.context import Context
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode
from rclpy.parameter import Parameter
from rclpy.service import Service
from rclpy.subscription import Subscription

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ModuleNotFoundError:  # Humble
    from rclpy.qos_event import (  # type: ignore[no-redef]
        PublisherEventCallbacks,
        SubscriptionEventCallbacks,
    )

_UNSUPPORTED = 2**63  # A middleware without sequence numbers gives the largest number.

Taken = tuple[Any, Mapping[str, Any]]
"""A message, or its bytes, and the middleware's information about it."""


def no_publisher_events() -> PublisherEventCallbacks:
    return PublisherEventCallbacks(use_default_callbacks=False)


def no_subscription_events() -> SubscriptionEventCallbacks:
    return SubscriptionEventCallbacks(use_default_callbacks=False)


def no_type_description_service() -> Parameter:
    """A node's parameter override. Humble has no such service, and never reads the override."""
    return Parameter("start_type_description_service", value=False)


def take(subscription: Subscription) -> Taken | None:
    """The oldest message that waits, without an executor."""
    return subscription.handle.take_message(subscription.msg_type, subscription.raw)


def send_request(client: Client, request: Any) -> int:
    """Without a future. Returns the request's number."""
    return client.handle.send_request(request)


def take_response(client: Client) -> tuple[int, Any] | None:
    """The oldest reply that waits, with the number of its request."""
    header, response = client.handle.take_response(client.srv_type.Response)
    return None if header is None else (header.request_id.sequence_number, response)


def take_request(service: Service) -> tuple[Any, Any] | None:
    """The oldest request that waits, and the header to answer it with."""
    request, header = service.handle.service_take_request(service.srv_type.Request)
    return None if header is None else (request, header)


def sequence_number(taken: Taken) -> int | None:
    """The publisher's count of this message. Humble and Cyclone DDS give none."""
    number = taken[1].get("publication_sequence_number")
    return number if number is not None and number < _UNSUPPORTED else None


def destroy_lifecycle_node(node: LifecycleNode) -> None:
    """Also frees its state machine, whose services would live until the next collection."""
    node.destroy_node()
    node._callbacks.clear()
    node._state_machine = None


class Waiter:
    """Waits for messages without an executor. Any thread may wake it."""

    def __init__(self, context: Context, group: CallbackGroup) -> None:
        self._context, self._waker = context, GuardCondition(None, group, context)
        self.watch([])

    def watch(
        self,
        subscriptions: Sequence[Subscription],
        clients: Sequence[Client] = (),
        services: Sequence[Service] = (),
    ) -> None:
        """A reply to one of the ``clients``, or a request to a service, ends a wait too."""
        self._subscriptions = [(each, each.handle, each.handle.pointer) for each in subscriptions]
        self._clients, self._services = clients, services
        self._set = rclpy_implementation.WaitSet(
            len(subscriptions), 1, 0, len(clients), len(services), 0, self._context.handle
        )

    @property
    def asked(self) -> bool:
        """Whether a service had a request at the end of the last wait."""
        return bool(self._set.get_ready_entities("service"))

    def wake(self) -> None:
        self._waker.trigger()

    def wait(self, timeout: int) -> list[Subscription]:
        """Those that have a message, in their order, after at most ``timeout`` nanoseconds."""
        waiting = self._set
        waiting.clear_entities()
        for _, handle, _ in self._subscriptions:
            waiting.add_subscription(handle)
        for client in self._clients:
            waiting.add_client(client.handle)
        for service in self._services:
            waiting.add_service(service.handle)
        waiting.add_guard_condition(self._waker.handle)
        waiting.wait(timeout)
        ready = waiting.get_ready_entities("subscription")
        return [each for each, _, pointer in self._subscriptions if pointer in ready]
