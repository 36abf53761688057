import csv
import io

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from plant import machine_lists

PLANT = [("P-101", "pump", "Boilers", 2.5), ("Kühler, groß", "fan", "", None)]


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", merged=None):
        path = tmp_path / "upload"
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        else:
            book = openpyxl.Workbook()
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            if merged:
                sheet.merge_cells(merged)
            book.save(path)
        entries = machine_lists.read(path, "plant.csv").entries
        return [(e.name, e.type, e.area, e.criticality) for e in entries]

    return read


@pytest.mark.parametrize(
    "text",
    [
        'name,type,area,criticality\nP-101,pump,Boilers,2.5\n"Kühler, groß",fan,,\n',
        'name,type,area,criticality\nP-101,pump,Boilers,2.5\n"Kühler, groß",fan',
        "sep=;\r\nAsset list;;;\r\n;;;\r\nCRITICALITY;Location;Machine Type;Asset name\r\n"
        "2,5;Boilers;pump;P-101\r\n;;;\r\n-;;fan; Kühler,  groß \r\n;;;\r\n",
        "Asset ID\tName\tType\tArea\tCriticality (x)\n7\tP-101\tpump\tBoilers\t2.50\n"
        "Asset ID\tName\tType\tArea\tCriticality (x)\n8\tKühler, groß\tfan\n"
        "Total\t2\n\nExported by Kim\n",
        "Maschine|Typ|Bereich|Kritikalität\nP-101|pump|Boilers|2,5\nKühler, groß|fan||n/a\n-----\n"
        "p-101|PUMP|boilers|2,5\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_list_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read(text, encoding) == PLANT


def test_a_workbook_needs_no_number_and_may_have_other_sheets(read):
    rows = [["Our plant"], [], [None, "Area", "Name"], [None, "Boilers", "Max pump"]]
    found = read({"Notes": [["Name"], ["Kim"]], "Assets": rows})
    assert found == [("Max pump", "", "Boilers", None)]


def test_a_workbook_s_numbers_can_be_names(read):
    rows = [["name", "area", "criticality"], [101, 2.1, 1.125]]
    assert read({"Assets": rows}) == [("101", "", "2.1", 1.125)]


def test_an_area_merged_down_several_rows_is_that_of_each(read):
    rows = [[], [None, "area", "name"], [None, "Yard", "a"], [None, None, "b"], [None, None, "c"]]
    assert [row[2] for row in read({"Assets": rows}, merged="B3:B4")] == ["Yard", "Yard", ""]


def test_machines_with_a_name_alone_are_not_taken_for_remarks(read):
    assert [row[0] for row in read("name\na\n\nb\n")] == ["a", "b"]
    assert [row[0] for row in read("name,area\na,x\nb,\n\nc,\n")] == ["a", "b", "c"]


def test_a_long_list_is_read_to_its_end(read):
    names = [f"pump-{number}" for number in range(1500)]
    assert [row[0] for row in read("name;area\n" + ";a\n".join(names))] == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("P-101,pump\n", "a row of column names"),
        ("name,type\n\n", "no machines"),
        ("name,type\na,fan\n,pump\n", "row 3: this machine has no name"),
        ("name,type\na,fan\nA,pump\n", 'row 3: "A" is in row 2 too'),
        ("name,criticality\na,high\n", 'row 2: "high" is no criticality'),
        ("name,criticality\na,50%\n", 'row 2: "50%" is no criticality'),
        ('name,criticality\na,\nb,"1,500"\n', "row 3: .* decimal mark"),
        ("name,criticality\na,2,5\n", "row 2: it has more cells"),
        ('name,type\n"a,fan\nb,fan\n', "quotation mark is not closed"),
        (f"name\n{'a' * 101}\n", "row 2: .* at most 100"),
        pytest.param("name\n" + "\n".join(map(str, range(2001))), "more than 2000", id="many"),
        pytest.param("name\n" + "a\n" * 2**20, "at most 2 MB", id="large"),
        ({"A": [["name"], ["a"]], "B": [["name"], ["b"]]}, "both list machines"),
    ],
)
def test_a_list_that_will_not_do_is_refused_with_its_name_and_the_cause(read, content, cause):
    with pytest.raises(Refusal, match=rf"^plant\.csv: .*{cause}"):
        read(content)


texts = st.text("aÖ펌1 ,;|\"'+<", min_size=1, max_size=8).map(lambda t: " ".join(t.split()))


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.dictionaries(texts.filter(bool), texts.filter(bool), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_comes_back_as_it_was_written(read, areas, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("name", "area"), *areas.items()])
    assert read(written.getvalue()) == [(name, "", area, None) for name, area in areas.items()]
