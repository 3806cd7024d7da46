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
