import pytest

from mr_sim_core.errors import InputError
from mr_sim_core.scene import expansion, substitution
from mr_sim_core.scene.tree import load_scene


@pytest.mark.parametrize(
    ("text", "top", "said"),
    [
        ("include: [NEXT, NEXT]", "include: 0.yaml", "100 includes"),
        (
            "entity: {children: {a: {prefab: NEXT}, b: {prefab: NEXT}}}",
            "entities: {a: {prefab: 0.yaml}}",
            "100 entities",
        ),
    ],
)
def test_files_that_double_are_stopped(tmp_path, monkeypatch, text, top, said):
    monkeypatch.setattr(expansion, "MOST_INCLUDES", 100)
    monkeypatch.setattr(expansion, "MOST_ENTITIES", 100)
    for n in range(20):
        (tmp_path / f"{n}.yaml").write_text(text.replace("NEXT", f"{n + 1}.yaml"))
    (tmp_path / "20.yaml").write_text("entity: {}" if "prefab" in text else "entities: {}")
    (tmp_path / "top.yaml").write_text(top)
    with pytest.raises(InputError, match=f"limit of {said}"):
        load_scene(tmp_path / "top.yaml")


def test_nested_repeats_are_refused_before_their_copies_are_made(monkeypatch):
    filled, fill = [], substitution.fill
    monkeypatch.setattr(substitution, "fill", lambda *given: filled.append(1) or fill(*given))
    inner = {"repeat": 1000, "zone": False}
    with pytest.raises(InputError, match="limit of 500,000 values"):
        load_scene({"entities": {"a": {"repeat": 1000, "children": {"b": inner}}}})
    assert len(filled) < 5000


def test_values_past_their_limit_are_refused_at_loading():
    load_scene({"values": {"a": "x" * 1_000_000}})
    with pytest.raises(InputError, match="values: it holds more than the limit of 1 MiB"):
        load_scene({"values": {"a": ["x" * 1_000_000] * 100_000}})
