import { z } from "zod";

export const CanaryVerdict = z.enum(["pass", "worse", "undecided"]);
export type CanaryVerdict = z.infer<typeof CanaryVerdict>;
