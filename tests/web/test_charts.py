import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stillopen.model.traffic import PERIOD, Traffic, period_of
from stillopen.web.ops.charts import OUTCOMES, WINDOWS, chart_of

NOW = 1_800_001_234.0
counts = st.one_of(st.integers(0, 3), st.integers(0, 10**7))


def last(*periods):
    return {period_of(NOW) - PERIOD * back: each for back, each in enumerate(periods)}


@settings(max_examples=40)
@given(
    periods=st.lists(st.builds(Traffic, counts, counts, counts, counts), max_size=30),
    window=st.sampled_from(list(WINDOWS.values())),
    rate=st.sampled_from([None, 0.005, 1, 5000]),
)
def test_every_request_is_counted_and_nothing_leaves_the_frame(periods, window, rate):
    chart = chart_of(last(*periods), window, NOW, rate)
    assert sum(bar.traffic.requests for bar in chart.bars) == sum(each.requests for each in periods)
    pieces = [piece for bar in chart.bars for piece in bar.pieces]
    assert all(0 < piece.height <= piece.top <= 100.001 for piece in pieces)
    assert 2 <= len(chart.levels) <= 6
    assert all(0 <= tick.place <= 100.001 for tick in (*chart.levels, *chart.times))
    for bar in chart.bars:
        # Refusals stay visible, however few they are.
        drawn = {piece.outcome for piece in bar.pieces}
        assert drawn == {n for n in OUTCOMES if getattr(bar.traffic, n)}


@pytest.mark.parametrize(("sent", "bar", "line"), [(300, 50, 100), (1200, 100, 50)])
def test_bars_and_budget_share_one_scale(sent, bar, line):
    chart = chart_of(last(Traffic(sent)), WINDOWS["6h"], NOW, rate=1)
    assert (chart.bars[-1].pieces[0].top, chart.budget_at) == pytest.approx((bar, line))
    assert chart.break_at is None


def test_a_quiet_lane_is_drawn_under_a_break_in_the_axis():
    chart = chart_of(last(Traffic(3)), WINDOWS["24h"], NOW, rate=1)
    assert 50 < chart.bars[-1].pieces[0].top < chart.break_at < chart.budget_at


def test_what_lies_outside_the_window_is_left_out():
    series = {period_of(NOW) + PERIOD * shift: Traffic(1) for shift in (-36, -35, 0, 1)}
    assert chart_of(series, WINDOWS["6h"], NOW).total.requests == 2
