import { z } from "zod";

const names = z.array(z.string().min(1)).default([]);

export const collectorSettings = {
  /** Attributes to read before those of the known conventions, and attributes to slice by. */
  attributes: z.strictObject({ session: names, user: names, release: names, cohorts: names }).prefault({}),
};
