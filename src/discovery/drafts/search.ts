/** A search as a signal: its places become the scope, and what it looked for becomes the rule. */
import { checkExpression } from "../../detectors/rule/check.js";
import type { SessionFilters } from "../../schemas/api/search.js";
import { InputError } from "../../schemas/errors.js";
import { parseScoreFilter } from "../../search/score-filter.js";
import { oneLine } from "../failures.js";
import { type Proposal, quoted } from "./file.js";

const NAME_LENGTH = 100;
const SEARCHED_LISTS = "[messages, feedback, toolCalls, modelCalls, retrievals, asides]";

interface Term {
  cel: string;
  words: string;
  /** It gives the steps that match, where the others give true or false. */
  isList?: boolean;
}

function scoreTerm(score: string): Term {
  const { name, comparison } = parseScoreFilter(score);
  const has = `${quoted(name)} in scores`;
  if (!comparison) return { cel: has, words: `has the score ${name}` };
  const test = `${comparison.operator} ${comparison.value}`;
  return { cel: `${has} && scores[${quoted(name)}] ${test}`, words: `scores ${name} ${test}` };
}

function whereTerm(where: string): Term {
  const isList = checkExpression(where).type.startsWith("list");
  return { cel: where, words: `meets ${where}`, isList };
}

function placesOf({ user, environment, service, release, model, tool }: SessionFilters): Term[] {
  const equal = (field: string, value: string | undefined, words: string): Term[] =>
    value ? [{ cel: `${field} == ${quoted(value)}`, words: `${words} ${value}` }] : [];
  const calls = (cel: string, name: string | undefined): Term[] => (name ? [{ cel, words: `calls ${name}` }] : []);
  return [
    ...equal("environment", environment, "is in"),
    ...equal("service", service, "is of the service"),
    ...equal("release", release, "is on release"),
    ...equal("userId", user, "is of the user"),
    ...calls(`modelCalls.exists(c, ${quoted(model ?? "")} in [c.requestModel, c.responseModel])`, model),
    ...calls(`toolCalls.exists(c, c.name == ${quoted(tool ?? "")})`, tool),
  ];
}

function conditionOf(terms: Term[]): string {
  const bracketed = (cel: string): string => (terms.length > 1 && /\|\||\?/.test(cel) ? `(${cel})` : cel);
  return terms.map(({ cel, isList }) => (isList ? `size(${cel}) > 0` : bracketed(cel))).join(" && ");
}

/** One list of steps stays a list, so that each occurrence points at its step. */
function ruleOf(terms: Term[]): string {
  const steps = terms.find(({ isList }) => isList);
  const others = terms.filter((term) => term !== steps);
  if (!steps) return conditionOf(terms);
  return others.length ? `(${conditionOf(others)}) ? ${steps.cel} : []` : steps.cel;
}

/** `filters` hold the user and the phrase as they are stored, which may be as pseudonyms. */
export function searchProposal(filters: SessionFilters): Proposal {
  const { text, where, score, signal, id, release } = filters;
  const sought: Term[] = [
    ...(text
      ? [{ cel: `mentioning(${quoted(text)}, ${SEARCHED_LISTS})`, words: `mentions “${text}”`, isList: true }]
      : []),
    ...(where ? [whereTerm(where)] : []),
    ...(score ? [scoreTerm(score)] : []),
  ];
  const places = placesOf(filters);
  const [scope, behaviour] = sought.length ? [places, sought] : [places.slice(0, -1), places.slice(-1)];
  if (!behaviour.length) throw new InputError("Search for a phrase, a score, a tool or a CEL condition first.");
  const said = (terms: Term[]): string => terms.map(({ words }) => words).join(" and ");
  return {
    name: oneLine(`The session ${said(behaviour)}`, NAME_LENGTH),
    definition: oneLine(`The session ${said([...behaviour, ...scope])}.`, 10 * NAME_LENGTH),
    scope: conditionOf(scope) || undefined,
    detector: { rule: ruleOf(behaviour) },
    advice: "Say in the name and the definition what the agent does wrong, and name an owner.",
    notes: [
      signal && `A rule cannot read another signal's verdict, so the filter on ${signal} is left out.`,
      id && "The filter on a session's id is left out.",
      release && `It watches only release ${release}. Take that out to watch later releases too.`,
    ].flatMap((note) => note || []),
  };
}
