// The verdict panel: which track `a` accepts, saving a verdict, and keeping the draft when that fails.

import { deleteDraft, loadDraft, updateDraft } from "../drafts.js";
import { bindKey, getElement, showToast } from "../page.js";
import { recordVerdict, showResultOnNextPage, showSaveError } from "../verdicts.js";
import { getDraftChopping, restoreEdit } from "./editor.js";
import { chain, draftKey, selectTrack, state, subscribe, tracks } from "./state.js";

const noteField = getElement("note");
const identicalBox = getElement("identical");
const acceptButton = getElement("accept");
const confirmButton = getElement("confirm");
const acceptHint = getElement("accept-hint");
let isSaving = false;

async function saveVerdict(decision) {
  if (isSaving) return;
  isSaving = true;
  const track = decision === "accepted" ? state.selected : null;
  const proposal = {
    decision,
    note: noteField.value,
    identical: decision !== "withdrawn" && Boolean(identicalBox?.checked),
    replaces: chain.replaces,
    basis: chain.basis,
    source: track?.key,
    ...(decision === "edited" && getDraftChopping()),
  };
  let result;
  try {
    result = await recordVerdict(chain.chainId, proposal, { trackName: track?.name, hasVerdict: chain.hasVerdict });
  } catch (error) {
    const conflict = error.status === 409 ? error.message : undefined;
    updateDraft(draftKey, { failure: { conflict, trackKey: track?.key } });
    // The reloaded page shows the other verdict or the new choppings, and has their `replaces` and `basis`.
    if (conflict) return location.reload();
    isSaving = false;
    return showSaveError(error);
  }
  const { note, edit } = loadDraft(draftKey);
  deleteDraft(draftKey);
  // A curator may withdraw a verdict on the way to saving an edit.
  if (decision === "withdrawn") updateDraft(draftKey, { edit });
  showResultOnNextPage({ ...result, url: location.href, draft: { key: draftKey, fields: { note, edit } } });
  noteField.value = "";
  if (chain.next && decision !== "withdrawn") location.assign(chain.next);
  else location.reload();
}

/** Return why the selected track cannot be accepted, or an empty string if it can. */
function describeAcceptProblem() {
  const track = state.selected;
  if (!track || track.key === "verdict") return "To accept a track, choose it first.";
  return track.isPartial ? `${track.name} is partial, so it cannot be accepted. Edit it to add what is missing.` : "";
}

function updateAcceptButton() {
  acceptHint.textContent = describeAcceptProblem();
  acceptButton.hidden = Boolean(acceptHint.textContent);
  confirmButton?.classList.toggle("primary", acceptButton.hidden);
  if (acceptButton.hidden) return;
  const { name, domains } = state.selected;
  getElement("accept-label").textContent = `Accept ${name}${domains.length ? "" : " (no domain)"}`;
}

export function initializeVerdictPanel() {
  const { note, identical, edit, failure } = loadDraft(draftKey);
  // The curator may have begun typing before this script was loaded.
  noteField.value = [note, noteField.value].filter(Boolean).join("\n");
  updateDraft(draftKey, { failure: undefined, note: noteField.value || undefined });
  if (identicalBox && identical !== undefined) identicalBox.checked = identical;
  // After a failed attempt to accept a track, `a` accepts that track or nothing.
  if (tracks.has(failure?.trackKey)) selectTrack(tracks.get(failure.trackKey));
  else if (failure?.trackKey) state.selected = null;
  if (failure?.conflict) {
    getElement("conflict-cause").textContent = failure.conflict;
    getElement("conflict").hidden = false;
    getElement("conflict").scrollIntoView({ block: "nearest" });
  }
  updateAcceptButton();
  if (edit) restoreEdit(edit);

  subscribe("tracks", updateAcceptButton);
  noteField.addEventListener("input", () => updateDraft(draftKey, { note: noteField.value || undefined }));
  identicalBox?.addEventListener("change", () => updateDraft(draftKey, { identical: identicalBox.checked }));
  for (const button of document.querySelectorAll("[data-decision]")) {
    button.addEventListener("click", () => saveVerdict(button.dataset.decision));
  }
  // This runs only while the Accept button is hidden.
  bindKey("a", () => {
    if (getElement("choices").hidden) return;
    const isVerdictSelected = state.selected ? state.selected.key === "verdict" : !failure;
    if (confirmButton && isVerdictSelected) confirmButton.click();
    else showToast(describeAcceptProblem());
  });
}
