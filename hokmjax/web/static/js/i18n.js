import en from "./en.js";
import fa from "./fa.js";
import { settings } from "./settings.js";

const LANGUAGES = { en, fa };
const digits = (code) => new Intl.NumberFormat(code, { useGrouping: false });
const FORMATS = { en: digits("en"), fa: digits("fa") };

export const number = (value) => FORMATS[settings.language].format(value);

export const percent = (chance) => t("percent", { n: Math.round(chance * 100) });

/** A phrase, with its `{blanks}` filled in. A list of phrases comes back as it is. */
export function t(key, blanks = {}) {
  const phrase = LANGUAGES[settings.language][key];
  if (typeof phrase !== "string") return phrase;
  return phrase.replace(/\{(\w+)\}/g, (_, name) =>
    typeof blanks[name] === "number" ? number(blanks[name]) : blanks[name],
  );
}

/** A player's name in the page's language, if it is one of the table's own. */
export const playerName = (name) =>
  ["greedy", "fast", "hard", "human"].includes(name) ? t(name) : name;
