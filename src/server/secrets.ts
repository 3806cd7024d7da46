/** The last line of defence for secrets: a provider's error can quote the key or address that it was sent. */
import type { Logger } from "pino";
import type { Config } from "../schemas/config/index.js";

const SECRET_KEY = /^(?:token|key|apiKey|routingKey|secret|password)$/;
/** Anything shorter, such as the password `signals`, is also found in ordinary text. */
const MIN_LENGTH = 12;

function secretsIn(value: unknown, path: string[]): string[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, item]) => secretsIn(item, [...path, key]));
  }
  if (typeof value !== "string") return [];
  if (SECRET_KEY.test(path.at(-1) ?? "")) return [value];
  if (!URL.canParse(value)) return [];
  const { password, pathname, search } = new URL(value);
  // A Slack webhook's path is its credential.
  return [password, search.slice(1), path.at(-2) === "slack" ? pathname.slice(1) : ""];
}

export function createConcealer(config: Config): (text: string) => string {
  const { publicUrl: _shownInLinks, ...settings } = config;
  const secrets = secretsIn(settings, []).filter((secret) => secret.length >= MIN_LENGTH);
  const spellings = new Set(secrets.flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret]));
  const longestFirst = [...spellings].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}

export function concealingLog(log: Logger, conceal: (text: string) => string): Logger {
  const hide = (fields: object): object =>
    Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [name, typeof value === "string" ? conceal(value) : value]),
    );
  return log.child({}, { formatters: { log: hide } });
}
