// Unsaved notes and edits. They are kept in the browser, by user and chain, until a verdict saves them.

export const buildDraftKey = (userName, chainId) => `chopboard-draft:${JSON.stringify([userName, chainId])}`;

export function loadDraft(key) {
  return JSON.parse(localStorage.getItem(key)) ?? {};
}

/** Merge `fields` into the stored draft. A field that is undefined is removed. */
export function updateDraft(key, fields) {
  const serialized = JSON.stringify({ ...loadDraft(key), ...fields });
  if (serialized === "{}") deleteDraft(key);
  else localStorage.setItem(key, serialized);
}

export function deleteDraft(key) {
  localStorage.removeItem(key);
}
