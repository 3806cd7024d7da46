/** The keys of a signal file, as completion offers them. The types keep the table in step with the schema. */
import {
  type AlertPolicy,
  type Detector,
  type JudgeDetector,
  PRIORITIES,
  SEVERITIES,
  type SignalDefinition,
} from "../../schemas/signal.js";

export interface Key {
  about: string;
  keys?: Record<string, Key>;
  values?: readonly string[];
  isCel?: boolean;
}

type Keys<Of> = Record<keyof Of, Key>;

const judge: Keys<JudgeDetector> = {
  rubric: { about: "What the judge looks for" },
  model: { about: "The model that judges" },
  sample: { about: "The share of sessions judged, such as 0.1" },
  dailyBudgetUsd: { about: "The most to spend in a day" },
};

const detector: Keys<Detector> = {
  rule: { about: "CEL that gives true, or a list of steps", isCel: true },
  judge: { about: "A model reads each session", keys: judge },
  metric: { about: "CEL that gives a number", isCel: true },
  script: { about: "The name of a script, whose text is source" },
  source: { about: "The script's text" },
};

const alert: Keys<AlertPolicy> = {
  notify: { about: "Channels to page, such as [team]" },
  above: { about: "Also page above this rate, such as 0.05" },
  shift: { about: "The rise to catch, as a multiple" },
  falseAlarmEvery: { about: "How rare a false page must be" },
  minSessions: { about: "The fewest sessions that can page" },
  for: { about: "How long a rise must last" },
  keepFiringFor: { about: "How long it fires after the rate falls" },
  cooldown: { about: "The least time between two pages" },
  environments: { about: "Those that can page, in place of production" },
  promote: { about: "Cases to save from each incident" },
};

const signal: Keys<SignalDefinition> = {
  id: { about: "Lower-case letters, digits and hyphens" },
  name: { about: "The failure in a few words" },
  definition: { about: "What counts, and what does not" },
  owner: { about: "Who is paged" },
  priority: { about: "How soon to fix it", values: PRIORITIES },
  severity: { about: "How bad one occurrence is", values: SEVERITIES },
  tags: { about: "Such as [payments, safety]" },
  links: { about: "Addresses of runbooks and tickets" },
  scope: { about: "CEL for the sessions that count", isCel: true },
  detector: { about: "What decides a match", keys: detector },
  examples: { about: "Sessions with a known answer" },
  alert: { about: "When to page", keys: alert },
  replay: { about: "For regression cases", keys: { expect: { about: "CEL that a replay must meet", isCel: true } } },
};

export const SIGNAL_FILE: Key = { about: "A signal", keys: signal };
