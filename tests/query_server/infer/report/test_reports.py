from collections import Counter

import pytest

import gqbe

SOLD = "sale s JOIN customer c ON c.id = s.customer JOIN product p ON p.id = s.product"
IN_REGIONS = f"{SOLD} JOIN town t ON t.id = c.town JOIN region r ON r.id = t.region"
BY_KIND = f"FROM {SOLD} GROUP BY kind"

REPORTS = {
    "best of each group": "SELECT kind, name, price FROM product p"
    " WHERE price = (SELECT max(price) FROM product WHERE kind = p.kind)",
    "best after a filter": "SELECT name, sold, amount FROM (SELECT c.name, sold, amount,"
    f" rank() OVER (PARTITION BY c.id ORDER BY amount DESC) n FROM {SOLD} WHERE kind = 'Pots') WHERE n = 1",
    "top five": f"SELECT c.name, sum(amount) FROM {SOLD} GROUP BY c.id ORDER BY 2 DESC LIMIT 5",
    "by year": "SELECT strftime('%Y', sold), sum(amount) FROM sale GROUP BY 1",
    "by quarter": "SELECT strftime('%Y', sold), (strftime('%m', sold) + 2) / 3, count(*)"
    " FROM sale GROUP BY 1, 2",
    "by month": "SELECT strftime('%Y-%m', shipped), avg(amount) FROM sale GROUP BY 1",
    "whole tables": "SELECT sum(amount), max(amount), (SELECT sum(minutes) FROM call) FROM sale",
    "two related tables": "SELECT name, (SELECT count(*) FROM sale WHERE customer = c.id),"
    " (SELECT sum(minutes) FROM call WHERE customer = c.id) FROM customer c",
    "three steps away": f"SELECT r.name, sum(amount) FROM {IN_REGIONS} GROUP BY 1",
    "product": f"SELECT segment, sum(price * quantity) FROM {SOLD} GROUP BY 1",
    "difference": "SELECT name, price - cost FROM product",
    "ratio of totals": f"SELECT kind, sum(amount) / sum(quantity) {BY_KIND}",
    "share": f"SELECT kind, sum(amount) / (SELECT sum(amount) FROM sale) {BY_KIND}",
    "days between": f"SELECT kind, avg(julianday(shipped) - julianday(sold)) {BY_KIND}",
    "rank": "SELECT name, price, rank() OVER (ORDER BY price DESC) FROM product",
    "running total": "SELECT strftime('%Y-%m', sold) m, sum(sum(amount)) "
    "OVER (ORDER BY strftime('%Y-%m', sold)) FROM sale GROUP BY m",
    "joined texts": "SELECT kind, group_concat(name, '; ')"
    " FROM (SELECT * FROM product ORDER BY name) GROUP BY 1",
    "joined cells": "SELECT name || ' (' || kind || ')', price FROM product",
    "cross-tab": "SELECT kind, sum(amount) FILTER (WHERE segment = 'Home'),"
    f" sum(amount) FILTER (WHERE segment = 'Trade'), sum(amount) FILTER (WHERE segment = 'School') {BY_KIND}",
    "filter before totals": f"SELECT segment, sum(amount) FROM {SOLD} WHERE sold >= '2023-04-01' GROUP BY 1",
    "either": "SELECT id, amount FROM sale WHERE quantity = 9 OR sold < '2021-03-01'",
    "two attributes": "SELECT id, quantity FROM sale WHERE shipped > due",
    "totals of the late": f"SELECT kind, sum(amount) FROM {SOLD} WHERE shipped > due GROUP BY 1",
    "above the mean": "SELECT id, amount FROM sale s"
    " WHERE amount > (SELECT avg(amount) FROM sale WHERE product = s.product)",
    "without any": "SELECT name FROM customer WHERE id NOT IN (SELECT customer FROM sale)",
    "equal values": "SELECT name, authority, rate FROM product LEFT JOIN tax USING (kind)",
    "union": "SELECT name FROM town UNION SELECT name FROM region",
}


def plain(cell):
    try:
        return round(float(cell), 6)
    except ValueError:
        return cell


def bag(rows):
    return Counter(tuple(map(plain, row)) for row in rows)


def cells(table):
    return [tuple(cell.text for cell in row.cells) for row in table.rows]


@pytest.mark.parametrize("kind", REPORTS)
def test_the_query_behind_a_report_also_gives_the_next_one(garden_shop, next_year, select, kind):
    report, (later, path) = select(REPORTS[kind]), next_year
    table = garden_shop.table(report, whole=True)
    assert bag(cells(table)) == bag(report)
    assert table.confidence > 0.5
    assert bag(cells(later.run(table.query))) == bag(select(REPORTS[kind], path))


def test_has_all_of(open_graph, tmp_path):
    taught = {"Ada": "ab", "Bo": "abcd", "Cy": "bcd", "Di": "abe", "Ed": "acde", "Flo": "e", "Gus": "abd"}
    levels = {"a": "core", "b": "core", "c": "free", "d": "free", "e": "free"}
    rows = "".join(f"{name},course {each}\n" for name, own in taught.items() for each in own)
    (tmp_path / "grades.csv").write_text(f"student,course\n{rows}")
    (tmp_path / "courses.csv").write_text(
        "course,level\n" + "".join(f"course {each},{level}\n" for each, level in levels.items())
    )
    table = open_graph(tmp_path).table([["Ada"], ["Bo"], ["Di"], ["Gus"]], whole=True)
    assert cells(table) == [("Ada",), ("Bo",), ("Di",), ("Gus",)]
    assert "core" in table.explain()


def test_rows_keep_the_order_that_they_show(garden_shop, select):
    report = select("SELECT name, kind, stock FROM product ORDER BY kind DESC, stock")
    assert cells(garden_shop.table(report, whole=True)) == report


@pytest.mark.parametrize("write", ["${:,.0f}", "{:,.1f}", "{:.2f} €"])
def test_formatted_numbers_match(garden_shop, select, write):
    totals = select(f"SELECT kind, sum(amount) {BY_KIND}")
    table = garden_shop.table([(kind, write.format(float(each))) for kind, each in totals], whole=True)
    assert bag(cells(table)) == bag(totals)


@pytest.mark.parametrize(
    ("part", "names"),
    [
        ("strftime('%m', sold) - 1", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"),
        ("(strftime('%m', sold) - 1) / 3", "Qtr1 Qtr2 Qtr3 Qtr4"),
        ("(strftime('%w', sold) + 6) % 7", "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
    ],
)
def test_parts_of_dates_may_be_named(garden_shop, select, part, names):
    totals = [(int(key), each) for key, each in select(f"SELECT {part}, sum(amount) FROM sale GROUP BY 1")]
    table = garden_shop.table([(names.split()[key], each) for key, each in totals], whole=True)
    assert bag(cells(table)) == bag((key + 1, each) for key, each in totals)


@pytest.mark.parametrize("layout", ["tabular", "compact"])
def test_a_pivot_table_is_read_as_it_is_laid_out(garden_shop, select, layout):
    totals = select(f"SELECT kind, segment, round(sum(amount), 2) FROM {SOLD} GROUP BY 1, 2")
    rows = []
    for kind, subtotal in select(f"SELECT kind, round(sum(amount), 2) {BY_KIND}"):
        own = [row[1:] for row in totals if row[0] == kind]
        if layout == "compact":
            rows += [(kind, subtotal), *own]
        else:
            rows += [(kind, *own[0]), *(("", *each) for each in own[1:]), (f"{kind} Total", "", subtotal)]
    rows.append(("Grand Total", *[""] * (len(rows[0]) - 2), *select("SELECT sum(amount) FROM sale")[0]))
    assert bag(cells(garden_shop.table(rows, whole=True))) == bag(totals)


def test_any_column_that_adds_up_shows_the_outer_labels(garden_shop, select):
    figures = f"count(*), avg(amount) FROM {SOLD}"
    totals = select(f"SELECT kind, segment, {figures} GROUP BY 1, 2")
    rows = []
    for outer in select(f"SELECT kind, {figures} GROUP BY 1"):
        rows += [outer, *(row[1:] for row in totals if row[0] == outer[0])]
    assert bag(cells(garden_shop.table(rows, whole=True))) == bag(totals)


def test_a_header_gives_the_titles(garden_shop, select):
    report = select(REPORTS["cross-tab"])
    table = garden_shop.table(report, whole=True, header=["Kind", "Home", "Trade", "School"])
    assert [column.title for column in table.columns] == ["Kind", "Home", "Trade", "School"]


def test_the_nearest_query_names_the_rows_that_differ(garden_shop, select):
    totals = select(f"SELECT p.name, round(sum(amount), 2) FROM {SOLD} GROUP BY 1")
    table = garden_shop.table([("Item A", "12345.67"), *totals[1:]], whole=True)
    assert bag(cells(table)) == bag(totals)
    assert table.confidence == 0
    assert table.notes[1] == "It lacks 1 of the given rows: (Item A, 12345.67)."
    assert table.notes[2] == f"It has 1 row that was not given: (Item A, {totals[0][1]})."


def test_a_list_of_the_given_values_is_no_answer(garden_shop, select):
    table = garden_shop.table(select("SELECT id, amount FROM sale WHERE id * id % 97 < 9"), whole=True)
    assert (table.count, table.confidence) == (400, 0)
    assert "nearest" in table.notes[0]


def test_a_report_of_other_data_is_refused_with_its_column(garden_shop):
    with pytest.raises(gqbe.NotConnectedError, match=r"column 1 \('Mars'\)"):
        garden_shop.table([("Mars", "3"), ("Venus", "4")], whole=True)


def test_a_stated_condition_and_an_ignored_label_hold(garden_shop, select):
    report = select("SELECT name, price FROM product WHERE price > 30")
    assert bag(cells(garden_shop.table(report, whole=True, where=["B > 30"]))) == bag(report)
    with pytest.raises(gqbe.NotConnectedError):
        garden_shop.table(report, whole=True, ignore_labels=["product.price"])


def test_the_answer_is_the_same_on_three_shards(open_graph, garden_shop, shop_file, select):
    sharded = open_graph(shop_file, shards=3)
    for kind in ("cross-tab", "best after a filter", "two related tables"):
        one, three = (each.table(select(REPORTS[kind]), whole=True) for each in (garden_shop, sharded))
        assert (one.query, one.confidence) == (three.query, three.confidence)


@pytest.mark.parametrize(
    "kind", ["by month", "product", "difference", "running total", "three steps away", "equal values"]
)
def test_three_rows_give_a_table_with_computed_cells(garden_shop, select, kind):
    report = select(REPORTS[kind])
    full = [row for row in report if all(row)]
    examples = [full[0], full[len(full) // 2], full[-1]]
    assert bag(cells(garden_shop.table(examples))) == bag(report)


def test_examples_that_are_the_best_of_their_groups_give_the_other_groups_best(garden_shop, select):
    report = select(f"SELECT p.name, c.name, max(amount) FROM {SOLD} GROUP BY p.id")
    assert bag(cells(garden_shop.table(report[2:15:5]))) == bag(report)


def test_a_counter_example_rules_a_computed_table_out(garden_shop, select):
    report = select("SELECT strftime('%Y-%m', sold), sum(amount) FROM sale GROUP BY 1")
    table = garden_shop.table(report[24:36:4], counter_examples=[report[3], report[20]])
    assert (
        set(bag(report[24:36:4]))
        <= set(bag(cells(table)))
        <= set(bag(report[21:] + report[4:20] + report[:3]))
    )
