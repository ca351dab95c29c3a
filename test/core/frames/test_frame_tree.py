from mr_sim_core.frames import tree
from support.build import tf


def test_the_first_frame_past_the_limit_is_named(monkeypatch, caplog):
    monkeypatch.setattr(tree, "MOST_FRAMES", 2)
    frames = tree.FrameTree(tree.Tolerances())
    for name in "abcd":
        frames.add(tf(1.0, "odom", name), static=True, received=0.0)
    assert frames.names == {"odom", "a", "b"}
    (record,) = caplog.records
    assert "limit of 2. 'c'" in record.getMessage()
