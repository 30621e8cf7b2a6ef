// Shows the view that the address names, and keeps it current.
import { ask, offerToken, sleep } from "./api.js";
import { announceLeftovers } from "./leftovers.js";
import { whileFollowingLogs } from "./logs.js";
import { notify, withdraw } from "./notices.js";
import { parse, patch } from "./patch.js";
import { leavePlace, returnToPlace, shownState } from "./places.js";
import { markOldSimulation } from "./simulation.js";
import { hasUnsentText } from "./typed.js";

const app = document.getElementById("app");

// The address that the user has agreed to go to. The browser's own changes before they can be asked.
let address = "#/";
let shownPath = null;
// Whether the page has the view's content, and not an error in its place.
let hasContent = false;
// The state of the cluster that the page shows. It is empty while the console refuses or does not answer.
let version = "";
let latestRequest = 0;

const pathOf = (hash) => hash.split("?")[0];

export function mayLeaveFor(hash) {
  if (pathOf(hash) === pathOf(address) || !hasUnsentText(app)) return true;
  return confirm("What you typed has not been sent. Leave this page and discard it?");
}

export function visit(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  return followAddress();
}

export function followAddress() {
  leavePlace();
  address = location.hash || "#/";
  return refresh();
}

export function undoNavigation() {
  history.pushState(shownState(), "", address);
}

// takeToken moves a token out of the address. The view stays the same.
export function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  offerToken(location.hash.slice("#token=".length));
  history.replaceState(null, "", address);
}

export async function refresh() {
  latestRequest += 1;
  const request = latestRequest;
  const url = new URL("/views" + address.slice(1), location.origin);
  let response, html;
  try {
    response = await ask(url.pathname.startsWith("/views/") ? url.pathname + url.search : "/views/");
    html = await response.text();
  } catch {
    if (request === latestRequest) showOffline();
    return;
  }
  if (request !== latestRequest) return;

  withdraw("offline");
  version = response.headers.get("Console-Version") ?? "";
  document.getElementById("locked").hidden = response.status !== 401;
  if (version) show(url.pathname, response.status, parse(html));
  else patch(app, parse(""));
  announceLeftovers();
}

function showOffline() {
  version = "";
  // Only the console on loopback has a token.
  const advice = localStorage.getItem("token") ? "Is kubectl sop ui still running?" : "This page keeps trying.";
  notify("offline", "bad", `The console does not answer, so what you see may be out of date. ${advice}`);
}

function show(path, status, fresh) {
  // While the cluster is away, its last known state is of more use than an error.
  const keepsContent = status === 503 && path === shownPath && hasContent;
  hasContent = status === 200 || keepsContent;
  if (keepsContent) fresh.getElementById("page").dataset.keep = "";
  else document.title = `${fresh.querySelector("[data-title]").dataset.title} · SOP console`;

  const problem = fresh.getElementById("main").dataset.problem;
  if (problem && hasContent) notify("stale", "bad", `What you see may be out of date: ${problem}`);
  else withdraw("stale");

  whileFollowingLogs(fresh, () => (path === shownPath ? patch(app, fresh) : replaceView(path, fresh)));
  markOldSimulation();
  if (hasContent) returnToPlace();
}

function replaceView(path, fresh) {
  app.replaceChildren(fresh);
  scrollTo(0, 0);
  if (shownPath !== null) document.getElementById("main").focus({ preventScroll: true });
  shownPath = path;
}

// A hidden tab asks for nothing, since a browser has only a few connections for all of them.
export async function stayCurrent() {
  for (;;) {
    await sleep(version ? 250 : 2000);
    if (document.hidden) continue;
    // If the console is away, the refresh says so.
    if (version) await ask(`/changes?since=${version}`).catch(() => {});
    await refresh().catch(reportError);
  }
}
