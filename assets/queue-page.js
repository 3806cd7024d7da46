// Draws queue.html. All text goes in as text nodes, and a list is drawn a page at a time, when it is opened.
const queue = JSON.parse(document.getElementById("queue").textContent);
const cases = new Map(queue.cases.map((one) => [one.id, one]));
const blockers = new Map(queue.gate.blockers.map((blocker) => [blocker.subject, blocker]));

const PAGE_SIZE = 50;
const MAX_DOTS = 10;
const DIFF_TIMEOUT_MS = 300;
const DISPOSITIONS = [
  ["Real regression", "The agent got worse."],
  ["Bad test", "The test is wrong."],
  ["Acceptable variation", "The new output is fine too."],
];

/** An element from "tag.class.class" and its children. Empty children are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const count = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const badge = (text, tone) => h(`span.badge.${tone}`, text);
const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** A section that is filled when it is first opened. */
function fold(selector, summary, fill, isOpen = false) {
  const details = h(selector, h("summary", summary));
  const fillOnce = () => details.children.length === 1 && details.append(h("div.body", fill()));
  details.addEventListener("toggle", fillOnce);
  details.open = isOpen;
  if (isOpen) fillOnce();
  return details;
}

function paged(items, draw) {
  const more = h("button.more");
  const list = h("div.list", more);
  let shown = 0;
  function showMore() {
    more.before(...items.slice(shown, shown + PAGE_SIZE).map((item, index) => draw(item, shown + index)));
    shown += PAGE_SIZE;
    more.textContent = `Show more (${count(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  }
  more.addEventListener("click", showMore);
  showMore();
  return list;
}

function commandRow(label, hint, command) {
  const code = h("code", command);
  const button = h("button", "Copy");
  button.ariaLabel = `Copy the command for: ${label}`;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  });
  return h("div.command", h("span", h("b", label), h("small", hint)), code, button);
}

function passes({ passes, runs }, label) {
  const dots = Array.from({ length: runs <= MAX_DOTS ? runs : 0 }, (_, index) =>
    h(index < passes ? "i.good" : "i.bad"),
  );
  return h("span.passes", label, h("span.dots", dots), `${passes}/${runs}`);
}

function pane(title, content) {
  const text = content === undefined ? h("p.none", "Not recorded") : h("pre", content);
  if (content !== undefined) text.tabIndex = 0;
  return h("section.pane", h("h3", title), text);
}

/** The two texts, each with the words that the other lacks marked. */
function compared(before, after) {
  if (before === undefined || after === undefined) return [before, after];
  const parts = Diff.diffWordsWithSpace(before, after, { timeout: DIFF_TIMEOUT_MS });
  const side = (own, other, tag) =>
    parts.filter((part) => !part[other]).map((part) => (part[own] ? h(tag, part.value) : part.value));
  return parts ? [side("removed", "added", "del"), side("added", "removed", "ins")] : [before, after];
}

function inputPane(input) {
  if (input === null || input === undefined) return pane("Input", undefined);
  const { messages } = input;
  const isChat =
    Array.isArray(messages) &&
    messages.every((one) => typeof one?.role === "string" && typeof one.content === "string");
  if (!isChat) return pane("Input", textOf(input));
  const calls = (message) =>
    (Array.isArray(message.toolCalls) ? message.toolCalls : []).map(
      (call) => `→ ${call?.name}(${JSON.stringify(call?.arguments) ?? ""})`,
    );
  const turns = messages.map((one) =>
    h("div.turn", h("b", one.role), h("span", [one.content, ...calls(one)].filter(Boolean).join("\n"))),
  );
  const chat = h("div.chat", turns);
  chat.tabIndex = 0;
  // The message to answer is the last one.
  requestAnimationFrame(() => chat.scrollTo(0, chat.scrollHeight));
  return h(
    "section.pane",
    h("h3", "Input"),
    chat,
    fold("details.raw", "The whole input as JSON", () => h("pre", textOf(input))),
  );
}

function origin({ id, source, dataset }) {
  const fact = (label, value) => value && h("span", `${label} `, h("b", value));
  const link =
    /^https?:\/\//.test(source?.url ?? "") &&
    Object.assign(h("a", source.signal), { href: source.url, rel: "noreferrer" });
  return h(
    "p.origin",
    fact("Signal", link || source?.signal),
    fact("Detector", source?.detectorVersion && `version ${source.detectorVersion}`),
    fact("Release", source?.release),
    fact("Session", source?.session),
    fact("Note", source?.note),
    fact("Dataset", dataset),
    fact("Case", id.slice(0, 12)),
  );
}

function caseBody(one) {
  const [baseline, output, expected] = [one.baseline, one.output, one.expected].map((value) =>
    textOf(value ?? undefined),
  );
  // With no baseline the output is compared with the expected value, unless that only describes a dataset's checks.
  const isComparable = baseline !== undefined || !one.dataset || one.failure.errorClass === "OutputMismatch";
  const [before, after] = isComparable ? compared(baseline ?? expected, output) : [expected, output];
  const isSame = baseline !== undefined && baseline === output;
  const { assertion, errorClass, message, detail } = one.failure;
  const failure = [
    h("b", [assertion, errorClass].filter(Boolean).join(": ")),
    `\n${message}`,
    detail && h("span.detail", `\n\n${detail}`),
  ];
  const hasEvidence = [one.input ?? undefined, baseline, output, expected].some((value) => value !== undefined);
  if (!hasEvidence) return [pane("Assertion", failure), h("p.none", "This test recorded no evidence."), origin(one)];
  return [
    inputPane(one.input),
    h(
      "div.sides",
      pane("Baseline output", baseline === undefined ? undefined : before),
      pane(isSame ? "New output (the same)" : "New output", after),
      pane("Expected", baseline === undefined ? before : expected),
      pane("Assertion", failure),
    ),
    origin(one),
  ];
}

function caseRow(one, { mark, extra, isOpen }) {
  const summary = [
    h("span.name", one.name, h("small", one.suite)),
    mark,
    one.previous && passes(one.previous, "before"),
    passes(one, "now"),
  ];
  return fold("details.case", summary, () => [extra?.(), ...caseBody(one)], isOpen);
}

function reviewNote({ disposition = "quarantined", reviewer, date, until, reason }) {
  const kind = badge(disposition.replace("-", " "), "accent");
  return h("p.review", kind, h("span", reason), h("small", `${reviewer}, ${date}${until ? `, until ${until}` : ""}`));
}

function groupCard({ group, members }, index) {
  const blocker = blockers.get(group.signature);
  const summary = [
    h("span.count", count(group.count)),
    h(
      "span.name",
      h("span.message", group.message || group.errorClass),
      h("small", [group.assertion, group.errorClass, group.shortId].filter(Boolean).join("  ·  ")),
    ),
    badge(group.state, group.state === "new" ? "accent" : "plain"),
    blocker ? badge("blocks", "bad") : badge("cleared", "good"),
  ];
  const isMixed = members.some(({ state }) => state !== group.state);
  const row = (one, place) =>
    caseRow(one, { mark: isMixed && one.state === "new" && badge("new", "accent"), isOpen: index + place === 0 });
  const body = () => [
    ...group.reviews.map(reviewNote),
    blocker && group.reviews.length > 0 && h("p.notice.bad", blocker.why),
    h(
      "div.commands",
      group.commands.map((command, kind) => commandRow(...DISPOSITIONS[kind], command)),
    ),
    paged(members, row),
  ];
  return fold("details.group", summary, body, index === 0);
}

function flakyRow({ caseId, fell, review, command }) {
  const cleared = review ? "quarantined" : "at its minimum";
  const mark = h(
    "span.marks",
    fell && badge("fell", "warn"),
    blockers.has(caseId) ? badge("blocks", "bad") : badge(cleared, "good"),
  );
  const extra = () =>
    review ? reviewNote(review) : h("div.commands", commandRow("Quarantine", "Set it aside for now.", command));
  return caseRow(cases.get(caseId), { mark, extra });
}

const searchTexts = new Map();
function isFound(one, words) {
  if (words.length === 0) return true;
  if (!searchTexts.has(one.id)) {
    const fields = [one.id, one.signature, one.suite, one.name, ...Object.values(one.failure), one.input, one.output];
    searchTexts.set(one.id, fields.map(textOf).join(" ").toLowerCase());
  }
  return words.every((word) => searchTexts.get(one.id).includes(word));
}

function results(search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const newFirst = (a, b) => (b.state === "new") - (a.state === "new");
  const groups = queue.groups
    .map((group) => ({
      group,
      members: group.caseIds
        .map((id) => cases.get(id))
        .filter((one) => isFound(one, words))
        .sort(newFirst),
    }))
    .filter(({ members }) => members.length > 0);
  const flaky = queue.flaky.filter(({ caseId }) => isFound(cases.get(caseId), words));
  const failures = groups.reduce((sum, { members }) => sum + members.length, 0);
  return h(
    "div",
    groups.length > 0 && [
      h("h2", `${counted(failures, "failure")} in ${counted(groups.length, "group")}`),
      paged(groups, groupCard),
    ],
    flaky.length > 0 && [h("h2", counted(flaky.length, "flaky case")), h("div.flaky", paged(flaky, flakyRow))],
    groups.length + flaky.length === 0 &&
      h("p.empty", words.length ? "No case has those words." : "No case to review."),
  );
}

function overview() {
  const { cases: total, passed, failed, flaky, skipped, fixed, passHatK } = queue.summary;
  const figure = (value, label, tone) => h(`div.figure.${tone}`, h("b", value), h("small", label));
  const parts = [
    [passed, "passed", "good"],
    [failed, "failed", "bad"],
    [flaky, "flaky", "warn"],
  ];
  const bar = parts
    .filter(([value]) => value > 0)
    .map(([value, , tone]) => {
      const part = h(`i.${tone}`);
      part.style.flexGrow = value;
      return part;
    });
  const chances = passHatK.length > 1 ? passHatK.slice(0, 5) : [];
  return h(
    "section.overview",
    h(
      "div.figures",
      figure(count(total), "cases", "total"),
      parts.map(([value, label, tone]) => figure(count(value), label, value ? tone : "plain")),
      fixed > 0 && figure(count(fixed), "fixed", "good"),
      skipped > 0 && figure(count(skipped), "skipped", "plain"),
      h(
        "div.chances",
        chances.map((chance, index) => figure(chance.toFixed(3), `pass^${index + 1}`, "total")),
      ),
    ),
    h("div.bar", bar),
  );
}

function draw() {
  const { passed, blockers: all, warnings } = queue.gate;
  const built = `${queue.builtAt.slice(0, 16).replace("T", " ")} UTC, from ${counted(queue.runs.length, "report")}`;
  const shown = h("div", results(""));
  const search = Object.assign(h("input"), {
    type: "search",
    placeholder: "Search names, inputs and outputs",
    ariaLabel: "Search the cases",
  });
  search.addEventListener("input", () => shown.replaceChildren(results(search.value)));
  const verdict = passed
    ? badge("The gate passes", "good")
    : badge(`The gate blocks: ${counted(all.length, "reason")}`, "bad");
  return h(
    "main",
    h("header", h("div", h("h1", "Regression queue"), h("small", `Built ${built}`)), verdict),
    overview(),
    all.filter(({ kind }) => kind === "run").map(({ title, why }) => h("p.notice.bad", h("b", `${title}. `), why)),
    warnings.slice(0, PAGE_SIZE).map((warning) => h("p.notice.warn", warning)),
    h("div.results", cases.size > 0 && search, shown),
  );
}

document.body.append(draw());
