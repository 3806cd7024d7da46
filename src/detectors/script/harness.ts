import type { Session } from "../../schemas/session.js";

/** Most scripts read one or two of these, so each crosses into the sandbox only when it is first used. */
const LAZY_FIELDS = ["messages", "modelCalls", "toolCalls", "toolDefinitions", "retrievals"] as const;

const WITHOUT_CLOCK_OR_CHANCE = `
  const refuse = (what) => () => { throw new Error(what + " is not available in a script"); };
  const clock = refuse("the current time");
  Math.random = refuse("Math.random");
  Date.now = clock;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: clock,
    construct: (date, args, target) => (args.length ? Reflect.construct(date, args, target) : clock()),
  });
  const ignore = () => {};
  globalThis.console = { log: ignore, info: ignore, warn: ignore, error: ignore, debug: ignore };`;

const LOAD = `
  const module = { exports: {} };
  load(module, module.exports, (name) => refuse("importing " + name)());
  const detect = module.exports.default ?? module.exports;
  if (typeof detect !== "function") throw new Error("it needs a default export that is a function");
  if (detect[Symbol.toStringTag]) throw new Error("its function must be a plain one, not async or a generator");`;

const DETECT = `
  const session = JSON.parse(read(""));
  session.startedAt = new Date(session.startedAt);
  session.endedAt = new Date(session.endedAt);
  for (const name of ${JSON.stringify(LAZY_FIELDS)}) {
    let list;
    const get = () => {
      if (list) return list;
      list = JSON.parse(read(name));
      if (name !== "toolDefinitions") for (const step of list) step.at = new Date(step.at);
      return list;
    };
    Object.defineProperty(session, name, { enumerable: true, get, set: (value) => { list = value; } });
  }
  return JSON.stringify({ returned: detect(session) });`;

/** The harness is put on the script's first line, so that line numbers in errors are the script's own. */
function wrap(script: string, body: string): string {
  const harness = `${WITHOUT_CLOCK_OR_CHANCE}${LOAD}${body}`.replace(/\n\s*/g, " ");
  return `((load) => (read) => {${harness}})(function (module, exports, require) {${script}\n})`;
}

/** Loads a CommonJS script, and checks what it exports. */
export const loadingCode = (script: string): string => wrap(script, 'return "";');

/** Loads a CommonJS script, calls it with the session, and gives `{ returned }` as JSON. */
export const detectingCode = (script: string): string => wrap(script, DETECT);

/** The JSON of one lazy field, or of all the other fields. */
export function readField(session: Session, name: string): string {
  const field = LAZY_FIELDS.find((lazy) => lazy === name);
  if (field) return JSON.stringify(session[field]);
  return JSON.stringify({ ...session, ...Object.fromEntries(LAZY_FIELDS.map((lazy) => [lazy, undefined])) });
}
