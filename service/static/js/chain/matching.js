// Pairing the domains of two tracks, as `match_domains` does on the server, which never sees a draft's track.

import { UNASSIGNED } from "./state.js";

/** Return the column of each row in an assignment that maximises the sum of the square matrix `weights`. */
function solveAssignment(weights) {
  const indices = [...weights.keys()];
  const columnOfRow = [];
  // Each new row joins by the chain of reassignments that gains most, which Bellman-Ford relaxation finds.
  for (const newRow of indices) {
    const gains = [...weights[newRow]];
    const incomingRows = indices.map(() => newRow);
    for (let hasImproved = true; hasImproved; ) {
      hasImproved = false;
      columnOfRow.forEach((from, row) => {
        for (const to of indices) {
          const gain = gains[from] - weights[row][from] + weights[row][to];
          if (gain <= gains[to]) continue;
          gains[to] = gain;
          incomingRows[to] = row;
          hasImproved = true;
        }
      });
    }
    const freeColumns = indices.filter((column) => !columnOfRow.includes(column));
    let column = freeColumns.reduce((best, candidate) => (gains[candidate] > gains[best] ? candidate : best));
    while (column !== undefined) {
      const row = incomingRows[column];
      [column, columnOfRow[row]] = [columnOfRow[row], column];
    }
  }
  return columnOfRow;
}

/** Return, for each residue, whether it is in a domain of `reference` but not in that domain's partner in `membership`. */
export function findDisputedResidues(membership, reference) {
  const size = Math.max(...membership, ...reference) + 1;
  const sharedCounts = Array.from({ length: size }, () => Array(size).fill(0));
  reference.forEach((domain, residue) => {
    if (domain !== UNASSIGNED && membership[residue] !== UNASSIGNED) sharedCounts[domain][membership[residue]]++;
  });
  const partners = solveAssignment(sharedCounts);
  return reference.map((domain, residue) => domain !== UNASSIGNED && partners[domain] !== membership[residue]);
}
