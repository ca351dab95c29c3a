"""The process of a client that has a ``command``, and what it prints."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from mr_sim_bridge.offline.clients import ClientError
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.clients import ClientSpec
from mr_sim_core.scene.files import shipped

_MOST_KEPT = 2**22  # bytes, from the end of its output
_TAIL_LINES = 15
_LAUNCH_OPTIONS_WITH_VALUE = ("--launch-prefix", "--launch-prefix-filter")
# `ros2 launch` outlives a node that crashes, and exits with 0 once all have.
_NODE_DIED = re.compile(r"\[ERROR\] \[(\S+)\]: process has died \[pid \d+, exit code (-?\d+)")


class Program:
    """``spec.folder`` is absolute. The process inherits ``lock``, a file descriptor."""

    def __init__(
        self,
        name: str,
        spec: ClientSpec,
        names: Names,
        environment: Mapping[str, str],
        lock: int,
        *,
        sim_time: bool,
    ) -> None:
        assert spec.command
        assert spec.folder
        self.name, self.spec, self._names = name, spec, names
        self.remaps = {old: names.topic(new) for old, new in spec.remap.items()}
        self.parameters = {"use_sim_time": sim_time, **spec.ros_parameters}
        self.is_launch = Path(spec.command[0]).name == "ros2" and spec.command[1:2] == ["launch"]
        self._check(spec.command[0], Path(spec.folder), environment)
        scratch = Path(tempfile.mkdtemp(prefix="mr_sim_client_"))
        words, variables = self._command(scratch)
        self._log, self._read, self._kept = tempfile.TemporaryFile("a+b"), 0, ""  # noqa: SIM115
        keeper = Path(__file__).with_name("keeper.py")
        self._process = subprocess.Popen(
            [sys.executable, "-IS", keeper, scratch, *words],
            cwd=spec.folder,
            env={"ROS_LOG_DIR": str(scratch), "PYTHONUNBUFFERED": "1", **environment, **variables},
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            pass_fds=[lock],
            start_new_session=True,
        )

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def output(self) -> str:
        if self._log.closed:
            return self._kept
        size = os.fstat(self._log.fileno()).st_size
        skipped = max(size - _MOST_KEPT, 0)
        text = os.pread(self._log.fileno(), _MOST_KEPT, skipped).decode(errors="replace")
        return f"[The first {skipped:,} bytes are left out.]\n{text}" if skipped else text

    def topic(self, name: str) -> str:
        """The absolute name of a topic, which may be given as the program itself names it."""
        full = self._names.topic(name)
        own = {self._names.topic(old): new for old, new in self.remaps.items()}
        return full if full in self.remaps.values() else own.get(full, full)

    def check(self, when: str) -> str:
        """Raises ClientError if it has crashed. Gives the lines that it has printed since."""
        status = self._process.poll()
        fresh = os.pread(self._log.fileno(), _MOST_KEPT, self._read)
        lines = fresh[: fresh.rfind(b"\n") + 1 or len(fresh) // _MOST_KEPT * _MOST_KEPT]
        self._read += len(lines)
        text = lines.decode(errors="replace")
        if self.is_launch and (died := _NODE_DIED.search(text)):
            raise self.failure(f"lost its process {died[1]}, which {_fate(int(died[2]))} {when}")
        if status:
            raise self.failure(f"{_fate(128 - status if status > 128 else status)} {when}")
        return text

    def failure(self, cause: str) -> ClientError:
        lines = [f"  | {line[:300]}" for line in self.output.splitlines()[-_TAIL_LINES:]]
        tail = "\n".join(["Its output ends:", *lines]) if lines else "It printed nothing."
        return ClientError(f"the client '{self.name}' {cause}. {tail}")

    def stop(self) -> None:
        """Asks it to end, without waiting."""
        assert self._process.stdin
        self._process.stdin.close()

    def close(self) -> None:
        self.stop()
        self._process.wait()
        self._kept = self.output
        self._log.close()

    def _check(self, word: str, folder: Path, environment: Mapping[str, str]) -> None:
        if not folder.is_dir():
            raise InputError(f"The client '{self.name}' is to run in {folder}, which is no folder.")
        if not shutil.which(folder / word if "/" in word else word, path=environment.get("PATH")):
            advice = "Source its workspace, or give its path"
            if (folder / word).is_file():
                advice = f"Make it executable and write ./{word.removeprefix('./')}"
                advice += f", or write [python3, {word}]" * word.endswith(".py")
            elif " " in word:
                advice = "There is no shell, so each word is an item of the list"
            raise InputError(f"The client '{self.name}' cannot run '{word}'. {advice}.")

    def _command(self, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """Its words, and variables for its environment."""
        words, file = list(self.spec.command or ()), scratch / "parameters.yaml"
        given = {"/**": {"ros__parameters": self.parameters}}
        file.write_text(json.dumps(given, ensure_ascii=False), encoding="utf-8")
        if not self.is_launch:
            rules = (word for rule in self.remaps.items() for word in ("-r", ":=".join(rule)))
            return [*words, "--ros-args", "--params-file", str(file), *rules], {}
        # `ros2 launch` takes no ROS arguments, so a launch file of ours includes the user's.
        options, target = words[:2], list[str]()
        for before, word in pairwise(words[1:]):
            is_option = word.startswith("-") or before in _LAUNCH_OPTIONS_WITH_VALUE
            (options if is_option else target).append(word)
        arguments = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in self.parameters.items()
        }
        arguments |= dict(word.split(":=", 1) for word in target if ":=" in word)
        wrapped = {
            "target": [word for word in target if ":=" not in word],
            "arguments": arguments,
            "parameters": str(file),
            "remaps": self.remaps,
        }
        variables = {"MR_SIM_CLIENT": json.dumps(wrapped), "OVERRIDE_LAUNCH_PROCESS_OUTPUT": "both"}
        return [*options, str(shipped("launch", "client.launch.py"))], variables


def _fate(status: int) -> str:
    if 0 < -status < signal.NSIG:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status if status >= 0 else 128 - status}"
