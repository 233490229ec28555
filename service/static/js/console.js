// The SQL console.

import { buildChainPath, callApi, createElement, formatCount, getElement, showToast } from "./page.js";

const editor = getElement("query").elements.sql;
const SAVED_QUERIES_URL = "/api/v1/sql/queries";
const MAX_CELL_LENGTH = 2000;
const MAX_LENGTH_WITHOUT_TOOLTIP = 60;

function createCell(column, value) {
  if (value === null) return createElement("td", { className: "quiet" }, "null");
  if (column === "chain_id") return createElement("td", {}, createElement("a", { href: buildChainPath(value) }, value));
  const text = value.slice(0, MAX_CELL_LENGTH);
  return createElement("td", { title: text.length > MAX_LENGTH_WITHOUT_TOOLTIP ? text : "" }, text);
}

async function runQuery() {
  if (getElement("run").matches(":disabled")) return;
  getElement("run").disabled = getElement("result").hidden = true;
  Object.assign(getElement("outcome"), { className: "quiet", textContent: "Running…" });
  history.replaceState(null, "", `?${new URLSearchParams({ q: editor.value })}`);
  try {
    const { columns, rows, is_cut: isTruncated, seconds } = await callApi("/api/v1/sql", { sql: editor.value });
    const headerRow = createElement("tr", {}, ...columns.map((name) => createElement("th", { scope: "col" }, name)));
    const bodyRows = rows.map((row) => createElement("tr", {}, ...row.map((value, index) => createCell(columns[index], value))));
    const table = createElement("table", {}, createElement("thead", {}, headerRow), createElement("tbody", {}, ...bodyRows));
    getElement("result").replaceChildren(table);
    getElement("result").hidden = false;
    const rowCount = formatCount(rows.length, "row");
    getElement("outcome").textContent = isTruncated ? `The first ${rowCount}, in ${seconds} s. The CSV has all.` : `${rowCount}, in ${seconds} s.`;
  } catch (error) {
    Object.assign(getElement("outcome"), { className: "notice bad", textContent: error.message });
  }
  getElement("run").disabled = false;
}

function loadQuery(sql, name = "") {
  editor.value = sql;
  getElement("name").value = name;
  runQuery();
}

async function updateSavedQueries(...request) {
  await callApi(...request).then(showSavedQueries, (error) => showToast(error.message, { isError: true }));
}

async function showSavedQueries() {
  const listItems = (await callApi(SAVED_QUERIES_URL)).items.map(({ query_id: id, name, sql }) => {
    const deleteQuery = () => confirm(`Delete “${name}”?`) && updateSavedQueries(`${SAVED_QUERIES_URL}/${id}`, undefined, "DELETE");
    return createElement(
      "li",
      {},
      createElement("button", { className: "link", onclick: () => loadQuery(sql, name) }, name),
      createElement("button", { className: "link", ariaLabel: `Delete ${name}`, onclick: deleteQuery }, "×"),
    );
  });
  getElement("saved").replaceChildren(...(listItems.length ? listItems : [createElement("li", { className: "quiet" }, "None yet.")]));
}

function saveQuery() {
  const name = getElement("name").value.trim();
  if (name) updateSavedQueries(SAVED_QUERIES_URL, { name, sql: editor.value });
  else getElement("name").focus();
}

getElement("run").addEventListener("click", runQuery);
getElement("save").addEventListener("click", saveQuery);
getElement("name").addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), saveQuery()));
editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && runQuery());
for (const button of document.querySelectorAll("[data-sql]")) button.addEventListener("click", () => loadQuery(button.dataset.sql));
showSavedQueries();
