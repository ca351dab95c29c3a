"""The console: keeps each viewer's page up with a source."""

import time
from pathlib import Path

from typing_extensions import Self

from mr_sim_bridge.supervision import StopFlag
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.moment import Moment, WorldSource
from mr_sim_bridge.web.console.server import ConsoleServer
from mr_sim_bridge.web.console.view import stage
from mr_sim_bridge.web.console.viewer import Viewer
from mr_sim_core.errors import InputError

_PERIOD, _IDLE_PERIOD = 1 / 15, 1 / 4  # seconds, with a viewer and without
_BRAND = (51, 154, 240)


class Console:
    """It serves from when it is made. A slow viewer gets the latest state, and never a queue.

    Pages may save scenes in the folder ``save_in``, and nowhere else.
    """

    def __init__(self, source: WorldSource, access: Access, save_in: Path | None = None) -> None:
        self.server, self.viewers = ConsoleServer(access), dict[int, Viewer]()
        self._source, self._save_in, self._seen = source, save_in, time.monotonic()
        stage.light(self.server.scene)
        self.server.gui.configure_theme(
            dark_mode=True, brand_color=_BRAND, show_logo=False, show_share_button=False
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for viewer in self.viewers.values():
            viewer.desk.close(wait=True)
        self.server.stop()

    def serve(self, stop: StopFlag) -> None:
        """Refreshes the pages until ``stop`` is set. It rests at least as long as it works."""
        rest = 0.0
        while not stop.wait(rest):
            began = time.monotonic()
            period = _PERIOD if self.refresh() else _IDLE_PERIOD
            took = time.monotonic() - began
            rest = max(period - took, min(took, 0.5))

    def refresh(self) -> bool:
        """Handles the pages' events, and shows the present. Returns whether anyone is looking."""
        self._greet()
        layers = {layer for viewer in self.viewers.values() for layer in viewer.layers}
        moment, problem = self._present(layers)
        for viewer in self.viewers.values():
            viewer.refresh(moment, problem, time.monotonic() - self._seen)
        return bool(self.viewers)

    def _greet(self) -> None:
        clients = self.server.get_clients()
        for number in self.viewers.keys() - clients.keys():
            self.viewers[number].desk.work()
            self.viewers.pop(number).desk.close(wait=False)
        for number in clients.keys() - self.viewers.keys():
            self.viewers[number] = Viewer(clients[number], self._source, self._save_in)

    def _present(self, layers: set[str]) -> tuple[Moment | None, str]:
        """The world now, or why it cannot be had."""
        try:
            moment = self._source.moment(returns="Returns" in layers, pictures="Cameras" in layers)
        except InputError as error:
            return None, str(error)
        self._seen = time.monotonic() if moment else self._seen
        return moment, ""
