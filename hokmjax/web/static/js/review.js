// The face-up replay of a finished hand, with `hard`'s verdicts and its own play of the same cards.

import { chanceList, panel, waiting } from "./advice.js";
import { explain, post } from "./api.js";
import { FIRST_CALL, actionName, chip, playsOf } from "./cards.js";
import { h, icon, patch, set, speak, tool } from "./dom.js";
import { number, percent, playerName, t } from "./i18n.js";
import { Table, naming } from "./table.js";

/** The table once `move` moves have been made, the trump call being the first of them. */
function positionAt({ record, played, earned }, move) {
  const count = Math.max(move - 1, 0);
  const gone = record.plays.slice(0, count);
  const isOver = count === record.plays.length;
  const hands = record.hands.map((hand) => hand.filter((card) => !gone.includes(card)));
  if (move === 0) hands[record.hakem] = record.first_five;
  const taken = played.slice(0, Math.floor(count / 4));
  const open = count % 4 ? played[taken.length] : null;
  return {
    players: record.players,
    hakem: record.hakem,
    trump: move ? record.trump : null,
    turn: isOver ? null : (played[taken.length].leader + count) % 4,
    hands,
    sizes: hands.map((hand) => hand.length),
    trick: open ? { ...open, cards: open.cards.slice(0, count % 4), winner: null } : taken.at(-1),
    tricks: [0, 1].map((team) => taken.filter((trick) => trick.winner % 2 === team).length),
    points: record.points.map((points, team) => points + (isOver ? earned[team] : 0)),
  };
}

const momentName = (move) => (move ? t("trickNumber", { n: Math.ceil(move / 4) }) : t("theCall"));

function outcome(hand, seat, who) {
  const [a, b] = [hand.tricks[seat % 2], hand.tricks[1 - (seat % 2)]];
  const words = t(a > b ? "wonBy" : "lostBy", { a, b });
  return [h("span", {}, who), h("b", { "data-side": a > b ? 0 : 1 }, words)];
}

function saveRecord(record) {
  const file = new Blob([`${JSON.stringify(record)}\n`], { type: "application/x-ndjson" });
  const href = URL.createObjectURL(file);
  h("a", { href, download: "hokm-hand.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export class ReviewScreen {
  #source;
  #hand;
  #seat;
  #move;
  #study; // { verdicts, rematch, fault }, filled in as the server answers
  #showsRematch = false;
  #table = new Table();
  #panels = { summary: h(""), verdict: h(""), costly: h(""), tricks: h("") };
  #slider = h("input", {
    id: "moves",
    type: "range",
    min: 0,
    "aria-label": t("move"),
    oninput: () => this.#go(+this.#slider.value),
  });
  #tools = {
    first: tool("first", () => this.#go(0)),
    previous: tool("previous", () => this.#go(this.#move - 1)),
    next: tool("next", () => this.#go(this.#move + 1)),
    last: tool("end", () => this.#go(this.#lastMove)),
    flag: tool("next-costly", () => {
      this.#go((this.#costly.find(({ move }) => move > this.#move) ?? this.#costly[0]).move);
    }),
  };
  shortcuts = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "end" };

  /** `source` has the `hands`, the `index` of one, the `path` before its number, `title` and `isFile`. */
  constructor(source) {
    this.#source = source;
    this.#hand = source.hands[source.index];
    const tools = Object.values(this.#tools).map(({ element }) => element);
    const toolbar = h(".toolbar.replay", { dir: "ltr" }, this.#slider, tools);
    const { summary, verdict, costly, tricks } = this.#panels;
    const aside = h("aside", {}, summary, costly, verdict, tricks);
    // Whoever opens a file has first to choose a hand and a seat.
    aside[source.isFile ? "prepend" : "append"](this.#sourcePanel());
    this.element = h(".room", {}, h(".stage", {}, this.#table.elements, toolbar), aside);
    this.#judge(this.#firstSeat);
  }

  close() {
    this.#study = {};
  }

  get #firstSeat() {
    return Math.max(this.#hand.record.players.indexOf("human"), 0);
  }

  get #shown() {
    return this.#showsRematch ? this.#study.rematch : this.#hand;
  }

  get #lastMove() {
    return this.#shown.record.plays.length + 1;
  }

  get #verdicts() {
    return (!this.#showsRematch && this.#study.verdicts) || [];
  }

  get #costly() {
    return this.#verdicts.filter((verdict) => verdict.costly);
  }

  async #judge(seat) {
    const { record } = this.#hand;
    const study = (this.#study = {});
    [this.#seat, this.#showsRematch] = [seat, false];
    this.#move = seat === record.hakem ? 0 : 1;
    this.#draw();
    for (const [part, route] of Object.entries({ verdicts: "review", rematch: "rematch" })) {
      try {
        study[part] = await post(`hands/${route}`, { record, seat });
      } catch (error) {
        study.fault = error;
      }
      if (study !== this.#study) return;
      this.#draw();
      if (study.fault) return;
    }
  }

  #go(move, showsRematch = this.#showsRematch) {
    this.#showsRematch = showsRematch;
    this.#move = Math.min(Math.max(move, 0), this.#lastMove);
    const { trick, names, status } = this.#draw();
    const [seat, card] = trick ? playsOf(trick).at(-1) : [];
    speak(
      [trick && t("plays", { name: names[seat], card: actionName(card) }), status]
        .filter(Boolean)
        .join(". "),
    );
  }

  #draw() {
    const [seat, move, { verdicts, rematch, fault }] = [this.#seat, this.#move, this.#study];
    const verdict = this.#verdicts.find((one) => one.move === move);
    const scene = {
      ...naming(seat, this.#shown.record.players[seat] === "human"),
      ...positionAt(this.#shown, move),
      values: verdict?.values,
      best: verdict?.best,
      chosen: verdict?.action,
      costly: this.#costly.map(({ action }) => action),
    };
    scene.status = this.#status(scene, verdict);
    this.#table.draw(scene);

    set(this.#slider, { max: this.#lastMove, "aria-valuetext": scene.status });
    this.#slider.value = move;
    const enabled = { first: move > 0, previous: move > 0, flag: this.#costly.length > 0 };
    for (const [name, { show }] of Object.entries(this.#tools)) {
      show(name, t(`${name}Move`), enabled[name] ?? move < this.#lastMove);
    }

    const known = [seat, this.#showsRematch, !verdicts, !rematch, !fault];
    patch(this.#panels.summary, known, () => this.#summary());
    patch(this.#panels.costly, known, () => !this.#showsRematch && this.#costlyPanel());
    patch(this.#panels.tricks, [known, move], () => this.#tricksPanel(scene.names));
    patch(this.#panels.verdict, verdict ?? null, () => {
      if (!verdict) return null;
      const title = `${momentName(move)}: ${t("chanceOfWinning")}`;
      return panel("verdict", title, chanceList(verdict.values, verdict.best, verdict.action));
    });
    return scene;
  }

  #status({ turn, names, teams, tricks }, verdict) {
    if (turn === null) return t("handTo", { name: teams[tricks[0] > tricks[1] ? 0 : 1] });
    if (!verdict) {
      return `${momentName(this.#move)}${t("comma")}${t("turnOf", { name: names[turn] })}`;
    }
    const [action, best] = [verdict.action, verdict.best].map(actionName);
    if (verdict.costly) {
      return t(verdict.move ? "wasCostly" : "wasCostlyCall", {
        action,
        best,
        cost: percent(verdict.cost),
      });
    }
    return t(verdict.action === verdict.best ? "wasBest" : "wasFine", { action });
  }

  #summary() {
    const { rematch, fault } = this.#study;
    const seat = this.#seat;
    const line = (id, hand, who, isRematch) => {
      const pressed = String(this.#showsRematch === isRematch);
      const onclick = () => this.#go(this.#move, isRematch);
      return h(
        "button.outcome",
        { id, "aria-pressed": pressed, onclick },
        outcome(hand, seat, who),
      );
    };
    const isPerson = this.#hand.record.players[seat] === "human";
    const retry = h("button.button", { onclick: () => this.#judge(seat) }, t("retry"));
    return panel(
      "summary",
      t("handNumber", { n: this.#source.index + 1 }),
      line("as-played", this.#hand, t(isPerson ? "asYouPlayed" : "asPlayed"), false),
      rematch && [line("rematch", rematch, t("withHard"), true), h("p.note", {}, t("rematchNote"))],
      fault ? [h("p.fault", {}, explain(fault)), retry] : !rematch && waiting(t("replaying")),
    );
  }

  #costlyPanel() {
    const { verdicts, fault } = this.#study;
    if (!verdicts) return !fault && panel("costly", t("costlyCards"), waiting(t("judging")));
    const item = ({ move, action, best, values }) =>
      h(
        "button.mistake",
        { onclick: () => this.#jump(move) },
        h("span", {}, momentName(move)),
        h("span", { "data-costly": true }, chip(action), percent(values[action])),
        h("span", {}, icon("star"), chip(best), percent(values[best])),
      );
    const note = h("p.note", {}, t(this.#costly.length ? "costlyNote" : "nothingCostly"));
    return panel("costly", t("costlyCards"), this.#costly.map(item), note);
  }

  #jump(move) {
    this.#go(move);
    this.element.firstChild.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  #tricksPanel(names) {
    const { played, record } = this.#shown;
    const seats = [0, 1, 2, 3].map((offset) => (this.#seat + offset) % 4);
    const cell = (move, action, marks) => {
      const costly = this.#costly.some((verdict) => verdict.move === move);
      const attributes = {
        id: `move-${move}`,
        "data-costly": costly,
        "aria-current": move === this.#move && "step",
        "aria-description": costly && t("costly"),
        onclick: () => this.#jump(move),
      };
      return h("td", {}, h("button", { ...attributes, ...marks }, chip(action)));
    };
    const row = (title, cells) => h("tr", {}, h("th", { scope: "row" }, title), cells);
    const call = seats.map((seat) =>
      seat === record.hakem ? cell(0, FIRST_CALL + record.trump) : h("td"),
    );
    const rows = played.map(({ leader, cards, winner }, index) => {
      const cells = seats.map((seat) => {
        const place = (seat - leader + 4) % 4;
        return cell(4 * index + place + 1, cards[place], { "data-wins": seat === winner });
      });
      return row(number(index + 1), cells);
    });
    const head = h(
      "tr",
      {},
      h("td"),
      seats.map((seat) => h("th", { scope: "col" }, names[seat])),
    );
    return panel(
      "tricks",
      t("trickByTrick"),
      h("table.tricks", {}, head, row(t("trump"), call), rows),
    );
  }

  #sourcePanel() {
    const { hands, index, path, title } = this.#source;
    const { record } = this.#hand;
    const field = (id, label, texts, chosen, choose) => {
      const options = texts.map((text, value) =>
        h("option", { value, selected: value === chosen }, text),
      );
      const select = h("select", { id, onchange: () => choose(+select.value) }, options);
      return h("label.field", {}, h("span", {}, label), select);
    };
    const numbers = hands.map((_, n) => t("handOfMany", { n: n + 1, total: hands.length }));
    const seats = record.players.map((name, n) =>
      [t("seatNumber", { n }), playerName(name)].filter(Boolean).join(": "),
    );
    return panel(
      "source",
      h("bdi", {}, title),
      hands.length > 1 &&
        field("which-hand", t("hand"), numbers, index, (n) => location.replace(path + (n + 1))),
      field("which-seat", t("judgeSeat"), seats, this.#firstSeat, (seat) => this.#judge(seat)),
      h(
        "button.button",
        { id: "download", onclick: () => saveRecord(record) },
        icon("download"),
        t("downloadHand"),
      ),
    );
  }
}
