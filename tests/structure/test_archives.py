import gzip
import io
import random
import shutil
import subprocess
import tarfile
import zipfile
from compression import zstd

import pytest

from pipeline.errors import InputError, LimitError
from pipeline.io.files import StreamFile, read_bytes
from pipeline.structure.archives import ArchiveLimits, NoStructuresError, read_archive_members
from tests.archive_helpers import build_pdb_bytes, write_archive

EXTENSIONS = ["zip", "tar", "tar.gz", "tgz", "tar.bz2", "tar.xz", "tar.zst"]
FIRST, SECOND = build_pdb_bytes("1pdo")[:3000], build_pdb_bytes("2gu3")[:3000]


def read_archive(file, **options):
    """Return the decompressed contents by member path, and the error messages by member path."""
    errors = {}
    members = read_archive_members(file, errors.__setitem__, **options)
    return {member.path: read_bytes(member.file) for member in members}, errors


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_only_structures_are_read(tmp_path, extension):
    members = {
        "./run/a.pdb.gz": gzip.compress(FIRST),
        "run\\Zoë.cif.zst": zstd.compress(SECOND),
        "run/notes.txt": b"notes",
        "run/._a.pdb": b"\0",
        "run/.ipynb_checkpoints/a.pdb": FIRST,
        "__MACOSX/run/a.pdb": b"\0",
        "templates/fold_x_template_hit_0_chains_a.cif": FIRST,
        "x_env/templates_101/1abc.cif": FIRST,
        "x_pairgreedy/out.tar.gz": b"",
        "AF-P00547-F1-model_v4.cif": FIRST,
        "AF-P00547-F1-model_v4.pdb": FIRST,
    }
    path = write_archive(tmp_path / f"models.{extension}", members)
    expected = {"run/a.pdb.gz": FIRST, "run/Zoë.cif.zst": SECOND, "AF-P00547-F1-model_v4.cif": FIRST}
    for file in (path, StreamFile(path.name, io.BytesIO(path.read_bytes()))):
        contents, errors = read_archive(file)
        assert contents == expected
        assert not errors


@pytest.mark.parametrize("extension", ["zip", "tar", "tar.xz"])
def test_models_carry_their_pae_files_in_any_member_order(tmp_path, extension):
    members = {
        "a/x_full_data_1.json": b"a1",
        "a/x_model_0.cif": FIRST,
        "a/x_model_1.cif": FIRST,
        "b/x_model_0.cif": FIRST,
        "a/x_full_data_0.json.gz": gzip.compress(b"a0"),
    }
    path = write_archive(tmp_path / f"job.{extension}", members)
    pae_files = [member.file.pae_file for member in read_archive_members(path, pytest.fail, with_pae=True)]
    assert [file and read_bytes(file) for file in pae_files] == [b"a0", b"a1", None]


@pytest.mark.parametrize("extension", ["zip", "tar.gz"])
def test_bad_members_are_reported_and_the_others_are_read(tmp_path, extension):
    members = {"inner.zip": b"PK", "huge.pdb": bytes(3 << 20), "old.ent.Z": b"", "good.pdb": FIRST}
    path = write_archive(tmp_path / f"models.{extension}", members)
    contents, errors = read_archive(path, limits=ArchiveLimits(max_member_bytes=2 << 20))
    assert contents == {"good.pdb": FIRST}
    assert errors["inner.zip"].startswith("archives inside archives are not read")
    assert errors["huge.pdb"].startswith("larger than the limit of 2 MiB")
    assert errors["old.ent.Z"].startswith(".ent.Z files are not supported")


def test_expansion_ratio_is_limited_by_default(tmp_path):
    path = write_archive(tmp_path / "bomb.zip", {"bomb.pdb": bytes(65 << 20), "a.pdb": FIRST}, zipfile.ZIP_ZSTANDARD)
    contents, errors = read_archive(path)
    assert list(contents) == ["a.pdb"]
    assert errors["bomb.pdb"].startswith("larger than the limit of 64 MiB")


@pytest.mark.parametrize("extension", ["zip", "tar.gz"])
@pytest.mark.parametrize(
    ("limits", "message"),
    [(ArchiveLimits(max_member_count=2), "limit of 2 members"), (ArchiveLimits(max_total_bytes=7000), "expands to")],
)
def test_archive_past_a_limit_yields_nothing(tmp_path, extension, limits, message):
    path = write_archive(tmp_path / f"models.{extension}", {f"{index}.pdb": FIRST for index in range(3)})
    with pytest.raises(LimitError, match=message):
        next(read_archive_members(path, pytest.fail, limits))


def test_oversized_tar_header_is_refused(tmp_path):
    with pytest.raises(LimitError, match="header is larger"):
        read_archive(write_archive(tmp_path / "models.tar", {"a" * (2 << 20): b""}))


def test_corrupt_and_encrypted_zip_members(tmp_path):
    members = {"secret.pdb": b"ATOM", "corrupt.pdb": SECOND, "good.pdb": FIRST}
    path = write_archive(tmp_path / "models.zip", members, zipfile.ZIP_STORED)
    data = bytearray(path.read_bytes())
    data[data.index(b"PK\1\2") + 8] |= 1  # the encryption flag in the first central directory record
    data[data.index(SECOND) + 35] ^= 1
    path.write_bytes(data)
    contents, errors = read_archive(path)
    assert contents == {"good.pdb": FIRST}
    assert "encrypted" in errors["secret.pdb"]
    assert "CRC" in errors["corrupt.pdb"]


def test_link_is_reported_and_an_appended_member_supersedes(tmp_path):
    path = write_archive(tmp_path / "models.tar", {"a.pdb": FIRST})
    (tmp_path / "a.pdb").write_bytes(SECOND)
    (tmp_path / "link.pdb").symlink_to("a.pdb")
    with tarfile.open(path, "a") as archive:
        for name in ("a.pdb", "link.pdb"):
            archive.add(tmp_path / name, name)
    contents, errors = read_archive(path)
    assert contents == {"a.pdb": SECOND}
    assert "link" in errors["link.pdb"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.zip", b"", "not a zip archive"),
        ("a.tar.gz", gzip.compress(FIRST), "not a tar archive"),
        ("a.zip", b"<!DOCTYPE html>", "HTML page"),
    ],
)
def test_file_that_is_no_archive(name, data, message):
    with pytest.raises(InputError, match=message):
        read_archive(StreamFile(name, io.BytesIO(data)))


def test_archive_without_structures(tmp_path):
    with pytest.raises(NoStructuresError):
        read_archive(write_archive(tmp_path / "figures.zip", {"a.png": b"PNG"}))


@pytest.mark.parametrize("extension", ["zip", "tar.gz", "tar.bz2", "tar.xz"])
def test_damaged_archive_never_yields_altered_contents(tmp_path, extension):
    members = {"a.pdb": FIRST, "b.pdb": SECOND}
    original = write_archive(tmp_path / f"models.{extension}", members).read_bytes()
    generator = random.Random(0)
    for _ in range(150):
        data, offset = bytearray(original), generator.randrange(len(original))
        if generator.random() < 0.3:
            del data[offset:]
        else:
            data[offset] ^= 1 << generator.randrange(8)
        contents = []
        try:
            for member in read_archive_members(StreamFile(f"a.{extension}", io.BytesIO(data)), lambda *_: None):
                contents.append(member.file.stream.read())  # keeps the members before an error
        except InputError:
            pass
        assert set(contents) <= {FIRST, SECOND}


@pytest.mark.skipif(not shutil.which("tar"), reason="needs tar")
def test_archive_from_the_tar_program(tmp_path):
    long_path = f"{'d' * 120}/model.pdb"
    (tmp_path / "in" / long_path).parent.mkdir(parents=True)
    (tmp_path / "in" / long_path).write_bytes(FIRST)
    subprocess.run(["tar", "-czf", tmp_path / "models.tgz", "-C", tmp_path / "in", "."], check=True)
    contents, _ = read_archive(tmp_path / "models.tgz")
    assert contents == {long_path: FIRST}
