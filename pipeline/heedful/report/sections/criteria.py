"""The table of information criteria, which two sections show."""

from functools import partial

from heedful.fit import Fit
from heedful.report.blocks import Table
from heedful.report.results import Results
from heedful.report.wording import faults, label, number

HEADINGS = {"model": "model", "rank": "rank", "n_persons": "people", "n_parameters": "parameters"}
MEASURES = {"log_likelihood": "log likelihood", "loo": "LOO", "loo_difference": "LOO difference"}
MEASURES |= {"loo_difference_se": "its SE"} | {name: name.upper() for name in ("waic", "aic", "bic", "sabic", "hq")}


def criteria(title: str, results: Results, fits: list[Fit]) -> Table:
    table = results.comparison.set_index("model").loc[[fit.name for fit in fits]].reset_index()
    table["model"] = [label(fit) for fit in fits]
    table.loc[[bool(faults(fit)) for fit in fits], ["rank", "loo_difference", "loo_difference_se"]] = None
    ranked_with = {"ranked_with": "ranked with"} if table["ranked_with"].nunique() > 1 else {}
    columns = HEADINGS | ranked_with | MEASURES
    table = table[list(columns)].dropna(axis=1, how="all").rename(columns=columns)
    note = "Lower criteria are better. Only converged fits of the same people and data are ranked."
    return Table(title, table, note, formats=dict.fromkeys(MEASURES.values(), partial(number, digits=1)))
