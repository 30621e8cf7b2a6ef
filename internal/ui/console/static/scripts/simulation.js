// Marks the result of a simulation as old once its files or its form have changed.

const shownResult = () => document.querySelector(".simulation");

export function noteSimulationEdit({ target }) {
  if (target.form?.id !== "simulate-form") return;
  shownResult()?.setAttribute("data-edited", "");
  markOldSimulation();
}

export function markOldSimulation() {
  const result = shownResult();
  const form = document.getElementById("simulate-form");
  if (!result || !form) return;
  const changed = whatHasChanged(result, form);
  const text = changed && `This result is old: ${changed} changed since. Simulate again to see what happens now.`;
  result.classList.toggle("old", changed !== "");
  const notice = result.querySelector(".outdated");
  // The same text must not be announced again.
  if (notice.textContent !== text) notice.textContent = text;
}

function whatHasChanged(result, form) {
  if (result.dataset.sources !== form.dataset.sources) return "the files have";
  return result.hasAttribute("data-edited") ? "the form has" : "";
}
