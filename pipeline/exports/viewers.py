"""Scripts that colour a chain's domains in PyMOL and ChimeraX. All user-supplied text is sanitised or encoded."""

import base64
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from pipeline.domains.qualifiers import Qualifier
from pipeline.exports.coordinates import format_chain_cif
from pipeline.exports.records import PALETTE, ExportRecord, sanitise_name

_NUMBER = re.compile(r"-?\d+")


def format_pymol_script(record: ExportRecord, colour_indices: Sequence[int]) -> str:
    """Return a script that embeds the stored atoms. `colour_indices` has an index into `PALETTE` for each domain."""
    name = _get_object_name(record)
    cif = format_chain_cif(name, record.unpack_chain(), sanitise_name(record.chain_name), record.full_sequence)
    # PyMOL's `embed` is not allowed in a .pml file. Base64 keeps the atoms' names out of the Python code.
    encoded = base64.encodebytes(zlib.compress(cif.encode())).decode()
    load_command = f'cmd.load_raw(zlib.decompress(base64.b64decode("""\n{encoded}""")), "cif", "{name}")'
    lines = [_format_heading(record), "python", "import base64, zlib", load_command, "python end"]
    lines += [f"dss {name}", f"as cartoon, {name}", f"color gray85, {name}"]
    for index, colour_index in enumerate(colour_indices):
        residues = "+".join("-".join(end.replace("-", r"\-") for end in run) for run in _list_label_runs(record, index))
        lines += [
            f"select {name}_{index + 1:02}, {name} and resi {residues}",
            f"color 0x{PALETTE[colour_index][1:]}, {name}_{index + 1:02}",
        ]
    return "\n".join([*lines, "deselect", f"orient {name}", ""])


def format_chimerax_script(record: ExportRecord, colour_indices: Sequence[int]) -> str:
    """Return a script that selects its model by name, so that other open models are unaffected.

    `colour_indices` has an index into `PALETTE` for each domain. A command file cannot contain atoms. It fetches the
    entry only if the stored atoms are the wwPDB's current ones. Otherwise it opens a file in the script's directory.
    """
    name = _get_object_name(record)
    model_spec = chain_spec = f'##name="{name}"'
    if _is_fetchable(record):
        open_commands = [f"open pdb:{record.entry_id.removeprefix('pdb_')} name {name}"]
        chain_spec = f"{model_spec} & /{record.chain_name}"
    else:
        file_name = f"{sanitise_name(record.chain_id)}.cif"
        open_commands = [f"# Save the whole chain as {file_name} beside this script.", f"open {file_name} name {name}"]
    lines = [_format_heading(record), *open_commands]
    lines += [f"hide {model_spec} atoms,cartoons", f"cartoon {chain_spec}", f"color {chain_spec} lightgray"]
    for index, colour_index in enumerate(colour_indices):
        domain = f"{name}_{index + 1:02}"
        residues = ",".join(map("-".join, _list_label_runs(record, index)))
        lines += [f"name {domain} {chain_spec} & protein & :{residues}", f"color {domain} {PALETTE[colour_index]}"]
    return "\n".join([*lines, f"view {chain_spec}", ""])


def _format_heading(record: ExportRecord) -> str:
    return f"# The domains of {sanitise_name(record.chain_id)}, by {record.description}"


def _get_object_name(record: ExportRecord) -> str:
    return "chain_" + sanitise_name(record.chain_id).replace("-", "_")


def _is_fetchable(record: ExportRecord) -> bool:
    is_current = {Qualifier.OBSOLETE, Qualifier.WITHDRAWN}.isdisjoint(record.qualifiers)
    return (
        record.is_wwpdb and record.is_official and is_current and bool(re.fullmatch(r"[A-Za-z0-9]+", record.chain_name))
    )


def _list_label_runs(record: ExportRecord, domain_index: int) -> Iterator[list[str]]:
    """Yield the domain's residues as single labels, or as the first and last label of consecutive numbers.

    Viewers select a range by number and not by chain order, so a number that has insertion codes is in no run.
    """
    numbers = [int(_NUMBER.findall(label)[0]) for label in record.labels]
    number_counts = Counter(numbers)

    def get_run_key(index: int) -> object:
        return (
            numbers[index] - index
            if number_counts[numbers[index]] == 1 and _NUMBER.fullmatch(record.labels[index])
            else str(index)
        )

    for segment in record.chopping.domains[domain_index]:
        for _, indices in groupby(range(*segment), get_run_key):
            first, *others = (record.labels[index] for index in indices)
            yield [first, *others[-1:]]
