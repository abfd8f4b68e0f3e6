"""Model-written wide tables with random cells. The public collections have only normalised databases."""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

# A table; things that have an id and a name; kinds with their values; amounts; rates; and dates.
_SHEETS = """
invoices; invoice, client, service; office: Lisbon Oslo Quito, plan: Basic Premium Trial, payment method: Cash Card Cheque; amount, tax, hours; discount; issue, due
data; patient, doctor, visit; ward: Cardiology Maternity Oncology, insurer: Acme Brightside Corvid; cost, minutes; age, satisfaction score; visit
shipments; shipment, carrier, shipper; port: Busan Durban Santos, cargo type: Grain Steel Timber; freight, units; weight, temperature; departure, arrival
sheet1; campaign, advertiser; channel: Email Radio Search, country: Chile Kenya Nepal; clicks, spend, impressions; conversion rate; start
bookings; booking, guest, hotel; room type: Double Single Suite, source: Agency Phone Website; revenue, total nights; rating, price; arrival, departure
timesheet; employee, project; department: Design Legal Support, task type: Meeting Review Travel; hours, expenses; hourly rate; work
donations; donor, charity; cause: Animals Arts Health, county: Devon Essex Kent; amount, fee; percent matched; gift
results; player, team, match; league: North Premier Youth, position: Defender Keeper Striker; goals, minutes, points; age, rating; match
export; store, item, receipt; aisle: Bakery Dairy Produce, town: Ayr Bath Cork; quantity, sales, profit; unit price, margin; purchase
tickets; ticket, agent, account; priority: Critical Normal Urgent, status: Closed Open Pending; minutes, cost; score; opened, closed
harvest; farm, buyer; crop: Barley Maize Rice, season: Autumn Spring Summer; volume, income, profit; price, grade; harvest
claims; claim, policy, holder; cause: Fire Flood Theft, branch: Dakar Lima Riga; loss, payment; holder age; claim, settlement
""".strip().splitlines()  # noqa: E501
_ROWS = 400
_SYLLABLES = ("ba", "den", "fi", "kor", "lu", "mo", "nas", "ri", "tev", "zu")


def written_sheets(folder: Path) -> Iterator[Path]:
    """Each as a database of one table."""
    folder.mkdir(exist_ok=True)
    for line in _SHEETS:
        table, *lists = line.split("; ")
        columns = _columns(random.Random(line), *(each.split(", ") for each in lists))
        if not (file := folder / f"{table}.sqlite").exists():
            with closing(sqlite3.connect(file)) as database, database:
                database.execute(f"CREATE TABLE {table} ({', '.join(map(repr, columns))})")
                rows = zip(*columns.values(), strict=True)
                database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
        yield file


def made_up_name(number: int) -> str:
    return "".join(_SYLLABLES[int(digit)] for digit in f"{number:03}").title()


def _columns(chance: random.Random, *lists: list[str]) -> dict[str, list[object]]:
    things, kinds, amounts, rates, dates = lists
    columns: dict[str, list[object]] = {}
    for thing in things:
        numbers = [chance.randrange(chance.choice((20, 40, 120))) for _ in range(_ROWS)]
        if has_id := chance.random() < 0.8:
            columns[f"{thing} id"] = [f"{thing[:2].upper()}-{number + 100}" for number in numbers]
        if not has_id or chance.random() < 0.7:
            columns[f"{thing} name"] = [f"{made_up_name(each)} {thing[:3].title()}son" for each in numbers]
    for name, _, values in (each.partition(": ") for each in kinds):
        columns[name] = [*chance.choices(values.split(), (5, 3, 2), k=_ROWS)]
    for name in (*amounts, *rates):
        columns[name] = [round(chance.uniform(1, 900 if name in amounts else 90), 2) for _ in range(_ROWS)]
    days = [date(2021, 1, 1) + timedelta(chance.randrange(900)) for _ in range(_ROWS)]
    for place, name in enumerate(dates):
        columns[f"{name} date"] = [str(day + timedelta(place * chance.randrange(9))) for day in days]
    return columns
