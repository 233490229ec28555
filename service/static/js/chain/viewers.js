// The 3D views, whose cameras are linked.

import { callApi, createElement, formatCount, getElement } from "../page.js";
import { findDisputedResidues } from "./matching.js";
import { GREY, UNASSIGNED, chain, getResidueColour, setHoveredResidue, state, subscribe, throttleToFrame, tracks, updateTrackState } from "./state.js";

const figures = [...document.querySelectorAll(".viewer")];
const captions = figures.map((figure, side) => {
  const select = createElement("select", { ariaLabel: `Track in 3D view ${side + 1}`, hidden: true });
  const domainCount = createElement("span", { className: "aside" });
  figure.querySelector("figcaption").replaceChildren(select, " ", domainCount);
  return { select, domainCount };
});
const onlyDisputedCheckbox = getElement("only-disputed");
const CARTOON_TYPES_BY_DSSP_CODE = { H: "h", G: "h", I: "h", E: "s" };
const MAX_BONDED_DISTANCE = 4.5; // Å between the Cα atoms of bonded residues
const ROTATIONS_BY_KEY = { ArrowLeft: [-15, "vy"], ArrowRight: [15, "vy"], ArrowUp: [-15, "vx"], ArrowDown: [15, "vx"] };
let disputedResidues = [];

/** Return 3Dmol atoms and a cartoon style. Each bonded fragment gets its own chain id, so that no ribbon spans a gap. */
function buildAtomRecords({ atoms, secondary_structure: dsspCodes }) {
  const hasBackbone = atoms.O.filter(Boolean).length > atoms.CA.length / 2;
  const getCartoonType = (index) => CARTOON_TYPES_BY_DSSP_CODE[dsspCodes?.[index]] ?? "c";
  let fragmentIndex = 0;
  const atomRecords = atoms.CA.flatMap((alphaCarbon, index) => {
    const distance = index && Math.hypot(...alphaCarbon.map((value, axis) => value - atoms.CA[index - 1][axis]));
    if (distance > MAX_BONDED_DISTANCE) fragmentIndex++;
    const ss = getCartoonType(index);
    const endFlags = ss === "c" ? {} : { ssbegin: getCartoonType(index - 1) !== ss, ssend: getCartoonType(index + 1) !== ss };
    const residue = { resi: index, resn: "ALA", chain: String(fragmentIndex), ss, ...endFlags, bonds: [], bondOrder: [] };
    return Object.entries(atoms)
      .filter(([, positions]) => positions[index])
      .map(([atom, { [index]: [x, y, z] }]) => ({ ...residue, atom, elem: atom[0], x, y, z }));
  });
  return { atomRecords, style: hasBackbone ? { arrows: true, thickness: 0.5 } : { style: "trace", thickness: 0.6 } };
}

/** Return the quaternion that rotates the principal axis of `points`, found by power iteration, onto the x axis. */
function computeInitialRotation(points) {
  const mean = [0, 1, 2].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  let direction = [1, 0.7, 0.4];
  for (let iteration = 0; iteration < 30; iteration++) {
    const next = [0, 0, 0];
    for (const point of points) {
      const offset = point.map((value, axis) => value - mean[axis]);
      const projection = offset.reduce((sum, value, axis) => sum + value * direction[axis], 0);
      offset.forEach((value, axis) => (next[axis] += projection * value));
    }
    if (!Math.hypot(...next)) break;
    direction = next.map((value) => value / Math.hypot(...next));
  }
  const [x, y, z] = direction[0] < 0 ? direction.map((value) => -value) : direction;
  return [0, z, -y, 1 + x].map((value) => value / Math.hypot(z, y, 1 + x));
}

function updateCaptions() {
  captions.forEach(({ select, domainCount }, side) => {
    const track = state.shown[side];
    figures[side].classList.toggle("chosen", figures.length > 1 && track === state.highlighted);
    select.hidden = !track;
    select.replaceChildren(...[...tracks.values()].map((other) => new Option(other.name, other.key, false, other === track)));
    const domains = new Set(track?.membership.filter((domain) => domain !== UNASSIGNED));
    domainCount.textContent = track ? formatCount(domains.size, "domain") : "";
  });
  if (!onlyDisputedCheckbox) return;
  const [first, second] = state.shown;
  disputedResidues = findDisputedResidues(first.membership, second.membership);
  getElement("disputed-count").textContent = formatCount(disputedResidues.filter(Boolean).length, "residue");
}

function createViewers(backbone) {
  const { atomRecords, style } = buildAtomRecords(backbone);
  const rotation = computeInitialRotation(backbone.atoms.CA);
  const viewers = figures.map((figure) => {
    const scene = figure.querySelector(".scene");
    const viewer = $3Dmol.createViewer(scene, { backgroundColor: "white", hoverDuration: 40, disableFog: true });
    viewer.addModel().addAtoms(atomRecords);
    viewer.setHoverable({}, true, (atom) => setHoveredResidue(atom.resi), () => setHoveredResidue(null));
    viewer.setProjection("orthographic");
    viewer.zoomTo().zoom(Math.min(1.6, (1.9 * scene.clientHeight) / scene.clientWidth)); // `zoomTo` leaves a wide margin
    viewer.setView([...viewer.getView().slice(0, 4), ...rotation]);
    scene.addEventListener("keydown", (event) => {
      if (!ROTATIONS_BY_KEY[event.key]) return;
      event.preventDefault();
      viewer.rotate(...ROTATIONS_BY_KEY[event.key]);
    });
    return viewer;
  });
  for (const viewer of viewers) for (const other of viewers) if (other !== viewer) viewer.linkViewer(other);
  return { viewers, style };
}

async function initializeViewers() {
  const backbone = await callApi(`${chain.api}/backbone`);
  const { viewers, style } = createViewers(backbone);

  function renderCartoons() {
    viewers.forEach((viewer, side) => {
      const colorfunc = ({ resi }) =>
        onlyDisputedCheckbox?.checked && !disputedResidues[resi] ? GREY : getResidueColour(state.shown[side], resi);
      viewer.setStyle({}, { cartoon: { ...style, colorfunc } }).render();
    });
  }

  function renderHoverMarker() {
    const [x, y, z] = backbone.atoms.CA[state.residue] ?? [];
    for (const viewer of viewers) {
      viewer.removeAllShapes();
      if (state.residue !== null) viewer.addSphere({ center: { x, y, z }, radius: 1.8, color: "#1b2430" });
      viewer.render();
    }
  }

  subscribe("tracks", throttleToFrame(renderCartoons));
  subscribe("residue", throttleToFrame(renderHoverMarker));
  onlyDisputedCheckbox?.addEventListener("change", renderCartoons);
  renderCartoons();
  for (const figure of figures) figure.dataset.drawn = "";
}

for (const [side, { select }] of captions.entries()) {
  select.addEventListener("change", () => updateTrackState({ shown: state.shown.with(side, tracks.get(select.value)) }));
}
subscribe("tracks", updateCaptions);
addEventListener("DOMContentLoaded", () =>
  initializeViewers().catch((error) => {
    const message = `There is no 3D view, which needs WebGL. ${error.message ?? ""}`;
    for (const figure of figures) figure.querySelector(".scene").replaceChildren(createElement("p", {}, message));
  }),
);
