from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from heedful import report
from heedful.errors import StudyError
from heedful.pauses import pause_fences
from heedful.report.figures.canvas import to_svg
from heedful.report.wording import interval, percent
from heedful.simulation import simulate
from heedful.study.analysis import Analysis
from report.outputs import made_up_fit, unconverged
from report.pages import SCRIPT


def points(figure, panel=0):
    return sorted(map(tuple, figure.axes[panel].collections[0].get_offsets().tolist()))


def shuffled(fit):
    return replace(fit, persons=fit.persons.sample(frac=1, random_state=1).reset_index(drop=True))


def test_shifts_are_the_simpler_fit_minus_the_full_one_whatever_the_order_of_people(results):
    fits = results.sound
    joint, plain, ers, careless = (fits[name].persons for name in ("joint", "plain", "ers", "careless"))
    attentive = 1 - joint["p_careless"]
    figures = [
        report.plot_trait_shifts(fits["joint"], [shuffled(fits["plain"])], "s2"),
        report.plot_attentiveness_shifts(fits["joint"], shuffled(fits["careless"])),
        report.plot_style_shifts(fits["joint"], shuffled(fits["ers"])),
    ]
    expected = [
        (attentive, plain["s2"] - joint["s2"]),
        (joint["ers"], (1 - careless["p_careless"]) - attentive),
        (attentive, ers["ers"] - joint["ers"]),
    ]
    for figure, (x, y) in zip(figures, expected, strict=True):
        assert isinstance(figure, Figure)
        np.testing.assert_allclose(points(figure), sorted(zip(x, y, strict=True)), atol=1e-12)


def test_the_overlap_counts_everyone_once(results):
    table = report.overlap_table(results.screened, shuffled(results.lead)).set_index("flagged by")["people"]
    flags, careless = results.screened.indices, results.lead.persons["p_careless"] > 0.5
    assert table.sum() == 200
    assert table["joint model"] == (careless & ~flags["flag_liberal"] & ~flags["flag_conservative"]).sum() > 0


def test_variances_are_squared_sds_with_or_without_draws(results):
    fit = results.lead
    spread = replace(fit, draws=pd.DataFrame({"sd[speed]": [0.1, 0.3], "sd[ers]": [1.0, 1.0]}))
    for one, variance in [(replace(fit, draws=None), 0.04), (spread, 0.05)]:
        row = report.structure_table([one]).set_index("parameter").loc["variance of speed"]
        assert row[["estimate", "lower", "upper"]].tolist() == pytest.approx([variance, 0.19**2, 0.21**2])


def test_the_curves_show_how_the_two_models_differ(grouped):
    table = report.curve_table([grouped.sound["mnrm"], grouped.sound["irtree"]], SCRIPT)
    assert table.filter(like="option").sum(axis=1).to_numpy() == pytest.approx(1)
    change = table.groupby(["model", "trait"])[["agree", "top_among_extreme"]].agg(np.ptp)
    assert change.loc["irtree", "agree"].max() < 1e-9 < 0.01 < change.loc["mnrm", "agree"].max()
    assert change.loc["mnrm", "top_among_extreme"].max() < 1e-9 < 0.01 < change.loc["irtree"].max().max()
    # The item's thresholds are -1.5, -1 and -0.5, and its slopes 1 on the trait and 0.8 on the style.
    odds = np.exp(np.array([0, 1.5, 2.5, 3]) + np.arange(4) + 0.8 * 3 * np.array([1, 0, 0, 1]))
    row = table.query("model == 'mnrm' and trait == 1 and ers == 3").filter(like="option")
    np.testing.assert_allclose(row.to_numpy()[0], odds / odds.sum())


def test_pauses_are_counted_by_the_models_fences():
    survey = simulate(100, (3,)).survey
    survey.seconds[:4, 1] = 500
    table = report.time_table(survey)
    np.testing.assert_allclose(table["fence"], pause_fences(survey.seconds), rtol=1e-6)
    assert table["pauses"][1] >= 4


def test_screen_times_stand_in_for_item_times():
    survey = simulate(60, analysis={"times": "screen"}).survey
    assert "Seconds per screen" in to_svg(report.plot_times(survey))
    with pytest.raises(StudyError, match="no item times"):
        report.plot_times_by_option(survey)


@pytest.mark.parametrize("people", [2, 60])
def test_times_that_are_few_or_all_equal_can_be_drawn(people):
    survey = simulate(people, (3,)).survey
    survey.seconds[:] = 2
    for draw in (report.plot_times, report.plot_times_by_option):
        assert "nan" not in to_svg(draw(survey))


def test_eighty_groups_all_have_room_for_their_names():
    survey = simulate({f"Group {at}": 30 for at in range(80)}, (4,)).survey
    figure = report.plot_group_differences([made_up_fit(survey, name, Analysis()) for name in ("gpcm", "mnrm")])
    figure.draw_without_rendering()
    boxes = [name.get_window_extent() for axes in figure.axes for name in axes.get_yticklabels()]
    assert len(boxes) == 79
    assert all(box.count_overlaps([*boxes, *(axes.bbox for axes in figure.axes)]) == 1 for box in boxes)
    assert min(box.x0 for box in boxes) > 0


def test_a_figure_names_a_fit_that_did_not_converge(grouped):
    joint, tree = unconverged(grouped.sound["joint"]), unconverged(grouped.sound["irtree"])
    for figure in [
        report.plot_trait_shifts(joint, [grouped.sound["plain"]]),
        report.plot_group_differences([tree]),
        report.plot_careless_by_group(joint),
        report.plot_style_curves([tree]),
        report.plot_sweep(grouped.screened, joint),
        report.plot_flags(grouped.screened, joint),
    ]:
        assert "(not converged)" in figure._repr_svg_()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda results, fits: report.plot_trait_shifts(fits["joint"], [fits["plain"]], "s3"), "no scale 's3'"),
        (lambda results, fits: report.plot_style_shifts(fits["joint"], fits["plain"]), "no response style"),
        (lambda results, fits: report.plot_attentiveness_shifts(fits["joint"], fits["ers"]), "no careless class"),
        (lambda results, fits: report.plot_sweep(results.screened, fits["ers"]), "no careless class"),
        (lambda results, fits: report.plot_flags(results.screened, fits["ers"]), "no careless class"),
        (lambda results, fits: report.plot_group_differences(fits.values()), "no groups"),
        (lambda results, fits: report.plot_careless_by_position(fits["joint"]), "by position"),
        (lambda results, fits: report.plot_style_curves([fits["plain"]]), "no extreme style"),
        (lambda results, fits: report.plot_times_by_option(results.sample, "s1_22"), "s1_2"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(results, draw, message):
    with pytest.raises(StudyError, match=message):
        draw(results, results.sound)


def test_numbers_are_never_rounded_into_something_false():
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]
    assert interval(-0.001, float("nan"), float("nan")) == "0.00"
