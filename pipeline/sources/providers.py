"""The URLs and responses of the wwPDB and AlphaFold DB, and the settings for downloads."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pipeline.errors import InputError
from pipeline.structure.identifiers import split_file_name

# The wwPDB replaces its legacy archive with the extended-id archive, on the same host, on 21 July 2027.
_LEGACY_ROOT, _EXTENDED_ROOT = "/pub/pdb/", "/pub/wwpdb/pdb/"
_LEGACY_ENTRY_PATH = _LEGACY_ROOT + "data/structures/divided/mmCIF/{hash}/{id}.cif.gz"
_EXTENDED_ENTRY_PATH = _EXTENDED_ROOT + "data/entries/{hash}/{extended_id}/structures/{extended_id}.cif.gz"
_HOLDINGS_URL = f"https://files.wwpdb.org{_EXTENDED_ROOT}holdings"
_MAX_LISTED_MODELS = 5  # in an error message


@dataclass(frozen=True)
class DownloadSettings:
    pdb_url: str = "https://files.wwpdb.org/download/{id}.cif.gz"
    alphafold_url: str = "https://alphafold.ebi.ac.uk/api/prediction/{id}"
    holdings_url: str = f"{_HOLDINGS_URL}/released_structures_last_modified_dates.json.gz"
    obsolete_url: str = f"{_HOLDINGS_URL}/all_removed_entries.json.gz"
    requests_per_second: float = 5
    timeout: float = 60  # seconds without a response
    tries: int = 4
    back_off: float = 2  # seconds before the second attempt; each delay is twice the previous one

    def build_entry_urls(self, entry_id: str) -> list[str]:
        """Return the configured URL of an entry, and then its URL in the extended-id archive if that differs.

        >>> DownloadSettings(pdb_url="/{hash}/{id}").build_entry_urls("1abc")
        ['/ab/1abc', '/ab/pdb_00001abc']
        """
        extended_id = entry_id if entry_id.startswith("pdb_") else f"pdb_0000{entry_id}"
        extended_template = self.pdb_url.replace(_LEGACY_ENTRY_PATH, _EXTENDED_ENTRY_PATH)
        urls = (
            template.replace("{id}", url_id).replace("{extended_id}", extended_id).replace("{hash}", entry_id[-3:-1])
            for template, url_id in ((self.pdb_url, entry_id), (extended_template, extended_id))
        )
        return list(dict.fromkeys(urls))

    def build_prediction_url(self, accession_or_id: str) -> str:
        """Return the URL that lists the predictions for a UniProt accession or a model id."""
        return self.alphafold_url.replace("{id}", accession_or_id)


def build_archive_urls(url: str) -> list[str]:
    """Return `url` and, if it is in one of the wwPDB's archives, the same file's URL in the other.

    >>> build_archive_urls("https://example.org/pub/pdb/holdings/a.json.gz")[1]
    'https://example.org/pub/wwpdb/pdb/holdings/a.json.gz'
    """
    for root, other_root in ((_LEGACY_ROOT, _EXTENDED_ROOT), (_EXTENDED_ROOT, _LEGACY_ROOT)):
        if root in url.partition("?")[0]:
            return [url, url.replace(root, other_root, 1)]
    return [url]


class _Prediction(NamedTuple):
    model_id: str
    accessions: list[str]
    is_complex: bool
    url: str


def select_model_urls(response: bytes, accession_or_id: str, model_id: str | None) -> list[str]:
    """Return the URL of `model_id`, or else those of `accession_or_id`, from AlphaFold DB's `response`.

    The response has a record for each chain of each model, and includes the isoforms of an accession. Complexes are
    selected by accession only if it has no monomer.
    """
    try:
        predictions = [_parse_prediction(record, accession_or_id) for record in json.loads(response)]
    except ValueError, TypeError, KeyError, AttributeError, RecursionError:
        raise InputError("the response is not a list of predictions") from None
    if model_id:
        selected = [prediction for prediction in predictions if prediction.model_id == model_id]
    else:
        selected = [prediction for prediction in predictions if accession_or_id in prediction.accessions]
        selected = [prediction for prediction in selected if not prediction.is_complex] or selected
    if not selected:
        listed_ids = ", ".join(sorted({prediction.model_id[:40] for prediction in predictions})[:_MAX_LISTED_MODELS])
        problem = f"AlphaFold DB has no model {model_id or f'of {accession_or_id}'}"
        raise InputError(f"{problem}; it lists {listed_ids}" if listed_ids else problem)
    return list(dict.fromkeys(prediction.url for prediction in selected))


def _parse_prediction(record: dict[str, Any], accession_or_id: str) -> _Prediction:
    """Parse one record of AlphaFold DB's response, in which `modelEntityId` is the current name of `entryId`."""
    url = str(record.get("cifUrl") or record["pdbUrl"])
    file_name = urlsplit(url).path.rpartition("/")[2]
    model_id = record.get("modelEntityId") or record.get("entryId") or split_file_name(file_name)[0]
    accessions = record.get("uniprotAccession") or accession_or_id
    accessions = accessions if isinstance(accessions, list) else [accessions]
    return _Prediction(str(model_id), accessions, bool(record.get("isComplex")), url)
