import pytest

from mr_sim.examples._runner import load_demo, run_lockstep
from mr_sim_core.scene.tree import Scene


def judged(name, seed=0, overrides=()):
    demo = load_demo(name, seed)
    if overrides:
        demo = type(demo)(Scene(demo.scene.document.overridden(overrides)))
    run_lockstep(demo)
    return demo, demo.judge()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["cow", "waypoints"])
@pytest.mark.slow
def test_the_demo_succeeds(name, seed, tmp_path):
    demo, verdict = judged(name, seed)
    assert verdict.succeeded, verdict.lines
    if not seed:
        demo.draw(tmp_path)
        assert (tmp_path / f"{name}.png").stat().st_size > 20_000


def test_the_cow_demo_fails_when_the_client_reads_the_real_image():
    _, verdict = judged("cow", overrides=["clients.follower.remap.image=camera/image_raw"])
    assert not verdict.succeeded


def test_the_waypoints_demo_fails_when_the_client_reads_the_real_scan():
    _, verdict = judged("waypoints", overrides=["clients.patrol.remap.scan=scan"])
    assert not verdict.succeeded
    assert "reported 0 of 2" in verdict.lines[-1]
