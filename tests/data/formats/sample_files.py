"""Sample files for the tests of the readers."""

ROWS = [
    ["name", "price_min", "price_max", "size", "class"],
    ["Zoë", "1200.5", "1500.25", "0.5 – 1.75", "a"],
    ["Bo B", "900", "1100.5", "2.25 – 3.5", "b"],
    ["Cy", "2500.75", "3000", "0.75 – 1.5", "a"],
    ["Di", "", "", "4.5 – 6.25", "b"],
    ["Ed", "-5.5", "60", "1.25 – 2", "a"],
]
EXPECTED_BOUNDS = {
    "price": [[1200.5, 1500.25], [900, 1100.5], [2500.75, 3000], None, [-5.5, 60]],
    "size": [[0.5, 1.75], [2.25, 3.5], [0.75, 1.5], [4.5, 6.25], [1.25, 2]],
}


def make_delimited_text(
    separator=",", line_end="\n", quote="", decimal=".", rows=ROWS, missing_token=""
):
    """Return `rows` as delimited text in the given dialect."""

    def format_cell(cell):
        return quote + (cell.replace(".", decimal) or missing_token) + quote

    return "".join(separator.join(map(format_cell, row)) + line_end for row in rows)


DIALECT_TEXTS = {
    "clean": make_delimited_text(),
    "windows": "\ufeff" + make_delimited_text(line_end="\r\n"),
    "classic mac": make_delimited_text(";", "\r", decimal=","),
    "tabs": make_delimited_text("\t"),
    "pipes": make_delimited_text("|"),
    "spaces": make_delimited_text("  ", quote='"'),
    "spaces after commas": make_delimited_text(", "),
    "quoted decimal commas": make_delimited_text(quote='"', decimal=","),
    "thousands": make_delimited_text(quote='"').replace("1200", "1,200").replace("3000", "3,000"),
    "dotted thousands": make_delimited_text(";", decimal=",")
    .replace("1200", "1.200")
    .replace("3000", "3.000"),
    "n/a": make_delimited_text(missing_token="n/a"),
    "separator line": "sep=;\n" + make_delimited_text(";"),
    "title": "Prices, as of May\n\n" + make_delimited_text(),
    "padded title and notes": "Prices,,,,\nSource:,shop,,,\n,,,,\n"
    + make_delimited_text()
    + ",,,,\n,,,,\n",
    "comments": "# made by hand\n# a, b\n" + make_delimited_text(),
    "empty rows": "\n\n" + make_delimited_text(line_end="\n\n"),
    "trailing separators": make_delimited_text(line_end=",\n"),
    "empty first column": make_delimited_text(rows=[["", *row] for row in ROWS]),
    "no last line end": make_delimited_text().rstrip(),
    "header one cell short": make_delimited_text(";", rows=[ROWS[0][1:], *ROWS[1:]]),
    "upper-case header": make_delimited_text(rows=[[name.upper() for name in ROWS[0]], *ROWS[1:]]),
    "two header rows": "name,price,,size,class\n,min,max,,\n" + make_delimited_text(rows=ROWS[1:]),
    "unquoted brackets": make_delimited_text(
        rows=[
            [f"[{cell.replace(' –', ',')}]" if "–" in cell else cell for cell in row]
            for row in ROWS
        ]
    ),
}
"""`ROWS` in each dialect and layout."""

# These two hold the same table. Its variable h has an unsupported type.
RSDA_TEXT = """$C;n;$I;a;a;$H;h;p;q;$S;s;x;y;$S;kind;u;v
r1;$C;2.5;$I;1;2;$H;2;0.5;0.5;$S;2;1;1;$S;2;1;0
r2;$C;NA;$I;3;4;$H;2;0.1;0.9;$S;2;0;1;$S;2;0;1
"""
SODAS_TEXT = """<?xml version="1.0" encoding="ISO-8859-1"?>
<assofile>
<individus><stindiv><label>r1</label></stindiv><stindiv><label>r2</label></stindiv></individus>
<variables>
<stvar><ident><label>n</label></ident><continue/></stvar>
<stvar><ident><label>a</label></ident><inter-cont/></stvar>
<stvar><ident><label>h</label></ident><mult_nominal_Modif/></stvar>
<stvar><ident><label>s</label></ident><mult_nominal><nominal-desc>
<list-nom><num>1</num><label>x</label></list-nom><list-nom><num>2</num><label>y</label></list-nom>
</nominal-desc></mult_nominal></stvar>
<stvar><ident><label>kind</label></ident><nominal><nominal-desc>
<list-nom><num>1</num><label>u</label></list-nom><list-nom><num>2</num><label>v</label></list-nom>
</nominal-desc></nominal></stvar>
</variables>
<indiv_mat>
<ligmat><valmat><val_conti>2.5</val_conti></valmat>
<valmat><val_interv><pmin>1</pmin><pmax>2</pmax></val_interv></valmat><valmat/>
<valmat><val_modal>1</val_modal><val_modal>2</val_modal></valmat>
<valmat><val_nomina>1</val_nomina></valmat></ligmat>
<ligmat><valmat/>
<valmat><val_interv><pmin>3</pmin><pmax>4</pmax></val_interv></valmat><valmat/>
<valmat><val_modal>2</val_modal></valmat>
<valmat><val_nomina>2</val_nomina></valmat></ligmat>
</indiv_mat>
</assofile>
"""
EXPECTED_SYMBOLIC_ROWS = [
    ["2.5", "1.0", "2.0", "{x, y}", "u", "r1"],
    ["nan", "3.0", "4.0", "{y}", "v", "r2"],
]
