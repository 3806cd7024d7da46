import { briefInput } from "../../schemas/api/dispatch.js";
import type { DispatchTarget } from "../../schemas/config/channels.js";
import { momentMs } from "../../schemas/time.js";
import { SYSTEM } from "../../signal-store/signals/history.js";
import { composeBrief, needsFixing } from "../dispatch/brief.js";
import { handOver } from "../dispatch/hand-over.js";
import type { Send } from "./channel.js";

const TEST_TEXT = "This is a test of a Signals dispatch channel. Nothing is wrong. Change nothing, and stop here.\n";

/** Only a rise or a return is work for a coding agent, so every other page ends here. */
export const dispatch: Send<DispatchTarget> = async (target, page, sending) => {
  const { context } = sending;
  if (page.type === "test") {
    await handOver(target, { format: 1, id: page.id, type: "test", text: TEST_TEXT }, SYSTEM, sending);
  } else if (page.type === "escalated" || page.type === "regressed") {
    const nowMs = context.now();
    const brief = await composeBrief(context, {
      id: page.signal.id,
      window: { fromMs: momentMs(briefInput.since.parse(undefined), nowMs), toMs: nowMs + 1 },
      samples: briefInput.samples.parse(undefined),
      replayCommand: target.replayCommand,
      cause: page.type,
      page,
    });
    // The trouble may have ended while the page waited its turn.
    if (needsFixing(brief.signal.state)) await handOver(target, brief, SYSTEM, sending);
  }
};
