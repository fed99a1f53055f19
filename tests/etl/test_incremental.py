"""Whatever the history of deliveries, the tables are those of one clean run."""

import os
from collections import Counter
from dataclasses import replace
from random import Random

import pandas as pd
import pyarrow.parquet as pq
import pytest

from etl.logs import SCALE, assert_same_tables, deliver, log, published, random_log, study_of
from heedful.errors import InputError
from heedful.etl import intake, is_current, read_summary, rescan, rows, segments, update, update_tables

MACHINES = {
    "busy": {
        "start": "idle",
        "label_events": True,
        "transitions": [{"from": "idle", "on": "answer", "to": "busy"}, {"from": "*", "on": "hover", "to": "idle"}],
    }
}
VISIT = "open 0, Q1=1 5, Q2=2 7, close 8"


def people(names, events=VISIT):
    return pd.concat([log(events, name) for name in names])


def assert_clean(study, out):
    summary = update_tables(study, out)
    clean = out.with_name(f"clean{len(list(out.parent.iterdir()))}")
    assert replace(update_tables(study, clean), changed=summary.changed) == summary
    assert_same_tables(out, clean)
    assert is_current(study, out)
    return summary


@pytest.fixture
def spy(monkeypatch):
    """Counts the files hashed and read, and the people scanned."""
    seen = Counter()

    def watch(module, name, amount=lambda result: 1):
        original = getattr(module, name)

        def watched(*args):
            result = original(*args)
            seen[name] += amount(result)
            return result

        monkeypatch.setattr(module, name, watched)

    watch(intake, "content_hash")
    watch(intake, "read")
    watch(rescan, "scan", lambda scanned: scanned.tally["people",])
    return seen


@pytest.mark.parametrize("seed", range(8))
def test_any_split_order_repetition_and_withdrawal_equals_one_clean_run(tmp_path, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(segments, "SEGMENT_ROWS", random.choice([40, 10_000]))
    monkeypatch.setattr(segments, "MOST_SMALL_SEGMENTS", 2)
    monkeypatch.setattr(rows, "FEW_NAMES", random.choice([1, 512]))
    monkeypatch.setattr(rescan, "UNIT_ROWS", random.choice([40, 10_000]))
    monkeypatch.setattr(update, "RESCAN_ALL_ABOVE", 0.3 if seed == 0 else 1e9)
    events = pd.DataFrame(random_log(random, [f"p{number}" for number in range(10)]))
    events.loc[events.sample(4, random_state=seed).index, "person"] = None
    wide = seed % 4 == 3
    if wide:
        cells = [[f"p{random.randrange(25)}", *random.choices([*"123479", None], k=4)] for _ in range(40)]
        events = pd.DataFrame(cells, columns=["person", *SCALE["items"]])
    changes = {"input": {"format": "wide"}, "columns": {"person": "person"}} if wide else {"machines": MACHINES}
    study = study_of(tmp_path, **changes)

    for step in range(8):
        files = sorted((tmp_path / "logs").iterdir())
        action = random.choice(["new", "new", "repeat", "change", "withdraw"]) if len(files) > 1 else "new"
        name = f"{random.randrange(1000)}.csv"
        part = events.sample(frac=random.choice([0.02, 0.2, 0.6]), random_state=random.randrange(1000))
        if action == "withdraw":
            random.choice(files).unlink()
        elif action == "repeat":
            (tmp_path / "logs" / name).write_bytes(random.choice(files).read_bytes())
        else:
            deliver(tmp_path, random.choice(files).name if action == "change" else name, part)
        (assert_clean if step in (4, 7) else update_tables)(study, tmp_path / "out")


def test_only_what_changed_is_hashed_read_and_scanned(tmp_path, spy):
    study, out = study_of(tmp_path), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abcdefghij"))
    assert not is_current(study, out)
    assert read_summary(out) is None
    first = update_tables(study, out, run="one")
    assert first.changed

    spy.clear()
    assert update_tables(study, out) == replace(first, changed=False) == read_summary(out)
    assert not spy

    os.utime(tmp_path / "logs/a.csv", (1, 1))
    assert not is_current(study, out)
    assert update_tables(study, out) == replace(first, changed=False)
    assert spy == {"content_hash": 1}
    assert is_current(study, out)

    spy.clear()
    deliver(tmp_path, "b.csv", people("z"))
    assert update_tables(study, out, run="two").fingerprint != first.fingerprint
    assert spy == {"content_hash": 1, "read": 1, "scan": 1}
    runs = Counter(pq.read_schema(file).metadata[b"heedful.run"] for file in (out / "responses").iterdir())
    assert runs[b"two"] == 1

    spy.clear()
    update_tables(study, out, rebuild=True)
    assert spy == {"content_hash": 2, "read": 2, "scan": 11}


def test_a_setting_invalidates_only_what_depends_on_it(tmp_path, spy):
    out = tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abc"))
    fingerprints = [update_tables(study_of(tmp_path), out).fingerprint]
    for changes, work in [
        ({"analysis": {"seed": 5}, "input": {"max_rejected": 0.5}}, {}),
        ({"scales": {"main": SCALE | {"reverse": ["Q1"]}}}, {}),
        ({"scales": {"main": SCALE | {"stored_reversed": ["Q1"]}}}, {"scan": 3}),
        ({"machines": MACHINES}, {"scan": 3}),
        ({"input": {"time_unit": "ms"}}, {"content_hash": 1, "read": 1, "scan": 3}),
    ]:
        spy.clear()
        fingerprints.append(update_tables(study_of(tmp_path, **changes), out).fingerprint)
        assert spy == work
        assert_clean(study_of(tmp_path, **changes), out)
    assert fingerprints[0] == fingerprints[1]
    assert len(set(fingerprints)) == 5
    assert not (out / "machines").exists()


@pytest.mark.parametrize("screen", ["A", "a", None])
def test_a_late_second_item_retimes_everyone_who_saw_the_screen(tmp_path, screen):
    study, out = study_of(tmp_path, screens={"A": {}}), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abcdefgh", "open 0, Q1=1 5, close 6").assign(screen=screen))
    update_tables(study, out)
    assert published(out)["responses"]["seconds"].tolist() == [5] * 8
    deliver(tmp_path, "b.csv", people("z", "open 0, Q2=1 5").assign(screen=screen))
    assert assert_clean(study, out).counts["null_times"] == {"first_answer": 9}
    (tmp_path / "logs/b.csv").unlink()
    assert assert_clean(study, out).counts["null_times"] == {}


def test_buckets_scanned_apart_agree_on_what_a_screen_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(rescan, "UNIT_ROWS", 5)
    deliver(tmp_path, "a.csv", pd.concat([people("abcdefgh", "open 0, Q1=1 5"), people("z", "open 0, Q2=1 5")]))
    assert update_tables(study_of(tmp_path), tmp_path / "out").counts["null_times"] == {"first_answer": 9}


def test_ties_go_by_file_name_and_never_by_arrival(tmp_path):
    study, out = study_of(tmp_path), tmp_path / "out"
    deliver(tmp_path, "b.csv", log("open 0, Q1=4 5, close 6"))
    update_tables(study, out)
    deliver(tmp_path, "a.csv", log("Q1=1 5"))
    update_tables(study, out)
    assert published(out)["responses"]["option"].tolist() == [4]


def test_many_small_deliveries_share_a_few_files(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MOST_SMALL_SEGMENTS", 3)
    study, out = study_of(tmp_path), tmp_path / "out"
    for number in range(40):
        deliver(tmp_path, f"{number}.csv", log(VISIT, f"p{number % 5}"))
        if number > 30:
            update_tables(study, out)
            assert len(list((out / "_etl/segments").iterdir())) <= 4
    assert assert_clean(study, out).counts["duplicates"] == 35 * 4


def test_a_withdrawn_person_leaves_no_trace(tmp_path):
    study, out = study_of(tmp_path), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abcdefghij"))
    deliver(tmp_path, "b.csv", log("open B 0, note=Wq8private 5", "Zx7withdrawn"))
    update_tables(study, out)
    (tmp_path / "logs/b.csv").unlink()
    assert_clean(study, out)
    content = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert b"Zx7withdrawn" not in content
    assert b"Wq8private" not in content


def test_a_file_that_changes_while_it_is_read_is_read_again(tmp_path, monkeypatch):
    study, out, read = study_of(tmp_path), tmp_path / "out", intake.read
    deliver(tmp_path, "a.csv", people("ab"))

    def read_while_copying(*args):
        yield from read(*args)
        deliver(tmp_path, "a.csv", people("abcd"))

    with monkeypatch.context() as patch:
        patch.setattr(intake, "read", read_while_copying)
        patch.setattr(intake, "content_hash", lambda source: "the hash of the finished file")
        assert update_tables(study, out).counts["persons"] == 2
    assert not is_current(study, out)
    with monkeypatch.context() as patch:
        patch.setattr(intake, "content_hash", lambda source: "the hash of the finished file")
        assert update_tables(study, out).counts["persons"] == 4


def test_a_half_copied_file_does_no_lasting_harm(tmp_path):
    study, out = study_of(tmp_path), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abcdefgh"))
    whole = people("xyz").to_csv(index=False)
    for cut in (0, 70, len(whole)):
        (tmp_path / "logs/b.csv").write_text(whole[:cut])
        update_tables(study, out)
    assert assert_clean(study, out).counts["persons"] == 11


def test_wrong_input_leaves_the_output_whole(tmp_path):
    study, out = study_of(tmp_path, input={"max_rejected": 0.05}), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abc"))
    update_tables(study, out)
    before = {file: file.read_bytes() for file in out.rglob("*") if file.is_file()}
    deliver(tmp_path, "b.csv", people("z", "open 0, Q1=7 5, Q2=7 6"))
    with pytest.raises(InputError, match=r"max_rejected: 2 of 15 .* not_an_option \(2 rows, such as b.csv, row 3"):
        update_tables(study, out)
    assert {file: file.read_bytes() for file in out.rglob("*") if file.is_file()} == before

    update_tables(study_of(tmp_path), out)
    assert not is_current(study, out)
    with pytest.raises(InputError, match="max_rejected"):
        update_tables(study, out)


@pytest.mark.parametrize("pattern", ["responses/*", "_etl/segments/*", "_etl/ledger.json"])
@pytest.mark.parametrize("damage", [os.unlink, lambda file: os.truncate(file, 9)], ids=["lost", "cut"])
def test_damaged_output_is_made_again(tmp_path, pattern, damage):
    study, out = study_of(tmp_path), tmp_path / "out"
    deliver(tmp_path, "a.csv", people("abcde"))
    update_tables(study, out)
    damage(max(out.glob(pattern)))
    deliver(tmp_path, "b.csv", people("a", "open 20, Q3=1 25"))
    assert_clean(study, out)


def test_a_table_without_ids_counts_once_under_any_number_of_names(tmp_path):
    study, out = study_of(tmp_path, input={"format": "wide"}), tmp_path / "out"
    table = pd.DataFrame([[1, 2, 3, 4], [4, 3, 2, 7]], columns=SCALE["items"])
    deliver(tmp_path, "many.csv", pd.concat([table] * 20))
    for name in "bca":
        deliver(tmp_path, f"{name}.csv", table)
        counts = assert_clean(study, out).counts
        assert (counts["persons"], counts["rejected"]) == (42, 21)
        assert counts["used"] + counts["ignored"] + counts["rejected"] == counts["input"]
    (tmp_path / "logs/a.csv").unlink()
    assert assert_clean(study, out).counts["duplicates"] == 8
    for name in ("one", "another"):
        deliver(tmp_path, f"{name}.csv", table[:1])
    assert update_tables(study, out).counts["persons"] == 44
