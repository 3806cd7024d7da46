import {
  Feedback,
  ModelCall,
  Retrieval,
  type Session,
  SessionMessage,
  type Step,
  ToolCall,
} from "../../schemas/session.js";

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

/** Steps cross as rows of values, which QuickJS reads much faster than objects. Results are most of the bytes. */
const COLUMNS = {
  messages: Object.keys(SessionMessage.shape),
  asides: Object.keys(SessionMessage.shape),
  feedback: Object.keys(Feedback.shape),
  modelCalls: Object.keys(ModelCall.shape),
  toolCalls: Object.keys(ToolCall.shape).filter((name) => name !== "result"),
  retrievals: Object.keys(Retrieval.shape),
};

const isList = (name: string): name is keyof typeof COLUMNS => Object.hasOwn(COLUMNS, name);

const LAZY_RESULT = `
  get result() { return results.has(index) ? results.get(index) : (this.result = JSON.parse(read(String(index)))); },
  set result(value) { results.set(index, value); }`;

function listCode([list, columns]: [string, string[]]): string {
  const fields = columns.map((name, at) => `${name}: ${name === "at" ? `new Date(row[${at}])` : `row[${at}]`}`);
  if (list === "toolCalls") fields.push(LAZY_RESULT);
  return `lazily("${list}", (rows) => rows.map((row, index) => ({ ${fields.join(", ")} })));`;
}

const DETECT = `
  let read;
  const session = {};
  const results = new Map();
  function lazily(name, build) {
    let list;
    const get = () => (list ??= build(JSON.parse(read(name))));
    Object.defineProperty(session, name, { enumerable: true, get, set: (value) => { list = value; } });
  }
  ${Object.entries(COLUMNS).map(listCode).join(" ")}
  lazily("toolDefinitions", (list) => list);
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

function rowsOf(steps: Step[], columns: string[]): unknown[][] {
  return steps.map((step) => columns.map((name) => (name === "at" ? step.at.getTime() : Reflect.get(step, name))));
}

/** One list, the result of the tool call with this index, or for "" all that is not a list of steps or tools. */
function fieldOf(session: Session, name: string): unknown {
  if (name === "toolDefinitions") return session[name];
  if (isList(name)) return rowsOf(session[name], COLUMNS[name]);
  if (name !== "") return session.toolCalls[Number(name)]?.result ?? null;
  const {
    messages,
    asides,
    feedback,
    modelCalls,
    toolCalls,
    toolDefinitions,
    retrievals,
    startedAt,
    endedAt,
    ...rest
  } = session;
  return { ...rest, startedAt: startedAt.getTime(), endedAt: endedAt.getTime() };
}

/** Most scripts read little of a session, so each part crosses into the sandbox only when it is first used. */
export const readField = (session: Session, name: string): string => JSON.stringify(fieldOf(session, name));
