import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, WINDOW_SIZE, Trace, build_inputs
from pipeline.domains.chopboard.model import SHIPPED_MODEL, load_model
from pipeline.domains.chopping import UNASSIGNED
from pipeline.errors import ChopboardError
from pipeline.training.domains import packaging
from pipeline.training.domains.checkpoints import Checkpoint
from pipeline.training.domains.examples import Example, merge_sets, split_samples
from pipeline.training.domains.losses import collate_samples
from pipeline.training.domains.network import Network
from pipeline.training.domains.samples import Sample, crop_sample
from pipeline.training.domains.trainer import Trainer
from tests.helpers import get_example_path, read_atom_lines, read_example_chain, write_lines


def build_sample(chain_id, boundary):
    trace = Trace.from_chain(read_example_chain(chain_id))
    membership = (np.arange(len(trace)) >= boundary).astype(int)
    return Sample(trace, np.stack([membership, membership]), np.full(len(trace), UNASSIGNED), 1)


@pytest.fixture(scope="module")
def samples():
    return [
        build_sample("1h4a_X", 83),
        build_sample("1pdo_A", 999),
        build_sample("1bd2_D", 110),
        build_sample("1bd2_B", 999),
    ]


def flatten_weights(trainer):
    return torch.cat([weight.flatten() for weight in trainer.network.parameters()])


def test_resumed_run_equals_an_uninterrupted_run(samples, tmp_path):
    uninterrupted, interrupted, resumed = (Trainer(samples, 3, seed=5) for _ in range(3))
    initial_weights = flatten_weights(uninterrupted)
    list(uninterrupted.run(jobs=2))
    checkpoint = Checkpoint(tmp_path / "state", samples, 3, 5)
    next(interrupted.run(jobs=1))
    checkpoint.save(interrupted)
    checkpoint.restore(resumed)
    assert len(list(resumed.run(jobs=1))) == 2
    assert torch.equal(flatten_weights(uninterrupted), flatten_weights(resumed))
    assert not torch.equal(flatten_weights(uninterrupted), initial_weights)
    with pytest.raises(ChopboardError, match="state: not a checkpoint of a run with these"):
        Checkpoint(tmp_path / "state", samples[1:], 3, 5).restore(resumed)


def test_outputs_are_independent_of_padding_and_batch(samples):
    network = Network().eval()
    (first, second) = samples[:2]
    alone = network(*collate_samples([second], 26).inputs)
    batched = network(*collate_samples([first, second], 40).inputs)
    size = len(second.trace)
    torch.testing.assert_close(
        batched.same_domain_logits[1, :, :26, :26], alone.same_domain_logits[0], atol=1e-4, rtol=1e-4
    )
    torch.testing.assert_close(
        batched.neighbour_weights[1, :size], alone.neighbour_weights[0, :size], atol=1e-4, rtol=1e-4
    )


@given(st.integers(25, 1500), st.integers(1, 6), st.integers(0, 99))
def test_crop_fits_a_window_and_keeps_its_targets(length, domain_count, seed):
    rng = np.random.default_rng(seed)
    positions = np.arange(length)
    membership = positions * domain_count // length
    trace = Trace(rng.normal(size=(length, 3)).cumsum(axis=0), positions, positions)
    crop = crop_sample(Sample(trace, np.stack([membership, membership]), membership, 1), rng)
    assert 25 <= len(crop.trace) <= crop.trace.compute_row_indices()[-1] + 1 <= WINDOW_SIZE * FRAGMENT_SIZE
    assert (crop.memberships[0] == membership[crop.trace.letters]).all()


def test_groups_are_not_split_and_later_examples_take_precedence(samples):
    examples = [
        Example(samples[0].trace, f"S{index}", samples[0].memberships, [], str(index % 30)) for index in range(90)
    ]
    replacement = replace(examples[7], memberships=samples[0].memberships * 0, group="other")
    merged = merge_sets([examples, [replacement]])
    assert len(merged) == 90
    assert merged[-1].group == "7"
    assert merged[-1].memberships.max() == 0
    trained, held_out = split_samples([replace(example, trace=example.group * 200) for example in merged])
    assert {example.trace for example in trained}.isdisjoint(example.trace for example in held_out)
    assert len(trained) > len(held_out) > 0


def test_exported_model_matches_its_network_and_assign_loads_it(chopboard, tmp_path, monkeypatch):
    lines = read_atom_lines("1h4a")
    rows = ["file\tcath\tgroup\tsuperfamilies"]
    held_out = next(name for name in map(str, range(99)) if zlib.crc32(name.encode()) % 8 == 0)
    for index in range(20):
        first, last = (1 + index, 83) if index % 2 else (1 + index, 174 - index)
        write_lines(tmp_path / f"fragment{index}.pdb", [line for line in lines if first <= int(line[22:26]) <= last])
        domains = [f"{first}-83"] + [f"84-{last}"] * (last > 83)
        group = held_out if index < 6 else "trained"
        rows.append(f"fragment{index}.pdb\t{','.join(domains)}\t{group}\t{'2.60.20.10 ' * len(domains)}")
    networks = []
    export = packaging.export_network
    monkeypatch.setattr(packaging, "export_network", lambda network: networks.append(network) or export(network))

    labels = write_lines(tmp_path / "labels.tsv", rows)
    output = tmp_path / "own.onnx"
    result = chopboard("train", "domains", labels, tmp_path, "--output", output, "--epochs", "12")
    losses = [float(line.split()[-1]) for line in result.err.splitlines() if "epoch" in line]
    assert result.status == 0, result.err
    assert result.rows[0]["count"] == "6"
    assert len(losses) == 12
    assert losses[-1] < losses[0] / 2
    assert not list(tmp_path.glob("*checkpoint*"))

    for chain_id, length in (("2xhe_A", 999), ("1pdo_A", 3)):
        trace = Trace.from_chain(read_example_chain(chain_id))
        inputs = build_inputs(trace.select(np.arange(len(trace)) < length))
        expected = networks[0](*(torch.from_numpy(array[None]) for array in inputs))
        for actual_output, expected_output in zip(load_model(output).network(inputs), expected, strict=False):
            np.testing.assert_allclose(actual_output, expected_output[0].detach(), atol=0.05, rtol=0.01)
    assert load_model(output).sketches.contains(read_example_chain("1h4a_X").sequence)
    custom_row, shipped_row = (
        chopboard("assign", get_example_path("1h4a"), *options).rows[0] for options in (["--model", output], [])
    )
    assert custom_row["score"] != shipped_row["score"]


def test_too_few_chains_are_rejected(chopboard, tmp_path):
    labels = write_lines(tmp_path / "labels.tsv", ["file\tcath", "1pdo.pdb.gz\t2-130"])
    result = chopboard("train", "domains", labels, get_example_path("1pdo").parent, "--output", tmp_path / "none.onnx")
    assert result.status == 1
    assert len(result.errors) == 1
    assert "too few chains" in result.err


def test_invalid_model_file_is_rejected(chopboard):
    result = chopboard("assign", get_example_path("4at1"), "--model", get_example_path("1pdo"))
    assert result.errors == [f"error: {get_example_path('1pdo')}: not a model from `chopboard train domains`"]


def test_shipped_model_contains_no_stack_trace():
    assert b".py" + b'", line' not in SHIPPED_MODEL.read_bytes()
