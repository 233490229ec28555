"""Edited copies of the bundled examples, and an ingestion that runs in the test's process."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from pipeline.domains.chopping import parse_ted
from pipeline.ingestion.legacy_chains import correct_legacy_chains
from pipeline.ingestion.loader import Loader
from pipeline.ingestion.reporting import FailureLog
from pipeline.ingestion.results import save_results
from pipeline.jobs.analysis import analyse_chain
from pipeline.processes.worker_process import call_catching_errors
from pipeline.references.locating import Locator
from pipeline.sources.directories import build_file_input
from pipeline.sources.input_files import ReadOptions
from pipeline.store.chains.runs import start_run
from pipeline.store.results.chopping_columns import build_chopping_columns
from pipeline.store.results.method_settings import build_own_settings
from pipeline.store.results.staleness import list_stale_chain_ids, load_tasks
from pipeline.store.review.choppings import load_verdict_choppings
from tests.helpers import overwrite_columns, write_lines


def add_header(entry_id, lines):
    return [f"{'HEADER    PROTEIN':62}{entry_id.upper()}", *lines]


def edit_atoms(lines, edit):
    return [edit(line) if line.startswith(("ATOM", "HETATM")) else line for line in lines]


def renumber(lines, offset):
    return edit_atoms(lines, lambda line: overwrite_columns(line, 22, f"{int(line[22:26]) + offset:4}"))


def translate(lines, distance):
    return edit_atoms(lines, lambda line: overwrite_columns(line, 30, f"{float(line[30:38]) + distance:8.3f}"))


def relabel(lines, chain_name):
    return edit_atoms(lines, lambda line: overwrite_columns(line, 21, chain_name))


def select_residues(lines, first, last):
    return [line for line in lines if first <= int(line[22:26]) <= last]


class _InProcessReaders:
    def __init__(self, edit_entry):
        self._edit_entry = edit_entry

    def map(self, read, input_files, *_):
        return ((file, call_catching_errors(lambda item: self._edit_entry(read(item)), file)) for file in input_files)


class _RecordingObserver:
    def __init__(self):
        self.errors = []

    def log_info(self, message):
        pass

    def log_failure(self, subject, reason):
        self.errors.append(reason)

    def show_progress(self, activity):
        return nullcontext(lambda done, total: None)


class Store:
    """A database, and a directory of files to ingest into it."""

    def __init__(self, database, directory):
        self.query = database
        self.engine = database.engine
        self.directory = directory

    def write(self, relative_path, lines):
        return write_lines(self.directory / relative_path, lines)

    def ingest(self, *paths, may_replace=False, edit_entry=lambda entry: entry, **options):
        """Return the error messages. `edit_entry` changes each PackedEntry, and `options` are those of ReadOptions."""
        recorder = _RecordingObserver()
        read_options = ReadOptions(**options)
        with self.engine.begin() as connection:
            run_id = start_run(connection, "ingest", None)
        readers = _InProcessReaders(edit_entry)
        loader = Loader(self.engine, readers, recorder, FailureLog(recorder), run_id, [], True, may_replace)
        correct_legacy_chains(loader, [])
        loader.load_changed_files(map(build_file_input, paths), read_options)
        return recorder.errors

    def ingest_lines(self, relative_path, lines, **options):
        return self.ingest(self.write(relative_path, lines), **options)

    def compute_stale_chains(self):
        with self.engine.begin() as connection:
            settings = build_own_settings(connection, [])
            tasks = load_tasks(connection, list_stale_chain_ids(connection, settings), settings)
            run_id = start_run(connection, "retry", None)
            save_results(connection, [(task, analyse_chain(task)) for task in tasks], run_id)

    def ingest_as_old_release(self, path, edit_entry=None, **changes):
        """Store a file as release 0.3.0 did, which read it as `edit_entry` or `changes` say."""
        assert self.ingest(path, edit_entry=edit_entry or partial(replace, **changes)) == []
        self.query("UPDATE chain SET entry_evidence = NULL, fits_reference = false")
        self.query("UPDATE entry SET is_wwpdb = entry_id ~ '^[1-9]...$'")
        self.query("UPDATE input SET options = regexp_replace(options, '^[0-9]+', '1')")

    def add_verdict(self, chain_id, chopping, copied_from=None):
        ((labels, checksum),) = self.query("SELECT residue_labels, checksum FROM chains WHERE chain_id = %s", chain_id)
        domains = build_chopping_columns(Locator(labels).locate_chopping(parse_ted(chopping)), labels)["domains"]
        self.query("INSERT INTO account (name) VALUES ('curator') ON CONFLICT DO NOTHING")
        self.query(
            """INSERT INTO verdict (chain_id, decision, num_domains, chopping, domains, note, account_id, copied_from,
                input_checksum, basis, is_current)
            SELECT %s, 'edited', %s, %s, %s::int4multirange[], '', account_id, %s, %s, '{}', true FROM account
            WHERE name = 'curator'""",
            *(chain_id, len(domains), chopping, domains, copied_from, checksum),
        )

    def get_verdicts(self):
        """Return each verdict's chopping by chain id, after checking that SQL and the pages show the same."""
        verdicts = dict(self.query("SELECT chain_id, chopping FROM verdicts"))
        with self.engine.connect() as connection:
            assert {
                chain_id: verdict.text for chain_id, verdict in load_verdict_choppings(connection, list(verdicts))
            } == verdicts
        return verdicts

    def get_lengths(self):
        """Return each chain's length by id, with `*` in place of the hexadecimal suffix."""
        rows = self.query("SELECT regexp_replace(chain_id, '-[0-9a-f]{8}_', '-*_'), length FROM chains")
        return sorted(rows)

    def get_chain_id(self, condition):
        ((chain_id,),) = self.query(f"SELECT chain_id FROM chains WHERE {condition}")
        return chain_id
