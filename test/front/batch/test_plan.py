import numpy as np
import pytest
from scipy import stats

from mr_sim import InputError
from mr_sim.batch.draws import drawn
from mr_sim.batch.plan import Plan
from mr_sim.batch.resolving import resolve
from mr_sim_core.scene.files import shipped
from support.batches import SCENE, SPEED, experiment
from support.build import save
from support.docs import examples


def plan(folder, text):
    experiment(folder)
    return Plan(save(folder, f"scenes: scene.yaml\n{text}\n", "trial.yaml"))


def test_runs_are_every_combination_in_order(tmp_path):
    save(tmp_path, SCENE, "other.yaml")
    sweep = {SPEED: [1, 2], "parameters.far": [3, 4]}
    experiment(tmp_path, scenes=["scene.yaml", "other.yaml"], seeds=[5, 9], sweep=sweep)
    found = []
    for job in Plan(tmp_path / "trial.yaml").jobs():
        scene, _ = resolve(job)
        speed = scene.spec.clients["driver"].params["speed"]
        found.append((job.labels["scene"], speed, scene["post"].pose.x, scene.world.seed))
    names = ("scene.yaml", "other.yaml")
    assert found == [(n, v, x, s) for n in names for v in (1, 2) for x in (3, 4) for s in (5, 9)]


def test_without_seeds_a_scene_keeps_its_own(tmp_path):
    assert [job.seed for job in plan(tmp_path, "duration: 1").jobs()] == [7]


@pytest.mark.parametrize(
    ("value", "peer"),
    [
        ({"uniform": [2, 5]}, stats.uniform(2, 3)),
        ({"normal": [1, 0.2]}, stats.norm(1, 0.2)),
        ({"log_uniform": [0.01, 10]}, stats.loguniform(0.01, 10)),
    ],
)
def test_draws_follow_their_distribution_and_are_independent(value, peer):
    first, second = np.array([drawn([value, value], seed, "a") for seed in range(2000)]).T
    assert stats.kstest(first, peer.cdf).pvalue > 0.01
    assert abs(stats.spearmanr(first, second).statistic) < 0.08


@pytest.mark.parametrize("value", [{"integer": [1, 3]}, {"choice": [1, 2, {"integer": [3, 3]}]}])
def test_discrete_draws_are_even_and_reach_both_ends(value):
    values, counts = np.unique([drawn(value, s, "a") for s in range(900)], return_counts=True)
    assert list(values) == [1, 2, 3]
    assert stats.chisquare(counts).pvalue > 0.01


def test_a_draw_is_the_same_across_a_sweep_and_beside_other_draws(tmp_path):
    def frictions(text):
        jobs = plan(tmp_path, f"duration: 1\nseeds: 2\n{text}").jobs()
        return [resolve(job)[0]["post"].spec.friction for job in jobs]

    draw = "post.friction: {uniform: [0, 1]}"
    alone = frictions(f"set: {{{draw}}}")
    more = f"set: {{post.mass: {{uniform: [1, 2]}}, {draw}}}\nsweep: {{robot.id: [1, 2]}}"
    assert frictions(more) == alone * 2
    assert alone[0] != alone[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 3", r":3: .*Did you mean 'seeds'"),
        ("version: 2\nnovelty: 1", r":3: .*version 1, not 2"),
        ("seeds: 0", r":3: seeds: .*from 1 to"),
        ("seeds: [1, 1]", r":3: .*given twice"),
        ("seeds: 99999999999", r":3: .*100,000"),
        ("seeds: 60000\nsweep: {post.mass: [1, 2]}", r":4: .*limit of 100,000"),
        ("sweep:\n  post.mass: 3", r":4: .*list of values"),
        ("sweep:\n  pots.mass: [3]", r"trial.yaml:4: .*Did you mean 'post'"),
        ("sweep:\n  parameters.fra: [3]", r"trial.yaml:4: .*no parameter 'fra'"),
        ("set:\n  post.mass: -1\n  post.id: 3", r"trial.yaml:4: post.mass: .*greater than 0"),
        ("set:\n  post.mass: {uniform: [2, 1]}", r":4: .*\[low, high\]"),
        ("set:\n  post.mass: {normal: [2, 0,5]}", r":4: .*standard deviation"),
        ("set:\n  post.mass: .nan", r":4: .*finite"),
        ("set:\n  world.seed: 1", r":4: .*'seeds'"),
        ("set:\n  post.pose: {on_path: {time: 1}}", r":4: .*give 'bags'"),
        ("bags: driver.py\nset:\n  post.pose: {on_path: {}}", r":5: .*one of 'time'"),
        ("bags: driver.py\nset:\n  post.pose: {on_path: {time: 1}}", r":5: .*'position'"),
        ("bags: [driver.py,\n  lost*]", r":4: .*no bag 'lost\*'"),
        ("start: 2", r":3: .*only to 'bags'"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, f"duration: 1\n{text}")


def test_a_scene_is_not_taken_for_an_experiment(tmp_path):
    with pytest.raises(InputError, match="this is a scene"):
        Plan(save(tmp_path, SCENE))


def test_the_fingerprint_follows_what_changes_results(tmp_path):
    text = "duration: 1\nsweep: {clients.driver.controller: ['driver.py:Driver', 'b.py:Driver']}"
    (tmp_path / "b.py").write_text("")
    first = plan(tmp_path, text).fingerprint
    assert plan(tmp_path, f"# a remark\ntimeout: 5\n{text}").fingerprint == first
    seen = {first}
    for name, more in [("b.py", "#"), ("driver.py", "#"), ("scene.yaml", "values: {a: 1}")]:
        (tmp_path / name).write_text((tmp_path / name).read_text() + more)
        seen.add(Plan(tmp_path / "trial.yaml").fingerprint)
    assert len(seen) == 4


def test_the_shipped_and_documented_experiments_resolve(tmp_path):
    (tmp_path / "bags").mkdir()
    (tmp_path / "bags" / "a.bag").touch()
    save(tmp_path, shipped("config", "scenes", "pioneer.yaml").read_text(), "pioneer.yaml")
    (tmp_path / "stand_ins").symlink_to(shipped("config", "scenes", "stand_ins"))
    save(tmp_path, examples("docs/clients.md", "yaml")[0], "wall.yaml")
    save(tmp_path, "", "stopper.py")
    counts = [Plan(save(tmp_path, text)).count for text in examples("docs/batch.md", "yaml")]
    assert counts[:2] == [8, 200]
    assert Plan(shipped("config", "experiments", "pioneer.yaml")).count == 8
