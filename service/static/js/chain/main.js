// The chain page's entry point.

import { bindKey, isSignedIn, requireUser } from "../page.js";
import "./pictures.js";
import { chain, highlightTrack, selectTrack, tracks } from "./state.js";
import { initializeVerdictPanel } from "./verdict.js";
import "./viewers.js";

// On a chain that has a verdict, no track is selected for acceptance until the curator selects one.
const [firstTrack] = tracks.values();
if (firstTrack) (chain.hasVerdict ? highlightTrack : selectTrack)(firstTrack);
if (tracks.has("verdict")) highlightTrack(tracks.get("verdict"));

if (isSignedIn) initializeVerdictPanel();
else for (const key of "acefumn") bindKey(key, requireUser);
bindKey("k", () => history.back());
// A page from the browser's back/forward cache may show an outdated verdict.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
