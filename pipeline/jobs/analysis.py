"""Computing a stored chain's results. These functions run in worker processes."""

from pipeline.analyses import ANALYSES
from pipeline.domains.methods import METHODS, load_method
from pipeline.errors import UnsuitableChainError
from pipeline.examples import STRUCTURES
from pipeline.solubility.features import compute_graph_features
from pipeline.store.chains.records import AnalysisTask, ChainResults
from pipeline.structure.chain import Chain
from pipeline.structure.reading import read_entry


def analyse_chain(task: AnalysisTask) -> ChainResults:
    """Compute `task.analyses` and `task.settings`. A method that finds the chain unsuitable gives a refusal."""
    chain = Chain.unpack(task.atoms, task.is_predicted)
    results = ChainResults(chain.labels, {analysis.name: analysis.compute_result(chain) for analysis in task.analyses})
    for setting in task.settings:
        method = load_method(setting.method)
        results.is_trained_on[setting.setting_id] = method.was_trained_on(chain)
        try:
            results.candidates[setting.setting_id] = method.assign(chain, setting.parameters, alternatives=True)
        except UnsuitableChainError as error:
            results.refusals[setting.setting_id] = str(error)
    return results


def analyse_entry(packed_chains: list[bytes]) -> dict[str, float | None]:
    """Return the graph features of `packed_chains` together."""
    return compute_graph_features([Chain.unpack(atoms) for atoms in packed_chains])


def warm_up() -> None:
    """Run every method and analysis once, so that loading and compiling count against no chain's time limit."""
    chain = Chain.unpack(read_entry(STRUCTURES / "1pdo.pdb.gz").chains["A"].pack())
    for name, spec in METHODS.items():
        load_method(name).assign(chain, spec.default_parameters, alternatives=True)
    for analysis in ANALYSES.values():
        analysis.compute_result(chain)
