"""A scene that is made from the one before an edit equals one that is made from its data alone."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from mr_sim_core.scene.difference import difference
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene

BODIES = [
    {"shape": {"sphere": {"radius": radius}}, "children": {f"part{n}": {} for n in range(parts)}}
    for radius in (1, 2)
    for parts in range(3)
]
MAPPER = {"reality": "real", "behaviours": [{"type": "surroundings", "input": "scan"}]}
EDITS = st.lists(
    st.tuples(st.sampled_from("abcde"), st.sampled_from([*BODIES, MAPPER, "remove", "to the end"])),
    max_size=4,
)


def edited(data, edits):
    entities = dict(data["entities"])
    for name, edit in edits:
        if isinstance(edit, dict):
            entities[name] = edit
        elif (old := entities.pop(name, None)) and edit == "to the end":
            entities[name] = old
    return data | {"entities": entities}


def described(scene):
    assert all(scene[entity.path] is entity for entity in scene.entities)
    return scene.digest, [(e.index, e.path, [s.half for s in e.solids]) for e in scene.entities]


@settings(max_examples=150)
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_after_any_edits(rounds):
    scene = Scene(Document({"entities": dict(zip("abcd", BODIES, strict=False))}, Path()))
    for edits in rounds:
        before, data = scene, edited(scene.document.data, edits)
        sent = difference(before.document.data, data).applied_to(before.document.data)
        assert list(sent["entities"].items()) == list(data["entities"].items())
        scene = Scene(Document(data, Path()), before)
        assert described(scene) == described(Scene(Document(data, Path())))
        shared = set(before.entities)
        assert scene.changed_since(before) == [e for e in scene.entities if e not in shared]
