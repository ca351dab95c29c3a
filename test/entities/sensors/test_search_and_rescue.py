from mr_sim.examples._runner import load_demo, run_lockstep


def test_the_stand_in_finds_a_casualty_that_only_the_mixed_pictures_show(tmp_path):
    demo = load_demo("search-and-rescue")
    run_lockstep(demo)
    succeeded, lines = demo.judge()
    assert succeeded, lines
    demo.draw(tmp_path)
    assert (tmp_path / "before.png").read_bytes() != (tmp_path / "after.png").read_bytes()
