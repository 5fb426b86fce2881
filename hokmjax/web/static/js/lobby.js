// The first screen: set up a game, go back to the last one, or open a file of hands.

import { explain, openHands, post } from "./api.js";
import { face } from "./cards.js";
import { h, icon, patch, toast } from "./dom.js";
import { t } from "./i18n.js";
import { remember, settings } from "./settings.js";

const LEVELS = ["greedy", "fast", "hard"];
const MAX_UPLOAD_MB = 4;
const FAN = [8, 22, 49, 37, 51];

/** The hands of the file that was opened last. */
export const opened = { name: "", hands: null };

export async function startGame(setup) {
  try {
    location.hash = `#/game/${(await post("games", setup)).id}`;
  } catch (error) {
    toast(explain(error));
  }
}

/** A whole number in Latin, Persian or Arabic digits; null if empty, and NaN if it is no seed. */
function readSeed(text) {
  const digits = text.trim().replace(/[۰-۹٠-٩]/g, (digit) => digit.charCodeAt(0) % 16);
  if (!digits) return null;
  return /^\d+$/.test(digits) && Number.isSafeInteger(+digits) ? +digits : NaN;
}

export class Lobby {
  #choices = h(".choices");
  #start = h("button.button.primary", { id: "start" });
  #fault = h("p.fault", { id: "fault", role: "alert" });
  #seed = h("input", {
    id: "seed",
    inputmode: "numeric",
    autocomplete: "off",
    placeholder: t("seedHint"),
    oninput: () => this.#seed.setCustomValidity(""),
  });

  constructor() {
    const picker = h("input", {
      id: "file",
      type: "file",
      hidden: true,
      onchange: () => this.#open(picker),
    });
    const fan = FAN.map((card, place) => h("", { vars: { turn: place - 2 } }, face(card, "")));
    const last =
      settings.lastGame &&
      h("a.button", { id: "continue", href: `#/game/${settings.lastGame}` }, t("continue"));
    const hero = h(
      ".hero",
      {},
      h(".fan", { dir: "ltr" }, fan),
      h("h1", {}, t("title")),
      h("p", {}, t("tagline")),
      last,
    );
    const seed = h("label.field", {}, h("span", {}, t("seed")), this.#seed);
    const form = h(
      "form.panel",
      { onsubmit: (event) => this.#submit(event) },
      this.#choices,
      seed,
      this.#start,
    );
    const open = h(
      "button.button",
      { id: "open", onclick: () => picker.click() },
      icon("open"),
      t("openFile"),
    );
    this.element = h(".lobby", {}, hero, h(".setup", {}, form, open, picker, this.#fault));
    this.#draw();
  }

  #choice(name, legend, options, note) {
    const option = (value) => {
      const onchange = () => {
        remember({ [name]: value });
        this.#draw();
      };
      const input = {
        type: "radio",
        id: `${name}-${value}`,
        name,
        checked: settings[name] === value,
        onchange,
      };
      return h("label", {}, h("input.unseen", input), h("span", {}, t(value)));
    };
    const about = note && h("p.note", {}, t(`${settings[name]}Note`));
    return h(
      "fieldset",
      {},
      h("legend", { class: !note && "unseen" }, legend),
      h(".segments", {}, options.map(option)),
      about,
    );
  }

  #draw() {
    const watching = settings.mode === "watch";
    const [near, far] = watching ? t("pairs") : [t("yourPartner"), t("yourOpponents")];
    patch(this.#choices, settings, () => [
      this.#choice("mode", t("mode"), ["play", "watch"], false),
      this.#choice("partner", near, LEVELS, true),
      this.#choice("opponents", far, LEVELS, true),
      this.#choice("scoring", t("scoring"), ["kot", "plain"], true),
    ]);
    this.#start.textContent = t(watching ? "startWatching" : "deal");
  }

  async #submit(event) {
    event.preventDefault();
    const seed = readSeed(this.#seed.value);
    if (Number.isNaN(seed)) {
      this.#seed.setCustomValidity(t("badSeed"));
      this.#seed.reportValidity();
      return;
    }
    const { mode, partner, opponents, scoring } = settings;
    this.#start.disabled = true;
    await startGame({ mode, partner, opponents, scoring, seed });
    this.#start.disabled = false;
  }

  async #open(picker) {
    const [file] = picker.files;
    if (!file) return;
    this.#fault.replaceChildren(h("span.waiting", {}, t("opening")));
    try {
      if (file.size > MAX_UPLOAD_MB << 20)
        this.#fault.replaceChildren(t("tooLarge", { n: MAX_UPLOAD_MB }));
      else {
        Object.assign(opened, { hands: await openHands(file), name: file.name });
        location.hash = "#/file/1";
      }
    } catch (error) {
      this.#fault.replaceChildren(explain(error, t("cannotOpen")));
    }
    this.#fault.scrollIntoView({ block: "nearest" });
    picker.value = "";
  }
}
