"""The shared reference data as surveys."""

import pandas as pd

import heedful


def baseline_survey(shared, name):
    table = pd.read_csv(shared / "baselines" / f"{name}.csv.gz")
    items = [column.removesuffix("_time") for column in table if column.endswith("_time")]
    scales = {
        s: {"items": [item for item in items if item.startswith(s)], "options": [1, 2, 3, 4]} for s in ("s1", "s2")
    }
    columns = {"person": "person", "time": "{item}_time"}
    return heedful.rebuild(table, input={"format": "wide", "time_unit": "s"}, columns=columns, scales=scales).survey()


def mirt_survey(shared, name, reverse=()):
    """In the file's row order. `reverse` numbers the items to mirror and to list as reversed."""
    table = pd.read_csv(shared / "oracles" / "mirt" / f"{name}.csv.gz")
    items = list(table.columns.drop("group"))
    mirrored = [items[number - 1] for number in reverse]
    table[mirrored] = 3 - table[mirrored]
    table["person"] = [f"{row:05d}" for row in range(len(table))]
    scale = {"items": items, "options": [0, 1, 2, 3], "reverse": mirrored}
    columns = {"person": "person", "group": "group"}
    return heedful.rebuild(table, input={"format": "wide"}, columns=columns, scales={"s": scale}).survey()


def fti_survey(shared, scales):
    table = pd.read_csv(shared / "data" / "openpsych-fti" / "data.tsv.gz", sep="\t")
    scales = {name: {"items": [f"Q{n}" for n in numbers], "options": [1, 2, 3, 4]} for name, numbers in scales.items()}
    columns = {"answer": "{item}A", "time": "{item}E", "position": "{item}I"}
    return heedful.rebuild(table, input={"format": "wide", "time_unit": "ms"}, columns=columns, scales=scales).survey()


def z_scores(fit, truth):
    """How many of its own SDs each estimate lies from the truth."""
    table = fit.parameters.set_index("name")
    return (table["estimate"] - truth[table.index]) / table["sd"]


def assert_recovers(fit, truth):
    """Loose enough for one seeded data set; `heedful replicate coverage` is the sharp test."""
    assert fit.converged, fit.diagnostics
    table = fit.parameters.set_index("name")
    assert truth[table.index].between(table["lower"], table["upper"]).mean() > 0.85
    assert z_scores(fit, truth).abs().max() < 4
