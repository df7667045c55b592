"""Multilingual word tables for the parsers. To support a language, add its words here.

Phrases are comma-separated. Matching ignores letter case and accents.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

_FULL_WIDTH_FORMS = {code_point: code_point - 0xFEE0 for code_point in range(0xFF01, 0xFF5F)}
FULL_WIDTH_TO_ASCII = _FULL_WIDTH_FORMS | {0x3000: 32, 0x301C: 126}
"""A length-preserving `str.translate` table from East Asian digits and signs to ASCII."""


@cache
def _get_base_letter(letter: str) -> str:
    undecomposable = {"ł": "l", "Ł": "L", "ı": "i", "ø": "o", "Ø": "O"}
    is_latin_greek_or_cyrillic = letter < "\u0530" or "\u1e00" <= letter < "\u2000"
    return undecomposable.get(letter) or (
        unicodedata.normalize("NFD", letter)[0] if is_latin_greek_or_cyrillic else letter
    )


def strip_accents(text: str) -> str:
    """Remove accents and full-width forms. Indices into the result are valid in `text`."""
    if text.isascii():
        return text
    return "".join(map(_get_base_letter, text.translate(FULL_WIDTH_TO_ASCII)))


def split_phrases(text: str) -> tuple[str, ...]:
    """Split comma-separated `text` into lowercase phrases without accents."""
    return tuple(
        strip_accents(phrase.strip()).lower() for phrase in text.split(",") if phrase.strip()
    )


def build_alternation(phrases: Iterable[str]) -> str:
    """Return a case-insensitive regex for unaccented text that tries the longest phrase first."""
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    return "(?i:" + "|".join(map(re.escape, longest_first)) + ")"


MIN_MAX_MARKERS = tuple(
    (split_phrases(lower), split_phrases(upper))
    for lower, upper in (
        ("lo", "hi"),
        (
            "lower, inferior, inférieur, inférieure, inferiore, untere, unten, untergrenze, "
            "ondergrens, dolna, dolny, alt, нижняя, нижний, 下限, 하한",
            "upper, superior, supérieur, supérieure, superiore, obere, oben, obergrenze, "
            "bovengrens, górna, górny, üst, верхняя, верхний, 上限, 상한",
        ),
        (
            "low, bajo, baja, baixo, baixa, bas, basse, tief, basso, bassa, laag, düşük, "
            "安値, 저가",
            "high, alto, alta, haut, haute, hoch, hoog, yüksek, 高値, 고가",
        ),
        ("lb", "ub"),
        (
            "minimum, minimal, minimale, minimaal, minimaler, minimales, minimalna, minimalny, "
            "minimalne, minima, minimo, minimas, minimos, minime, minimi, mini, mindest, asgari, "
            "минимум, минимальная, минимальный, минимальное, мин, 最低, 最小, 最少, 최저, 최소",
            "maximum, maximal, maximale, maximaal, maximaler, maximales, maksymalna, maksymalny, "
            "maksymalne, maksimum, maks, maxima, maximo, maximas, maximos, massima, massimo, "
            "massime, massimi, maxi, höchst, azami, максимум, максимальная, максимальный, "
            "максимальное, макс, 最高, 最大, 最多, 최고, 최대",
        ),
        ("min", "max"),
        (
            "lowest, tiefst, tiefste, niedrigste, laagste, najniższa, menor, mindest",
            "highest, höchst, höchste, hoogste, najwyższa, mayor, maior",
        ),
        ("lwr", "upr"),
        ("低", "高"),
    )
)
"""(lower, upper) header markers. A lower marker of any family pairs with any upper marker."""
MARKER_FAMILIES = MIN_MAX_MARKERS + tuple(
    (split_phrases(lower), split_phrases(upper))
    for lower, upper in (
        ("mn", "mx"),
        ("inf", "sup"),
        ("lcl, lci, ll, lsl, lln", "ucl, uci, ul, usl, uln"),
        ("from", "to"),
        ("desde, de", "hasta, até"),
        ("de, da", "a"),
        ("von, ab, van", "bis, tot"),
        ("od, от", "do, до"),
        (
            "start, begin, inicio, início, inizio, début, beginn, anfang, początek, başlangıç, "
            "начало, 开始, 開始, 시작",
            "end, fin, fim, fine, ende, einde, eind, koniec, bitiş, конец, 结束, 終了, 종료",
        ),
        ("q1", "q3"),
    )
)
"""All (lower, upper) header markers. The additional families pair only within themselves."""
OPENING_TIME_MARKERS = (
    split_phrases("open, opens, opening, ouverture, apertura, abertura, öffnet, öffnung"),
    split_phrases("close, closes, closing, fermeture, cierre, chiusura, schließt, schließung"),
)
"""(lower, upper) header markers of times of day only. Opening and closing prices are no bounds."""
CENTER_WORDS = split_phrases(
    "mean, avg, average, centre, center, mid, midpoint, estimate, value, media, moyenne, "
    "mittelwert, gemiddelde, średnia, ortalama, среднее"
)
UNCERTAINTY_WORDS = split_phrases(
    "err, error, se, sem, stderr, sd, std, stdev, stddev, deviation, uncertainty, margin, moe, "
    "erro, erreur, errore, fehler"
)

CENSORED_COLUMN_WORDS = split_phrases(
    "from, to, von, bis, desde, hasta, od, do, от, до, limit, lsl, usl, lcl, ucl, lln, uln, "
    "salary, pay, wage, income, budget, price, age, gehalt, salario, salaire, зарплата, 上限, 下限"
)
"""Header words that make a blank bound censored, and not a point value."""
SURVEY_SUBHEADERS = split_phrases("response, open-ended response")
"""The second header row of survey exports, under each question."""

CODE_WORDS = frozenset(
    split_phrases(
        "phone, telephone, tel, mobile, fax, zip, zipcode, postal, postcode, address, street, "
        "code, id, uuid, sku, isbn, issn, serial, part, ref, version, season"
    )
)
"""Header words of columns whose digits are codes, and not quantities."""

ID_WORDS = frozenset(split_phrases("id, uid, uuid, identifier, rowid"))
ID_SUFFIX_WORDS = frozenset(split_phrases("no, nr, num, number, name, code"))
"""Words that make the preceding noun an identifier, as in ``patient no``."""
DOCUMENT_WORDS = frozenset(split_phrases("ticket, invoice, order, receipt, booking, transaction"))
"""Header words of an identifier, provided that its values are integers that only rise or fall."""
ROW_INDEX_WORDS = ID_SUFFIX_WORDS | {
    *split_phrases("n, index, idx, row, key, serial, case, sample, record, obs")
}
SUBJECT_WORDS = frozenset(
    split_phrases(
        "subject, subj, subjid, usubjid, mrn, "
        "patient, participant, respondent, individual, person, child, pupil, "
        "student, employee, customer, client, user, household, player, speaker, animal, mouse, "
        "rat, station, sensor, device, machine, ticker, paciente, proband, пациент"
    )
)
"""Header words of a subject column, provided that its values repeat."""
LOCATION_WORDS = frozenset(
    split_phrases(
        "country, state, province, region, county, district, municipality, city, town, site, "
        "location, plot, farm, school, hospital, clinic, store, shop, branch, firm, company, team, "
        "market, outlet, warehouse, factory, entity, symbol, stock, país, pays, land, ciudad, "
        "cidade, ville, stadt, страна, город"
    )
)
"""Header words of a column that is either a subject column or an ordinary category."""
CATEGORY_WORDS = frozenset(
    split_phrases(
        "type, kind, category, class, group, status, level, grade, colour, color, sex, gender, "
        "make, maker, manufacturer, brand, model, job, title, occupation, department, source"
    )
)
"""Header words that make an identifier a category, as in ``type id``."""
YEAR_WORDS = frozenset(
    split_phrases("year, yr, yyyy, fiscal, año, ano, année, jahr, anno, jaar, rok, год, 年")
)
MONTH_WORDS = frozenset(
    split_phrases(
        "month, mo, mon, mnth, mm, mes, mês, mois, monat, mese, maand, месяц, 月, yyyymm, ym"
    )
)
DATE_PART_WORDS = {
    "year": YEAR_WORDS,
    "month": MONTH_WORDS,
    "day": frozenset(split_phrases("day, dy, dd, día, jour, tag, giorno, dag, день, 日")),
    "hour": frozenset(split_phrases("hour, hr, hh, hora, heure, stunde, час, 时, 時")),
    "minute": frozenset(split_phrases("minute, minuto, минута, 分")),
}
UNAMBIGUOUS_DATE_WORDS = frozenset(
    split_phrases("date, datetime, fecha, datum, дата, 日期, 日付, 날짜")
)
DATE_WORDS = UNAMBIGUOUS_DATE_WORDS | frozenset(
    split_phrases(
        "day, time, timestamp, dt, ts, unix, epoch, utc, created, updated, yyyymmdd, ymd, data, "
        "zeit, время, 时间"
    )
)
"""Header words under which numbers such as 20240131 and 1706659200 are dates."""
WEEKDAY_NAMES = split_phrases(
    "monday, tuesday, wednesday, thursday, friday, saturday, sunday, mon, tue, tues, wed, thu, "
    "thur, thurs, fri, sat, sun, montag, dienstag, mittwoch, donnerstag, freitag, samstag, "
    "sonntag, mo, di, mi, do, fr, sa, so, 星期一, 星期二, 星期三, 星期四, 星期五, 星期六, 星期日, "
    "星期天, 周一, 周二, 周三, 周四, 周五, 周六, 周日, 月, 火, 水, 木, 金, 土, 日"
)
SCHEDULE_WORDS = frozenset(
    split_phrases(
        "opening, open, schedule, shift, timetable, clock, öffnungszeit, öffnungszeiten, uhrzeit, "
        "horaire, horaires, horario, orario, openingstijden, godziny, monday, tuesday, wednesday, "
        "thursday, friday, saturday, sunday, weekdays, weekend"
    )
)
"""Header words that are evidence that ``8.00-17.30`` is a range of times of day."""
TIME_SUFFIXES = split_phrases("uhr, uur, o'clock")
NAMED_TIMES = {"noon": "12pm", "midday": "12pm", "midnight": "12am"}
TIME_INDEX_WORDS = frozenset(
    split_phrases("time, day, days, week, period, visit, wave, cycle, step")
)
CYCLIC_TIME_WORDS = frozenset(split_phrases("hour, day, weekday, week, month, quarter, season"))
VARIABLE_COLUMN_WORDS = frozenset(
    split_phrases(
        "test, variable, parameter, param, measure, metric, indicator, analyte, attribute, "
        "feature, element, pollutant, quantity, signal, channel, item, itemid, trait, merkmal"
    )
)
VALUE_COLUMN_WORDS = frozenset(
    split_phrases(
        "value, values, val, valuenum, result, reading, valor, valeur, wert, значение, 值"
    )
)
"""With `VARIABLE_COLUMN_WORDS`, the header words of the two columns of long format."""
UNIT_WORDS = frozenset(split_phrases("unit, units, uom, valueuom, einheit, unidad, unité, 单位"))
COUNT_WORDS = frozenset(split_phrases("count, counts, n, num, number, total, anzahl"))
BIRTH_DATE_WORDS = frozenset(
    split_phrases("birth, birthday, birthdate, born, dob, nacimiento, geburtsdatum")
)

FROM_WORDS = split_phrases("from, de, desde, von, da, van, od, от")
TO_WORDS = split_phrases(
    "to, a, al, hasta, até, bis, tot, do, до, ila, ile, 至, 到, から, 에서, 부터"
)
BETWEEN_WORDS = split_phrases("between, entre, zwischen, tra, fra, tussen, między, между")
AND_WORDS = split_phrases("and, y, e, et, und, en, i, и")
RANGE_END_SUFFIXES = split_phrases("まで, 까지, arası, arasında, 之间")
BELOW_PREFIXES = split_phrases(
    "<, <=, =<, ≤, ≦, ⩽, under, below, up to, upto, to, less than, fewer than, lower than, "
    "younger than, at most, no more than, not more than, max, max., maximum, menos de, menor de, "
    "menor que, hasta, até, abaixo de, moins de, jusqu'à, jusqu’à, unter, bis, bis zu, bis unter, "
    "weniger als, höchstens, meno di, fino a, sotto, tot, onder, minder dan, jonger dan, do, "
    "poniżej, mniej niż, en fazla, до, менее, меньше, младше, не более, "
    "小于, 低于, 少于, 不足, 不到"
)
ABOVE_PREFIXES = split_phrases(
    ">, >=, =>, ≥, ≧, ⩾, over, above, from, more than, greater than, higher than, older than, "
    "at least, min, min., minimum, más de, mayor de, mayor que, desde, a partir de, mais de, "
    "acima de, plus de, au moins, über, ab, mehr als, mindestens, più di, oltre, sopra, da, vanaf, "
    "boven, meer dan, ouder dan, od, powyżej, ponad, więcej niż, en az, от, более, больше, свыше, "
    "старше, не менее, 大于, 高于, 多于, 超过"
)
BELOW_SUFFIXES = split_phrases(
    "and under, and below, and younger, and less, or less, or fewer, or under, or below, or lower, "
    "or younger, & under, & below, o menos, y menos, ou menos, ou moins, et moins, oder weniger, "
    "und weniger, und jünger, o meno, of minder, of jonger, i mniej, lub mniej, ve altı, altı, "
    "и менее, и меньше, и младше, 以下, 以内, 未満, 未满, まで, 이하, 미만"
)
ABOVE_SUFFIXES = split_phrases(
    "+, plus, and over, and above, and older, and up, and more, or more, or over, or above, "
    "or higher, or older, or greater, & over, & above, & up, o más, y más, ou mais, e mais, "
    "ou plus, et plus, oder mehr, und mehr, und älter, oder älter, e oltre, o più, e più, of meer, "
    "of ouder, en ouder, en meer, i więcej, lub więcej, ve üzeri, ve üstü, üzeri, и более, "
    "и больше, и старше, и выше, 以上, 及以上, 超, 이상, 초과"
)
# The phrases of the four tables above that denote a strict inequality.
STRICT_COMPARISON_WORDS = split_phrases(
    "<, under, below, less than, fewer than, lower than, younger than, menos de, menor de, "
    "menor que, abaixo de, moins de, unter, bis unter, weniger als, meno di, sotto, onder, "
    "minder dan, jonger dan, poniżej, mniej niż, менее, меньше, младше, 小于, 低于, 少于, 不足, "
    "不到, 未満, 未满, 미만, >, over, above, more than, greater than, higher than, older than, "
    "más de, mayor de, mayor que, mais de, acima de, plus de, über, mehr als, più di, oltre, "
    "sopra, boven, meer dan, ouder dan, powyżej, ponad, więcej niż, более, больше, свыше, "
    "старше, 大于, 高于, 多于, 超过, 超, 초과"
)
EARLIER_DATE_PREFIXES = (
    *BELOW_PREFIXES,
    *split_phrases("before, until, till, through, by, no later than"),
)
LATER_DATE_PREFIXES = (*ABOVE_PREFIXES, *split_phrases("after, since, no earlier than"))
"""Prefixes of a right-censored date range; `EARLIER_DATE_PREFIXES` left-censor it."""
APPROXIMATION_PREFIXES = split_phrases(
    "~, ≈, about, approx, approx., approximately, around, ca., circa, etwa, около, 约, 約"
)
ANNOTATION_PREFIXES = split_phrases(
    "depending, before, after, when, if, incl, incl., including, excl, excl., excluding, with, "
    "without, gross, net, brutto, netto, brut, bruto, neto, negotiable, je nach, selon, según"
)
"""Words that start an annotation after a value. The annotation is not part of the unit."""
INTERVAL_NAMES = split_phrases("ci, c.i., cri, ui, ic, ki, iqr, range, confidence interval")

MAGNITUDE_EXPONENTS = {
    word: exponent
    for exponent, words in {
        3: "k, thousand, thousands, tsd, tausend, mila, tys, тыс, 千, 천",
        4: "万, 萬, 만",
        5: "lakh, lakhs, lac, lacs, lpa",
        6: "m, mn, mln, mio, million, millions, millionen, millones, millón, milhões, milhão, "
        "milioni, milione, miljoen, milyon, млн, 百万, 백만",
        7: "crore, crores, cr, 千万, 천만",
        8: "亿, 億, 억",
        9: "b, bn, billion, billions, mrd, mld, milliard, milliards, milliarden, млрд",
        12: "tn, trillion, trillions",
    }.items()
    for word in split_phrases(words)
}
"""Maps a magnitude word to its base-10 exponent."""
PHYSICAL_QUANTITY_WORDS = split_phrases(
    "temp, temperature, kelvin, height, length, depth, width, altitude, elevation, distance, "
    "concentration, cct, boiling, melting"
)
"""Header words under which K and M are kelvins, meters or moles, and not magnitudes."""
SIGNED_QUANTITY_WORDS = frozenset(
    split_phrases(
        "temp, temperature, temperatur, temperatura, tmin, tmax, dew, change, delta, diff, "
        "difference, balance, profit, growth, return, offset, delay, altitude, elevation, floor"
    )
)
"""Header words of quantities for which a small negative value is possible."""

CURRENCY_SIGNS = "$€£¥₹₩₽₺"
CURRENCY_CODES = split_phrases(
    "usd, eur, gbp, inr, rs, rs., chf, cad, aud, jpy, cny, rmb, pln, r$, us$"
)
# These unit tables replace pint, which needs Python 3.12 (Orange 3.39 runs on 3.11) and parses
# "kmph" as kilomiles per hour.
UNIT_ALIASES = {
    alias: unit
    for unit, aliases in {
        "in": 'inch, inche, ", ″',
        "ft": "foot, feet, ', ′",
        "lb": "pound",
        "yr": "year, y, year old, yr old, año, an, jahr, jahre, jahren, anno, anni, jaar, rok, "
        "roku, lata, lat, yaş, год, года, лет, 岁, 歳, 세",
        "mo": "month",
        "wk": "week",
        "day": "d, dzień, dni, день, дня, дней",
        "h": "hr, hour",
        "min": "minute",
        "s": "sec, second",
        "l": "liter, litre",
        "km": "kilometer, kilometre, км",
        "km/h": "kmh, kph, kmph, km/hr, km per hour, км/ч",
        "mm": "millimeter, millimetre, мм",
        "kg": "kilogram, kilo, кг",
        "g": "gram, г",
        "m": "meter, metre, м",
        "cm": "centimeter, centimetre, см",
        "mi": "mile",
        "yd": "yard",
        "μg": "ug, mcg, microgram",
        "μm": "um, micron, micrometer, micrometre",
        "mg": "milligram",
        "oz": "ounce",
        "t": "tonne",
        "mph": "mi/h, mile per hour",
        "m/s": "m/sec, m/",  # releases up to 0.3.0 stored "m/"
        "m²": "sqm, sq m, square meter, square metre",
        "ft²": "sqft, sq ft, sq.ft, square feet, square foot",
        "ha": "hectare",
        "w": "watt",
        "v": "volt",
        # The plural rule removes the final s of "celsius".
        "°c": "℃, ° c, ºc, degc, deg c, degree c, celsiu, degree celsiu",
        "°f": "℉, ° f, ºf, degf, deg f, degree f, fahrenheit, degree fahrenheit",
        "%": "percent",
        "$": "usd, dollar, us$",
        "€": "eur, euro",
        "£": "gbp",
        "₹": "inr, rs",
    }.items()
    for alias in split_phrases(aliases)
}
"""Maps an alias to its normalized unit."""
CASE_SENSITIVE_UNITS = frozenset(
    re.findall(
        r"\w+",
        "mW MW mWh MWh mV MV mJ MJ mPa MPa mHz MHz mΩ MΩ Nm kB KB Kb MB Mb GB Gb TB Tb "
        "kbps Mbps MBps Gbps GBps",
    )
)
"""Units that are normalized as they are written, because their letter case is their magnitude."""
UNIT_FACTORS: tuple[dict[str, float], ...] = (
    {"μg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"nm": 1e-9, "μm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3}
    | {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    {"mm²": 1e-6, "cm²": 1e-4, "m²": 1, "ha": 1e4, "km²": 1e6}
    | {"ft²": 0.09290304, "acre": 4046.8564224},
    {"μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "day": 86400, "wk": 604800},
    {"mo": 1, "yr": 12},
    {"μl": 1e-6, "ml": 1e-3, "cc": 1e-3, "cm³": 1e-3, "cl": 1e-2, "dl": 0.1, "l": 1, "m³": 1e3},
    {"km/h": 1, "mph": 1.609344, "m/s": 3.6, "knot": 1.852},
    {"mW": 1e-3, "w": 1, "kw": 1e3, "MW": 1e6, "gw": 1e9},
    {"mWh": 1e-3, "wh": 1, "kwh": 1e3, "MWh": 1e6, "gwh": 1e9},
    {"mV": 1e-3, "v": 1, "kv": 1e3, "MV": 1e6},
    {"mHz": 1e-3, "hz": 1, "khz": 1e3, "MHz": 1e6, "mhz": 1e6, "ghz": 1e9},
    {"mPa": 1e-3, "pa": 1, "hpa": 100, "kpa": 1e3, "MPa": 1e6, "mpa": 1e6}
    | {"mbar": 100, "bar": 1e5, "psi": 6894.757293168, "mmhg": 133.322387415},
    {"kB": 1, "KB": 1, "MB": 1e3, "GB": 1e6, "TB": 1e9}
    | {"Kb": 0.125, "Mb": 125, "Gb": 1.25e5, "Tb": 1.25e8},
    {"kbps": 1, "Mbps": 1e3, "Gbps": 1e6, "MBps": 8e3, "GBps": 8e6},
    {"μg/l": 1e-6, "ng/ml": 1e-6, "mg/l": 1e-3, "mg/dl": 1e-2, "g/l": 1, "g/dl": 10},
)
"""For each group of convertible units, each unit as a multiple of the group's base unit."""
INFLECTION_SUFFIXES = split_phrases("e, en, n, i, y, a, o, ów, а, я, ь, ы, и, ей, ов, ев")
"""Unit words that differ only in these suffixes are the same unit, such as Tag and Tagen."""
KNOWN_UNITS = {
    *UNIT_ALIASES.values(),
    *(unit for factors in UNIT_FACTORS for unit in factors),
    *split_phrases(
        "c, f, k, hp, ppm, ppb, bpm, rpm, kcal, sec, deg, mol, db, hourly, daily, weekly, monthly"
    ),
}

MISSING_TOKENS = frozenset({"", *split_phrases("?, *, ., ~, na, n/a, #n/a, nan, null, <na>, <nu>")})
"""Cell texts that are missing values in any column."""
NUMERIC_MISSING_TOKENS = MISSING_TOKENS | {
    *split_phrases("-, --, ---, –, —, .., ..., n.a., none, unknown, missing")
}
"""Missing values in a numeric column. In other columns the additional tokens are categories."""
NA_CATEGORY_INDICATORS = frozenset(
    re.findall(r"\w+", "EU AS AF SA OC JP APAC EMEA LATAM EUW ZA K Ca Mg Cl")
)
"""Labels in whose column NA is a category: North America, Namibia or sodium."""
ASTERISK_CATEGORY_INDICATORS = frozenset({"**", "***", "****", "*****", "/"})
"""Labels in whose column * is a category: a star rating, a significance level or an operator."""

TOTAL_WORDS = split_phrases(
    "total, totals, grand total, subtotal, sub-total, sub total, sum, total general, total geral, "
    "totale, totaal, summe, zwischensumme, gesamtsumme, gesamt, insgesamt, suma, soma, somme, "
    "razem, toplam, итого, всего, 合计, 总计, 小计, 合計, 小計, 합계, 소계"
)
AVERAGE_WORDS = split_phrases(
    "average, averages, overall average, avg, mean, median, promedio, media, moyenne, mittelwert, "
    "durchschnitt, gemiddelde, mittel, mediana, médiane, medio, gemiddeld, średnia, ortalama, "
    "среднее, 平均, 평균"
)
