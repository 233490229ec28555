"""Building archives for tests."""

import io
import tarfile
import zipfile

from tests.helpers import read_atom_lines


def encode_lines(lines):
    return ("\n".join(lines) + "\n").encode()


def build_pdb_bytes(entry, chain=None):
    return encode_lines(read_atom_lines(entry, chain))


def write_archive(path, members, zip_method=zipfile.ZIP_DEFLATED):
    """Write `members`, a mapping from path to bytes, in the format that the extension of `path` names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    extension = path.suffix[1:]
    if extension == "zip":
        with zipfile.ZipFile(path, "w", zip_method) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:" + {"tar": "", "tgz": "gz"}.get(extension, extension)) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path
