"""One chain."""

import math
from typing import Any

import numpy as np
from flask import jsonify
from flask.typing import ResponseReturnValue

from pipeline.domains.agreement import compare_choppings
from pipeline.references.locating import locate_draft
from pipeline.store.review.chain_details import load_chain
from pipeline.store.review.choppings import load_choppings
from pipeline.structure.chain import Chain
from service import computing
from service.api.blueprint import ApiBlueprint
from service.connection import get_connection, get_session, release_connection
from service.presenters.chains import ChainDetail, load_chain_choppings, load_chain_detail, require_chopping
from service.presenters.overlaps import Overlaps, compute_overlaps
from service.schemas.chains import (
    BackboneSchema,
    ChainSchema,
    GraphSchema,
    OverlapQuery,
    OverlapsSchema,
    PicturesSchema,
    PreviewSchema,
)
from service.schemas.positions import convert_to_positions
from service.schemas.verdicts import DraftSchema

blueprint = ApiBlueprint("chains", "A chain, its choppings and its pictures.")

_BACKBONE_ATOM_NAMES = ("N", "CA", "C", "O")


def _compute_from_atoms(function_name: str, chain_id: str) -> ResponseReturnValue:
    stored = load_chain(get_session(), chain_id, with_atoms=True)
    release_connection()
    chain = Chain.unpack(stored.structure.atoms, stored.is_predicted)
    return jsonify(computing.compute_in_worker_process(function_name, chain))


@blueprint.get("/chains/<path:chain_id>")
@blueprint.response(200, ChainSchema)
def get_chain(chain_id: str) -> ChainDetail:
    """Get a chain with its choppings, comparisons, features, solubility and verdict."""
    return load_chain_detail(chain_id)


@blueprint.get("/chains/<path:chain_id>/backbone")
@blueprint.response(200, BackboneSchema)
def get_backbone(chain_id: str) -> ResponseReturnValue:
    """Get the coordinates that a cartoon is drawn from."""
    stored = load_chain(get_session(), chain_id, with_atoms=True)
    chain = Chain.unpack(stored.structure.atoms)
    atoms = {name: chain.get_atom_positions(name.encode()).tolist() for name in _BACKBONE_ATOM_NAMES}
    return jsonify(
        secondary_structure=stored.secondary_structure,
        residue_names=np.char.decode(chain.residue_names, errors="replace").tolist(),
        atoms={name: [None if math.isnan(xyz[0]) else xyz for xyz in rows] for name, rows in atoms.items()},
    )


@blueprint.get("/chains/<path:chain_id>/pictures")
@blueprint.response(200, PicturesSchema)
def get_pictures(chain_id: str) -> ResponseReturnValue:
    """Compute the contact map, the kernel's heat map and its principal components."""
    return _compute_from_atoms(computing.PICTURES_FUNCTION, chain_id)


@blueprint.get("/chains/<path:chain_id>/graph")
@blueprint.response(200, GraphSchema)
def get_graph(chain_id: str) -> ResponseReturnValue:
    """Compute the labelled graph that the 15 features are of, with its degrees and its shortest paths."""
    return _compute_from_atoms(computing.GRAPH_FUNCTION, chain_id)


@blueprint.get("/chains/<path:chain_id>/overlaps")
@blueprint.arguments(OverlapQuery, location="query")
@blueprint.response(200, OverlapsSchema)
def get_overlaps(query: dict[str, str], chain_id: str) -> Overlaps:
    """Count the residues that two choppings' domains share."""
    load_chain(get_session(), chain_id)  # raises NotFoundError for an unknown chain
    choppings = load_chain_choppings(chain_id)
    _, chopping = require_chopping(choppings, query["method"])
    _, reference = require_chopping(choppings, query["reference"])
    return compute_overlaps(chopping, reference)


@blueprint.post("/chains/<path:chain_id>/preview")
@blueprint.require_user
@blueprint.arguments(DraftSchema)
@blueprint.response(200, PreviewSchema)
def preview_chopping(body: dict[str, Any], chain_id: str) -> dict[str, Any]:
    """Check an edited chopping, and compare it with each source. Nothing is stored."""
    labels = load_chain(get_session(), chain_id).structure.residue_labels
    draft = locate_draft(body.get("chopping", body.get("domains", "")), labels)
    comparisons = [
        {"method": "draft", "reference": source.source, **vars(compare_choppings(draft, source.chopping))}
        for source in load_choppings(get_connection(), [chain_id])[chain_id]
        if source.is_complete and source.chopping
    ]
    return {"chopping": draft.to_ted(labels), "domains": convert_to_positions(draft), "comparisons": comparisons}
