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
  function lazily(object, name, make) {
    const keep = (value) => Object.defineProperty(object, name, { value, writable: true })[name];
    Object.defineProperty(object, name, { enumerable: true, configurable: true, get: () => keep(make()), set: keep });
  }
  let read;
  const session = {};
  for (const name of ${JSON.stringify(LAZY_FIELDS)}) {
    lazily(session, name, () => {
      const list = JSON.parse(read(name));
      if (name !== "toolDefinitions") for (const step of list) step.at = new Date(step.at);
      if (name === "toolCalls") {
        list.forEach((call, index) => {
          if (!("result" in call)) lazily(call, "result", () => JSON.parse(read(String(index))));
        });
      }
      return list;
    });
  }
  return (reader) => {
    read = reader;
    Object.assign(session, JSON.parse(read("")));
    session.startedAt = new Date(session.startedAt);
    session.endedAt = new Date(session.endedAt);
    return JSON.stringify({ returned: detect(session) });
  };`;

/**
 * Loads a CommonJS script, and gives a function that calls it with the session and returns `{ returned }` as JSON.
 * The harness is put on the script's first line, so that line numbers in errors are the script's own.
 */
export function harnessed(script: string): string {
  const harness = `${WITHOUT_CLOCK_OR_CHANCE}${LOAD}${DETECT}`.replace(/\n\s*/g, " ");
  return `((load) => {${harness}})(function (module, exports, require) {${script}\n})`;
}

const NO_LAZY_FIELDS = Object.fromEntries(LAZY_FIELDS.map((name) => [name, undefined]));

/** Tool results are most of a session's bytes, so a long one crosses only when it is used, too. */
const isShort = (result: unknown): boolean => typeof result === "string" && result.length < 100;

/** The JSON of a lazy field, of the result of the tool call with this index, or for "" of all the other fields. */
export function readField(session: Session, name: string): string {
  if (name === "") {
    const { startedAt, endedAt } = session;
    return JSON.stringify({
      ...session,
      ...NO_LAZY_FIELDS,
      startedAt: startedAt.getTime(),
      endedAt: endedAt.getTime(),
    });
  }
  const field = LAZY_FIELDS.find((lazy) => lazy === name);
  if (!field) return JSON.stringify(session.toolCalls[Number(name)]?.result ?? null);
  if (field === "toolDefinitions") return JSON.stringify(session[field]);
  return JSON.stringify(
    session[field].map((step) => {
      const result = "result" in step && isShort(step.result) ? step.result : undefined;
      return { ...step, at: step.at.getTime(), result };
    }),
  );
}
