"""Clients that edit one live world at the same time. Run as a script, it is one of them."""

import sys

import mr_sim


def edit_together(ros, clients, edits):
    """The number of edits that were lost, and of reads that saw half of a bulk write."""
    with mr_sim.connect(timeout=60) as world:
        world.set_many({"wall.pose.xyz.1": 0, "values.pair": 0})
        running = [ros.spawn(sys.executable, __file__, f"c{n}", edits) for n in range(clients)]
        assert [process.wait(600) for process in running] == [0] * clients, ros.log()
        values, entities = world.get("values"), world.get()["entities"]
    lost = 0
    for name in (f"c{n}" for n in range(clients)):
        kept = values[name]["edits"].keys()
        lost += sum(str(n) not in kept for n in range(edits) if n % 50 not in (20, 40))
        lost += sum(f"{name}_{n}" not in entities for n in range(20, edits, 100))
        lost += sum(f"{name}_{n}" in entities for n in range(70, edits - 20, 100))
    return lost, sum(values[f"c{n}"]["torn"] for n in range(clients))


def churn(ros, world, cycles):
    """Adds and removes a robot with a laser. Returns how many nodes and entities are left over."""

    def present():
        nodes = [name for name, _ in ros.node.get_node_names_and_namespaces() if name == "visitor"]
        return (
            len(nodes) + ("visitor" in world.get()["entities"]) + ros.node.count_publishers("/seen")
        )

    tool = {"shape": {"sphere": {"radius": 0.2}}, "pose": {"xyz": [0, 9, 1]}, "mass": 1}
    tool["behaviours"] = [{"type": "laser", "output": "seen"}]
    for cycle in range(cycles):
        world.add("visitor", tool)
        if cycle == 0:
            ros.until(lambda: present() == 3)
        world.remove("visitor")
    ros.until(lambda: present() == 0, timeout=30)
    return present()


def _edit(name, edits):
    torn = 0
    with mr_sim.connect(timeout=120) as world:
        for n in range(edits):
            mark = {f"values.{name}.edits.{n}": n}
            if n % 50 == 20:
                world.add(f"{name}_{n}", {"shape": {"sphere": {"radius": 0.1}}})
            elif n % 100 == 90:
                world.remove(f"{name}_{n - 20}")
            elif n % 50 == 40:
                world.set(f"{name}_{n - 20}.colour", [1, 0, 0])
            elif n % 2:
                world.set_many(mark)
            else:
                offset = int(name[1:]) + n / 10_000
                world.set_many({"wall.pose.xyz.1": offset, **mark, "values.pair": offset})
                torn += len(set(world.get_many("values.pair", "wall.pose.xyz.1").values())) > 1
        world.set(f"values.{name}.torn", torn)


if __name__ == "__main__":
    _edit(sys.argv[1], int(sys.argv[2]))
