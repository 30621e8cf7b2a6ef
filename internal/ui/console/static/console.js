// The server renders every view. The scripts fetch the one that the address names, keep it current, and send its forms.
// This file connects them to what the user does.
import { leavePlace } from "./scripts/places.js";
import { send, withdrawOutcomes } from "./scripts/send.js";
import { noteSimulationEdit } from "./scripts/simulation.js";
import { hasUnsentText } from "./scripts/typed.js";
import { followAddress, mayLeaveFor, stayCurrent, takeToken, undoNavigation, visit } from "./scripts/view.js";

const searchField = () => document.getElementById("search")?.elements.q;

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.action) send(event.target, event.submitter);
});

// Only a deliberate press of a button sends a form: not the second half of a double click,
// not a key that is held down, and not Enter in a field.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[data-action] button")) event.preventDefault();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.form?.dataset.action) return;
  if (event.target.matches("input") || (event.repeat && event.target.matches("button"))) event.preventDefault();
});

// A link is followed here, so that one that the user turns down leaves no trace in the history.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (!mayLeaveFor(link.hash)) return;
  moveOn(link.hash);
  // Another page of a list is read from its start.
  if (link.matches("[rel=next], [rel=prev]")) (link.closest("li, section") ?? document.body).scrollIntoView();
});
addEventListener("hashchange", () => {
  takeToken();
  if (mayLeaveFor(location.hash || "#/")) moveOn(location.hash);
  else undoNavigation();
});
addEventListener("pagehide", leavePlace);
addEventListener("beforeunload", (event) => {
  if (hasUnsentText(document) || document.querySelector("form[aria-busy]")) event.preventDefault();
});

function moveOn(hash) {
  withdrawOutcomes();
  const search = searchField();
  if (search) search.value = new URLSearchParams(hash.split("?")[1]).get("q") ?? "";
  visit(hash);
}

addEventListener("input", noteSimulationEdit);
addEventListener("input", ({ target }) => {
  if (target !== searchField()) return;
  const [path, query] = (location.hash || "#/").split("?");
  const parameters = new URLSearchParams(query);
  parameters.set("q", target.value);
  parameters.delete("page");
  history.replaceState(null, "", `${path}?${parameters}`);
  followAddress();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && searchField() && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    searchField().select();
  }
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
addEventListener("click", ({ target }) => {
  if (target.id === "skip") document.getElementById("main")?.focus();
  if (target.id === "theme") {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  }
});

takeToken();
await followAddress();
await stayCurrent();
