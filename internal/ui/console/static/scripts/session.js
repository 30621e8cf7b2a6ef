// Signs in to the hosted console, and out of it.
import { notify } from "./notices.js";
import { hasUnsentText } from "./typed.js";

let hadSession = false;

const element = (name, properties) => Object.assign(document.createElement(name), properties);

// The server never sees the part of the address that names the view, so the page has to tell it.
const signInAddress = () => `/sign-in?${new URLSearchParams({ next: location.pathname + location.hash })}`;

// noteSession takes the status of each answer. A page whose session has ended does not sign in again by itself,
// since that would undo a sign-out.
export function noteSession(status) {
  if (status !== 401) {
    hadSession ||= status < 400;
    return;
  }
  if (!hadSession) location.replace(signInAddress());
  const locked = document.getElementById("locked");
  if (locked.querySelector("[data-sign-in]")) return;
  const link = element("a", { className: "button", href: "/sign-in", textContent: "Sign in" });
  link.dataset.signIn = "";
  const heading = element("h1", { textContent: hadSession ? "Your session has ended" : "Signing in" });
  heading.dataset.explains = "";
  locked.className = "sign-in";
  locked.replaceChildren(
    element("img", { src: "/icon.svg", alt: "", width: 40, height: 40 }),
    heading,
    element("p", { textContent: "After the sign-in you come back to this page." }),
    link,
  );
}

addEventListener("click", (event) => {
  const link = event.target.closest("[data-sign-in]");
  if (!link) return;
  event.preventDefault();
  // Another tab keeps what was typed in this one, which has the new session as soon as it is looked at again.
  if (hasUnsentText(document)) open(signInAddress(), "_blank", "noopener");
  else location.assign(signInAddress());
});

addEventListener("click", async ({ target }) => {
  if (target.id !== "sign-out") return;
  const response = await fetch("/sign-out", { method: "POST" }).catch(() => null);
  if (response?.ok) location.assign("/signed-out");
  else notify("signing-out", "bad", "You are still signed in, because the console did not answer. Try again.");
});
