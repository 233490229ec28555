"""The texts that databases store to recognise an unchanged input."""

from pipeline.examples import SOLUBILITIES
from pipeline.references.releases import ReleaseOptions
from pipeline.solubility.measurements import Measurement, MeasurementOptions, Unit, read_measurements
from pipeline.sources.directories import build_file_input
from pipeline.sources.input_files import ReadOptions
from pipeline.store.results.measurements import compute_measurement_checksum


def test_read_options_text_is_stable():
    options = ReadOptions(is_predicted=True)
    assert str(options).partition(" ")[2] == "official=False predicted=True model=False"
    assert ReadOptions.parse(str(options)) == options


def test_release_options_text_is_stable():
    expected = "ReleaseOptions(format='cath-b', source='mine', name=None, replace=False)"
    assert str(ReleaseOptions("cath-b", "mine")) == expected


def test_file_fingerprint_is_stable():
    file_status = SOLUBILITIES.stat()
    expected = f"{file_status.st_size} {file_status.st_mtime_ns} {file_status.st_ctime_ns}"
    assert build_file_input(SOLUBILITIES).fingerprint == expected


def test_measurement_checksums_match_release_0_3_0():
    examples = read_measurements(SOLUBILITIES, MeasurementOptions()).measurements
    assert compute_measurement_checksum(examples) == "acd95569d3d14ec85ccda8b00d00d56a2982d5717afccea3dcd5485bfb25c8b8"
    with_every_field = Measurement(2, 0.5, Unit.FRACTION, "5'-é", "a.pdb", "1abc", "A", "P00547", "b0003", "MK", "g")
    assert (
        compute_measurement_checksum([with_every_field])
        == "d234d4a6a0e8b9b29a545021fe9bb9759c7d028b65507a8530b261a7a0b81fd3"
    )
