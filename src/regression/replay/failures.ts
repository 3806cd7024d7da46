import type { CaseRun } from "../../schemas/evidence.js";

export const DETECTOR_MATCH = "DetectorMatch";
export const EXPECTATION_FAILED = "ExpectationFailed";
export const OUTPUT_MISMATCH = "OutputMismatch";

/** The agent gave nothing that can be scored. */
export class AgentFailure extends Error {
  constructor(
    readonly errorClass: "AgentCrash" | "AgentTimeout" | "BadAnswer",
    message: string,
    readonly detail?: string,
  ) {
    super(message);
  }
}

/** What a test says when its case did not pass often enough. */
export function complaintOf(runs: CaseRun[]): { errorClass: string; text: string } {
  const bad = runs.filter(({ status }) => status !== "passed");
  const { errorClass = "Error", message = "", detail = "" } = bad.at(-1)?.failure ?? {};
  const tally = runs.length > 1 && `It passed ${runs.length - bad.length} of ${runs.length} runs.`;
  return { errorClass, text: [message, detail, tally].filter(Boolean).join("\n") };
}
