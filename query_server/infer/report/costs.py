"""What each part adds to a query's description, in nats. A query's prior is e to the minus their sum.

Choosing one of n columns or values costs ln n besides. The weights were set by judgement, and not fitted.
"""

# Where the rows come from.
LINK = 1.0
SAME_NAME_JOIN = 1.5
OTHER_JOIN = 3.0
FAN_OUT = 2.0
"""A join that repeats rows."""
UNION = 5.0

# What a cell shows.
FOREIGN_KEY = 0.3
DATE_PART = 1.0
RARE_DATE_PART = 2.5
RESPELT = 1.5
"""Another letter case, or a second reading of a number or a date."""
ROUNDED = 0.3
ROUNDED_TO_FEW_DIGITS = 4.0
HEADER_AGREES, HEADER_DIFFERS = -1.5, 0.3
FORMULA = 3.0
RARE_FORMULA = 5.0
RANK = 3.0
SHARE = 2.5
RUNNING_TOTAL = 3.5
NEIGHBOURING_ROW = 5.0
JOINED_TEXT = 3.0
ZERO_FOR_EMPTY = 0.3
EMPTY_FOR_ZERO = 1.0

# Totals.
GROUPING = 1.0
GROUPING_NAMESAKES = 1.0
"""By a name, and not by the thing that has it."""
HIDDEN_KEY = 4.0
RELATED_ROWS = 0.0
BESIDE_EACH_ROW = 3.0
TOTALS = {"count": 0.5, "sum": 0.5, "mean": 1.2, "greatest": 1.5, "least": 1.8, "median": 3.5}
COUNT_OF_DIFFERENT = 2.0
KEY_AS_AMOUNT = 2.0
"""An id that is added up, compared with a bound or ranked."""
FILTER_OF_ONE_TOTAL = 0.5
HIDDEN_TOTAL = 0.7
OTHER_TABLE = 2.0
OF_A_PARENT = 0.7
"""A total of what many of its rows share."""

# Which rows are kept.
DISTINCT = 1.5
EMPTY_FIRST_CELL = 1.5
EQUAL = 3.0
NOT_EQUAL = 4.5
ONE_OF = 4.5
BOUND = 3.5
DIGIT = 1.5
"""Of a round bound."""
EMPTY = 2.5
PART_OF_TEXT = 5.0
COMPARISON = 3.5
AGAINST_MEAN = 3.5
EITHER = 2.5
BEST = 1.5
TIE_BREAK = 1.0
TOP_FEW = 1.5
ORDER_OF_TEXTS = 2.5
HAS_SOME = 1.5
HAS_NONE = 2.0
HAS_ONLY = 3.0
HAS_ALL = 3.0
MOST_FOR_CONDITIONS = 24.0
"""Past this, conditions are a way of listing the rows."""

# What no query here explains.
UNKNOWN_PART = 6.0
"""A condition or a computed column that the search does not have. It then spells out the rows or cells."""
UNKNOWN_CONDITION = 3.0
"""That a table has one which its few examples do not betray."""
ANY_TABLE = 1.0
"""It puts these costs on the scale of the priors of `infer.table`."""
EXTRA_ROW = 3.0
MISSING_ROW = 6.0
FIRST_ROWS = 3.5
"""That the examples were not drawn, but are the first rows in some order."""

# What a part that is still to be found will cost. These only order the search.
GUESS_FOR_A_COLUMN = 4.0
GUESS_FOR_A_CONDITION = 4.0
