"""Each test here fails if xacro changes the private part that it names."""

import pytest
import xacro

from mr_sim_core.errors import InputError
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats import xacro_files
from mr_sim_core.scene.formats.xacro_files import expanded_text


def write(file, body):
    file.write_text(f'<robot xmlns:xacro="http://ros.org/wiki/xacro">{body}</robot>')
    return file


def test_eval_find_answers_from_a_clone_and_all_includes_lists_what_was_read(tmp_path):
    (tmp_path / "package.xml").write_text("<package><name>arm</name></package>")
    (limits := tmp_path / "limits.yaml").write_text("top: 7")
    part = write(tmp_path / "part.xacro", "<a v=\"${xacro.load_yaml('limits.yaml')['top']}\"/>")
    file = write(tmp_path / "top.xacro", '<xacro:include filename="$(find arm)/part.xacro"/>')
    before = xacro.eval_all
    with sources.recording() as read:
        assert '<a v="7"/>' in expanded_text(file)
    assert read.files == {file, part, limits}
    assert xacro.eval_all is before


@pytest.mark.parametrize(
    ("limit", "body", "said"),
    [
        (
            "MOST_ELEMENTS",
            '<xacro:macro name="m"><a/><a/></xacro:macro>' + "<xacro:m/>" * 4,
            "elem",
        ),
        ("MOST_INCLUDES", '<xacro:include filename="part.xacro"/>' * 11, "includes"),
    ],
    ids=["eval_all", "parse"],
)
def test_the_work_is_counted(tmp_path, monkeypatch, limit, body, said):
    monkeypatch.setattr(xacro_files, limit, 10)
    write(tmp_path / "part.xacro", "")
    with pytest.raises(InputError, match=rf"top\.xacro: xacro: .* limit of 10 {said}"):
        expanded_text(write(tmp_path / "top.xacro", body))


def test_eval_text_stops_a_text_that_doubles_and_exc_holds_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(xacro_files, "MOST_BYTES", 10_000)
    chain = (f'<xacro:property name="p{n + 1}" value="${{p{n}}}${{p{n}}}"/>' for n in range(15))
    body = '<xacro:property name="p0" value="ab"/>' + "".join(chain) + '<a b="${p15}"/>'
    with pytest.raises(InputError, match=r"limit of 10,000 characters$"):
        expanded_text(write(tmp_path / "top.xacro", body))


def test_a_missing_argument_says_where_to_give_it(tmp_path):
    with pytest.raises(InputError, match=r"argument name\. Give it in the shape's 'args'"):
        expanded_text(write(tmp_path / "top.xacro", '<a b="$(arg name)"/>'))
