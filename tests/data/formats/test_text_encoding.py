"""Detection of the character encoding."""

import pytest

from orangecontrib.intervalrough.data.formats.text_encoding import decode_text

RUSSIAN_TEXT = "товар,цена от,цена до\nХлеб,30,50\nМолоко,60,90\nСыр,400,900\n"
ENCODINGS_AND_TEXTS = [
    ("cp1252", "name,price_lo,price_hi\nCafé,1,2\n"),
    ("cp1252", "Größe;Gewicht\n1,5–2;3\n2–4;Müller\n"),
    ("cp1252", "ville;température min;température max\nOrléans;1;5\nNîmes;4;12\n"),
    ("cp1252", "name,t\na,1 – 2 °C\nb,3 – 4 °C\n"),
    ("cp1252", "name,price\nx,£10–£20\ny,£30–£40\n"),
    ("cp1252", "n;Preis\na;10-20 €\nb;30-40 €\n"),
    ("cp1252", "n,v\na,10 ± 2\nb,11 ± 3\n"),
    ("cp1252", "n,d\na,1-2 µm\nb,3-4 µm\n"),
    ("cp1252", "n,area\na,1-2 m²\nb,3-4 m²\n"),
    ("cp1252", "n,price\na,€10–€20\nb,€30–€40\n"),
    ("cp1250", "miasto;najniższa cena;najwyższa cena\nŁódź;1;5\nGdańsk;2;8\n"),
    ("cp1250", "město;teplota min;teplota max\nPlzeň;1;5\nČeské Budějovice;4;12\n"),
    ("cp1254", "şehir;en düşük sıcaklık;en yüksek sıcaklık\nİstanbul;1;5\nMuğla;2;8\n"),
    ("cp1251", "город;мин;макс\nМосква;1;5\nКазань;4;12\n"),
    ("cp1253", "πόλη;ελάχιστη;μέγιστη\nΑθήνα;1;5\nΠάτρα;4;12\n"),
    ("gbk", "城市,最低温度,最高温度\n北京,1,5\n上海,4,12\n"),
    ("gbk", "日期,最低价,最高价\n2020-01-01,1,2\n"),
    *(
        (encoding, RUSSIAN_TEXT)
        for encoding in ("cp1251", "utf-8", "utf-8-sig", "utf-16", "utf-32")
    ),
]


@pytest.mark.parametrize(("encoding", "text"), ENCODINGS_AND_TEXTS)
@pytest.mark.parametrize("ascii_row_count", [0, 5000])
def test_decode_text_detects_the_encoding_among_ascii_rows(encoding, text, ascii_row_count):
    ascii_rows = "x,1,2\n" * ascii_row_count
    expected = ascii_rows + text + ascii_rows

    assert decode_text(expected.encode(encoding)) == expected
