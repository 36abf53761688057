import pytest

ROWS = "2024-01-31 10:00,1.5,2\n2024-01-31 10:01,2.5,3\n"
READ = {"Temp": [1.5, 2.5], "Flow": [2, 3]}


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    "text",
    [
        "Pump 3\n\ntime,Temp,Flow\n" + ROWS,
        "Exported,2024-02-01 08:00\nSerial,123\n2024-02-01\n\nWhen,Temp,Flow\n" + ROWS,
        "Site,North,Hall 2\nWhen,Temp,Flow\n" + ROWS,
        "Gain,1,2,3\nOffset,4,5,6\nRange,7,8,9\ntime,Temp,Flow\n" + ROWS,
        "time,Temp,Flow\n" + ROWS + "\nStatistics\n,Temp,Flow\nMin,1,2\nStd. dev,0,0\n",
        "sep=,\ntime,Temp,Flow\n" + ROWS,
        "# a remark\n# time,Temp,Flow\n" + ROWS,
        ",Temp,Flow\n" + ROWS,
        ",Pump,\ntime,Temp,Flow\n,,\n[data],,\n" + ROWS,
        "TOA5,site,CR1000,7000,os,program\nTIMESTAMP,Temp,Flow\nTS,Deg C,l/s\n,Avg,Avg\n" + ROWS,
        "time,Temp,Flow\nSerial,123,456\n" + ROWS,
        "time,Temp,Flow\n" + ROWS + "\nTotal,4,5\nEnd of report\nRows:,2\n",
        "time,Temp,Flow\n" + ROWS + ",4,5\n",
        "time,Temp,Flow\n" + ROWS.replace("\n", "\ntime,Temp,Flow\n", 1),
        "time,Temp,Flow\n" + ROWS.replace("\n", "\nAverage,9,9\n,,\n  \n", 1),
        "time,Temp,Flow\n" + ROWS.replace("\n", ",\n"),
        "time,Temp,Flow,,\n" + ROWS,
        ("Logger 5\nSerial,1234\ntime,Temp,Flow\n" + ROWS) * 2,
        "Temp,Flow\n1.5,2\n\n,\nTemp,Flow\n2.5,3\nTotal,5\nEnd of report\n",
    ],
)
def test_what_surrounds_the_readings_is_passed_over(desk, text):
    assert desk.values(text) == READ


@pytest.mark.parametrize(
    "header",
    [
        "time,Temp [°C],Flow (m3/h)",
        "time,Temp,Flow\n,°C,m3/h",
        "time,Temp,Flow\nyyyy-mm-dd hh:mm,[°C],(m3/h)",
        ",Temp,Flow\nTimestamp,°C,m3/h",
        "time,Temp,Flow\n,Bearing temperature,Cooling water\nUnit,°C,m3/h",
        'time,"Temp\n[°C]","Flow\n[m3/h]"',
    ],
)
def test_units_are_kept_apart_from_names(desk, header):
    assert desk.table(f"{header}\n{ROWS}").units == {"Temp": "°C", "Flow": "m3/h"}
    assert desk.values() == READ


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("time,Temp (inlet),Temp[2]", ("Temp (inlet)", "Temp[2]")),
        ("time,Temp [°C],Temp [°F]", ("Temp [°C]", "Temp [°F]")),
        (",Motor,Pump\ntime,Temp,Temp", ("Motor Temp", "Pump Temp")),
        ("time,101,102", ("101", "102")),
        ("Line 2 export,,\ntime,V,A", ("V", "A")),
        ("time,,Flow", ("column 2", "Flow")),
    ],
)
def test_names_keep_what_tells_them_apart(desk, header, names):
    assert desk.table(f"{header}\n{ROWS}").channels == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS, "its columns have no names"),
        ("time,Temp,Flow\n", "there are no readings"),
        ("time,Temp,temp\n" + ROWS, 'two columns are named "temp"'),
        (f"time,Temp,{'x' * 201}\n" + ROWS, "up to 200 characters"),
        ("time,Temp\n" + ROWS, "line 2: this row has more cells"),
        ("time,Temp,Flow\n" + ROWS + "time,Flow,Temp\n" + ROWS, "line 4: the columns change"),
        ("time,Temp,Flow\n" + ROWS + "time,Flow,Temp\n" + ROWS * 2, "line 4: the columns change"),
        ("Temp,Flow\n1,2\nFlow,Temp\n3,4\n5,6\n", "line 3: the columns change"),
        ("time,Note\n2024-01-31 10:00,hello\n", "none of its columns holds readings"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(desk, text, cause):
    assert cause in desk.refusal(text)


def test_a_name_that_is_also_a_unit_stays_a_name(desk):
    assert desk.values("Site,North\ntime,rpm\n2024-01-31 10:00,5\n") == {"rpm": [5]}


def test_a_preamble_that_speaks_of_time_is_no_header(desk):
    text = "X_Dimension,Time,Time\nX_Value,Volts,Accel\n0,1,2\n0.5,3,2\n1,2,2\n"
    assert desk.values(text) == {"Volts": [1, 3, 2], "Accel": [2, 2, 2]}


def test_a_data_frames_two_rows_of_names_are_joined(desk):
    text = ",T,T,n,n\n,mean,max,mean,max\ntime,,,,\n2024-01-31 10:00,1,2,3,4\n"
    assert desk.values(text) == {"T mean": [1], "T max": [2], "n mean": [3], "n max": [4]}
