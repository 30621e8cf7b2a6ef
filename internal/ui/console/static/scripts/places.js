// Remembers where the reader was in each entry of the history, for Back, Forward and a reload.
// The browser cannot do that itself, since a view arrives after the browser has tried.

history.scrollRestoration = "manual";

// The key of the entry whose view is shown. It is null while the next view is on its way.
let shownEntry = null;

export function leavePlace() {
  if (shownEntry === null) return;
  const place = { top: scrollY, link: document.activeElement?.closest("main a")?.getAttribute("href") };
  sessionStorage.setItem(shownEntry, JSON.stringify(place));
  shownEntry = null;
}

// returnToPlace is called whenever a view has been shown. It acts only the first time after leavePlace.
export function returnToPlace() {
  if (shownEntry !== null) return;
  shownEntry = history.state?.entry ?? `place-${Math.random()}`;
  history.replaceState(shownState(), "");
  const place = JSON.parse(sessionStorage.getItem(shownEntry));
  if (!place) return;
  const links = [...document.querySelectorAll("main a")];
  links.find((link) => link.getAttribute("href") === place.link)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
}

// shownState returns the state for an entry of the history that stands for the view that is shown.
export function shownState() {
  return { entry: shownEntry };
}
