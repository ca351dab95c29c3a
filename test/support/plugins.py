"""Installs behaviours for a test, as a user's package would."""


def install(folder, code, **classes):
    """Writes a module with an entry point for each class. Put the folder on the path."""
    name = f"plugin_{next(iter(classes))}"
    (folder / f"{name}.py").write_text(code)
    (about := folder / f"{name}-1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    points = "".join(f"{kind} = {name}:{cls}\n" for kind, cls in classes.items())
    (about / "entry_points.txt").write_text(f"[mr_sim.behaviours]\n{points}")
