// Recording a verdict, reporting its result, and undoing it while that report is showing.

import { updateDraft } from "./drafts.js";
import { bindKey, buildChainPath, callApi, createElement, formatCount, showError, showToast } from "./page.js";

const STORAGE_KEY = "chopboard-last-verdict";

/** Resolve to the result that `showResult` takes, or reject with the error of `callApi`. */
export async function recordVerdict(chainId, proposal, { trackName, hasVerdict } = {}) {
  const response = await callApi(`/api/v1${buildChainPath(chainId)}/verdicts`, proposal);
  const { verdict, copied_to: copyIds, left_out: exclusions } = response;
  let summary = verdict.decision === "accepted" ? `accepted ${trackName}` : verdict.decision;
  if (verdict.is_confirmation) summary = "confirmed";
  const copySummary = copyIds.length ? ` Also for ${formatCount(copyIds.length, "identical chain")}.` : "";
  return {
    chainId,
    verdictId: verdict.verdict_id,
    decision: verdict.decision,
    message: `${chainId}: ${summary}.${copySummary}`,
    exclusions,
    // Withdrawing would not restore an earlier verdict.
    canUndo: !hasVerdict && verdict.decision !== "withdrawn",
  };
}

/** Without a response from the service itself, the request may still have been carried out. */
export function showSaveError(error, action) {
  const isOutcomeKnown = error.status < 500 || error.status === 503;
  showError(error, isOutcomeKnown ? "Not saved." : "The verdict may not have been saved.", action);
}

function buildExclusionList(exclusions) {
  const groups = Map.groupBy(exclusions, ({ message, is_copy_withdrawn: isCopyWithdrawn }) =>
    isCopyWithdrawn ? `${message} Its copy was withdrawn.` : message,
  );
  const items = [...groups].map(([reason, group]) => {
    const links = group.flatMap(({ chain_id: chainId }) => [", ", createElement("a", { href: buildChainPath(chainId) }, chainId)]);
    return createElement("li", {}, ...links.slice(1), `: ${reason}`);
  });
  const heading = `Not copied to ${formatCount(exclusions.length, "chain")}:`;
  return createElement("div", { className: "details" }, heading, createElement("ul", {}, ...items));
}

export function showResult(result) {
  let undoButton;
  if (result.canUndo) {
    undoButton = createElement("button", { className: "link", onclick: () => undoVerdict(result, undoButton) }, "Undo (z)");
    undoButton.dataset.key = "z";
  }
  showToast(result.message, { action: undoButton, details: result.exclusions.length ? buildExclusionList(result.exclusions) : null });
}

/** `result.url` is the page that an undo returns to, and `result.draft` is the draft that it restores. */
export function showResultOnNextPage(result) {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(result));
}

async function undoVerdict({ chainId, verdictId, url, draft }, button) {
  button.disabled = true;
  try {
    showResultOnNextPage(await recordVerdict(chainId, { decision: "withdrawn", replaces: verdictId }));
  } catch (error) {
    return showSaveError(error, createElement("a", { href: buildChainPath(chainId) }, `Open ${chainId}`));
  }
  if (draft) updateDraft(draft.key, draft.fields);
  if (url && url !== location.href) location.assign(url);
  else location.reload();
}

bindKey("z", () => showToast("There is nothing to undo. A chain's page can withdraw its verdict."));
const storedResult = sessionStorage.getItem(STORAGE_KEY);
sessionStorage.removeItem(STORAGE_KEY);
if (storedResult) showResult(JSON.parse(storedResult));
