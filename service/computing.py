"""Computing a chain's pictures and graph on demand, in worker processes that keep numba out of the web process."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any

from pipeline.errors import InputError
from pipeline.processes.pool import ProcessPool
from pipeline.processes.worker_process import Failure, ResourceLimits
from pipeline.structure.chain import Chain

PICTURES_FUNCTION = "pipeline.domains.kludo.pictures:compute_kernel_pictures"
GRAPH_FUNCTION = "pipeline.solubility.graph:describe_graph"
PROCESS_COUNT = 2  # one visitor can occupy only one; the second starts when it is first needed
_RESOURCE_LIMITS = ResourceLimits(seconds=60, memory_mib=2048)

_process_pool = ProcessPool(PROCESS_COUNT, _RESOURCE_LIMITS)


@dataclass(frozen=True)
class _CacheKey:
    function_name: str
    checksum: str
    is_predicted: bool
    chain: Chain = field(compare=False)


def compute_in_worker_process(function_name: str, chain: Chain) -> dict[str, Any]:
    """Return the result of the function with the dotted path `function_name`. Only successful results are cached."""
    return _compute_cached(_CacheKey(function_name, chain.compute_checksum(), chain.is_predicted, chain))


@lru_cache(maxsize=32)
def _compute_cached(key: _CacheKey) -> dict[str, Any]:
    with _process_pool.acquire_worker(_RESOURCE_LIMITS.seconds) as worker:
        result = worker.call(partial(_call_function, key.function_name), key.chain, should_retry=False)
    if isinstance(result, Failure):
        raise InputError(f"This cannot be shown: {result.reason}.")
    return result


def _call_function(function_name: str, chain: Chain) -> dict[str, Any]:
    return resolve_name(function_name)(chain)
