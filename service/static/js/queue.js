// The review queue page: selecting a row by keyboard, and recording a verdict on it.

import { bindKey, buildReloadButton, callApi, createElement, getElement, requireUser, showToast } from "./page.js";
import { recordVerdict, showResult, showSaveError } from "./verdicts.js";

const rows = [...document.querySelectorAll("tr[data-chain]")];
const DECISIONS_BY_KEY = { f: "fragment", u: "unpacked", m: "ambiguous" };
let selectedIndex = -1;
let isSaving = false;

/** Only keyboard navigation scrolls. Scrolling on a click's focus would move the link from under the pointer. */
function moveSelection(step) {
  const nextPage = document.querySelector('a[rel="next"]');
  if (selectedIndex + step >= rows.length && nextPage) return location.assign(`${nextPage.href}#first`);
  const row = rows[Math.max(0, Math.min(rows.length - 1, selectedIndex + step))];
  row?.querySelector("a").focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

/** `trackNumber` counts from 1. The service takes accepting the verdict's own track as a confirmation. */
async function saveVerdict(decision, trackNumber) {
  const row = rows[selectedIndex];
  if (!row) return showToast("Choose a case first, with j.");
  const track = trackNumber ? row.querySelectorAll("[data-source]")[trackNumber - 1]?.dataset : {};
  if (isSaving || !track || !requireUser()) return;
  const chainLink = createElement("a", { href: row.querySelector("a").href }, "Open the chain");
  if (track.state === "partial") {
    return showToast(`${track.name} is partial, so it cannot be accepted. Edit it to add what is missing.`, { action: chainLink });
  }
  const { chain, basis, replaces, review } = row.dataset;
  const identical = Boolean(getElement("cases").dataset.grouped);
  const proposal = { decision, source: track.source, basis, replaces: Number(replaces) || null, identical };
  let result;
  try {
    isSaving = true;
    result = await recordVerdict(chain, proposal, { trackName: track.name, hasVerdict: review !== "none" });
  } catch (error) {
    return showSaveError(error, createElement("span", {}, chainLink, buildReloadButton()));
  } finally {
    isSaving = false;
  }
  Object.assign(row.dataset, { replaces: result.verdictId, review: result.decision });
  row.querySelector(".review").replaceChildren(createElement("span", { className: `badge ${result.decision}` }, result.decision));
  // The row still shows the replaced verdict's chopping, whose key must not confirm the new one.
  if (track.source !== "verdict") {
    for (const element of row.querySelectorAll('[data-source="verdict"], [data-source="verdict"] + *')) element.remove();
  }
  showResult(result);
  if (row === rows[selectedIndex] && selectedIndex < rows.length - 1) moveSelection(1);
  showCounts().catch(() => {});
}

async function showCounts() {
  const countsUrl = getElement("kinds").dataset.counts;
  const { kinds } = await callApi(countsUrl);
  const total = Object.values(kinds).reduce((sum, count) => sum + count);
  const counts = { ...kinds, "": total - kinds.correct, all: total };
  if (!new URL(countsUrl, location).searchParams.has("kind")) counts.correct = counts.all = "";
  for (const counter of document.querySelectorAll("[data-kind]")) {
    counter.textContent = counts[counter.dataset.kind].toLocaleString("en");
  }
}

rows.forEach((row, index) => {
  row.addEventListener("focusin", () => {
    rows[selectedIndex]?.classList.remove("current");
    rows[(selectedIndex = index)].classList.add("current");
  });
  row.addEventListener("click", ({ target }) => target.closest("a") || row.querySelector("a").click());
});
bindKey("j", () => moveSelection(1));
bindKey("k", () => moveSelection(-1));
for (const [key, decision] of Object.entries(DECISIONS_BY_KEY)) bindKey(key, () => saveVerdict(decision));
for (let number = 1; number <= 9; number++) bindKey(String(number), () => saveVerdict("accepted", number));

// Omit empty filters from the URL.
getElement("filters").addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
if (location.hash === "#first") moveSelection(1);
showCounts().catch(() => {});
