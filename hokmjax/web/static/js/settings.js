// What this browser remembers. The page works without storage, for one visit at a time.

const KEY = "hokmjax";

export const settings = {
  language: navigator.language.startsWith("fa") ? "fa" : "en",
  speed: "normal",
  handsShown: true,
  mode: "play",
  partner: "fast",
  opponents: "fast",
  scoring: "kot",
  lastGame: null,
};

try {
  Object.assign(settings, JSON.parse(localStorage.getItem(KEY)));
} catch {
  // Storage is blocked or damaged: the defaults stand.
}

export function remember(changes) {
  Object.assign(settings, changes);
  try {
    localStorage.setItem(KEY, JSON.stringify(settings));
  } catch {
    // Storage is blocked or full.
  }
}
