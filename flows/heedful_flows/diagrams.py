"""`heedful machine`: the study's state machines in words and as drawings."""

from heedful.etl import describe_machines, draw_machine, read_summary, study_machines
from heedful.output import location, open_output
from heedful.output.urls import without_secrets
from heedful.store import atomic
from heedful.study import Study
from heedful_flows.terminal import say


def show_machines(study: Study) -> None:
    """After an ETL, each arrow also shows how often it was taken."""
    say(describe_machines(study) + "\n")
    with open_output(study, say) as out:
        summary = read_summary(out)
        for name, machine in study_machines(study).items():
            taken = summary.counts["transitions"].get(name) if summary else None
            with atomic(out / "diagrams" / f"{name}.svg") as draft:
                draw_machine(machine, taken).savefig(draft, format="svg")
            say(f"Drawn in {without_secrets(location(study))}/diagrams/{name}.svg")
