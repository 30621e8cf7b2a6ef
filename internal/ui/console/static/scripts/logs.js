// Keeps each log at its end, unless the reader has scrolled up.

// A reader who is within this many pixels of the end is at the end.
const slack = 4;

// Where this script has last scrolled each log to. A narrower window moves the end, but not the reader.
const followedTo = new WeakMap();

function isFollowed(log) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight <= slack;
  return isAtEnd || log.scrollTop >= followedTo.get(log);
}

// whileFollowingLogs calls update, which brings the fresh view into the page.
export function whileFollowingLogs(fresh, update) {
  const followed = [];
  for (const log of fresh.querySelectorAll("[data-follows]")) {
    const shown = document.getElementById(log.id);
    if (!shown || isFollowed(shown)) {
      followed.push(log.id);
      continue;
    }
    followedTo.delete(shown);
    if (!log.textContent.startsWith(shown.textContent)) {
      // A long log loses lines at its start. That would move the text that is being read.
      log.dataset.keep = "";
    }
  }
  update();
  for (const id of followed) {
    const log = document.getElementById(id);
    if (!log) continue;
    log.scrollTo(0, log.scrollHeight);
    followedTo.set(log, log.scrollTop);
  }
}
