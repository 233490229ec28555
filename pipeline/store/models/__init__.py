"""The tables. Their names are singular; the plural names belong to the views that users query."""

from pipeline.store.models.accounts import AccountRow, CredentialKind, CredentialRow, SecretRow
from pipeline.store.models.base import Base
from pipeline.store.models.cases import CaseRow, OutdatedCasesRow, TallyRow
from pipeline.store.models.comparisons import PlacementRow
from pipeline.store.models.inputs import FailedInputRow, InputRow
from pipeline.store.models.references import (
    ClassNameRow,
    DomainClassRow,
    ObsoleteEntryRow,
    ReferenceDomainRow,
    ReleaseRow,
    UniprotSegmentRow,
)
from pipeline.store.models.results import AnnotationRow, AssignmentRow, CandidateRow, KludoFeatureRow, SettingRow
from pipeline.store.models.review import Decision, SavedQueryRow, SubmissionRow, SubmissionState, VerdictRow
from pipeline.store.models.solubility import (
    BNumberRow,
    EntryFeatureRow,
    GraphFeatureRow,
    MeasurementRow,
    MeasurementSetRow,
    PredictionRow,
)
from pipeline.store.models.structures import ChainRow, ChainStatus, EntryRow, RunRow, SequenceRow, StructureRow
from pipeline.store.models.uploads import UploadRow

__all__ = [
    "AccountRow",
    "AnnotationRow",
    "AssignmentRow",
    "BNumberRow",
    "Base",
    "CandidateRow",
    "CaseRow",
    "ChainRow",
    "ChainStatus",
    "ClassNameRow",
    "CredentialKind",
    "CredentialRow",
    "Decision",
    "DomainClassRow",
    "EntryFeatureRow",
    "EntryRow",
    "FailedInputRow",
    "GraphFeatureRow",
    "InputRow",
    "KludoFeatureRow",
    "MeasurementRow",
    "MeasurementSetRow",
    "ObsoleteEntryRow",
    "OutdatedCasesRow",
    "PlacementRow",
    "PredictionRow",
    "ReferenceDomainRow",
    "ReleaseRow",
    "RunRow",
    "SavedQueryRow",
    "SecretRow",
    "SequenceRow",
    "SettingRow",
    "StructureRow",
    "SubmissionRow",
    "SubmissionState",
    "TallyRow",
    "UniprotSegmentRow",
    "UploadRow",
    "VerdictRow",
]
