import { z } from "zod";
import { VerdictStatus } from "../verdict.js";
import { Rate, selectionInput } from "./measures.js";
import { route } from "./route.js";

/** The detector's verdicts against people's labels. A false positive is a match that a person rejected. */
export const Confusion = z.object({
  truePositive: z.number(),
  falsePositive: z.number(),
  falseNegative: z.number(),
  trueNegative: z.number(),
});
export type Confusion = z.infer<typeof Confusion>;

/** The fewest random labels for which the corrected interval was simulated. */
export const MIN_RANDOM_LABELS = 50;

/** Why a session was labelled: drawn for one of three reasons, or chosen by a person. */
export const Draw = z.enum(["random", "disputed", "near_miss", "chosen"]);
export type Draw = z.infer<typeof Draw>;

export const LabelAnswer = z.object({ match: z.boolean(), note: z.string(), actor: z.string(), at: z.iso.datetime() });
export type LabelAnswer = z.infer<typeof LabelAnswer>;

/** What people's answers about one session come to: the majority's answer, or in a tie the newest. */
export const Label = LabelAnswer.extend({
  sessionId: z.string(),
  sessionKey: z.string(),
  /** Each person's own, newest first. */
  answers: z.array(LabelAnswer).default([]),
  /** Where it counts in the confusion matrix. Null if the current version has not decided the session. */
  cell: Confusion.keyof().nullable().default(null),
  draw: Draw,
  /** The current detector version's answer. Null if that version has not seen the session. */
  verdict: z.object({ status: VerdictStatus, reason: z.string(), score: z.number().nullable() }).nullable(),
});
export type Label = z.infer<typeof Label>;

export const peopleDisagree = ({ answers, match }: Label): boolean => answers.some((one) => one.match !== match);

/** How far a detector version agrees with people. A null share is unknown, because its class has no label. */
export const Alignment = z.object({
  detectorVersion: z.number(),
  labels: z.number(),
  /** Labels on sessions that this version has not decided. They are in no figure below. */
  unscored: z.number(),
  /** Labels on which people disagree with each other. */
  contested: z.number().default(0),
  /** Every scored label, however it was drawn. */
  confusion: Confusion,
  precision: Rate.nullable(),
  recall: Rate.nullable(),
  /** Only the random draws of this version in the window. Recall is weighted back to all traffic. */
  random: z.object({ confusion: Confusion, precision: Rate.nullable(), recall: Rate.nullable() }),
  /** The rate after the detector's errors are taken out, from the random draws. */
  correctedRate: Rate.nullable(),
  /** Whether there are enough random labels to trust the figures. */
  calibrated: z.boolean(),
  by: z.string(),
  slices: z.array(
    z.object({ key: z.string().nullable(), labels: z.number(), disagreements: z.number(), rate: Rate.nullable() }),
  ),
});
export type Alignment = z.infer<typeof Alignment>;

/** A session to label. It holds no verdict, so that the detector's answer cannot sway the person. */
export const Review = z.object({ sessionId: z.string(), sessionKey: z.string(), draw: Draw });
export type Review = z.infer<typeof Review>;

const id = z.string();
const session = z.string().min(1).describe("The session's id or key");
const effects = z.array(z.string()).default([]).describe("What else the answer changed, in sentences");

export const calibrationRoutes = {
  labelSession: route({
    method: "POST",
    path: "/api/signals/:id/labels",
    summary: "Record a person's answer for one session; the reply reveals the detector's",
    scope: "write",
    input: z.strictObject({
      id,
      session,
      match: z.boolean(),
      note: z.string().max(2000).optional().describe("Without it, your earlier note on this session stays"),
      mayRegress: z.boolean().default(true).describe("If false, a match that would regress the signal gets 409"),
    }),
    reply: Label.extend({ effects }),
  }),
  withdrawLabel: route({
    method: "DELETE",
    path: "/api/signals/:id/labels/:session",
    summary: "Take back your own answer for one session",
    scope: "write",
    input: z.strictObject({ id, session }),
    reply: z.object({ label: Label.nullable().describe("What other people's answers come to"), effects }),
  }),
  listLabels: route({
    method: "GET",
    path: "/api/signals/:id/labels",
    summary: "A signal's labels, newest first, each beside the current detector version's verdict",
    scope: "read",
    input: z.object({ id, session: session.optional() }),
    reply: z.object({ labels: z.array(Label) }),
  }),
  drawReviews: route({
    method: "POST",
    path: "/api/signals/:id/reviews",
    summary:
      "Draw unlabelled sessions that nobody else is labelling: random matches and rejections, then disputed ones and near misses",
    scope: "write",
    input: z.strictObject({
      id,
      ...selectionInput,
      limit: z
        .int()
        .min(1)
        .max(1000)
        .default(MIN_RANDOM_LABELS)
        .describe("Random sessions; up to a quarter as many hard ones follow"),
    }),
    reply: z.object({ reviews: z.array(Review) }),
  }),
  getAlignment: route({
    method: "GET",
    path: "/api/signals/:id/alignment",
    summary: "How far the current detector version agrees with people's labels, and the corrected rate",
    scope: "read",
    input: z.object({ id, ...selectionInput, by: z.string().default("release") }),
    reply: Alignment.extend({ id, rate: Rate.nullable(), sampling: z.number() }),
  }),
};
