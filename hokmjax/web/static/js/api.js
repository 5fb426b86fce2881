import { h } from "./dom.js";
import { t } from "./i18n.js";

export const OFFLINE = 0;

class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

async function request(path, options) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, options);
    text = await response.text();
  } catch {
    throw new ApiError(OFFLINE, "");
  }
  if (response.ok) return text;
  const isOurs = response.headers.get("content-type") === "application/json";
  throw new ApiError(response.status, isOurs ? JSON.parse(text).detail : response.statusText);
}

export const get = async (path) => JSON.parse(await request(path));

export async function post(path, body) {
  const headers = { "content-type": "application/json" };
  return JSON.parse(await request(path, { method: "POST", headers, body: JSON.stringify(body) }));
}

/** The checked hands of a file of hand records, or of its text. */
export const openHands = async (body) =>
  JSON.parse(await request("hands", { method: "POST", body }));

export const handsOfGame = async (id) => openHands(await request(`games/${id}/record`));

/** What went wrong, for a person. The server's own words are in English. */
export function explain(error, lead = t("failed")) {
  if (!(error instanceof ApiError)) throw error;
  const known = { [OFFLINE]: "offline", 404: "noGame" }[error.status];
  return h("span", {}, known ? t(known) : [lead, " ", h("bdi", { lang: "en" }, error.message)]);
}
