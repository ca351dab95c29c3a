"""Builds the pip distribution and the ROS 2 package: colcon needs the metadata here."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent


class BuildWithPage(build_py):
    """Fetches three.js for the room's page first. Without Node the build goes on."""

    def run(self) -> None:
        runpy.run_path(str(ROOT / "src/mr_sim_bridge/web/room/vendor.py"))["fetch"](ROOT)
        self.__dict__.pop("data_files", None)  # They may have been listed before the fetch.
        super().run()


def behaviours() -> list[str]:
    """One entry point for each module whose docstring starts with its own name.

    ``sensors/point_cloud.py`` or ``sensors/point_cloud/__init__.py`` holds ``PointCloud``.
    """
    points = []
    for path in sorted(ROOT.glob("src/mr_sim_entities/*/*")):
        file, name = path / "__init__.py" if path.is_dir() else path, path.stem
        if file.is_file() and file.read_bytes().startswith(f'"""``{name}``:'.encode()):
            kind = name.title().replace("_", "")
            points.append(f"{name} = mr_sim_entities.{path.parent.name}.{name}:{kind}")
    return points


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """The folders' files, installed under ``share/mr_sim`` where ROS looks for them."""
    files = [file.relative_to(ROOT) for name in folders for file in (ROOT / name).rglob("*.*")]
    return [
        (f"share/mr_sim/{file.parent}", [str(file)])
        for file in sorted(files)
        if file.suffix != ".pyc"
    ]


setup(
    name="mr_sim",
    version="0.1.0",
    description="A mixed reality simulator for ROS 2: virtual things in a real robot's world",
    license="Apache-2.0",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"": ["py.typed", "*.css", "*.html", "*.js", "page/*.*", "page/vendor/*"]},
    cmdclass={"build_py": BuildWithPage},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/mr_sim"]),
        ("share/mr_sim", ["package.xml"]),
        ("lib/mr_sim", ["scripts/mr-sim"]),
        *shared("launch", "config"),
    ],
    install_requires=[
        "cryptography>=41",
        "jinja2>=3",
        "llvmlite>=0.42",
        "lz4>=4",
        "matplotlib>=3.6",
        "mcap>=1.1",
        "numba>=0.59",
        "numpy>=1.26",
        "opencv-python-headless>=4.7",
        "optuna>=3.4",
        "pillow>=9",
        "pybullet>=3.2.5",
        "pycollada>=0.7",
        "pydantic>=2.7,<3",
        "pyproj>=3.4",
        "python-dateutil>=2.8",
        "pyyaml>=6",
        "regex>=2022",
        "rosbags>=0.11",
        "scipy>=1.10",
        "tqdm>=4.60",
        "trimesh>=4",
        "typing-extensions>=4.6",
        "viser>=1.1,<2",
        "websockets>=13",
        "xacro>=2",
        "zstandard>=0.21",
    ],
    extras_require={
        "ros": ["ros-rclpy[fastrtps]", "ros-common-interfaces"],
        "test": [
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "hypothesis",
            "jsonschema",
            "playwright",
            "psutil",
            "pycocotools",
            "scikit-image",
            "shapely",
        ],
        "docs": ["mkdocs>=1.6,<2", "mkdocs-material>=9"],
        "cluster": ["dask[distributed]>=2024.1"],
        "lint": [
            "ruff",
            "mypy",
            "import-linter",
            "types-PyYAML",
            "types-python-dateutil",
            "types-tqdm",
        ],
        "bench": ["embreex", "ir-sim", "mujoco", "psutil", "python-fcl", "scikit-learn"],
        "detector": ["torch", "transformers", "timm", "opencv-python-headless<5"],
        "colcon": [
            "colcon-core",
            "colcon-ros",
            "colcon-python-setup-py",
            "colcon-bash",
            "setuptools<80",
        ],
    },
    entry_points={
        "console_scripts": ["mr-sim = mr_sim.cli:main"],
        "pytest11": ["mr_sim = mr_sim._pytest_plugin"],
        "mr_sim.behaviours": behaviours(),
    },
    zip_safe=False,
)
