"""The stored settings. A setting is a method with one set of parameters, and the version that its results require.

`load_method_versions` imports the methods, and with them numba, as do `adopt_settings`, `build_own_settings` and
`load_settings`, which call it. The other functions take `versions` as an argument, and import no method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, insert, select, update

from pipeline.domains.methods import METHODS, load_method
from pipeline.errors import ChopboardError
from pipeline.store.chains.failed_chains import reset_failed_chains
from pipeline.store.chains.records import Setting
from pipeline.store.models import SettingRow

type ParameterSet = tuple[str, Any]  # a method's name, and an instance of its `parameters_type`
type MethodVersions = Mapping[str, str]  # the version that this program computes, for each name in METHODS


def load_method_versions() -> dict[str, str]:
    """Import every method, and return its version by name. The web process must call this in a worker process."""
    return {name: load_method(name).get_version() for name in METHODS}


def adopt_settings(connection: Connection, parameter_sets: Sequence[ParameterSet]) -> tuple[list[int], list[int]]:
    """Call `save_required_settings` with this program's versions."""
    return save_required_settings(connection, parameter_sets, load_method_versions())


def build_own_settings(connection: Connection, parameter_sets: Sequence[ParameterSet]) -> list[Setting]:
    """Call `get_or_create_settings` with this program's versions."""
    return get_or_create_settings(connection, parameter_sets, load_method_versions())


def load_settings(connection: Connection, setting_ids: Sequence[int]) -> list[Setting]:
    """Call `load_compatible_settings` with this program's versions."""
    return load_compatible_settings(connection, setting_ids, load_method_versions())


def save_required_settings(
    connection: Connection, parameter_sets: Sequence[ParameterSet], versions: MethodVersions
) -> tuple[list[int], list[int]]:
    """Store every method's defaults and `parameter_sets`, and make `versions` the ones that results require.

    Return the sorted ids of all these settings, and the sorted ids of the defaults alone.
    """
    default_ids = {
        get_or_create_setting_id(connection, method, asdict(parameters), is_default=True)
        for method, parameters in _list_default_parameter_sets()
    }
    other_ids = {
        get_or_create_setting_id(connection, method, asdict(parameters), is_default=False)
        for method, parameters in parameter_sets
    }
    for method, version in versions.items():
        is_of_method = SettingRow.method == method
        if connection.scalar(select(SettingRow.setting_id).where(is_of_method, SettingRow.version != version)):
            reset_failed_chains(connection)  # a new version may succeed where the old one failed
        statement = update(SettingRow).where(is_of_method, SettingRow.version.is_distinct_from(version))
        connection.execute(statement.values(version=version))
    return sorted(default_ids | other_ids), sorted(default_ids)


def get_or_create_settings(
    connection: Connection, parameter_sets: Sequence[ParameterSet], versions: MethodVersions
) -> list[Setting]:
    """Return the settings of every method's defaults, then of `parameter_sets`, each with its entry of `versions`.

    Unlike `save_required_settings`, this changes neither the defaults nor the versions that the database requires. So
    a service of another release affects no worker, and its own results merely count as stale.
    """
    query = select(SettingRow.method, SettingRow.version).where(SettingRow.is_default)
    required_versions = dict(connection.execute(query).all())
    settings = {}
    for method, parameters in [*_list_default_parameter_sets(), *parameter_sets]:
        is_default = method not in required_versions
        setting_id = get_or_create_setting_id(connection, method, asdict(parameters), is_default=is_default)
        required_version = required_versions.setdefault(method, versions[method])
        is_new = (SettingRow.setting_id == setting_id) & SettingRow.version.is_(None)
        connection.execute(update(SettingRow).where(is_new).values(version=required_version))
        settings[setting_id] = Setting(setting_id, method, versions[method], parameters)
    return list(settings.values())


def get_or_create_setting_id(
    connection: Connection, method: str, parameters: Mapping[str, object], is_default: bool
) -> int:
    """Return the id of the setting of `method` with `parameters`. If `is_default`, make it the method's default."""
    is_of_method = SettingRow.method == method
    query = select(SettingRow.setting_id, SettingRow.is_default)
    query = query.where(is_of_method, SettingRow.parameters == parameters)
    insertion = insert(SettingRow).values(method=method, parameters=parameters, is_default=False)
    row = connection.execute(query).first() or connection.execute(insertion.returning(*query.selected_columns)).one()
    if is_default and not row.is_default:
        connection.execute(update(SettingRow).where(is_of_method).values(is_default=False))
        connection.execute(update(SettingRow).where(SettingRow.setting_id == row.setting_id).values(is_default=True))
    return row.setting_id


def load_compatible_settings(
    connection: Connection, setting_ids: Sequence[int], versions: MethodVersions
) -> list[Setting]:
    """Return the settings `setting_ids`. Raise `ChopboardError` if one requires a version that is not in `versions`."""
    query = select(SettingRow.setting_id, SettingRow.method, SettingRow.version, SettingRow.parameters)
    settings = []
    for row in connection.execute(query.where(SettingRow.setting_id.in_(setting_ids))):
        if (row.method, row.version) not in versions.items():
            raise ChopboardError(
                f"the job queue requires {row.method} {row.version}, which this Chopboard does not have; "
                "install one release everywhere, and run `chopboard retry` or `chopboard sync` with it"
            )
        parameters = METHODS[row.method].parameters_type(**row.parameters)
        settings.append(Setting(row.setting_id, row.method, row.version, parameters))
    return settings


def _list_default_parameter_sets() -> list[ParameterSet]:
    return [(name, spec.default_parameters) for name, spec in METHODS.items()]
