// A tooltip with the hovered point's chain id. A title element for every point would double the page's size.

import "./page.js";

for (const plot of document.querySelectorAll(".scatter")) {
  plot.addEventListener("pointerover", ({ target }) => {
    plot.title = decodeURIComponent(target.closest("a")?.getAttribute("href").replace("/chains/", "") ?? "");
  });
}
