// Paces one game: asks the server for each move, and shows it when a person could follow it.

import { OFFLINE, explain, get, post } from "./api.js";
import { sleep, toast } from "./dom.js";
import { t } from "./i18n.js";
import { settings } from "./settings.js";

export const PACE_MS = { slow: 1400, normal: 750, quick: 300 };
const TRICK_PACES = 1.6; // how long a whole trick stays in view
const RESULT_PACES = 5; // and, when watching, the result of a hand
const RETRY_MS = 2000;

const isWhole = (trick) => trick !== undefined && trick.winner !== null;

export class Session {
  /** The game as it is shown, which may be a move behind the server. */
  game;
  /** Whether the last whole trick has left the table. */
  gathered;
  /** Whether a watched game plays on by itself. */
  auto;
  /** Whether a request that the person made is under way. */
  sending = false;

  #latest;
  #screen;
  #run = 0;
  #requests = Promise.resolve();

  /** `screen` has `draw()`, `gather()` and `moved(before, after, cardsAdded)`. */
  constructor(game, screen) {
    this.game = this.#latest = game;
    this.gathered = game.turn === null || !isWhole(game.played.at(-1));
    this.auto = game.version === 0;
    this.#screen = screen;
  }

  /** The trick that lies on the table. */
  get trick() {
    const last = this.game.played.at(-1);
    return isWhole(last) && this.gathered ? undefined : last;
  }

  /** The actions that the person may take now. */
  get legal() {
    return this.sending || isWhole(this.trick) ? [] : this.game.legal;
  }

  /** Sends one of the person's own requests, and plays on from its answer. */
  send(verb, body) {
    if (this.sending) return;
    this.sending = true;
    this.resume(() => this.#post(verb, body).finally(() => (this.sending = false)));
  }

  /** A card or a call is an answer to the position that was shown, and to no later one. */
  act(action) {
    this.send("action", { action, version: this.game.version });
  }

  /** Catches up with the server, in case another tab has moved. */
  refresh() {
    this.resume(() => this.#enqueue(() => get(`games/${this.game.id}`)));
  }

  stop() {
    this.#run++;
  }

  async resume(first = () => this.#requests) {
    const run = ++this.#run;
    const unlessStopped = async (promise) => {
      await promise;
      if (run !== this.#run) throw null;
    };
    try {
      this.#screen.draw();
      await unlessStopped(first());
      await this.#playOn(unlessStopped);
    } catch (error) {
      if (run !== this.#run) return;
      toast(explain(error));
      this.#screen.draw();
      if (![OFFLINE, 429].includes(error.status) && error.status < 500) return;
      await sleep(RETRY_MS);
      if (run === this.#run) this.refresh();
    }
  }

  async #playOn(wait) {
    for (;;) {
      this.#show();
      const { mode, phase, legal } = this.game;
      const pace = PACE_MS[settings.speed];
      const paused = mode === "watch" && !this.auto;
      if (isWhole(this.trick) && !(paused && phase === "play")) {
        await wait(sleep(pace * TRICK_PACES));
        await wait(this.#screen.gather());
        this.gathered = true;
        this.#screen.draw();
      }
      if (paused || legal.length || phase === "match_over") return;
      if (phase === "hand_over") {
        if (mode === "play") return;
        await wait(sleep(pace * RESULT_PACES));
      }
      await wait(Promise.all([this.#post("step"), sleep(phase === "call" ? 2 * pace : pace)]));
    }
  }

  #show() {
    const [before, after] = [this.game, this.#latest];
    if (before.version !== after.version) {
      const count = (game) => game.played.flatMap((trick) => trick.cards).length;
      this.game = after;
      this.gathered = count(after) <= count(before);
      this.#screen.moved(before, after, count(after) - count(before));
    }
    this.#screen.draw();
  }

  /** Requests go one at a time, so that each names the version that the one before it made. */
  #enqueue(ask) {
    const answered = this.#requests.then(ask).then((game) => (this.#latest = game));
    this.#requests = answered.catch(() => {});
    return answered;
  }

  #post(verb, body = {}) {
    const path = `games/${this.game.id}`;
    return this.#enqueue(async () => {
      try {
        return await post(`${path}/${verb}`, { version: this.#latest.version, ...body });
      } catch (error) {
        if (error.status !== 409) throw error;
        if (verb !== "step") toast(t("movedOn"));
        return get(path);
      }
    });
  }
}
