// Requests to the console. On loopback they carry the token, and in the cluster the cookie of a session.
import { noteSession } from "./session.js";

// The console gives the cluster ten seconds. A request that takes much longer than that is lost.
const patience = 20_000;

// Storage belongs to this very port, unlike a cookie.
// A token is kept only once it has worked, so no link can replace a good one.
let offered = null;

export function offerToken(token) {
  offered = encodeURIComponent(token);
}

// The hosted console has a page for each namespace, and the paths of that namespace are below it.
function belowPage(path) {
  const { pathname, search } = new URL(path, location.origin);
  return location.pathname + pathname.slice(1) + search;
}

// The hosted console answers so if it cannot ask the cluster who the user is.
const failedDependency = 424;

export async function ask(path, options = {}) {
  const response = await askWithToken(belowPage(path), options);
  if (response.headers.has("Console-Hosted")) noteSession(response.status);
  // Without a version, a view's answer is a proxy's or the sign-in's. The page then keeps what it has.
  const isAway = response.status === failedDependency || response.status >= 500;
  if (isAway && !options.method && !response.headers.has("Console-Version") && response.url.includes("/views/")) {
    throw new Error(`the console has answered ${response.status}`);
  }
  return response;
}

async function askWithToken(url, options) {
  const trial = offered;
  const token = trial ?? localStorage.getItem("token");
  const response = await fetch(url, {
    ...options,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(patience),
  });
  if (trial === null) return response;
  offered = null;
  if (response.status === 401) return askWithToken(url, options);
  localStorage.setItem("token", trial);
  return response;
}

// post returns the status and the JSON body of the reply. Without a whole reply, the status is 0.
export async function post(path, values) {
  try {
    const response = await ask(path, { method: "POST", body: JSON.stringify(values) });
    return { status: response.status, body: await response.json() };
  } catch {
    return { status: 0, body: { error: "the console did not answer" } };
  }
}

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
