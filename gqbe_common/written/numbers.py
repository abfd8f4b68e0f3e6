"""Numbers with currency signs, percent signs, brackets, and marks between their thousands."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

DECIMAL_MARKS = ".,"

_ASCII = str.maketrans("０１２３４５６７８９．，％－−–’\u00a0\u202f\u2009￥", "0123456789.,%---'   ¥")
_CURRENCY = (
    r"(?:US|AU?|CA?|NZ|HK|S|R|MX)?\$|[€£¥₹₩₽₺₪₫฿₴₦₱円元]|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?"
    "|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD"
)
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}


def _pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    # India groups by hundreds above the first thousand.
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{group_mark} ']\d{{3}})+|[1-9]\d?(?:[{group_mark}]\d\d)+[{group_mark}]\d{{3}}"
    )
    return re.compile(
        rf"""(?P<before>[-+(]?\ *(?:(?P<prefix>{_CURRENCY})\ *[-+(]?)?)
        (?=[{decimal_mark}]?\d)(?P<whole>{grouped}|\d*)(?:[{decimal_mark}](?P<fraction>\d*))?
        (?P<exponent>[eE][-+]?\d{{1,3}})?
        (?P<after>[-)]?\ *(?:(?P<suffix>%|{_CURRENCY})[-)]?)?)""",
        re.VERBOSE | re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NO_GROUPS = str.maketrans("", "", "., '")
_ONLY_SIGNS = re.compile(r"[^-+()]")


class Number(NamedTuple):
    plain: str
    """Such as -1234.50, with as many digits as were written. 12.5% is 0.125."""
    unit: str
    """A currency, "%" or nothing."""


def read_number(text: str, decimal_mark: str) -> Number | None:
    """Accountants write -1.5 as (1.5) or 1.5-."""
    match = _PATTERNS[decimal_mark].fullmatch(text if text.isascii() else text.translate(_ASCII))
    if not match:
        return None
    before, prefix, whole, fraction, exponent, after, suffix = match.groups("")
    signs = _ONLY_SIGNS.sub("", f"{before}{after}") if before or after else ""
    is_cut_off = "-" in after and not (fraction or prefix or suffix)  # Such as "2019-".
    if signs not in ("", "+", "-", "()") or is_cut_off or (prefix and suffix):
        return None
    sign = "-" * (signs in ("-", "()"))
    plain = f"{sign}{whole.translate(_NO_GROUPS) or 0}{'.' * bool(fraction)}{fraction}{exponent}"
    if not math.isfinite(float(plain)):
        return None
    unit = prefix or suffix
    return Number(f"{Decimal(plain).scaleb(-2):f}" if unit == "%" else plain, _SIGNS.get(unit, unit))
