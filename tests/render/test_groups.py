"""Long tables of groups, and periods as a trend."""

import re
from datetime import date, timedelta

import pytest

import fourfold
from fourfold.services.analyses.trends import charts as trends
from tests.render.reading import read
from tests.support import assert_close

DAYS = [str(date(2026, 1, 1) + timedelta(day)) for day in range(60)]


def by_day(**options):
    """Each day has 100 positives, of which 90 are found. A smaller day has none found."""
    rows = {"y_true": [1, 1, 0] * 60, "y_pred": [1, 0, 0] * 60, "count": [90, 10, 100] * 60}
    rows["count"][150:153] = [0, 20, 20]
    days = [day for day in DAYS for _ in range(3)]
    return fourfold.evaluate(**rows, slices={"day": days}, buckets={"day": "day"}, **options)


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_a_long_table_keeps_the_worst_in_their_order_and_says_what_is_left_out(format):
    document = read(by_day(), format)
    shown = [row[0] for row in document.rows if re.fullmatch(r"2026-\d\d-\d\d", row[0])]
    assert DAYS[50] in shown
    assert (len(shown), shown) == (25, sorted(shown))
    assert "Left out: 35 groups with 7,000 rows" in document.text


def test_a_trend_draws_each_period_at_its_date_inside_its_band():
    report = by_day(confidence_level=0.95)
    recall, precision, _ = trends([report])
    [line], [band] = recall.series[0].lines, recall.series[0].bands
    assert [text for _, text in recall.y.ticks] == ["0", "0.5", "1"]
    assert_close(line, [(day / 59, 0 if day == 50 else 0.9) for day in range(60)])
    low, high = report.slices[0].groups[0].intervals.binary.recall
    assert (band[0], band[-1]) == ((0, low), (0, high))
    # On the day with no alert, precision is undefined.
    assert list(map(len, precision.series[0].lines)) == [50, 9]
    assert 'data-chart="trend-1"' in report.to_html()


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_users_text_stays_text_in_spots_and_mistakes(format):
    typed = "<b>*a*|[x](y)</b>"
    rows = {"y_true": [*"aa"], "y_pred": [*"ab"], "count": [50, 50], "id": ["first", typed]}
    report = fourfold.evaluate(**rows, features={typed: ["plain", typed]}, mistakes=1)
    document = read(report, format)
    assert f"{typed} = {typed} : accuracy is 0.000 on 50 rows, against 1.000" in document.text
    assert document.row(typed.replace("(", "").replace(")", ""))[:2] == ["a", "b"]
    assert not document.tags & {"a", "em"}


def test_a_comparisons_weak_spot_goes_from_the_champions_score_to_the_challengers():
    models = {"old": [1, 0, 1, 1], "new": [1, 0, 0, 1]}
    rows = {"count": [20, 10, 70, 400], "features": {"channel": ["app", "app", "app", "web"]}}
    text = fourfold.compare([1, 1, 1, 1], models, **rows).to_markdown()
    assert "channel = app: recall goes from 0.900 to 0.200 on 100 rows" in text
