"""CSV texts and helpers for the matching tests."""

from orangecontrib.intervalrough import filter_intervals

CROPS = """crop,rain,heat,soil
rice,1000-2000 mm,20-35,clay
millet,≤ 500 mm,22-38,sand
wheat,450-900 mm,10-24,loam
moss,≥ 800 mm,,clay
"""
TRIPS = """name,season
A,2024-03-01 to 2024-06-30
B,2024-05-01 to 2024-05-10
C,2024-06-10 to 2024-06-20
D,2024-12-31 to 2025-01-02
"""
STAYS = "guest,stay_from,stay_to\nAnn,2020-01-05,2020-02-01\nBo,2020-03-01,2020-03-09\n"
# Each has the name of the row that covers 01/03/2024, in the file's order of day and month.
DATE_ORDER_CASES = [
    ("name,open\nA,25/02/2024 - 15/03/2024\nB,01/01/2024 - 20/01/2024\n", "A"),
    ("name,open\nA,02/25/2024 - 03/15/2024\nB,01/01/2024 - 01/20/2024\n", "B"),
    ("name,open_min,open_max\nA,25/02/2024,15/03/2024\nB,01/01/2024,20/01/2024\n", "A"),
    ("name,open,x\nA,01/03/2024,1-2\nB,03/01/2024,2-4\nC,25/01/2024,3-5\n", "A"),
]
# Each has the name of an interval whose unit suggests non-negative values.
NON_NEGATIVE_CASES = [("name,x (%)\nA,2-8\nB,0-4\n", "x (%)"), ("name,x\nA,$2-$8\nB,$0-$4\n", "x")]


def make_bounds_csv(lower_name, upper_name):
    """Return CSV text in which only row B, with [0.1, 0.3], is below 1."""
    return f"name,{lower_name},{upper_name}\nA,1,2\nB,0.1,0.3\nC,10,20\n"


def filter_row_names(data, attribute, relation, value):
    """Return the concatenated names of the rows that satisfy the constraint."""
    return "".join(str(row["name"]) for row in filter_intervals(data, attribute, relation, value))
