import { z } from "zod";
import { Session } from "./session.js";
import { Duration } from "./time.js";

export const SignalId = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,99}$/, "use up to 100 lower-case letters, digits, hyphens and underscores");

/** An enum that people type, in any letter case. */
export function typedEnum<const T extends readonly [string, ...string[]]>(values: T) {
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), z.enum(values));
}

export const PRIORITIES = ["low", "medium", "high", "urgent"] as const;
export const SEVERITIES = ["info", "warning", "error", "critical"] as const;
export const SignalState = z.enum(["new", "ongoing", "escalating", "resolved", "regressed", "ignored"]);
export type SignalState = z.infer<typeof SignalState>;

const Expression = z.union([z.string().trim().min(1).max(20_000), z.boolean().transform(String)], {
  error: "expected a CEL expression as text; put it in quotes if it holds a colon or starts with a bracket",
});

/** For a plain value where keys belong. An unknown key keeps its own message. */
const keysHelp = (help: string): z.core.$ZodObjectParams => ({
  error: ({ code }) => (code === "invalid_type" ? help : undefined),
});

const SHARE_HELP = "expected a share between 0 and 1: write 0.25 for 25%";
export const Share = z.number(SHARE_HELP).gt(0).lt(1);

export const JudgeDetector = z.strictObject(
  {
    rubric: z.string().trim().min(1).max(20_000),
    model: z.string().min(1).default("gpt-4o-mini"),
    sample: z.number(SHARE_HELP).gt(0).max(1).default(1),
    dailyBudgetUsd: z.number().min(0).optional(),
  },
  keysHelp("expected the judge's settings, such as { rubric: The agent is rude. }"),
);
export type JudgeDetector = z.infer<typeof JudgeDetector>;

export const Detector = z
  .strictObject(
    {
      rule: Expression.optional(),
      /** The script's file name. `apply` reads the file into `source`. */
      script: z.string().min(1).optional(),
      source: z.string().max(1_000_000).optional(),
      judge: JudgeDetector.optional(),
      /** A number for each session, for which more is worse. */
      metric: Expression.optional(),
    },
    keysHelp("expected one of the keys rule, script, judge and metric below it"),
  )
  .refine(
    ({ rule, script, judge, metric }) => [rule, script, judge, metric].filter(Boolean).length === 1,
    "give exactly one of rule, script, judge and metric",
  )
  .refine(({ script, source }) => script || source === undefined, "source is a script's text, so it needs script");
export type Detector = z.infer<typeof Detector>;

const ENVIRONMENTS_HELP = "expected a list of environment names, such as [prod, prod-eu]";
export const Environments = z.array(z.string(ENVIRONMENTS_HELP).trim(), ENVIRONMENTS_HELP).min(1, ENVIRONMENTS_HELP);

export const AlertPolicy = z.strictObject({
  /** The environments that can page for this signal or regress it, in place of production. */
  environments: Environments.optional(),
  shift: z.number("expected a multiple of the baseline above 1, such as 1.5").gt(1).default(2),
  falseAlarmEvery: Duration.default("90d"),
  above: Share.optional(),
  minSessions: z.int().min(1).default(20),
  for: Duration.default("10m"),
  keepFiringFor: Duration.default("30m"),
  cooldown: Duration.default("1h"),
  notify: z.array(z.string(), "expected a list of channel names, such as [team]").optional(),
  promote: z.int().min(0).max(100).default(5),
});
export type AlertPolicy = z.infer<typeof AlertPolicy>;

const Address = z.url({ protocol: /^https?$/, error: "expected an http or https address" }).max(2000);

/** A runbook, a ticket or a dashboard. */
export const Link = z.union([Address, z.strictObject({ title: z.string().trim().min(1).max(200), url: Address })], {
  error: "expected an http or https address, or { title: Runbook, url: ADDRESS }",
});

/** Lower case, so that a filter finds a tag however it was typed. */
export const Tag = z
  .union([z.string(), z.number().transform(String)], "expected a word")
  .pipe(z.string().trim().toLowerCase().min(1).max(60));

export const MAX_EXAMPLES = 200;

export const Example = z.strictObject({
  session: Session,
  match: z.boolean(),
  note: z.string().default(""),
  /** The file that `session` was read from. */
  file: z.string().optional(),
});
export type Example = z.infer<typeof Example>;

/** A signal file, with the script and the example sessions that it names read in. */
export const SignalDefinition = z.strictObject({
  id: SignalId,
  name: z.string().trim().min(1).max(300),
  definition: z.string().trim().min(1).max(10_000),
  owner: z.string().trim().max(200).default(""),
  priority: typedEnum(PRIORITIES).default("medium"),
  severity: typedEnum(SEVERITIES).default("warning"),
  tags: z.array(Tag, "expected a list, such as [payments, safety]").max(30).default([]),
  links: z.array(Link, "expected a list of addresses").max(30).default([]),
  scope: Expression.optional(),
  detector: Detector.optional(),
  examples: z.array(Example).max(MAX_EXAMPLES).default([]),
  alert: AlertPolicy.prefault({}),
  replay: z.strictObject({ expect: Expression.optional() }).default({}),
});
export type SignalDefinition = z.infer<typeof SignalDefinition>;

export const DetectorKind = z.enum(["rule", "script", "judge", "metric", "none"]);
export type DetectorKind = z.infer<typeof DetectorKind>;

export function detectorKindOf({ detector }: SignalDefinition): DetectorKind {
  if (!detector) return "none";
  if (detector.metric) return "metric";
  return detector.judge ? "judge" : detector.script ? "script" : "rule";
}

export const samplingOf = (definition: SignalDefinition): number => definition.detector?.judge?.sample ?? 1;
