// The contact map, the kernel's heat map and its principal components. They load once they come into view.

import { callApi, getElement } from "../page.js";
import {
  GREY,
  UNASSIGNED,
  chain,
  findSegments,
  getResidueAtFraction,
  getResidueColour,
  residueCount,
  setHoveredResidue,
  state,
  subscribe,
  throttleToFrame,
} from "./state.js";

const FOREGROUND_COLOUR = "#1b2430";
const MARGIN_FRACTION = 0.035; // of a map's side, for the strips of domains
const HEAT_COLOUR_STOPS = [[255, 255, 255], [254, 217, 142], [236, 112, 20], [153, 52, 4], [50, 16, 4]];
const ROTATIONS_BY_KEY = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.2], ArrowDown: [0, 0.2] };
const RETRY_DELAY_MS = 2000;
const rotation = { yaw: 0.35, pitch: 0.25 }; // radians

/** Clear `canvas`, and return a context whose coordinates run from 0 to 1. */
function createUnitContext(canvas) {
  canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(canvas.width, canvas.height);
  return context;
}

/** Draw a residue-by-residue map, with its origin at the top left. `drawContent` uses residues as its unit. */
function drawMap(canvas, drawContent) {
  const context = createUnitContext(canvas);
  context.translate(MARGIN_FRACTION, MARGIN_FRACTION);
  context.scale((1 - MARGIN_FRACTION) / residueCount, (1 - MARGIN_FRACTION) / residueCount);
  const pixelSize = residueCount / canvas.clientWidth;
  const stripWidth = residueCount * MARGIN_FRACTION;
  drawContent(context, pixelSize);
  Object.assign(context, { lineWidth: pixelSize, strokeStyle: "#1b243030" });
  context.strokeRect(0, 0, residueCount - pixelSize, residueCount - pixelSize);
  for (const { start, stop } of state.highlighted ? findSegments(state.highlighted.membership) : []) {
    context.fillStyle = getResidueColour(state.highlighted, start);
    context.fillRect(start, -stripWidth, stop - start, stripWidth * 0.7);
    context.fillRect(-stripWidth, start, stripWidth * 0.7, stop - start);
    context.strokeRect(start, start, stop - start, stop - start);
  }
  if (state.residue === null) return;
  context.fillStyle = FOREGROUND_COLOUR;
  context.fillRect(state.residue + 0.5, 0, pixelSize, residueCount);
  context.fillRect(0, state.residue + 0.5, residueCount, pixelSize);
}

function drawContacts(contacts) {
  drawMap(getElement("contact-map"), (context, pixelSize) => {
    const size = Math.max(1, 2.2 * pixelSize);
    const membership = state.highlighted?.membership ?? [];
    for (const [first, second] of contacts) {
      const firstDomain = membership[first - 1];
      const secondDomain = membership[second - 1];
      if (firstDomain === UNASSIGNED || secondDomain === UNASSIGNED) context.fillStyle = GREY;
      else context.fillStyle = firstDomain === secondDomain ? getResidueColour(state.highlighted, first - 1) : FOREGROUND_COLOUR;
      context.fillRect(first - 0.5 - size / 2, second - 0.5 - size / 2, size, size);
      context.fillRect(second - 0.5 - size / 2, first - 0.5 - size / 2, size, size);
    }
  });
}

function createHeatImage(levels) {
  const pixels = levels.flat().flatMap((level) => {
    const position = (level / 255.01) * (HEAT_COLOUR_STOPS.length - 1);
    const [low, high] = HEAT_COLOUR_STOPS.slice(Math.floor(position));
    return [...low.map((value, channel) => value + (position % 1) * (high[channel] - value)), 255];
  });
  return createImageBitmap(new ImageData(new Uint8ClampedArray(pixels), levels.length));
}

function drawComponents(components) {
  const context = createUnitContext(getElement("components"));
  const points = components.flatMap((position, residue) => {
    if (!position) return [];
    const [a, b, c] = position;
    const depth = c * Math.cos(rotation.yaw) - a * Math.sin(rotation.yaw);
    const x = a * Math.cos(rotation.yaw) + c * Math.sin(rotation.yaw);
    const y = b * Math.cos(rotation.pitch) - depth * Math.sin(rotation.pitch);
    const z = b * Math.sin(rotation.pitch) + depth * Math.cos(rotation.pitch);
    return { x, y, z, residue };
  });
  const scale = 0.47 / (Math.max(...points.map(({ x, y, z }) => Math.hypot(x, y, z))) || 1);
  points.sort((left, right) => (left.residue === state.residue) - (right.residue === state.residue) || left.z - right.z);
  Object.assign(context, { lineWidth: 0.0015, strokeStyle: "#1b243066" });
  for (const { x, y, residue } of points) {
    context.fillStyle = residue === state.residue ? FOREGROUND_COLOUR : getResidueColour(state.highlighted, residue);
    context.beginPath();
    context.arc(0.5 + scale * x, 0.5 - scale * y, residue === state.residue ? 0.016 : 0.009, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

function addListeners(redraw) {
  for (const canvas of [getElement("contact-map"), getElement("heat-map")]) {
    const getPointerFraction = (event) => (event.offsetX / canvas.clientWidth - MARGIN_FRACTION) / (1 - MARGIN_FRACTION);
    canvas.addEventListener("pointermove", (event) => setHoveredResidue(getResidueAtFraction(getPointerFraction(event))));
    canvas.addEventListener("pointerleave", () => setHoveredResidue(null));
  }
  function rotateComponents(yaw, pitch) {
    rotation.yaw += yaw;
    rotation.pitch += pitch;
    redraw();
  }
  getElement("components").addEventListener("pointermove", (event) => {
    if (event.buttons) rotateComponents(event.movementX / 100, event.movementY / 100);
  });
  getElement("components").addEventListener("keydown", (event) => {
    if (!ROTATIONS_BY_KEY[event.key]) return;
    event.preventDefault();
    rotateComponents(...ROTATIONS_BY_KEY[event.key]);
  });
  subscribe("tracks", redraw);
  subscribe("residue", redraw);
  addEventListener("resize", redraw);
}

/** Retries after status 429, which means that the user's other pictures are still being computed. */
async function fetchPictures(remainingRetries = 5) {
  try {
    return await callApi(`${chain.api}/pictures`);
  } catch (error) {
    if (error.status !== 429 || !remainingRetries) throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    return fetchPictures(remainingRetries - 1);
  }
}

async function initializePictures() {
  const pictures = await fetchPictures();
  const heatImage = await createHeatImage(pictures.heat_map);
  getElement("contact-distance").textContent = pictures.contact_distance;
  getElement("kernel-name").textContent = `${pictures.kernel}, bandwidth ${pictures.bandwidth.toPrecision(3)}`;
  getElement("variance").textContent = `${Math.round(100 * pictures.variance_shares.reduce((sum, share) => sum + share))}%`;
  getElement("pictures-status").hidden = true;
  document.querySelector(".pictures").hidden = false;

  function drawPictures() {
    drawContacts(pictures.contacts);
    drawMap(getElement("heat-map"), (context) => {
      context.imageSmoothingEnabled = false;
      context.drawImage(heatImage, 0, 0, residueCount, residueCount);
    });
    drawComponents(pictures.components);
  }
  drawPictures();
  addListeners(throttleToFrame(drawPictures));
}

new IntersectionObserver((entries, observer) => {
  if (!entries.some((entry) => entry.isIntersecting)) return;
  observer.disconnect();
  initializePictures().catch((error) => (getElement("pictures-status").textContent = error.message));
}).observe(getElement("pictures"));
