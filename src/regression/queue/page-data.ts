/** What the queue's page is given, and what it sends to `signals queue review`. */
import type { Disposition, DispositionKind, Quarantined, Queue, Review } from "../../schemas/queue.js";
import type { GateResult } from "./gate.js";

export type ReviewNote = Review & Pick<Disposition, "disposition" | "until"> & { cases: number };

/** All that a review changes. */
export interface ReviewState {
  builtAt: string;
  gate: GateResult;
  /** By the signature of the group. */
  reviews: Record<string, ReviewNote[]>;
  quarantine: Quarantined[];
}

export interface PageData {
  /** Without the cases that passed. */
  queue: Queue;
  state: ReviewState;
  /** For the commands that the page offers. */
  flags: string[];
  /** Only on the page of `signals queue review`. */
  reviewer?: string | undefined;
}

export type ReviewAction =
  | {
      action: "dispose";
      signature: string;
      disposition: DispositionKind;
      reason: string;
      until?: string;
      cases?: string[];
    }
  | { action: "quarantine"; cases: string[]; reason: string }
  | { action: "release"; cases: string[] };

export interface ReviewReply {
  state: ReviewState;
  notes: string[];
}
