// The page's frame, and which screen an address shows.

import { explain, get, handsOfGame } from "./api.js";
import { preloadFaces } from "./cards.js";
import { dialog, h, set, toast } from "./dom.js";
import { GameScreen } from "./game.js";
import { t } from "./i18n.js";
import { Lobby, opened } from "./lobby.js";
import { ReviewScreen } from "./review.js";
import { remember, settings } from "./settings.js";

let screen = null;
let visits = 0;

function showRules() {
  const list = (key) =>
    h(
      "ul.rules",
      {},
      t(key).map((text) => h("li", {}, text)),
    );
  dialog(t("howToPlay"), t("close"), list("rules"), h("h3", {}, t("keyboard")), list("keys"));
}

function switchLanguage() {
  remember({ language: settings.language === "fa" ? "en" : "fa" });
  route();
  document.getElementById("language").focus();
}

function drawFrame(gameBehind) {
  const isPersian = settings.language === "fa";
  set(document.documentElement, { lang: settings.language, dir: isPersian ? "rtl" : "ltr" });
  document.title = t("title");
  const logo = h("img", { src: "static/logo.svg", alt: "" });
  const language = { id: "language", lang: isPersian ? "en" : "fa", onclick: switchLanguage };
  const links = h(
    "nav",
    {},
    gameBehind
      ? h("a.strong", { id: "back", href: `#/game/${gameBehind}` }, t("backToGame"))
      : location.hash.length > 2 && h("a", { id: "new-game", href: "#/" }, t("newGame")),
    h("button", { id: "rules", onclick: showRules }, t("rulesShort")),
    h("button", language, isPersian ? "English" : "فارسی"),
  );
  document
    .getElementById("bar")
    .replaceChildren(h("a.brand", { href: "#/" }, logo, t("title")), links);
}

/** Fetches what an address needs, and returns a function that builds its screen, if it has one. */
async function load(id, reviewed, inFile) {
  const review = (hands, n, path, title) =>
    hands?.[n - 1] &&
    (() => new ReviewScreen({ hands, index: n - 1, path, title, isFile: Boolean(inFile) }));
  if (inFile) return review(opened.hands, inFile, "#/file/", opened.name);
  if (reviewed)
    return review(await handsOfGame(id), reviewed, `#/game/${id}/review/`, t("thisMatch"));
  if (!id) return () => new Lobby();
  const game = await get(`games/${id}`);
  return () => new GameScreen(game);
}

async function route() {
  const visit = ++visits;
  const [, id, reviewed, inFile] =
    location.hash.match(/^#\/(?:game\/([\w-]+)(?:\/review\/(\d+))?|file\/(\d+))$/) ?? [];
  screen?.close?.();
  screen = null;
  document.getElementById("dialog").close();
  drawFrame(reviewed && id);
  const build = await load(id, reviewed, inFile).catch((error) => {
    if (error.status === 404 && id === settings.lastGame) remember({ lastGame: null });
    toast(explain(error));
  });
  if (visit !== visits) return;
  if (!build) {
    location.replace("#/");
    return;
  }
  screen = build();
  document.getElementById("screen").replaceChildren(screen.element);
  scrollTo(0, 0);
  preloadFaces();
}

addEventListener("hashchange", route);

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !document.getElementById("dialog").open) screen?.refresh?.();
});

// By the key's place and not its letter, so that the shortcuts work on a Persian keyboard too.
addEventListener("keydown", (event) => {
  const typing = event.target.closest("select, dialog, input");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = document.getElementById(screen?.shortcuts?.[event.code]);
  if (!button) return;
  event.preventDefault();
  button.click();
});

route();
