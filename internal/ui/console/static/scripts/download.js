// Saves the file behind a link with data-download. A plain link would not carry the token of a console on loopback.
import { ask } from "./api.js";
import { notify, toast, withdraw } from "./notices.js";

// A browser may start to read the file a while after the click.
const keepFileFor = 60_000;

addEventListener("click", async (event) => {
  if (event.target.closest("a")) withdraw("download");
  const link = event.target.closest("a[data-download]");
  if (!link) return;
  event.preventDefault();
  if (event.detail > 1) return;
  const problem = await download(`/${link.getAttribute("href")}`);
  if (problem) notify("download", "bad", `Nothing was downloaded: ${problem}.`);
});
addEventListener("hashchange", () => withdraw("download"));

// download returns why there is no file, or null.
async function download(path) {
  try {
    const response = await ask(path);
    if (!response.ok) return (await response.json()).error;
    const [, name] = response.headers.get("Content-Disposition").match(/filename="?([^"]+)/);
    save(await response.blob(), name);
    toast(`Downloaded ${name}`);
    return null;
  } catch {
    return "the console did not send the whole file";
  }
}

function save(file, name) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), keepFileFor);
}
