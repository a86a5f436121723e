import io
import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from spilab.lab.own_patterns import read_order, read_patterns
from spilab.lab.reading import read_recording
from spilab.lab.reading.pipe import read_pipe
from spilab.lab.traces import average_exposures, clocked_edges, trigger_edges

from .instrument import oversample

VALUES = [0.872, 0.0402, -1.5, 1234.5, 3.0, 2.5e-7]


def read(text, *args, encoding="utf-8", **options):
    Path("capture.csv").write_bytes(text.encode(encoding))
    return read_recording("capture.csv", **options).readings(*args or [None]).tolist()


@given(
    separator=st.sampled_from([",", ";", "\t", " ", ", "]),
    comma=st.booleans(),
    axis=st.sampled_from([None, "index", "time", "stamp"]),
    preamble=st.sampled_from(["", "Model DS1052E\nPoints{s}6\n\n", "# run 7\n"]),
    titled=st.booleans(),
    quoted=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    footer=st.sampled_from(["", "\n\n", "\nEnd of data\n"]),
)
def test_tables_as_people_save_them(separator, comma, axis, preamble, titled, quoted, ending, encoding, footer):
    quoted = (quoted and separator != " ") or (comma and "," in separator)
    first = {"index": str, "time": lambda n: f"{n * 0.002:.3f}", "stamp": lambda n: f"2026-03-01T10:00:0{n}"}.get(axis)
    rows = [[first(n), repr(value)] if first else [repr(value)] for n, value in enumerate(VALUES)]
    rows = [[cell.replace(".", ",") if comma else cell for cell in row] for row in rows]
    rows = [["Time", "U/µV"][not first :]] * titled + rows
    lines = [separator.join(f'"{cell}"' if quoted else cell for cell in row) for row in rows]
    text = preamble.format(s=separator) + "\n".join(lines) + footer
    assert read(text.replace("\n", ending), encoding=encoding) == VALUES


@pytest.mark.parametrize(
    "text",
    [
        "0,872\t00,0402\t-1,5\t1234,5\t3\t2,5E-07\r\n",
        "0.872,0.0402,-1.5,1234.5,3,2.5e-7,",
        "readings;0,872;0,0402;-1,5;1.234,5;3;2,5e-7",
        str(VALUES),
        "\n".join(f"np.float64({value})" for value in VALUES),
        '0.872\n0.0402\n\u22121.5\n"1,234.5"\n3\n2.5e-7',
    ],
)
def test_rows_and_printed_values(text):
    assert read(text) == VALUES


def test_gaps_keep_their_place():
    assert np.isnan(read("t,v\n0,1.5\n1,\n2,NaN\n3,4.5\n4,2\n")).tolist() == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("12,5\n13,25\n11,75\n", ["one number or two", "--decimal"]),
        ("987\n1,234\n1,015\n990\n", ["thousands", "--decimal"]),
        ("a,b\n1.5,2\n1.2,3\n1.4,1\n", ["'a' (3), 'b' (3)", "--column"]),
        ("1.5\n2.5\n3.5\n2.0\noverload\n1.5\n2.5\n", ["line 5", "overload"]),
        ("n;counts\n0;900\n1;1.400\n2;455\n", ["thousands", "--decimal"]),
        ("t,v\n0,n/a\n1,2.5\n2,1.5\n3,2\n", ["line 2", "n/a"]),
        ("Time,CH1\n0.1,\n0.2,\n0.3,\n", ["no readings"]),
        ("1.5\n2.5\n#VALUE!\n3.5\n2.0\n", ["line 3", "#VALUE!"]),
        ("nothing here\n", ["no numbers"]),
        ("", ["is empty"]),
    ],
)
def test_what_is_open_is_asked(text, words):
    with pytest.raises(ValueError, match=words[0].split("(")[0]) as error:
        read(text)
    assert all(word in str(error.value) for word in words)


def test_options_and_the_count_settle_it():
    assert read("12,5\n13,25\n11,75\n", decimal=",") == [12.5, 13.25, 11.75]
    assert read("987\n1,234\n1,015\n990\n", decimal=".") == [987, 1234, 1015, 990]
    assert (
        read("Run 7\n\nn,counts\n0,900\n1,12\n2,1400\n") == read("counts,n\n900,0\n12,1\n1400,2\n") == [900, 12, 1400]
    )
    table = "a,b\n1.5,2\n1.2,3\n1.4,1\n"
    assert read(table, "B") == [2, 3, 1]
    assert read(table, "a,b") == read(table, None, 6, True) == [1.5, 2, 1.2, 3, 1.4, 1]


def test_arrays_in_every_container():
    counts = np.array([[5, 9], [65535, 0], [7, 7]], np.uint16)
    np.save("a.npy", np.asfortranarray(counts))
    np.savez("a.npz", rate=1.0, counts=counts.T)
    savemat("a.mat", {"run": {"counts": counts, "name": "text"}}, do_compression=True)
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        file.create_dataset("counts", data=counts.T).attrs["MATLAB_class"] = np.bytes_("uint16")
    with Path("new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    counts.astype(float).tofile("a.dat")
    for name in ("a.npy", "a.npz", "a.mat", "new.mat", "a.dat"):
        readings = read_recording(name).readings(None, 6, paired=True)
        assert (readings[::2] - readings[1::2]).tolist() == [-4, 65535, 0], name
        Path(name).write_bytes(Path(name).read_bytes()[:-5])
        with pytest.raises(ValueError, match="truncated"):
            read_recording(name)


def test_float32_is_not_taken_for_float64():
    values = np.random.default_rng(0).random(100) + 1
    values.astype(np.float32).tofile("a.bin")
    with pytest.raises(ValueError, match="--dtype"):
        read_recording("a.bin")
    np.testing.assert_allclose(read_recording("a.bin", "float32").readings(None), values, rtol=1e-6)


def test_pickles_and_oversized_files_are_refused():
    np.save("objects.npy", np.array([{}]))
    Path("pickle.npz").write_bytes(pickle.dumps([1.0]))
    with Path("huge.csv").open("wb") as file:
        file.truncate(2**32)
    for name, word in (
        ("objects.npy", "plain numbers"),
        ("pickle.npz", "plain numbers"),
        ("huge.csv", "at most 2 GiB"),
    ):
        with pytest.raises(ValueError, match=word):
            read_recording(name)


@pytest.mark.parametrize(
    ("name", "column", "count", "first", "rate_hz"),
    [
        ("instruments/DS1052E.csv", "CH 1", 8192, 1.72, 5e8),
        ("instruments/DS1054Z-A.csv", "CH2", 1200, 0.96, 2e9),
        ("instruments/DS1102E-B.csv", None, 600, 4.4, 5e7),
        ("instruments/rs_rtp_02.Wfm.csv", "1", 4000, -0.22134387, None),
        ("instruments/short.lvm", "Response (Trigger)", 10, 1.204792, 25600),
        ("instruments/with_comments.lvm", "Volume (ml)", 9, 0, 1),
        ("instruments/long_single_header_multi_ch.lvm", "F", 16384, 0.05253, 1 / 0.000977),
        ("instruments/raw1.tdms", "Second Chan", 2000, None, 5e4),
        (
            "instruments/Digital_Input.tdms",
            "07/09/2012 06:58:23 PM - Digital Input - All Data/Dev1_port3_line7 - line 0",
            20000,
            None,
            2000,
        ),
        ("instruments/testfile1.mat", "secondvar", 4, 1, None),
        ("hadamard32/Car_boat_roi_257_data.mat", None, 1024, 65535, None),
        ("random-lagged/patterns38.txt", None, 4000, 5.13461237, None),
        ("walsh64/ala1_181125.txt", None, 8192, 0.872, None),
    ],
)
def test_real_files(name, column, count, first, rate_hz, real_data):
    recording = read_recording(real_data.parent / "captures" / name)
    readings = recording.readings(column)
    assert len(readings) == count
    assert first is None or readings[0] == pytest.approx(first)
    assert recording.rate_hz(column) == pytest.approx(rate_hz)


def test_own_patterns_in_every_arrangement():
    frames = np.random.default_rng(0).integers(0, 2, (20, 3, 5), np.uint8)
    expected = 2.0 * frames - 1
    savemat("own.mat", {"last": frames.transpose(1, 2, 0), "columns": frames.mT.reshape(20, -1).T})
    np.save("upside-down.npy", 255 * frames[::-1, ::-1])
    Path("order.txt").write_text(" ".join(map(str, range(20, 0, -1))))
    for patterns in (
        read_patterns("own.mat:last"),
        read_patterns("own.mat:columns", (3, 5), transpose=True),
        read_patterns("upside-down.npy", order=read_order("order.txt"), flip="vertical"),
    ):
        np.testing.assert_array_equal(patterns.render(), expected)
    with pytest.raises(ValueError, match=r"'last'.*own\.mat:NAME"):
        read_patterns("own.mat")


def test_a_pipe_may_be_cut_anywhere():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(3)

    for content, dtype in (("\r\n".join(map(str, VALUES)).encode(), None), (np.array(VALUES).tobytes(), "float64")):
        assert np.concatenate(list(read_pipe(Trickle(content), dtype))).tolist() == VALUES
    with pytest.raises(ValueError, match="two values on a line"):
        list(read_pipe(io.BytesIO(b"0,5\n0,7\n"), None))


@given(period=st.floats(6, 40), lead=st.floats(0, 3), seed=st.integers(0, 99))
def test_a_trace_gives_back_its_readings(period, lead, seed):
    rng = np.random.default_rng(seed)
    readings = 1 + rng.random(1500)
    signal, trigger = oversample(readings, period, rng, lead + 0.5, noise=0.003)
    np.testing.assert_allclose(average_exposures(signal, trigger_edges(trigger)), readings, atol=0.03)
    # The scope's clock is 200 parts in a million fast: a third of an exposure by the end.
    clocked = average_exposures(signal, clocked_edges(signal, period * 1.0002))
    np.testing.assert_allclose(clocked[clocked > 0.5], readings, atol=0.03)


def test_a_trace_that_starts_on_its_first_trigger_keeps_that_exposure():
    rng = np.random.default_rng(0)
    readings = 1 + rng.random(40)
    signal, trigger = oversample(readings, 20.3, rng)
    for starts in (trigger_edges(trigger), clocked_edges(signal, 20.3)):
        np.testing.assert_allclose(average_exposures(signal, starts), readings, atol=0.01)
