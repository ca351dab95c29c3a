"""Saves the edited scene: into the one folder that was allowed, or to the viewer's machine."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.errors import InputError
from mr_sim_core.scene.writing import save_scene, scene_bytes

_NAME = re.compile(r"\w[\w .-]{0,99}")


def allowed_file(folder: Path, name: str) -> Path:
    """A YAML file directly in a folder. A link that leads out of it is refused."""
    if not _NAME.fullmatch(name):
        raise InputError(
            "A file's name has letters, digits, '_', '-', '.' and spaces, and no folder."
        )
    file = folder / (name if name.endswith((".yaml", ".yml")) else f"{name}.yaml")
    if file.resolve().parent != folder.resolve():
        raise InputError(f"{file.name} is a link to a file outside {folder}.")
    return file


class SavePanel:
    def __init__(
        self, gui: viser.GuiApi, client: viser.ClientHandle, desk: Desk, folder: Path | None
    ) -> None:
        self._client, self._desk = client, desk
        self._asked: Path | None = None  # the file that the viewer was asked about
        if folder:
            with gui.add_form(None) as form:
                self._name: Any = gui.add_text("File", "")
            save = gui.add_button("Save the scene", icon=viser.Icon.DEVICE_FLOPPY)
            self._replace = gui.add_button("Replace it", color="red", visible=False)
            for register in (form.on_submit, save.on_click):
                register(desk.later(partial(self._ask, folder)))
            self._replace.on_click(desk.later(lambda _: self._save(self._asked, force=True)))
        download = gui.add_button("Download the scene", color="gray", icon=viser.Icon.DOWNLOAD)
        download.on_click(desk.later(lambda _: desk.start(self._download, self._say, self._fail)))
        where = f"Scenes are saved in {folder}." if folder else "To save, start with --save-in DIR."
        self._result = gui.add_html(markup.note(where, "saved"))

    def _ask(self, folder: Path, _event: Any) -> None:
        self._asked, self._replace.visible = None, False
        try:
            file = allowed_file(folder, self._name.value.strip())
        except InputError as error:
            self._fail(str(error))
            return
        if file.exists():
            self._asked, self._replace.visible = file, True
            self._fail(f"{file.name} exists. Replace it, or type another name.")
        else:
            self._save(file, force=False)

    def _save(self, file: Path | None, *, force: bool) -> None:
        def write(target: Path) -> str:
            remarks = save_scene(self._desk.source.send("edited"), target, force=force)
            return " ".join([f"Saved {target}.", *remarks])

        self._asked, self._replace.visible = None, False
        if file:
            self._desk.start(partial(write, file), self._say, self._fail)

    def _download(self) -> str:
        edited = self._desk.source.send("edited")
        content, remarks = scene_bytes(edited)
        name = Path(edited["file"] or "scene.yaml").name
        self._client.send_file_download(name, content, save_immediately=True)
        return " ".join([f"Sent {name}. Its paths start from {edited['folder']}.", *remarks])

    def _say(self, text: str) -> None:
        self._result.content = markup.note(text, "saved")

    def _fail(self, text: str) -> None:
        self._result.content = markup.note(text, "saved", "error")
