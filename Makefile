# PyBullet has no wheel for Python 3.12 or later, so 3.11 spares a long compile. A sourced ROS 2
# brings its own Python and rclpy, and the [ros] extra must not be installed beside it.
ifdef ROS_DISTRO
PYTHON ?= python3
VENV_FLAGS := --system-site-packages
else
PYTHON ?= $(shell python3.11 -c 'print("python3.11")' 2>/dev/null || echo python3)
ROS_EXTRA := ,ros
PINS := -c pins.txt
endif

export UV_COMPILE_BYTECODE ?= 1
WORKERS ?= 2
PYTEST = -m pytest --numprocesses $(WORKERS) --dist worksteal -m '$(MARKS)'
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python $(PINS)
# setup.py makes an entry point of each behaviour, so a new file or folder needs a new install.
PACKAGING := setup.py pins.txt $(filter-out %/__pycache__,$(wildcard src/mr_sim_entities/*))
JAZZY := 'ros-jazzy-rclpy[fastrtps]' ros-jazzy-common-interfaces 'numpy<2' 'opencv-python-headless<5'
RESOLVE := $(BIN)/uv pip compile --quiet --no-header --no-annotate --no-emit-package mr-sim

.PHONY: setup demo page test test-jazzy test-py310 lint docs bench reference pins clean

setup: .venv/installed

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV_FLAGS) .venv
	$(BIN)/python -m pip install --quiet $(shell grep '^uv==' pins.txt)

.venv/installed: $(PACKAGING) | $(BIN)/uv
	$(INSTALL) --editable '.[test$(ROS_EXTRA)]'
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable '.[$*]'
	touch $@

demo: setup
	$(BIN)/mr-sim demo -o mr_sim_demo --force

page: setup
	$(BIN)/python src/mr_sim_bridge/web/room/vendor.py

# The headset emulator. Without npm, the tests that need it skip.
node_modules: package-lock.json
	-npm ci --ignore-scripts --no-audit --no-fund && touch $@

test: .venv/installed-cluster .venv/installed-colcon node_modules
	$(BIN)/python $(PYTEST)

# What most users have: Jazzy, numpy 1.26 and OpenCV 4.
.venv-jazzy/installed: $(PACKAGING) pins-jazzy.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-jazzy
	$(BIN)/uv pip install --quiet --python .venv-jazzy/bin/python -c pins-jazzy.txt \
		--editable '.[test]' $(JAZZY)
	touch $@

test-jazzy: MARKS ?= (live or numerical) and not (browser or slow)
test-jazzy: .venv-jazzy/installed
	.venv-jazzy/bin/python $(PYTEST)

# Humble's Python. There are no wheels of its rclpy, so these are the tests that need no ROS.
PYTHON_310 ?= python3.10
.venv-py310/installed: $(PACKAGING) pins-py310.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(PYTHON_310) .venv-py310
	$(BIN)/uv pip install --quiet --python .venv-py310/bin/python -c pins-py310.txt --editable '.[test]'
	touch $@

test-py310: MARKS ?= not (browser or live or numerical or slow)
test-py310: .venv-py310/installed
	.venv-py310/bin/python $(PYTEST)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, in site/. A broken link or anchor fails it.
docs: .venv/installed-docs
	$(BIN)/mkdocs build

bench: .venv/installed-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

reference: setup
	$(BIN)/mr-sim schema > config/scene.schema.json
	$(BIN)/mr-sim schema --markdown > docs/reference.md

pins: | $(BIN)/uv
	printf '%s\n' uv '.[ros,test,lint,bench,cluster,colcon,docs]' | $(RESOLVE) --python-version 3.11 -o pins.txt -
	printf '%s\n' '.[test]' $(JAZZY) | $(RESOLVE) --python-version 3.11 -o pins-jazzy.txt -
	printf '%s\n' '.[test]' 'numpy<2' 'opencv-python-headless<5' | $(RESOLVE) --python-version 3.10 -o pins-py310.txt -

clean:
	rm -rf .venv .venv-* node_modules build dist install log site mr_sim_demo src/*.egg-info
