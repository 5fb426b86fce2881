// The screen on which a game is played or watched.

import { chanceList, panel, waiting, whereaboutsTables } from "./advice.js";
import { explain, get } from "./api.js";
import { FIRST_CALL, actionName, playsOf, suitOf } from "./cards.js";
import { h, icon, patch, speak, toast, tool } from "./dom.js";
import { number, percent, t } from "./i18n.js";
import { startGame } from "./lobby.js";
import { callPanel, resultPanel, resultWords, showLastTrick } from "./overlays.js";
import { PACE_MS, Session } from "./session.js";
import { remember, settings } from "./settings.js";
import { Table, naming } from "./table.js";

const SPEEDS = Object.keys(PACE_MS);

function scoreSheet(game, teams) {
  const row = ({ tricks, earned }, index) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, number(index + 1)),
      [0, 1].map((team) =>
        h(
          "td",
          { "data-side": team },
          number(tricks[team]),
          earned[team] > 0 && h("b.earned", { dir: "ltr" }, `+${number(earned[team])}`),
        ),
      ),
      h("td", {}, h("a", { href: `#/game/${game.id}/review/${index + 1}` }, t("review"))),
    );
  const head = h(
    "tr",
    {},
    [t("hand"), ...teams].map((text) => h("th", { scope: "col" }, text)),
    h("td"),
  );
  const download = { id: "download", href: `api/games/${game.id}/record`, download: true };
  return panel(
    "sheet",
    t("scoreSheet"),
    game.results.length
      ? [
          h("table.results", {}, head, game.results.map(row)),
          h("a.button", download, icon("download"), t("downloadHands")),
        ]
      : h("p.note", {}, t("noHandsYet")),
    h("p.note", {}, t(`${game.scoring}Note`)),
    game.seed !== null && h("p.note", {}, t("seed"), " ", h("b", {}, number(game.seed))),
  );
}

export class GameScreen {
  #session;
  #table;
  #watching;
  #naming;
  #hint = { version: null, answer: null };
  #hintPanel = h("");
  #sheet = h("");
  #tools = {
    auto: tool("auto", () => this.#setAuto(!this.#session.auto)),
    step: tool("step", () => this.#byHand("step")),
    hint: tool("hint", () => this.#askHint()),
    undo: tool("undo", () => this.#byHand("undo")),
    last: tool("last", () => this.#showLast()),
    hands: tool("hands", () => this.#change({ handsShown: !settings.handsShown })),
    speed: tool("speed", () => {
      this.#change({ speed: SPEEDS[(SPEEDS.indexOf(settings.speed) + 1) % SPEEDS.length] });
    }),
  };
  shortcuts = { KeyH: "hint", KeyU: "undo", KeyL: "last", KeyP: "auto", KeyN: "step" };

  constructor(game) {
    remember({ lastGame: game.id });
    this.#watching = game.mode === "watch";
    this.#naming = naming(0, !this.#watching);
    this.#table = new Table(this.#watching ? null : (card) => this.#playCard(card));
    this.#session = new Session(game, this);
    const shown = this.#watching ? Object.keys(this.#tools) : ["hint", "undo", "last", "speed"];
    const toolbar = h(
      ".toolbar",
      {},
      shown.map((name) => this.#tools[name].element),
    );
    const stage = h(".stage", {}, this.#table.elements, toolbar);
    this.element = h(".room", {}, stage, h("aside", {}, this.#hintPanel, this.#sheet));
    this.#session.resume();
  }

  close() {
    this.#session.stop();
  }

  refresh() {
    this.#session.refresh();
  }

  gather() {
    return this.#table.gather();
  }

  /** Tells a screen reader what has just happened. */
  moved(before, game, cardsAdded) {
    const { names, teams } = this.#naming;
    const trick = game.played.at(-1);
    if (before.trump === null && game.trump !== null) {
      speak(t("called", { name: names[game.hakem], suit: t("suits")[game.trump] }));
    } else if (cardsAdded === 1) {
      const [seat, card] = playsOf(trick).at(-1);
      speak(t("plays", { name: names[seat], card: actionName(card) }));
      if (trick.winner !== null) speak(t("trickTo", { name: names[trick.winner] }));
    }
    if (game.legal.length) speak(t(game.trump === null ? "callTrump" : "yourTurn"));
    if (game.turn === null) {
      const { title, detail } = resultWords(game, teams);
      speak(`${title}. ${detail}`);
    }
  }

  draw() {
    const { game, trick, legal } = this.#session;
    const hint = this.#hint.version === game.version ? this.#hint.answer : null;
    const hidden = this.#watching && !settings.handsShown;
    this.#table.draw({
      ...this.#naming,
      ...game,
      hands: hidden ? game.hands.map(() => null) : game.hands,
      sizes: game.hand_sizes,
      trick,
      legal: legal.filter((action) => action < FIRST_CALL),
      values: hint?.values,
      best: hint?.best,
      status: this.#status(hint),
    });
    this.#drawOverlay(hint);
    this.#drawTools(hint);
    const asked = this.#hint.version === game.version;
    patch(this.#hintPanel, [asked, hint], () => this.#hintPanels(asked, hint));
    patch(this.#sheet, [game.results, game.seed], () => scoreSheet(game, this.#naming.teams));
  }

  #status(hint) {
    const { game, trick, legal } = this.#session;
    const { names } = this.#naming;
    if (hint) {
      return t("hintSays", {
        action: actionName(hint.best),
        chance: percent(hint.values[hint.best]),
      });
    }
    if (this.#hint.version === game.version) return t("thinking");
    if (trick && trick.winner !== null) return t("trickTo", { name: names[trick.winner] });
    if (game.turn === null) return t(game.phase === "match_over" ? "matchOver" : "handOver");
    if (game.phase === "call") {
      return game.legal.length ? t("youAreHakem") : t("calling", { name: names[game.turn] });
    }
    if (game.legal.length) {
      const led = trick && suitOf(trick.cards[0]);
      if (!trick) return t("yourLead");
      const follows = legal.length && suitOf(legal[0]) === led;
      return t(follows ? "follow" : legal.length ? "anyCard" : "yourTurn", {
        suit: t("suits")[led],
      });
    }
    if (!game.played.length)
      return t("called", { name: names[game.hakem], suit: t("suits")[game.trump] });
    return t("turnOf", { name: names[game.turn] });
  }

  #drawOverlay(hint) {
    const session = this.#session;
    const { game } = session;
    if (game.phase === "call" && session.legal.length) {
      const call = (action) => session.act(action);
      this.#table.overlay(["call", hint], () => callPanel(hint, call));
    } else if (game.turn === null && !session.trick) {
      const [, opponents, partner] = game.players;
      const actions = {
        next: () => session.send("step"),
        again: (seed) =>
          startGame({ mode: game.mode, partner, opponents, scoring: game.scoring, seed }),
      };
      this.#table.overlay(game.version, () => resultPanel(game, this.#naming.teams, actions));
    } else this.#table.overlay(null);
  }

  #drawTools(hint) {
    const { game, legal, auto } = this.#session;
    const [tools, live] = [this.#tools, game.phase !== "match_over"];
    const speed = t(settings.speed);
    const fullSpeed = t("speed", { speed });
    tools.auto.show(auto ? "pause" : "play", t(auto ? "pause" : "autoPlay"), live);
    tools.step.show("last", t("step"), live);
    const hintLabel = t(hint && game.trump !== null ? "showWhereabouts" : "hint");
    tools.hint.show("hint", hintLabel, this.#watching ? game.turn !== null : legal.length > 0);
    tools.undo.show("undo", t("undo"), game.can_undo);
    tools.last.show("trick", t("lastTrick"), this.#lastTrick() !== undefined);
    tools.hands.show("eye", t("hands"), true, { "aria-pressed": String(settings.handsShown) });
    tools.speed.show("speed", this.#watching ? speed : fullSpeed, true, {
      "aria-label": fullSpeed,
    });
  }

  #hintPanels(asked, hint) {
    if (!hint) {
      return panel(
        "advice",
        t("hint"),
        asked ? waiting(t("thinking")) : h("p.note", {}, t("hintNote")),
      );
    }
    const { names } = this.#naming;
    const tables = whereaboutsTables(hint, names, this.#session.game.trump);
    return [
      panel("advice", t("chanceOfWinning"), chanceList(hint.values, hint.best)),
      tables.length > 0 &&
        panel("whereabouts", t("whereabouts"), tables, h("p.note", {}, t("whereaboutsNote"))),
    ];
  }

  #playCard(card) {
    const { legal, game } = this.#session;
    if (legal.includes(card)) this.#session.act(card);
    else if (legal.length && game.phase === "play") {
      toast(t("mustFollow", { suit: t("suits")[suitOf(legal[0])] }));
    }
  }

  async #askHint() {
    if (this.#watching) await this.#setAuto(false);
    const { id, version } = this.#session.game;
    if (this.#hint.version === version) {
      // On a narrow screen the panels are below the table, and the same button leads to them.
      this.#hintPanel.lastChild.scrollIntoView({ block: "nearest", behavior: "smooth" });
      return;
    }
    const hint = (this.#hint = { version, answer: null });
    this.draw();
    try {
      const answer = await get(`games/${id}/hint`);
      // If another tab has moved, the hint is for the newer position, and the page catches up.
      Object.assign(hint, { version: answer.version, answer });
      speak(this.#status(answer));
    } catch (error) {
      hint.version = null;
      if (error.status !== 409) toast(explain(error));
    }
    if (!this.element.isConnected) return;
    if (hint.version === version) this.draw();
    else this.refresh();
  }

  #lastTrick() {
    return this.#session.game.played.findLast((trick) => trick.winner !== null);
  }

  async #showLast() {
    this.#session.stop();
    await showLastTrick(this.#lastTrick(), this.#naming.names);
    if (this.element.isConnected) this.#session.resume();
  }

  #byHand(verb) {
    this.#session.auto = false;
    this.#session.send(verb);
  }

  #setAuto(auto) {
    this.#session.auto = auto;
    return this.#session.resume();
  }

  #change(changes) {
    remember(changes);
    this.draw();
  }
}
