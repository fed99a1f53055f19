"""The report: one HTML page made from the output folder, and its figures and tables for a notebook."""

from heedful.report.figures.curves import curve_table, plot_style_curves
from heedful.report.figures.intervals import (
    plot_careless_by_group,
    plot_careless_by_position,
    plot_group_differences,
    plot_predictive_checks,
)
from heedful.report.figures.screening import plot_flags, plot_funnel, plot_sweep
from heedful.report.figures.shifts import plot_attentiveness_shifts, plot_style_shifts, plot_trait_shifts
from heedful.report.figures.times import plot_times, plot_times_by_option
from heedful.report.page import write_report
from heedful.report.tables import overlap_table, rate_table, shift_table, structure_table, time_table

__all__ = [
    "curve_table",
    "overlap_table",
    "plot_attentiveness_shifts",
    "plot_careless_by_group",
    "plot_careless_by_position",
    "plot_flags",
    "plot_funnel",
    "plot_group_differences",
    "plot_predictive_checks",
    "plot_style_curves",
    "plot_style_shifts",
    "plot_sweep",
    "plot_times",
    "plot_times_by_option",
    "plot_trait_shifts",
    "rate_table",
    "shift_table",
    "structure_table",
    "time_table",
    "write_report",
]
