"""Folders of simulated data, which never replace a user's files."""

from pathlib import Path

from heedful.errors import StudyError

DEMO_MARK = ".heedful-demo"


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StudyError(
            f"{folder}: already holds something, which simulated data must not replace. Name a new folder."
        )


def demo_study(folder: Path, people: int) -> Path:
    """The demo's study file. An earlier demo of this size is used again, with any edits made to it."""
    study, mark = folder / "study.toml", folder / DEMO_MARK
    if not (study.exists() and mark.exists() and mark.read_text() == str(people)):
        require_empty(folder)
        from heedful.simulation import write_study

        study = write_study(folder, people=people)
        mark.write_text(str(people))
    return study
