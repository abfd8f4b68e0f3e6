"""The weights of the model of tables. `benchmarks/fit_tables.py` fits them, and writes `weights.json`."""

import json
from importlib.resources import files
from typing import NamedTuple


class Weights(NamedTuple):
    """Each multiplies a feature, and adds to log odds. The defaults are guesses, from which a fit starts."""

    # A shape, beside the prior that its search gave it.
    per_join: float = 0.0
    with_totals: float = 0.0
    by_smallness: float = 0.0
    """Of any table that has hardly more rows than a person would type."""

    # That only some of a shape's rows are wanted.
    picking: float = 0.0
    picking_of_two_columns: float = -0.9
    picking_of_more_columns: float = -1.8
    """People who want a column or two are picking rows out, and those who want more are listing them."""
    picking_of_a_join: float = -0.9
    """A join already leaves rows out."""
    picking_of_totals: float = 0.0
    picking_of_names: float = 0.0
    picking_of_ids: float = 0.0
    picking_of_amounts: float = 0.0
    picking_by_size_of_graph: float = 0.0
    picking_by_length: float = 0.6
    """The longer a table, the fewer want all of it."""
    picking_of_a_tiny_table: float = -1.6

    # The conditions that pick them.
    first_condition: float = 0.3
    second_condition: float = -1.6
    third_condition: float = -1.0
    second_without_a_core: float = 4.0
    """Where no core says what the rows are, it takes one condition to say that, and another to pick."""
    beside_a_stated_one: float = -2.5
    keeping_most_rows: float = -0.9
    by_share_kept: float = 0.0
    by_rows_kept: float = 0.0
    by_path_and_operands: float = 0.88
    """Below 1, since people choose unlikely conditions more often than the product of their parts says."""

    # The kind of each condition. The first few are named after the kinds of test that propose any.
    one_of: float = 0.3
    none_of: float = -1.9
    in_range: float = -0.2
    contains: float = -2.0
    starts_with: float = -2.8
    below: float = -1.7
    negated: float = -1.1
    any_entity: float = -1.6
    any_value: float = -3.4
    no_entity: float = -0.6
    no_value: float = -3.1
    count_at_least: float = -0.2
    count_from_one: float = -1.7
    count_at_most: float = -2.6
    count_between: float = -2.0
    count_exactly: float = -2.6
    on_a_total: float = -0.8
    on_one_related_row: float = 1.2
    on_a_shown_value: float = 0.0
    on_a_key: float = 0.0
    on_a_date: float = 0.0
    on_few_values: float = 0.0
    naming_an_entity: float = 0.0
    on_another_entity: float = 0.0
    on_any_of_several: float = 0.0
    far_away: float = 0.0

    # That the examples are the first rows in some order, beside that they were drawn at random.
    first_in_the_source: float = -1.5
    """Or the best known."""
    first_rising: float = -3.0
    first_falling: float = -4.0

    # That the table is none of those that were weighed.
    unknown: float = -2.0
    unknown_if_picking: float = 0.0
    unknown_with_totals: float = 0.0
    unknown_per_yes: float = 0.0
    unknown_per_no: float = 0.0

    # From the log odds of the likeliest table to those that are reported.
    confidence_slope: float = 1.0
    confidence_shift: float = 0.0
    shift_if_first: float = 0.0
    """First rows make the model surer than it should be."""
    slope_after_answers: float = 1.0
    shift_after_answers: float = 0.0


PLACES = {name: place for place, name in enumerate(Weights._fields)}
FITTED = Weights(**json.loads(files(__package__).joinpath("weights.json").read_text("utf-8")))
