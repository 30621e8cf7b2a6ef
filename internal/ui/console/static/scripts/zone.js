// Puts the viewer's time zone into the address of the overview, so that "last night" is their own.
// The page loads this before the script that follows addresses.
const plain = "#/overview";
const withZone = `${plain}?${new URLSearchParams({ zone: Intl.DateTimeFormat().resolvedOptions().timeZone })}`;

function completeAddress() {
  if (location.hash === plain) history.replaceState(history.state, "", withZone);
}

addEventListener("hashchange", completeAddress);
addEventListener("click", ({ target }) => target.closest(`a[href="${plain}"]`)?.setAttribute("href", withZone));
completeAddress();
