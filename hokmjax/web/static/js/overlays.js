// What is laid over the felt: the trump call, the end of a hand or match, and the last trick.

import { FIRST_CALL, face, playsOf, suitIcon, suitOrder } from "./cards.js";
import { dialog, h, icon, once } from "./dom.js";
import { percent, t } from "./i18n.js";

export function callPanel(hint, call) {
  const choice = (suit) =>
    h(
      "button.call",
      {
        id: `call-${suit}`,
        "data-suit": suit,
        "data-best": hint?.best === FIRST_CALL + suit,
        onclick: once(() => call(FIRST_CALL + suit)),
      },
      suitIcon(suit),
      h("span", {}, t("suits")[suit]),
      hint && h("b", {}, percent(hint.values[FIRST_CALL + suit])),
    );
  return h(
    ".sheet",
    { id: "call", role: "group", "aria-label": t("callTrump") },
    h(".emblem", {}, icon("crown")),
    h("h2", {}, t("callTrump")),
    h("p", {}, t("callFromFive")),
    h(".calls", {}, suitOrder().map(choice)),
  );
}

/** The headline and the detail of the hand, or the match, that has just ended. */
export function resultWords(game, teams) {
  const { tricks, earned } = game.results.at(-1);
  const winner = earned[0] ? 0 : 1;
  const unit = game.phase === "match_over" ? "Match" : "Hand";
  const key = game.mode === "watch" ? "teamWon" : winner ? "theyWon" : "youWon";
  const score = (pair) => ({ a: pair[winner], b: pair[1 - winner] });
  return {
    winner,
    title: t(key + unit, { name: teams[winner] }),
    sweep: { 2: t("kotWon"), 3: t("hakemKotiWon") }[earned[winner]],
    detail:
      unit === "Match"
        ? t("matchScore", score(game.points))
        : t(earned[winner] > 1 ? "handScoreMany" : "handScore", {
            ...score(tricks),
            n: earned[winner],
          }),
  };
}

export function resultPanel(game, teams, { next, again }) {
  const { winner, title, sweep, detail } = resultWords(game, teams);
  const isMatch = game.phase === "match_over";
  const festive = isMatch && (winner === 0 || game.mode === "watch");
  const review = `#/game/${game.id}/review/${game.results.length}`;
  return h(
    ".sheet",
    {
      id: "result",
      "data-side": winner,
      "data-festive": festive,
      role: "group",
      "aria-label": title,
    },
    festive && h(".emblem", {}, icon("star"), icon("crown"), icon("star")),
    sweep && h("p.sweep", {}, sweep),
    h("h2", {}, title),
    h("p", {}, detail),
    h(
      ".actions",
      {},
      isMatch
        ? h(
            "button.button.primary",
            { id: "again", onclick: once(() => again(null)) },
            t("playAgain"),
          )
        : h("button.button.primary", { id: "next-hand", onclick: once(next) }, t("nextHand")),
      h("a.button", { id: "review", href: review }, t("reviewHand")),
      isMatch &&
        h("button.button", { id: "same", onclick: once(() => again(game.seed)) }, t("sameDeals")),
    ),
  );
}

export function showLastTrick(trick, names) {
  const figure = ([seat, card]) =>
    h(
      "figure",
      { "data-wins": seat === trick.winner },
      face(card),
      h("figcaption", {}, names[seat]),
    );
  return dialog(
    t("lastTrick"),
    t("close"),
    h(".last-trick", {}, playsOf(trick).map(figure)),
    h("p", {}, t("trickTo", { name: names[trick.winner] })),
  );
}
