// The tracks panel: selecting a track, and marking the hovered residue.

import { createElement, getElement } from "../page.js";
import { chain, getResidueAtFraction, residueCount, selectTrack, setHoveredResidue, state, subscribe, tracks } from "./state.js";

const panel = getElement("tracks");
const ruler = panel.querySelector(".ruler");
const rows = panel.querySelectorAll("[data-track]");
const residueLine = panel.appendChild(createElement("div", { className: "residue-line", hidden: true }));

/** Return the x coordinate of `event` as a fraction of the ruler's width. */
export function getPointerFraction(event) {
  const { left, width } = ruler.getBoundingClientRect();
  return (event.clientX - left) / width;
}

for (const row of rows) row.addEventListener("click", () => selectTrack(tracks.get(row.dataset.track)));
panel.addEventListener("pointermove", (event) => setHoveredResidue(getResidueAtFraction(getPointerFraction(event))));
panel.addEventListener("pointerleave", () => setHoveredResidue(null));
getElement("unfold")?.addEventListener("click", () => {
  for (const row of rows) row.classList.remove("folded");
  getElement("unfold").remove();
});

subscribe("tracks", () => {
  for (const row of rows) row.querySelector("button").ariaPressed = row.dataset.track === state.highlighted?.key;
  if (state.highlighted && state.highlighted.key !== "draft") getElement("export-source").value = state.highlighted.key;
});

subscribe("residue", () => {
  const { residue } = state;
  residueLine.hidden = residue === null;
  getElement("readout").textContent = residueLine.hidden ? "Residue" : `${chain.sequence[residue]} ${chain.labels[residue]} (position ${residue + 1})`;
  const { left, width } = ruler.getBoundingClientRect();
  residueLine.style.left = `${left - panel.getBoundingClientRect().left + (width * (residue + 0.5)) / residueCount}px`;
});
