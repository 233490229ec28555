// Helpers for every page: API calls, toasts and keyboard shortcuts.

const TOAST_TIMEOUT_MS = 8000;
const ERROR_TOAST_TIMEOUT_MS = 20000;
const csrfToken = document.querySelector('meta[name="csrf-token"]')?.content;
const toastBox = document.getElementById("toast");
const keyActions = new Map();
let toastTimer;

export const isSignedIn = Boolean(csrfToken);
export const getElement = (id) => document.getElementById(id);
export const buildChainPath = (chainId) => `/chains/${encodeURIComponent(chainId)}`;
export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A string in `children` becomes a text node, and is never parsed as HTML. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Resolve to the JSON response, or reject with the API's `message` and `status`. A network error has no `status`. */
export async function callApi(url, body, method = body ? "POST" : "GET") {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken ?? "" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const result = await response.json().catch(() => ({ message: response.statusText }));
  if (response.ok) return result;
  const { status } = response;
  // Signing in again, in another tab, replaces the session and its CSRF token.
  const isTokenOutdated = status === 400 && result.message.includes("CSRF");
  let message = result.message;
  if (status === 401) message = "Your session has ended. Sign in again.";
  if (isTokenOutdated) message = "This page is from an earlier session. Reload it.";
  throw Object.assign(new Error(message), { status, isTokenOutdated });
}

/** A message with `details` stays until it is closed or replaced. Any other is removed after a timeout. */
export function showToast(message, { isError = false, action, details } = {}) {
  const closeToast = () => toastBox.replaceChildren();
  toastBox.replaceChildren(message, action ?? "");
  toastBox.classList.toggle("bad", isError);
  clearTimeout(toastTimer);
  if (details) toastBox.append(createElement("button", { className: "link", onclick: closeToast }, "Close"), details);
  else toastTimer = setTimeout(closeToast, isError ? ERROR_TOAST_TIMEOUT_MS : TOAST_TIMEOUT_MS);
}

export function buildReloadButton() {
  return createElement("button", { className: "link", onclick: () => location.reload() }, "Reload");
}

/** Show an error of `callApi` after `prefix`. For a session error, a sign-in or reload control replaces `action`. */
export function showError(error, prefix, action) {
  const signInUrl = `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`;
  if (error.status === 401) action = createElement("a", { href: signInUrl }, "Sign in");
  if (error.isTokenOutdated) action = buildReloadButton();
  showToast(`${prefix} ${error.message}`, { isError: true, action });
}

export function bindKey(key, action) {
  keyActions.set(key, action);
}

export function requireUser() {
  if (!isSignedIn) showToast("That needs a user.", { action: createElement("a", { href: getElement("sign-in").href }, "Sign in") });
  return isSignedIn;
}

function isTextInput(target) {
  return target.matches("textarea, select, input:not([type=checkbox])");
}

/** Activate the visible control whose `data-key` is the pressed key, or else run the action from `bindKey`. */
function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const openMenu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && openMenu) {
    openMenu.open = false;
    return openMenu.querySelector("summary").focus();
  }
  if (isTextInput(event.target)) return event.key === "Escape" && event.target.blur();
  // Ignore auto-repeat, except for navigation, so that one key press records at most one verdict.
  if (event.repeat && !"jk".includes(event.key)) return;
  const controls = [...document.querySelectorAll(`[data-key="${CSS.escape(event.key)}"]`)];
  const control = controls.find((candidate) => candidate.offsetParent);
  const action = control ? () => (isTextInput(control) ? control.focus() : control.click()) : keyActions.get(event.key);
  if (!action) return;
  event.preventDefault();
  action();
}

document.addEventListener("keydown", handleKey);
document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});
document.querySelector('[data-key="?"]')?.addEventListener("click", () => getElement("keys").showModal());
bindKey("/", () => getElement("search").select());
